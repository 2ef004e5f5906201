#include "hotspot/gauges/gauges.h"

#include "native/symbols.h"

/* Words that lie this near each other are read as one piece. No page fits between them. */
#define LARGEST_GAP 512

void gauge_add_constant(struct gauges *gauges, enum gauge gauge, uint64_t value) {
    uint64_t *constant = &gauges->constants[gauge];
    *constant = (*constant == GAUGE_UNKNOWN ? 0 : *constant) + value;
}

void gauge_add(struct gauges *gauges, enum gauge gauge, uint64_t address, uint8_t size,
               int64_t factor) {
    struct gauge_term term = {address, size, gauge, .factor = factor};
    if (!address || !size || size > WORD || address > UINT64_MAX / 2)
        return;
    gauge_add_constant(gauges, gauge, 0);
    gauges->out_of_memory |= !ARENA_APPEND(gauges->arena, &gauges->terms, term);
}

void gauge_add_field(struct gauges *gauges, enum gauge gauge, uint64_t base, struct vm_field field,
                     int64_t factor) {
    if (base || field.is_static)
        gauge_add(gauges, gauge, (field.is_static ? 0 : base) + field.place, field.size, factor);
}

/* Each such variable is an int, or has all that matters in its low half. */
void gauge_add_symbol(struct gauges *gauges, enum gauge gauge, struct view *view,
                      const char *linker_name) {
    if (view->jvm->libjvm)
        gauge_add(gauges, gauge, module_find_symbol(view->jvm->libjvm, linker_name),
                  gauge == GAUGE_START_NS ? WORD : sizeof(uint32_t), 1);
}

static bool plan_spans(struct gauges *gauges) {
    if (gauges->terms.count)
        sort_by_address(gauges->terms.items, gauges->terms.count, sizeof *gauges->terms.items);
    for (size_t i = 0; i < gauges->terms.count; i++) {
        struct gauge_term *term = &gauges->terms.items[i];
        bool is_near = i && term->address - term[-1].address <= LARGEST_GAP;
        if (!is_near &&
            !ARENA_APPEND(gauges->arena, &gauges->spans, (struct span){.address = term->address}))
            return false;
        term->span = gauges->spans.count - 1;
        struct span *span = &gauges->spans.items[term->span];
        span->size = MAX(span->size, term->address + term->size - span->address);
    }
    /* The causes come last. */
    for (size_t i = 0; gauges->cause && gauges->last_cause && i < 2; i++) {
        struct span text = {i ? gauges->last_cause : gauges->cause, .size = CAUSE_SIZE - 1};
        if (!ARENA_APPEND(gauges->arena, &gauges->spans, text))
            return false;
    }
    for (size_t i = 0; i < gauges->spans.count; i++)
        if (!(gauges->spans.items[i].buffer =
                  arena_alloc(gauges->arena, gauges->spans.items[i].size + 1)))
            return false;
    return true;
}

bool gauges_locate(struct gauges *gauges, struct view *view, struct arena *arena) {
    *gauges = (struct gauges){view->memory.target, .arena = arena};
    memset(gauges->constants, UINT8_MAX, sizeof gauges->constants);
    locate_heap_gauges(gauges, view);
    locate_runtime_gauges(gauges, view);
    return !gauges->out_of_memory && plan_spans(gauges);
}

/* When a collection ends, its cause becomes the last one (CollectedHeap::set_gc_cause). */
static void take_cause(const struct span texts[2], char cause[CAUSE_SIZE]) {
    for (size_t i = 0; i < 2 && !*cause; i++)
        if (texts[i].done == texts[i].size && strcmp(texts[i].buffer, "No GC") != 0)
            memcpy(cause, texts[i].buffer, CAUSE_SIZE);
}

bool gauges_read(struct gauges *gauges, struct gauge_values *values) {
    struct span *spans = gauges->spans.items;
    bool is_lost[GAUGE_COUNT] = {0}, has_any = false;
    *values = (struct gauge_values){0};
    memcpy(values->of, gauges->constants, sizeof values->of);
    if (spans)
        gauges->target->operations->read(gauges->target, spans, gauges->spans.count);
    for (size_t i = 0; spans && i < gauges->terms.count; i++) {
        const struct gauge_term *term = &gauges->terms.items[i];
        uint64_t value = 0;
        bool is_there = span_read(&spans[term->span], term->address, &value, term->size);
        values->of[term->gauge] += value * (uint64_t)term->factor;
        is_lost[term->gauge] |= !is_there;
        has_any |= is_there;
    }
    for (size_t i = 0; i < GAUGE_COUNT; i++)
        if (is_lost[i] || values->of[i] > INT64_MAX)
            values->of[i] = GAUGE_UNKNOWN;
    if (spans && gauges->cause && gauges->last_cause)
        take_cause(&spans[gauges->spans.count - 2], values->cause);
    return has_any;
}
