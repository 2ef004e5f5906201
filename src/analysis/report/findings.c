#include "analysis/report/findings.h"

const char *severity_name(enum severity severity) {
    static const char *const NAMES[] = {"problem", "suspect", "note"};
    return NAMES[severity];
}

const char *finding_kind_name(enum finding_kind kind) {
    static const char *const NAMES[] = {
        [FINDING_CRASH] = "crash",
        [FINDING_OUT_OF_MEMORY] = "out_of_memory",
        [FINDING_DEADLOCK] = "deadlock",
        [FINDING_SAFEPOINT_BLOCKED] = "safepoint_blocked",
        [FINDING_GC_BLOCKED] = "gc_blocked",
        [FINDING_EXIT_BLOCKED] = "exit_blocked",
        [FINDING_GC_PRESSURE] = "gc_pressure",
        [FINDING_LIMIT] = "limit",
        [FINDING_STARVED_POOL] = "starved_pool",
        [FINDING_CONTENTION] = "contention",
        [FINDING_BLOCKED_IO] = "blocked_io",
        [FINDING_HOT_THREAD] = "hot_thread",
        [FINDING_HEAP_SUSPECT] = "heap_suspect",
        [FINDING_NATIVE_MEMORY] = "native_memory",
    };
    return NAMES[kind];
}

struct finding *finding_add(struct findings *findings, enum finding_kind kind,
                            enum severity severity, const char *format, ...) {
    struct finding *finding = arena_alloc(findings->arena, sizeof *finding);
    if (!finding || !ARENA_APPEND(findings->arena, &findings->list, finding)) {
        findings->out_of_memory = true;
        finding = &findings->discarded;
    }
    va_list arguments;
    va_start(arguments, format);
    *finding = (struct finding){kind, severity, arena_vprintf(findings->arena, format, arguments),
                                .owner = findings, .number = findings->list.count};
    va_end(arguments);
    return finding;
}

void finding_add_thread(struct finding *finding, const char *name) {
    finding->owner->out_of_memory |= !ARENA_APPEND(finding->owner->arena, &finding->threads, name);
}

void finding_add_evidence(struct finding *finding, const char *format, ...) {
    struct arena *arena = finding->owner->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    finding->owner->out_of_memory |= !ARENA_APPEND(arena, &finding->evidence, text);
}

struct finding *finding_copy(struct findings *findings, const struct finding *finding) {
    struct finding *copy =
        finding_add(findings, finding->kind, finding->severity, "%s", finding->summary);
    copy->next = arena_string(findings->arena, finding->next ?: "");
    copy->weight = finding->weight;
    copy->ranks_last = finding->ranks_last;
    copy->is_moving = finding->is_moving;
    copy->is_handed_over = finding->is_handed_over;
    copy->is_bad_if_stuck = finding->is_bad_if_stuck;
    copy->limit = finding->limit;
    for (size_t i = 0; i < finding->threads.count; i++)
        finding_add_thread(copy, arena_string(findings->arena, finding->threads.items[i] ?: ""));
    for (size_t i = 0; i < finding->evidence.count; i++)
        finding_add_evidence(copy, "%s", finding->evidence.items[i]);
    return copy;
}

void findings_copy(struct findings *findings, const struct findings *others) {
    for (size_t i = 0; i < others->list.count; i++)
        finding_copy(findings, others->list.items[i]);
}

struct finding *finding_of_limit(const struct findings *findings, enum shared_limit limit) {
    for (size_t i = 0; i < findings->list.count; i++)
        if (findings->list.items[i]->limit == limit)
            return findings->list.items[i];
    return NULL;
}

void finding_remove(struct finding *finding) {
    typeof(finding->owner->list) *list = &finding->owner->list;
    size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (list->items[i] != finding)
            list->items[list->count++] = list->items[i];
}

static int compare_findings(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    const int orders[] = {
        (int)a->severity - (int)b->severity, a->ranks_last - b->ranks_last,
        (int)a->kind - (int)b->kind, (a->weight < b->weight) - (a->weight > b->weight),
        (a->threads.count < b->threads.count) - (a->threads.count > b->threads.count)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return (a->number > b->number) - (a->number < b->number);
}

void findings_rank(struct findings *findings) {
    if (findings->list.count)
        qsort(findings->list.items, findings->list.count, sizeof(void *), compare_findings);
}
