/* The commands that show the JVM's flags and system properties. */
#include "analysis/hs_err/crash_log.h"
#include "analysis/hs_err/vm_records.h"
#include "analysis/values/properties.h"
#include "base/suggestion.h"
#include "commands/framework/command.h"
#include "compat/settings_text.h"
#include "render/json/vm_json.h"

static bool keep_named_flag(struct flag_values *flags, const char *name, struct error *error) {
    for (size_t i = 0; i < flags->count; i++)
        if (is_word(flags->items[i].name, name)) {
            *flags = (struct flag_values){&flags->items[i], 1};
            return true;
        }
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < flags->count; i++)
        suggestion_offer(&suggestion, flags->items[i].name);
    if (!unless_clhsdb("Couldn't find flag: %.200s", name))
        return suggestion.nearest && unless_clhsdb("   did you mean %s?", suggestion.nearest);
    if (suggestion.nearest)
        return error_set(error, ERROR_NOT_FOUND, "Couldn't find flag: %s; did you mean %s?", name,
                         suggestion.nearest);
    return error_set(error, ERROR_NOT_FOUND, "Couldn't find flag: %.200s", name);
}

static bool read_flags(struct invocation *call, void *result) {
    const char *operand = call->operands.items[0];
    bool only_changed = operand && is_word(operand, "-nd");
    const struct crash_log *log = call->shell->crash_log;
    if (log && !only_changed)
        console_note("An hs_err file lists only the flags that are not defaults.");
    return (log ? reported_flags(&log->report, call->arena, result, call->error)
                : flags_read(call->inspection->view, only_changed, result, call->error)) &&
           (!operand || only_changed || keep_named_flag(result, operand, call->error));
}

/* It stops the JVM only if it has to. */
static bool read_properties(struct invocation *call, void *result) {
    if (properties_read_unstopped(call->inspection, result))
        return true;
    shell_end_inspection(call->shell, call->inspection);
    if (!shell_begin_inspection(call->shell, call->inspection, true))
        return false;
    call->is_partial = !properties_read(call->inspection, result, call->error);
    shell_end_inspection(call->shell, call->inspection);
    return true;
}

static void clear_properties(void *result) {
    struct properties *properties = result;
    free(properties->list.items);
}

struct jinfo_options {
    bool flags, properties;
};

static const struct command_option JINFO_OPTIONS[] = {
    {"flags", 0, NULL, "only the flags that are not defaults, and the command line",
     SETS_FLAG(struct jinfo_options, flags)},
    {"sysprops", 0, NULL, "only the system properties",
     SETS_FLAG(struct jinfo_options, properties)},
    {0},
};

static bool read_settings(struct invocation *call, void *result) {
    const struct jinfo_options *options = call->options;
    struct vm_settings *settings = result;
    settings->has_properties = options->properties || !options->flags;
    if (settings->has_properties && !read_properties(call, &settings->properties))
        return false;
    if (options->properties && !options->flags)
        return true;
    struct view *view = call->inspection->view;
    struct error error; /* `call->error` may already tell of the properties */
    settings->has_flags = flags_read(view, true, &settings->flags, &error);
    settings->has_arguments =
        settings->has_flags && vm_arguments_read(view, &settings->arguments, &error);
    call->status = status_of(settings->has_arguments || console_report(&error));
    return true;
}

static void clear_settings(void *result) {
    struct vm_settings *settings = result;
    clear_properties(&settings->properties);
}

const struct command FLAGS_COMMAND = {
    .name = "flags",
    .offered = AT_PROMPT,
    .operands = "[FLAG | -nd]",
    .summary = "the VM's flags, each with its value and where that came from",
    .details = "-nd leaves out those that have their default.\n",
    .examples = "flags MaxHeapSize\n"
                "flags -nd\n",
    .keywords = "-nd",
    .need = NEEDS_READING,
    .reads_hs_err = true,
    .max_operands = 1,
    .run = read_flags,
    .result_size = sizeof(struct flag_values),
    .render = {[FORMAT_TEXT] = render_flags_text, [FORMAT_JSON] = render_flags_json},
};

const struct command SYSPROPS_COMMAND = {
    .name = "sysprops",
    .offered = AT_PROMPT,
    .summary = "the system properties",
    .examples = "sysprops > properties.txt\n",
    .need = NEEDS_READING,
    .run = read_properties,
    .result_size = sizeof(struct properties),
    .render = {[FORMAT_TEXT] = render_properties_text, [FORMAT_JSON] = render_properties_json},
    .clear = clear_properties,
};

const struct command JINFO_MODE = {
    .name = "jinfo",
    .offered = AS_MODE,
    .target = ONE_TARGET,
    .is_jhsdb_mode = true,
    .operands = "[--flags] [--sysprops]",
    .summary = "print system properties and flags, as jhsdb does",
    .mode_examples = "jhsdb-c jinfo --pid 4242 --flags\n",
    .options = JINFO_OPTIONS,
    .options_size = sizeof(struct jinfo_options),
    .need = NEEDS_READING,
    .run = read_settings,
    .result_size = sizeof(struct vm_settings),
    .render = {[FORMAT_TEXT] = render_settings_text, [FORMAT_JSON] = render_settings_json},
    .clear = clear_settings,
};
