#include "commands/framework/jhsdb_mode.h"

#include "commands/framework/targets.h"
#include "compat/banner.h"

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

enum status jhsdb_mode_run(const struct debuggee_options *target, const struct mode_step *steps,
                           size_t count) {
    struct shell shell = {.source = SOURCE_ARGUMENTS};
    bool attached = shell_attach(&shell, *target);
    enum status status = status_of(attached);
    if (attached)
        write_jhsdb_banner(console_out(), debuggee_summary(shell.debuggee), &shell.target.core);
    for (size_t i = 0; attached && i < count && !console_closed(); i++) {
        struct invocation call = {.shell = &shell, .context = steps[i].context};
        status = worse_status(status, run_needing(steps[i].need, steps[i].run, call));
    }
    shell_end(&shell);
    return status;
}
