#include "analysis/hs_err/vm_records.h"

#include "base/writer.h"
#include "formats/hs_err/lines.h"
#include "formats/hs_err/records.h"

static struct vm_event event_of(const struct hs_err_event *listed, struct arena *arena) {
    struct vm_event event = {.time = listed->seconds};
    const char *text = listed->text;
    if (starts_with(text, "Thread 0x") && skip_text(&text, "Thread "))
        take_number(&text, 16, &event.thread);
    skip_text(&text, " ");
    AUTO_WRITER struct writer lines = {0};
    write_literal(&lines, text);
    for (size_t i = 0; i < listed->more_lines.count; i++) {
        write_literal(&lines, "\n");
        write_literal(&lines, listed->more_lines.items[i]);
    }
    event.text = arena_string(arena, writer_string(&lines));
    return event;
}

bool reported_events(const struct hs_err *report, size_t most, struct arena *arena,
                     event_logs *logs, struct error *error) {
    for (size_t i = 0; i < report->logs.count; i++) {
        const struct hs_err_log *listed = &report->logs.items[i];
        struct event_log log = {listed->title,
                                .left_out = listed->events.count - MIN(listed->events.count, most)};
        for (size_t j = log.left_out; j < listed->events.count; j++)
            if (!ARENA_APPEND(arena, &log.events, event_of(&listed->events.items[j], arena)))
                return error_no_memory(error);
        if (!ARENA_APPEND(arena, logs, log))
            return error_no_memory(error);
    }
    return logs->count ||
           error_set(error, ERROR_NOT_FOUND,
                     "this hs_err file has no events: it is cut short, or the JVM kept none");
}

/* `Native memory allocation (mmap) failed to map 4096 bytes for committing reserved memory.` */
static void read_failed_allocation(const char *message, struct vm_error *error) {
    error->kind = strstr(message, "(mmap)")       ? VM_ERROR_MMAP
                  : strstr(message, "(mprotect)") ? VM_ERROR_MPROTECT
                                                  : VM_ERROR_MALLOC;
    const char *verb = text_after(message, "failed to ");
    if (!verb || !starts_with(message, "Native memory allocation"))
        return;
    error->size = number_after(verb, " ", 10);
    error->message = text_after(verb, " bytes for ") ?: text_after(verb, "Error detail: ");
}

static struct vm_error error_of(const struct hs_err *report) {
    struct vm_error error = {VM_ERROR_INTERNAL, report->message,
                             report->source_file ? basename(report->source_file) : NULL,
                             .line = report->source_line};
    if (report->lacks_memory)
        read_failed_allocation(report->message ?: "", &error);
    return report->signal.number ? (struct vm_error){0} : error;
}

/* `C2:    207   45 %     4       com.acme.Cart::total @ 12 (60 bytes)` */
static struct compilation compilation_in(const char *line, struct arena *arena) {
    const char *colons = strstr(line, "::"), *method = colons + 2, *holder = colons;
    while (holder > line && holder[-1] != ' ')
        holder--;
    const char *label = memchr(line, ':', (size_t)(holder - line));
    return (struct compilation){label ? copy_between(arena, line, label) : NULL,
                                copy_between(arena, holder, colons),
                                copy_between(arena, method, method + strcspn(method, " (")),
                                strstr(method, " @ "), (int)number_after(method, " @ ", 10)};
}

static uint64_t size_flag(const struct hs_err *report, const char *name) {
    for (size_t i = 0; i < report->flags.count; i++)
        if (strcmp(report->flags.items[i].name, name) == 0)
            return strtoull(report->flags.items[i].value, NULL, 10);
    return 0;
}

struct vm_facts reported_vm_facts(const struct hs_err *report, struct arena *arena) {
    struct vm_facts facts = {error_of(report),
                             .heap_limit =
                                 size_flag(report, "MaxHeapSize") ?: range_size(report->heap),
                             .metaspace_limit = size_flag(report, "MaxMetaspaceSize"),
                             .class_space_limit = size_flag(report, "CompressedClassSpaceSize"),
                             .direct_memory_limit = size_flag(report, "MaxDirectMemorySize")};
    struct error ignored;
    if (report->compile_task)
        facts.compilation = compilation_in(report->compile_task, arena);
    reported_events(report, MAX_EVENTS_IN_LOG, arena, &facts.events, &ignored);
    return facts;
}

static enum flag_origin origin_named(const char *text) {
    static const char *const NAMES[] = {[ORIGIN_DEFAULT] = "default",
                                        [ORIGIN_COMMAND_LINE] = "command line",
                                        [ORIGIN_ENVIRONMENT] = "environment",
                                        [ORIGIN_FILE] = "config file",
                                        [ORIGIN_MANAGEMENT] = "management",
                                        [ORIGIN_ERGONOMIC] = "ergonomic",
                                        [ORIGIN_ATTACH] = "attach",
                                        [ORIGIN_INTERNAL] = "internal",
                                        [ORIGIN_JIMAGE] = "jimage"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (ends_with(text, NAMES[i]))
            return (enum flag_origin)i;
    return ORIGIN_INTERNAL;
}

static struct flag_value flag_of(const struct hs_err_flag *listed) {
    struct flag_value flag = {listed->name,
                              {listed->type, .size = WORD},
                              .origin = origin_named(listed->origin),
                              .was_on_command_line = starts_with(listed->origin, "command line")};
    if (starts_with(listed->type, "ccstr")) {
        flag.type.kind = FLAG_TEXT;
        flag.text = listed->value;
    } else if (strcmp(listed->type, "bool") == 0) {
        flag.type.kind = FLAG_BOOLEAN;
        flag.bits = strcmp(listed->value, "true") == 0;
    } else if (strcmp(listed->type, "double") == 0) {
        flag.type.kind = FLAG_REAL;
        memcpy(&flag.bits, &(double){strtod(listed->value, NULL)}, sizeof flag.bits);
    } else {
        flag.type.kind = starts_with(listed->type, "int") ? FLAG_SIGNED : FLAG_UNSIGNED;
        flag.bits = strtoull(listed->value, NULL, 10);
    }
    return flag;
}

bool reported_flags(const struct hs_err *report, struct arena *arena, struct flag_values *flags,
                    struct error *error) {
    if (!report->flags.count)
        return error_set(error, ERROR_NOT_FOUND,
                         "this hs_err file lists no flags: it is cut short, or of an old JDK");
    flags->items = arena_array(arena, report->flags.count, sizeof *flags->items);
    for (size_t i = 0; flags->items && i < report->flags.count; i++)
        flags->items[flags->count++] = flag_of(&report->flags.items[i]);
    return flags->items || error_no_memory(error);
}
