/* The commands that show a frame's variables. */
#include "commands/threads/frame.h"

#include "commands/framework/command.h"
#include "render/json/stack_json.h"
#include "render/text/stack_text.h"
#include "unwind/walker.h"

/* The count of its frames if there is none. */
static size_t first_java_frame(const struct thread_stack *thread) {
    size_t depth = 0;
    while (depth < thread->frame_count && !thread->frames[depth].site->method)
        depth++;
    return depth;
}

/* The Java thread that crashed, else main, else the oldest Java thread that is in Java code. */
bool choose_first_thread(struct shell *shell, struct error *error) {
    const struct dump *dump =
        debuggee_dump(shell->debuggee, &(struct dump_request){.threads_only = true}, error);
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
        return error_set(error, ERROR_NOT_FOUND, "no thread has been chosen: try thread NAME");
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

static const struct thread_stack *read_chosen_thread(struct shell *shell, struct error *error) {
    if (!shell->thread.nid && !choose_first_thread(shell, error))
        return NULL;
    struct dump_request request = {
        .locals = true, .select = is_chosen, .select_context = &shell->thread};
    const struct dump *dump = debuggee_dump(shell->debuggee, &request, error);
    if (!dump || dump->thread_count)
        return dump ? dump->threads : NULL;
    if (shell->thread.is_virtual)
        error_set(error, ERROR_NOT_FOUND,
                  "virtual thread #%" PRId64 " has left its carrier: try stack --virtual "
                  "--locals --thread '#%" PRId64 "'",
                  shell->thread.java_id, shell->thread.java_id);
    else
        error_set(error, ERROR_NOT_FOUND, "thread %d has ended: choose another with thread NAME",
                  shell->thread.nid);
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

static size_t current_depth(const struct shell *shell, const struct thread_stack *thread) {
    return shell->frame.is_chosen ? find_frame(thread, &shell->frame) : first_java_frame(thread);
}

const struct frame_locals *current_locals(const struct shell *shell,
                                          struct inspection *inspection) {
    for (size_t i = 0; shell->thread.nid && i < inspection->thread_count; i++) {
        struct thread_stack thread = inspection->threads[i];
        if (!is_chosen(&thread, &shell->thread))
            continue;
        AUTO_WALKER struct walker walker = {inspection->view, .reads_locks = true,
                                            .reads_locals = true};
        walker_walk(&walker, &inspection->capture->threads.items[i], &thread);
        size_t depth = current_depth(shell, &thread);
        return thread.locals && depth < thread.frame_count ? &thread.locals[depth] : NULL;
    }
    return NULL;
}

static bool parse_frame_number(struct invocation *call) {
    const char *text = call->operands.items[0];
    uint64_t *number = call->options;
    return !text || (read_number(text + (*text == '#'), 10, number) && *number <= UINT32_MAX) ||
           console_error("'%s' is not a frame's number; stack --locals shows them", text);
}

/* With a number, it also makes that the current frame. */
static bool read_frame(struct invocation *call, void *result) {
    struct shell *shell = call->shell;
    const struct thread_stack *thread = read_chosen_thread(shell, call->error);
    if (!thread)
        return false;
    bool has_number = call->operands.count;
    size_t depth = has_number ? *(const uint64_t *)call->options : current_depth(shell, thread);
    *(struct thread_frame *)result = (struct thread_frame){thread, depth, shell->verbose};
    if (depth < thread->frame_count) {
        if (has_number)
            shell->frame = describe_frame(thread, depth);
        return true;
    }
    const char *name = thread->name ?: "";
    if (has_number && thread->frame_count)
        return error_set(call->error, ERROR_NOT_FOUND,
                         "\"%s\" has no frame %zu: its frames are 0 to %zu", name, depth,
                         thread->frame_count - 1);
    if (!has_number && shell->frame.is_chosen)
        return error_set(call->error, ERROR_NOT_FOUND,
                         "the chosen frame is no longer found on the stack of \"%s\", which has "
                         "run since: type pause, then choose a frame again",
                         name);
    return error_set(call->error, ERROR_NOT_FOUND,
                     "\"%s\" has no Java frames: choose another thread with thread NAME", name);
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
    .options_size = sizeof(uint64_t),
    .max_operands = 1,
    .parse = parse_frame_number,
    .run = read_frame,
    .result_size = sizeof(struct thread_frame),
    .render = {[FORMAT_TEXT] = render_frame_text, [FORMAT_JSON] = render_frame_json},
};

const struct command LOCALS_COMMAND = {
    .name = "locals",
    .offered = AT_PROMPT,
    .summary = "this, the arguments and the locals of the current frame",
    .details =
        "Until frame chooses another, that is the innermost Java frame.\n" CURRENT_THREAD_HELP,
    .examples = "locals\n",
    .need = NEEDS_INSTANT,
    .run = read_frame,
    .result_size = sizeof(struct thread_frame),
    .render = {[FORMAT_TEXT] = render_frame_text, [FORMAT_JSON] = render_frame_json},
};
