#include "cli/jhsdb_mode.h"

#include "cli/targets.h"

#define MAX_MODE_OPTIONS 16

struct parsing {
    struct targets targets;
    struct mode_option *options;
};

static bool take_option(void *context, int option, const char *value) {
    struct parsing *parsing = context;
    if (is_target_option(option))
        return targets_take_option(&parsing->targets, option, value);
    parsing->options[option - OPTION_OF_MODE].given = value ?: "";
    return true;
}

/* The JDK's separate jmap and jinfo spell their options with one dash. */
static bool check_dashes(struct words arguments, const struct option *options) {
    for (int i = 1; i < arguments.count; i++)
        for (const struct option *option = options; option->name; option++)
            if (*arguments.items[i] == '-' && is_word(arguments.items[i] + 1, option->name))
                return console_error("%s takes --%s, with two dashes", arguments.items[0],
                                     option->name);
    return true;
}

bool jhsdb_mode_parse(struct words arguments, struct mode_option *options, size_t count,
                      struct debuggee_options *target) {
    static const struct option OF_TARGET[] = {TARGET_OPTIONS};
    struct option all[COUNT_OF(OF_TARGET) + MAX_MODE_OPTIONS + 1] = {0};
    memcpy(all, OF_TARGET, sizeof OF_TARGET);
    for (size_t i = 0; i < MIN(count, MAX_MODE_OPTIONS); i++)
        all[COUNT_OF(OF_TARGET) + i] =
            (struct option){options[i].name, options[i].takes_value, NULL, OPTION_OF_MODE + (int)i};
    struct parsing parsing = {.options = options};
    bool parsed =
        check_dashes(arguments, all) &&
        parse_options(&arguments, &(struct option_syntax){":", all, take_option}, &parsing) &&
        targets_take_one(&parsing.targets, &arguments) &&
        (!arguments.count || console_error("unexpected argument '%.80s'", arguments.items[0]));
    if (parsed)
        *target = parsing.targets.list.items[0];
    targets_deinit(&parsing.targets);
    return parsed;
}

static void write_banner(const struct session *session) {
    struct writer *out = console_out();
    const struct jvm_summary *summary = debuggee_summary(session->debuggee);
    const struct core_options *core = &session->target.core;
    if (core->path)
        write_line(out, "Attaching to core %s%s%s, please wait...", core->path,
                   core->exe ? " from executable " : "", core->exe ?: "");
    else
        write_line(out, "Attaching to process ID %d, please wait...", summary->pid);
    write_line(out, "Debugger attached successfully.");
    write_line(out, "%s compiler detected.",
               strstr(summary->layout->product ?: "", "Client") ? "Client" : "Server");
    write_line(out, "JVM version is %s", summary->layout->release ?: summary->version);
}

enum status jhsdb_mode_run(const struct debuggee_options *target, const struct mode_step *steps,
                           size_t count) {
    struct session session = {.source = SOURCE_ARGUMENTS};
    bool attached = session_attach(&session, *target);
    enum status status = status_of(attached);
    if (attached)
        write_banner(&session);
    for (size_t i = 0; attached && i < count && !console_closed(); i++) {
        struct invocation call = {.session = &session, .context = steps[i].context};
        status = worse_status(status, run_needing(steps[i].need, steps[i].run, call));
    }
    session_end(&session);
    return status;
}
