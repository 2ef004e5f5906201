/*
 * A command, which may be a mode of the program (`jhsdb-c NAME TARGET ...`), a command at the
 * prompt, or both. memory/findsym.c is a small example, and commands/all.h lists them all.
 *
 * For each invocation the framework parses the options, opens the target, calls `run` with what
 * `need` asks for, lets the JVM go, and only then gives the result to the renderer of the format.
 */
#pragma once

#include "commands/framework/options.h"
#include "commands/framework/shell.h"
#include "commands/framework/targets.h"
#include "commands/io/console.h"

enum command_need {
    NEEDS_NOTHING,
    NEEDS_JVM,       /* `call->shell->debuggee`, while the JVM may run */
    NEEDS_READING,   /* an inspection, while the JVM may run */
    NEEDS_INSTANT,   /* the debuggee, which it stops itself unless the shell holds it */
    NEEDS_STILLNESS, /* an inspection, with the JVM held */
    NEEDS_CLASSES,   /* the same, for one that goes through the list of classes */
};

/*
 * How a mode is told of its JVM. The framework attaches the shell to it, if the command needs one.
 * With MANY_TARGETS, `run` goes through `call->targets` itself.
 */
enum target_use { NO_TARGET, ONE_TARGET, ONE_PROCESS, OPTIONAL_TARGET, MANY_TARGETS };

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_FOLDED,
    FORMAT_JCMD,
    FORMAT_HTML,
    FORMAT_PPROF,
    FORMAT_COUNT
};
#define TEXT_AND_JSON (1U << FORMAT_TEXT | 1U << FORMAT_JSON)

typedef void (*renderer)(struct writer *out, const void *result);

struct invocation {
    const struct command *command;
    enum front_end where;
    struct shell *shell;
    struct arena *arena; /* which lasts until the result has been rendered */

    /* From the command line. */
    struct words operands; /* without the name, the options and the target */
    void *options;         /* the command's own struct */
    enum format format;
    bool has_format;    /* it was given, and is not just the default */
    const char *output; /* the file of -o, or NULL */
    struct targets targets;

    /* For `run`. */
    struct inspection *inspection; /* if `need` asks for one */
    struct error *error;
    struct writer *out; /* for `emit` */
    bool is_partial;    /* set it to have `error` reported after the result, and to fail */
    enum status status; /* set it for any other exit status that goes with a result */
};

#define ANY_NUMBER INT32_MAX

struct command {
    const char *name;
    enum front_end offered;
    enum target_use target;
    bool is_jhsdb_mode; /* its text begins with jhsdb's banner, and -J options are ignored */

    /* For help alone. The last three are whole lines. All but the summary may be NULL. */
    const char *operands; /* as usage shows them, without the target */
    const char *summary;  /* in lower case, without a full stop */
    const char *details;
    const char *examples;      /* at the prompt */
    const char *mode_examples; /* in a shell */

    const struct command_option *options; /* NULL, or ending with {0} */
    size_t options_size;                  /* of the struct that they and `parse` fill in */
    const void *defaults;                 /* such a struct; NULL for zeros */
    bool takes_output;                    /* -o FILE, whose extension may choose the format */
    int min_operands, max_operands;
    enum operand_kind operand_kind;
    const char *keywords; /* operands to complete, with spaces between them */

    /* Optional. Reads the operands and checks the options, before any JVM is opened or stopped. */
    bool (*parse)(struct invocation *call);

    enum command_need need;
    bool reads_hs_err; /* `run` also takes `call->shell->crash_log` in place of what it needs */
    bool walks_heap;   /* always, so it checks its addresses in the brief stop for its copy */
    bool diagnoses; /* it looks at every virtual thread, so a script indexes them before its hold */

    /*
     * Fills in a zeroed result and prints nothing. If it returns false there is no result, and
     * `call->error` is reported, if it is set. A result that can be huge has no `result_size`, and
     * goes to `emit` in parts.
     */
    bool (*run)(struct invocation *call, void *result);
    size_t result_size;

    /* By format. --format offers those that have one, and those in `more_formats`. */
    renderer render[FORMAT_COUNT];
    unsigned more_formats; /* bits, for a command that uses only `emit_with` or `run_step` */

    /* Optional. Follows a rendered result with its warnings and notes. False fails the command. */
    bool (*conclude)(struct invocation *call, const void *result);

    /* Optional. Frees what the result owns, even if `run` has failed. */
    void (*clear)(void *result);
};

/* For `parse`. The first two report an error and return false. */
bool usage_error(const struct invocation *call);
bool out_of_memory(void);
bool parse_address_operand(struct invocation *call); /* the last, into a uint64_t of options */
const char *joined_operands(const struct invocation *call); /* so that a name needs no quotes */

/*
 * For `run`: renders one part of a streamed result. During a hold the text waits in memory. False
 * once there is no point in going on.
 */
bool emit(struct invocation *call, const void *part);

/* The same for a result of another type than the command's own renderers take. */
bool emit_with(struct invocation *call, const renderer render[FORMAT_COUNT], const void *part);

/*
 * For `run`: runs and renders another command, in the same format, with these as its parsed
 * options. A failure becomes the status of `call` too, and is returned as false.
 */
bool run_step(struct invocation *call, const struct command *step, void *options);

/* For the front ends: runs and renders a parsed invocation. */
enum status execute(struct invocation *call);
