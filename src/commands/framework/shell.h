/* The state behind a series of commands: the JVM, whether it is held, and the settings. */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "commands/framework/address_guard.h"
#include "session/inspection.h"

enum command_source {
    SOURCE_ARGUMENTS, /* -c and -f: every command is known before the first runs */
    SOURCE_PIPE,
    SOURCE_TERMINAL,
};

enum hold_policy {
    HOLD_PER_BATCH, /* across the commands that are ready together */
    HOLD_ALWAYS,    /* `pause` */
    HOLD_NEVER,     /* `resume`: each command takes its own brief stop */
};

/* What `frame` and `locals` are about. Between commands the JVM may run, and all of it change. */
struct chosen_thread {
    int nid;         /* 0 until one is chosen */
    int64_t java_id; /* which, unlike that, is never used again */
    bool is_virtual; /* and so it may move to another carrier */
};

struct chosen_frame {
    bool is_chosen;      /* else it is the innermost Java frame */
    uint64_t method;     /* 0 unless it is a Java frame */
    size_t java_callers; /* which stay the same when frames are compiled, inlined or frozen */
    uint64_t pc, sp;
    size_t number;
};

struct shell {
    enum command_source source;
    bool is_clhsdb;
    struct debuggee *debuggee;   /* NULL while detached */
    struct crash_log *crash_log; /* in place of that, if the target is an hs_err file */
    struct debuggee_options target;
    struct arena paths; /* of `target` */
    bool has_target;    /* the last one, for `reattach` */
    enum hold_policy policy;
    struct hold hold;   /* of a batch, or of `pause` */
    bool hold_was_seen; /* by a command, so its addresses must stay valid */
    struct address_guard addresses;
    struct chosen_thread thread;
    struct chosen_frame frame;
    size_t readers_left;  /* the commands of the batch, still to run, that may need an instant */
    size_t searches_left; /* those of them that may look at every virtual thread */
    struct virtual_index *virtual_index; /* made for those before the hold began, or NULL */
    struct excerpts *classes;            /* the same for several heap walks */
    struct dominator_tree *tree;         /* of a core, or of the present hold */
    unsigned script_depth;               /* of `source` */
    bool abandons_scripts;
    bool echo, verbose, pages, checks_version, asserts, quit;
};

#define PROMPT "hsdb> "

/* Those that can fail report their own errors. */
bool shell_attach(struct shell *shell, struct debuggee_options target);
void shell_detach(struct shell *shell);
void shell_end(struct shell *shell);

/* Of the last target, even after `detach`. */
/* For what is about to read `what` there. False, after an error, if the core has come that way. */
bool claim_standard_input(const struct debuggee_options *target, const char *what);

static inline bool shell_is_core(const struct shell *shell) {
    return shell->target.core.path != NULL;
}

static inline void shell_choose_thread(struct shell *shell, struct chosen_thread thread) {
    shell->thread = thread;
    shell->frame = (struct chosen_frame){0};
}

/* While the JVM is held we cannot be suspended, and output is guarded except at a paused prompt. */
bool shell_hold(struct shell *shell);
void shell_release(struct shell *shell);

/* End it even if this fails. A command may end it early, before it does anything that can block. */
bool shell_begin_inspection(struct shell *shell, struct inspection *inspection, bool still);
void shell_end_inspection(struct shell *shell, struct inspection *inspection);

bool shell_pause(struct shell *shell);
void shell_resume(struct shell *shell);

/* Under HOLD_ALWAYS, holds the JVM again after something had to release it. */
bool shell_restore_pause(struct shell *shell);
