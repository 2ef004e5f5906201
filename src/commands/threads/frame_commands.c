/* The commands that show a frame's variables. */
#include "commands/framework/arguments.h"
#include "commands/framework/command.h"
#include "commands/framework/targets.h"
#include "render/text/stack_text.h"
#include "session/debuggee.h"

static const struct dump *take_dump(struct debuggee *debuggee, const struct dump_request *request) {
    struct error error;
    const struct dump *dump = debuggee_dump(debuggee, request, &error);
    report_warnings(debuggee);
    if (!dump)
        console_report(&error);
    return dump;
}

/* The count of its frames if there is none. */
static size_t first_java_frame(const struct thread_stack *thread) {
    size_t depth = 0;
    while (depth < thread->frame_count && !thread->frames[depth].site->method)
        depth++;
    return depth;
}

/* The Java thread that crashed, else main, else the oldest Java thread that is in Java code. */
static bool choose_thread(struct shell *shell) {
    const struct dump *dump =
        take_dump(shell->debuggee, &(struct dump_request){.threads_only = true});
    if (!dump)
        return false;
    bool has_crashed =
        dump->crash && first_java_frame(dump->crash->thread) < dump->crash->thread->frame_count;
    const struct thread_stack *chosen = has_crashed ? dump->crash->thread : NULL;
    for (size_t i = 0; !chosen && i < dump->thread_count; i++)
        if (dump->threads[i].java && is_word(dump->threads[i].name ?: "", "main"))
            chosen = &dump->threads[i];
    for (size_t i = 0; !chosen && i < dump->thread_count; i++)
        if (dump->threads[i].java && dump->threads[i].java->last_java_sp)
            chosen = &dump->threads[i];
    if (!chosen)
        return console_error("no thread has been chosen: try thread NAME");
    shell_choose_thread(shell, (struct chosen_thread){
                                   chosen->nid, chosen->java ? chosen->java->java_id : 0, false});
    console_note("The current thread is \"%s\"%s; thread NAME chooses another.", chosen->name ?: "",
                 has_crashed ? ", which crashed" : "");
    return true;
}

/* A collection can hide a thread's Java id. */
static bool is_chosen(const struct thread_stack *thread, const void *context) {
    const struct chosen_thread *chosen = context;
    const struct java_thread *java = thread->java;
    if (chosen->is_virtual)
        return java && java->mounted && java->mounted->java_id == chosen->java_id;
    return thread->nid == chosen->nid &&
           (!java || !java->java_id || !chosen->java_id || java->java_id == chosen->java_id);
}

/* Reports its own errors. */
static const struct thread_stack *read_chosen_thread(struct shell *shell) {
    if (!shell->thread.nid && !choose_thread(shell))
        return NULL;
    struct dump_request request = {
        .locals = true, .select = is_chosen, .select_context = &shell->thread};
    const struct dump *dump = take_dump(shell->debuggee, &request);
    if (!dump || dump->thread_count)
        return dump ? dump->threads : NULL;
    if (shell->thread.is_virtual)
        console_error("virtual thread #%" PRId64 " has left its carrier: try stack --virtual "
                      "--locals --thread '#%" PRId64 "'",
                      shell->thread.java_id, shell->thread.java_id);
    else
        console_error("thread %d has ended: choose another with thread NAME", shell->thread.nid);
    return NULL;
}

static struct chosen_frame describe_frame(const struct thread_stack *thread, size_t depth) {
    const struct frame *frame = &thread->frames[depth];
    struct chosen_frame found = {true, frame->site->method ? frame->site->method->address : 0,
                                 .pc = frame->pc, .sp = frame->sp, .number = depth};
    while (++depth < thread->frame_count)
        found.java_callers += thread->frames[depth].site->method != NULL;
    return found;
}

/* Its number changes as the thread calls and returns. The count of the frames if it is gone. */
static size_t find_frame(const struct thread_stack *thread, const struct chosen_frame *chosen) {
    size_t java_callers = 0, found = thread->frame_count;
    for (size_t depth = thread->frame_count; depth-- > 0;) {
        const struct frame *frame = &thread->frames[depth];
        const struct java_method *method = frame->site->method;
        bool is_alike = method ? method->address == chosen->method
                               : frame->pc == chosen->pc && frame->sp == chosen->sp;
        /* Native frames that are inlined together differ in nothing but their numbers. */
        if (is_alike && java_callers == chosen->java_callers && found != chosen->number)
            found = depth;
        java_callers += method != NULL;
    }
    return found;
}

static bool has_no_frames(const struct thread_stack *thread) {
    return console_error("\"%s\" has no Java frames: choose another thread with thread NAME",
                         thread->name ?: "");
}

static bool show_current_frame(struct shell *shell) {
    const struct thread_stack *thread = read_chosen_thread(shell);
    if (!thread)
        return false;
    const struct chosen_frame *chosen = &shell->frame;
    size_t depth = chosen->is_chosen ? find_frame(thread, chosen) : first_java_frame(thread);
    if (depth == thread->frame_count && !chosen->is_chosen)
        return has_no_frames(thread);
    if (depth == thread->frame_count)
        return console_error(
            "the chosen frame is no longer found on the stack of \"%s\", which has "
            "run since: type pause, then choose a frame again",
            thread->name ?: "");
    write_one_frame(console_out(), thread, depth, shell->verbose);
    return true;
}

static bool choose_frame(struct shell *shell, size_t depth) {
    const struct thread_stack *thread = read_chosen_thread(shell);
    if (!thread)
        return false;
    if (!thread->frame_count)
        return has_no_frames(thread);
    if (depth >= thread->frame_count)
        return console_error("\"%s\" has no frame %zu: its frames are 0 to %zu", thread->name ?: "",
                             depth, thread->frame_count - 1);
    shell->frame = describe_frame(thread, depth);
    write_one_frame(console_out(), thread, depth, shell->verbose);
    return true;
}

static enum status command_locals(const struct invocation *call) {
    return status_of(show_current_frame(call->shell));
}

static enum status command_frame(const struct invocation *call) {
    if (call->words.count > 2)
        return command_usage(call);
    if (call->words.count == 1)
        return command_locals(call);
    const char *text = call->words.items[1];
    uint64_t depth;
    if (!read_number(text + (*text == '#'), 10, &depth) || depth > UINT32_MAX)
        return status_of(
            console_error("'%s' is not a frame's number; stack --locals shows them", text));
    return status_of(choose_frame(call->shell, depth));
}

#define CURRENT_THREAD_HELP                                                                        \
    "The thread is the last that thread or where has named; at first the crashed one, else "       \
    "main.\n"

const struct command FRAME_COMMAND = {
    .name = "frame",
    .offered = AT_PROMPT,
    .operands = "[N]",
    .summary = "choose a frame of the current thread, and show its variables",
    .details = "N counts the frames that stack prints, from 0; stack --locals shows the "
               "numbers.\n" CURRENT_THREAD_HELP,
    .examples = "frame 7\n",
    .need = NEEDS_INSTANT,
    .legacy = command_frame,
};

const struct command LOCALS_COMMAND = {
    .name = "locals",
    .offered = AT_PROMPT,
    .summary = "this, the arguments and the locals of the current frame",
    .details =
        "Until frame chooses another, that is the innermost Java frame.\n" CURRENT_THREAD_HELP,
    .examples = "locals\n",
    .need = NEEDS_INSTANT,
    .legacy = command_locals,
};
