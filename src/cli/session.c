#include "cli/session.h"

#include "cli/console.h"
#include "cli/signals.h"
#include "cli/targets.h"
#include "render/text/stack_text.h"

void session_release(struct session *session) {
    if (session->debuggee)
        debuggee_release(session->debuggee);
    virtual_index_destroy(session->virtual_index);
    session->virtual_index = NULL;
    session->holding = session->hold_was_seen = session->addresses.is_still_held = false;
    console_set_guard(NULL);
    signals_allow_suspension();
}

static void give_up_hold(void *context) {
    struct session *session = context;
    session_release(session);
    if (session->policy == HOLD_ALWAYS)
        session->policy = HOLD_NEVER;
}

bool session_hold(struct session *session) {
    if (session_is_core(session))
        return true;
    struct output_guard guard = {
        .give_up = give_up_hold,
        .context = session,
        .may_write = session->source == SOURCE_PIPE && session->policy == HOLD_ALWAYS,
    };
    signals_defer_suspension();
    bool user_knows = session->source == SOURCE_TERMINAL && session->policy == HOLD_ALWAYS;
    console_set_guard(user_knows ? NULL : &guard);
    struct error error;
    session->holding = debuggee_hold(session->debuggee, &error);
    if (!session->holding) {
        give_up_hold(session);
        return console_report(&error);
    }
    report_warnings(session->debuggee);
    return address_guard_check(&session->addresses, session->debuggee);
}

bool session_begin_inspection(struct session *session, struct inspection *inspection, bool still) {
    if (still && !session->holding && !session_is_core(session)) {
        signals_defer_suspension();
        console_set_guard(&(struct output_guard){.give_up = give_up_hold, .context = session});
    }
    struct error error;
    if (!inspection_begin(inspection, session->debuggee, still, &error))
        return console_report(&error);
    return !inspection->took_hold || address_guard_check(&session->addresses, session->debuggee);
}

void session_end_inspection(struct session *session, struct inspection *inspection) {
    if (inspection->took_hold)
        session_release(session);
    inspection_end(inspection);
    report_warnings(session->debuggee);
}

/* In the middle of a collection, no object could be read for as long as the hold lasts. */
static bool hold_outside_collection(struct session *session) {
    if (session->holding || session_is_core(session))
        return session_hold(session);
    struct inspection inspection;
    if (!session_begin_inspection(session, &inspection, true)) {
        give_up_hold(session);
        return false;
    }
    return session_hold(session); /* which takes over the inspection's */
}

bool session_pause(struct session *session) {
    session->policy = HOLD_ALWAYS;
    if (!hold_outside_collection(session))
        return false;
    if (session->source == SOURCE_TERMINAL && !session_is_core(session))
        console_note("JVM %d is stopped, and held until you type resume, detach or quit.",
                     debuggee_summary(session->debuggee)->pid);
    return true;
}

static void announce_running(const struct session *session) {
    console_note("JVM %d is running. Each command stops it briefly; pause holds it still.",
                 debuggee_summary(session->debuggee)->pid);
}

void session_resume(struct session *session) {
    session->policy = HOLD_NEVER;
    session_release(session);
    if (session_is_core(session))
        console_note("A core cannot run.");
    else if (session->source == SOURCE_TERMINAL)
        announce_running(session);
}

bool session_restore_pause(struct session *session) {
    return !session->debuggee || session->policy != HOLD_ALWAYS ||
           debuggee_is_held(session->debuggee) || hold_outside_collection(session);
}

/* The words of a command do not outlive it, but reattach needs the paths. */
static void keep_paths(struct session *session, struct core_options *core) {
    const char **paths[] = {&core->path, &core->exe, &core->sysroot, &core->library_path};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (*paths[i])
            *paths[i] = arena_string(&session->paths, *paths[i]);
}

static void announce_crash(struct debuggee *debuggee) {
    struct error error;
    const struct dump *dump =
        debuggee_dump(debuggee, &(struct dump_request){.threads_only = true}, &error);
    if (dump && dump->crash)
        write_crash(console_out(), dump->crash);
}

bool session_attach(struct session *session, struct debuggee_options target) {
    session_detach(session);
    keep_paths(session, &target.core);
    if (session->is_clhsdb && target.core.path)
        write_line(console_out(), "Opening core file, please wait...");
    else if (session->is_clhsdb)
        write_line(console_out(), "Attaching to process %d, please wait...", target.pid);
    session->debuggee = target_open(&target);
    if (!session->debuggee)
        return false;
    session->target = target;
    session->has_target = true;
    session->policy = HOLD_PER_BATCH;

    const struct jvm_summary *summary = debuggee_summary(session->debuggee);
    if (session->source == SOURCE_TERMINAL)
        console_note("%s JVM %d (%s, %s). Type help for the commands.",
                     session_is_core(session) ? "Opened the core of" : "Attached to", summary->pid,
                     summary->version ?: "unknown version", summary->arch);
    if (session->source == SOURCE_TERMINAL && session_is_core(session))
        announce_crash(session->debuggee);
    else if (session->source == SOURCE_TERMINAL && !session->is_clhsdb)
        announce_running(session);
    /* Whoever drives clhsdb expects its addresses to stay valid, as jhsdb's do. */
    bool starts_paused = session->is_clhsdb && session->source != SOURCE_ARGUMENTS;
    if (starts_paused && !session_pause(session)) {
        session_detach(session);
        return false;
    }
    return true;
}

void session_end(struct session *session) {
    session_detach(session);
    address_guard_clear(&session->addresses);
    arena_clear(&session->paths);
}

void session_detach(struct session *session) {
    session_release(session);
    debuggee_close(session->debuggee);
    session->debuggee = NULL;
    session_choose_thread(session, (struct chosen_thread){0});
}
