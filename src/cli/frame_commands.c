/* The commands that show a frame's variables. */
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/targets.h"
#include "output/stack_text.h"
#include "stack/debuggee.h"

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
static bool choose_thread(struct session *session) {
    const struct dump *dump =
        take_dump(session->debuggee, &(struct dump_request){.threads_only = true});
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
    session_choose_thread(session, chosen->nid);
    console_note("The current thread is \"%s\"%s; thread NAME chooses another.", chosen->name ?: "",
                 has_crashed ? ", which crashed" : "");
    return true;
}

static bool has_nid(const struct thread_stack *thread, const void *nid) {
    return thread->nid == *(const int *)nid;
}

/* `position` is as the session's `current_frame`. */
static bool show_frame(struct session *session, size_t position) {
    if (!session->current_nid && !choose_thread(session))
        return false;
    struct dump_request request = {
        .locals = true, .select = has_nid, .select_context = &session->current_nid};
    const struct dump *dump = take_dump(session->debuggee, &request);
    if (!dump)
        return false;
    if (!dump->thread_count)
        return console_error("thread %d has ended: choose another with thread NAME",
                             session->current_nid);
    const struct thread_stack *thread = dump->threads;
    size_t depth = position ? position - 1 : first_java_frame(thread);
    if (depth >= thread->frame_count && (!position || !thread->frame_count))
        return console_error("\"%s\" has no Java frames: choose another thread with thread NAME",
                             thread->name ?: "");
    if (depth >= thread->frame_count)
        return console_error("\"%s\" has no frame %zu: its frames are 0 to %zu", thread->name ?: "",
                             depth, thread->frame_count - 1);
    session->current_frame = position;
    write_one_frame(console_out(), thread, depth, session->verbose);
    return true;
}

static enum status command_locals(const struct invocation *call) {
    return status_of(show_frame(call->session, call->session->current_frame));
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
    return status_of(show_frame(call->session, depth + 1));
}

#define CURRENT_THREAD_HELP                                                                        \
    "The thread is the last that thread or where has named; at first the crashed one, else "       \
    "main.\n"

const struct command FRAME_COMMANDS[] = {
    {"frame", "[N]", "choose a frame of the current thread, and show its variables",
     "N counts the frames that stack prints, from 0; stack --locals shows the "
     "numbers.\n" CURRENT_THREAD_HELP "Example:\n  frame 7\n",
     command_frame, NEEDS_INSTANT, OPERAND_OTHER, ""},
    {"locals", "", "this, the arguments and the locals of the current frame",
     "Until frame chooses another, that is the innermost Java frame.\n" CURRENT_THREAD_HELP
     "Example:\n  locals\n",
     command_locals, NEEDS_INSTANT, OPERAND_OTHER, ""},
    {0},
};
