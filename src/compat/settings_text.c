#include "compat/settings_text.h"

#include "analysis/values/properties.h"
#include "hotspot/perf_counters.h"
#include "render/text/value_text.h"

#define UNREADABLE "<unreadable>"

static void write_flag_value(struct writer *out, const struct flag_value *flag) {
    static const char JAVA_TYPES[] = {[FLAG_BOOLEAN] = 'Z', [FLAG_SIGNED] = 'J', [FLAG_REAL] = 'D'};
    if (flag->type.kind == FLAG_UNKNOWN)
        write_literal(out, UNREADABLE);
    else if (flag->type.kind == FLAG_UNSIGNED)
        write_format(out, "%" PRIu64, flag->bits);
    else if (flag->type.kind != FLAG_TEXT)
        write_primitive(out, &(struct java_value){JAVA_TYPES[flag->type.kind], .bits = flag->bits});
    else if (flag->text)
        write_quoted(out, flag->text, '"');
    else
        write_literal(out, "null");
}

static void write_flag(struct writer *out, const struct flag_value *flag) {
    static const char *const ORIGINS[ORIGIN_MASK + 1] = {
        [ORIGIN_DEFAULT] = "default",         [ORIGIN_COMMAND_LINE] = "command line",
        [ORIGIN_ENVIRONMENT] = "environment", [ORIGIN_FILE] = "config file",
        [ORIGIN_MANAGEMENT] = "management",   [ORIGIN_ERGONOMIC] = "ergonomic",
        [ORIGIN_ATTACH] = "attach",           [ORIGIN_INTERNAL] = "internal",
        [ORIGIN_JIMAGE] = "jimage",
    };
    write_format(out, "%s = ", flag->name);
    write_flag_value(out, flag);
    write_line(out, " %s%s",
               flag->origin == ORIGIN_ERGONOMIC && flag->was_on_command_line ? "command line, "
                                                                             : "",
               ORIGINS[flag->origin] ?: "unknown origin");
}

void render_flags_text(struct writer *out, const void *result) {
    const struct flag_values *flags = result;
    for (size_t i = 0; i < flags->count; i++)
        write_flag(out, &flags->items[i]);
}

static void write_flags_as_options(struct writer *out, const struct flag_values *flags) {
    write_literal(out, "Non-default VM flags: ");
    for (size_t i = 0; i < flags->count; i++) {
        const struct flag_value *flag = &flags->items[i];
        if (flag->type.kind == FLAG_BOOLEAN) {
            write_format(out, "-XX:%c%s", flag->bits ? '+' : '-', flag->name);
        } else {
            write_format(out, "-XX:%s=", flag->name);
            write_flag_value(out, flag);
        }
        write_literal(out, " ");
    }
    write_literal(out, "\n");
}

static void write_vm_arguments(struct writer *out, const struct vm_arguments *arguments) {
    write_literal(out, "Command line: ");
    write_literal(out,
                  arguments->from_file ? "" : " "); /* jhsdb joins two lists, even empty ones */
    for (size_t i = 0; i < arguments->count; i++)
        write_format(out, "%s%s", i ? " " : "", arguments->items[i] ?: UNREADABLE);
    write_literal(out, "\n");
}

static void write_text_or_object(struct writer *out, const struct java_value *value) {
    if (is_string_value(value))
        write_quoted(out, value->text, UNQUOTED);
    else
        write_java_value(out, value);
    write_literal(out, value->is_cut ? "... (cut short)" : "");
}

void render_properties_text(struct writer *out, const void *result) {
    const struct properties *properties = result;
    for (size_t i = 0; i < properties->list.count; i++) {
        write_text_or_object(out, &properties->list.items[i].key);
        write_literal(out, " = ");
        write_text_or_object(out, &properties->list.items[i].value);
        write_literal(out, "\n");
    }
}

void render_settings_text(struct writer *out, const void *result) {
    const struct vm_settings *settings = result;
    bool has_both = settings->has_properties && settings->has_flags;
    write_literal(out, has_both ? "Java System Properties:\n\n" : "");
    render_properties_text(out, &settings->properties);
    write_literal(out, has_both ? "\nVM Flags:\n" : "");
    if (settings->has_flags)
        write_flags_as_options(out, &settings->flags);
    if (settings->has_arguments)
        write_vm_arguments(out, &settings->arguments);
    write_literal(out, has_both ? "\n" : "");
}

static void write_counter(struct writer *out, const struct perf_counter *counter) {
    static const char *const UNITS[] = {[UNITS_BYTES] = " byte(s)",
                                        [UNITS_TICKS] = " tick(s)",
                                        [UNITS_EVENTS] = " event(s)",
                                        [UNITS_HERTZ] = " Hz"};
    const char *units = counter->units < COUNT_OF(UNITS) ? UNITS[counter->units] : NULL;
    write_format(out, "%s=", counter->name);
    if (counter->is_number)
        write_format(out, "%" PRId64 "%s", counter->number, units ?: "");
    else
        write_quoted(out, counter->text ?: "<of an unknown type>", UNQUOTED);
    write_literal(out, "\n");
}

void render_counters_text(struct writer *out, const void *result) {
    const struct perf_counters *counters = result;
    if (counters->state != COUNTERS_READY)
        write_line(out, "PerfMemory is not %s",
                   counters->state == COUNTERS_OFF ? "initialized" : "accessible");
    for (size_t i = 0; i < counters->list.count; i++)
        write_counter(out, &counters->list.items[i]);
}
