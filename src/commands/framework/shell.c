#include "commands/framework/shell.h"

#include "analysis/hs_err/crash_log.h"
#include "commands/framework/targets.h"
#include "commands/io/console.h"
#include "commands/io/signals.h"
#include "graph/dominators/dominator_tree.h"
#include "render/text/stack_text.h"

static void drop_tree(struct shell *shell) {
    dominator_tree_destroy(shell->tree);
    shell->tree = NULL;
}

void shell_release(struct shell *shell) {
    if (shell->debuggee)
        stop_release(debuggee_stop(shell->debuggee));
    hold_end(&shell->hold);
    virtual_index_destroy(shell->virtual_index);
    shell->virtual_index = NULL;
    if (!shell_is_core(shell))
        drop_tree(shell);
    shell->classes = NULL;
    shell->hold_was_seen = false;
    console_set_guard(NULL);
    signals_allow_suspension();
}

static void give_up_hold(void *context) {
    struct shell *shell = context;
    shell_release(shell);
    if (shell->policy == HOLD_ALWAYS)
        shell->policy = HOLD_NEVER;
}

bool shell_hold(struct shell *shell) {
    if (shell_is_core(shell))
        return true;
    struct output_guard guard = {
        .give_up = give_up_hold,
        .context = shell,
        .may_write = shell->source == SOURCE_PIPE && shell->policy == HOLD_ALWAYS,
    };
    signals_defer_suspension();
    bool user_knows = shell->source == SOURCE_TERMINAL && shell->policy == HOLD_ALWAYS;
    console_set_guard(user_knows ? NULL : &guard);
    struct error error;
    if (!hold_begin(&shell->hold, debuggee_stop(shell->debuggee), &error)) {
        give_up_hold(shell);
        return console_report(&error);
    }
    report_warnings(shell->debuggee);
    return address_guard_check(&shell->addresses, shell->debuggee);
}

bool shell_begin_inspection(struct shell *shell, struct inspection *inspection, bool still) {
    if (still && !hold_is_active(&shell->hold) && !shell_is_core(shell)) {
        signals_defer_suspension();
        console_set_guard(&(struct output_guard){.give_up = give_up_hold, .context = shell});
    }
    struct error error;
    if (!inspection_begin(inspection, shell->debuggee, still, &error))
        return console_report(&error);
    return !inspection->began_stop || address_guard_check(&shell->addresses, shell->debuggee);
}

void shell_end_inspection(struct shell *shell, struct inspection *inspection) {
    inspection_end(inspection);
    if (inspection->began_stop && !debuggee_stop(shell->debuggee)->holds)
        shell_release(shell);
    report_warnings(shell->debuggee);
}

/* In the middle of a collection, no object could be read for as long as the hold lasts. */
static bool hold_outside_collection(struct shell *shell) {
    if (hold_is_active(&shell->hold) || shell_is_core(shell))
        return shell_hold(shell);
    struct inspection inspection;
    bool is_held = shell_begin_inspection(shell, &inspection, true) && shell_hold(shell);
    inspection_end(&inspection);
    if (!is_held)
        give_up_hold(shell);
    return is_held;
}

bool shell_pause(struct shell *shell) {
    shell->policy = HOLD_ALWAYS;
    if (!hold_outside_collection(shell))
        return false;
    if (shell->source == SOURCE_TERMINAL && !shell_is_core(shell))
        console_note("JVM %d is stopped, and held until you type resume, detach or quit.",
                     debuggee_summary(shell->debuggee)->pid);
    return true;
}

static void announce_running(const struct shell *shell) {
    console_note("JVM %d is running. Each command stops it briefly; pause holds it still.",
                 debuggee_summary(shell->debuggee)->pid);
}

void shell_resume(struct shell *shell) {
    shell->policy = HOLD_NEVER;
    shell_release(shell);
    if (shell_is_core(shell))
        console_note("A core cannot run.");
    else if (shell->source == SOURCE_TERMINAL)
        announce_running(shell);
}

bool shell_restore_pause(struct shell *shell) {
    return !shell->debuggee || shell->policy != HOLD_ALWAYS || hold_is_active(&shell->hold) ||
           hold_outside_collection(shell);
}

bool claim_standard_input(const struct debuggee_options *target, const char *what) {
    return !target->core.path || !names_standard_input(target->core.path) ||
           console_error("the core and %s cannot both come from standard input: give the core as "
                         "--core <(COMMAND)",
                         what);
}

/* The words of a command do not outlive it, but reattach needs the paths. */
static void keep_paths(struct shell *shell, struct core_options *core) {
    const char **paths[] = {&core->path, &core->exe, &core->sysroot, &core->library_path};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (*paths[i])
            *paths[i] = arena_string(&shell->paths, *paths[i]);
}

static void announce_crash(struct debuggee *debuggee) {
    struct error error;
    const struct dump *dump =
        debuggee_dump(debuggee, &(struct dump_request){.threads_only = true}, &error);
    if (dump && dump->crash)
        write_crash(console_out(), dump->crash);
}

bool shell_attach(struct shell *shell, struct debuggee_options target) {
    shell_detach(shell);
    keep_paths(shell, &target.core);
    if (shell->is_clhsdb && target.core.path)
        write_line(console_out(), "Opening core file, please wait...");
    else if (shell->is_clhsdb)
        write_line(console_out(), "Attaching to process %d, please wait...", target.pid);
    shell->debuggee = target_open(&target, &shell->crash_log);
    if (!shell->debuggee && !shell->crash_log)
        return false;
    shell->target = target;
    shell->has_target = true;
    shell->policy = HOLD_PER_BATCH;

    if (shell->crash_log) {
        if (shell->source == SOURCE_TERMINAL)
            console_note("Opened an hs_err file. Type diagnose, stack, events, flags or findpc.");
        return true;
    }
    const struct jvm_summary *summary = debuggee_summary(shell->debuggee);
    if (shell->source == SOURCE_TERMINAL)
        console_note("%s JVM %d (%s, %s). Type help for the commands.",
                     shell_is_core(shell) ? "Opened the core of" : "Attached to", summary->pid,
                     summary->version ?: "unknown version", summary->arch);
    if (shell->source == SOURCE_TERMINAL && shell_is_core(shell))
        announce_crash(shell->debuggee);
    else if (shell->source == SOURCE_TERMINAL && !shell->is_clhsdb)
        announce_running(shell);
    /* Whoever drives clhsdb expects its addresses to stay valid, as jhsdb's do. */
    bool starts_paused = shell->is_clhsdb && shell->source != SOURCE_ARGUMENTS;
    if (starts_paused && !shell_pause(shell)) {
        shell_detach(shell);
        return false;
    }
    return true;
}

void shell_end(struct shell *shell) {
    shell_detach(shell);
    address_guard_clear(&shell->addresses);
    arena_clear(&shell->paths);
}

void shell_detach(struct shell *shell) {
    drop_tree(shell);
    shell_release(shell);
    if (shell->debuggee)
        report_warnings(shell->debuggee); /* the release may have given one */
    debuggee_close(shell->debuggee);
    crash_log_close(shell->crash_log);
    shell->debuggee = NULL;
    shell->crash_log = NULL;
    shell_choose_thread(shell, (struct chosen_thread){0});
}
