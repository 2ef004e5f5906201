#include "hotspot/gauges/recent_events.h"

#include <ctype.h>

#define LONGEST_TEXT 200

struct event_sources event_sources_find(struct view *view) {
    struct event_sources sources = {view->memory.target, {{0}}};
    struct log_place places[MAX_EVENT_LOGS];
    for (size_t count = event_logs_find(view, places); count--;) {
        const char *name = view_string(view, places[count].name, view->arena) ?: "";
        struct log_place *operations = &sources.places[FROM_OPERATIONS];
        if (starts_with(name, "GC Heap"))
            sources.places[FROM_HEAP_LOG] = places[count];
        else if (starts_with(name, "Deoptimization"))
            sources.places[FROM_TRAPS] = places[count];
        else if (starts_with(name, "Internal exceptions"))
            sources.places[FROM_EXCEPTIONS] = places[count];
        else if (starts_with(name, "VM Operations") ||
                 (!operations->ring && strcmp(name, "Events") == 0))
            *operations = places[count];
    }
    return sources;
}

static const char *after(const char *text, const char *key) {
    const char *found = text ? strstr(text, key) : NULL;
    return found ? found + strlen(key) : NULL;
}

static int length_before(const char *text, const char *ends) {
    size_t length = MIN(strcspn(text, ends), LONGEST_TEXT);
    while (length && (text[length] & 0xc0) == 0x80) /* within a character */
        length--;
    return (int)length;
}

/* Each generation has a line with "used 20512K". Spaces give percentages, and metaspace is last. */
static bool parse_collection(const char *text, struct arena *arena, struct recent_event *event) {
    const char *end = strstr(text, "Metaspace") ?: strchr(text, '\0');
    const char *full = after(text, "(full ");
    (void)arena;
    event->kind = strcasestr(text, "before GC") ? EVENT_COLLECTION_BEGAN : EVENT_COLLECTION_ENDED;
    event->full_collections = full ? strtoull(full, NULL, 10) : 0;
    bool has_use = false;
    for (const char *at = text; (at = after(at, " used ")) && at < end;) {
        char *unit;
        uint64_t number = strtoull(at, &unit, 10);
        if (isdigit((unsigned char)*at) && (*unit == 'K' || *unit == 'M')) {
            event->heap_used += number * (*unit == 'K' ? KIB : MIB);
            has_use = true;
        }
    }
    return has_use;
}

static bool parse_operation(const char *text, struct arena *arena, struct recent_event *event) {
    const char *name = starts_with(text, "Executing") ? after(text, "VM operation: ") : NULL;
    if (!name || ends_with(name, " done") ||
        !(strstr(name, "Collect") || strstr(name, "GC") || starts_with(name, "ZMarkStart")))
        return false;
    event->kind = EVENT_OPERATION;
    event->text = arena_printf(arena, "%.*s", length_before(name, "\n"), name);
    return true;
}

/* "Uncommon trap: reason=unstable_if action=none pc=0x7f63 method=a.B.c(I)V @ 5 c2" */
static bool parse_trap(const char *text, struct arena *arena, struct recent_event *event) {
    const char *reason = after(text, "Uncommon trap: reason="), *method = after(reason, " method=");
    if (!method)
        return false;
    const char *bci = after(method, " @ ") ?: "?";
    event->kind = EVENT_TRAP;
    event->text = arena_printf(arena, "%.*s at bci %.*s (%.*s)", length_before(method, "("), method,
                               length_before(bci, " "), bci, length_before(reason, " "), reason);
    return true;
}

/* The errors that the VM has made beforehand are logged with no message, but with their source. */
static bool parse_exception(const char *text, struct arena *arena, struct recent_event *event) {
    static const char *const BY_SOURCE[][2] = {
        {"metaspace.cpp", "Metaspace"},
        {"memAllocator.cpp", "Java heap space"},
        {"collectedHeap", "Java heap space"},
        {"rrayKlass.cpp", "Requested array size exceeds VM limit"},
        {"/klass.cpp", "Requested array size exceeds VM limit"}};
    static const char HEAD[] = "Exception <a 'java/lang/OutOfMemoryError'";
    if (!starts_with(text, HEAD))
        return false;
    const char *rest = text + strlen(HEAD);
    rest += strcspn(rest, ":>");
    event->kind = EVENT_OUT_OF_MEMORY;
    if (starts_with(rest, ": ")) {
        event->text = arena_printf(arena, "%.*s", length_before(rest + 2, ">\n"), rest + 2);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(BY_SOURCE); i++)
        if (strstr(rest, BY_SOURCE[i][0]))
            event->text = BY_SOURCE[i][1];
    return true;
}

bool recent_events_read(const struct event_sources *sources, enum event_source source, size_t most,
                        struct arena *arena, recent_events *events) {
    static bool (*const PARSERS[])(const char *, struct arena *,
                                   struct recent_event *) = {[FROM_HEAP_LOG] = parse_collection,
                                                             [FROM_OPERATIONS] = parse_operation,
                                                             [FROM_TRAPS] = parse_trap,
                                                             [FROM_EXCEPTIONS] = parse_exception};
    struct event_log log = {0};
    if (!sources->places[source].ring ||
        !event_log_read(sources->target, &sources->places[source], most, arena, &log))
        return false;
    for (size_t i = 0; i < log.events.count; i++) {
        struct recent_event event = {.time = log.events.items[i].time, .text = ""};
        if (PARSERS[source](log.events.items[i].text, arena, &event) &&
            !ARENA_APPEND(arena, events, event))
            return false;
    }
    return true;
}
