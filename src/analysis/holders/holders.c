#include <time.h>

#include "analysis/holders/reading.h"
#include "base/log.h"
#include "target/residency.h"
#include "target/snapshot/snapshot.h"

#define MOST_TRIES 6
#define RETRY_US 2000
#define MOST_READS 20000000

const char *holder_kind_name(enum holder_kind kind) {
    static const char *const NAMES[HOLDER_KIND_COUNT] = {
        "direct_buffers", "temporary_buffers", "mapped_buffers", "netty",        "ffm_arenas",
        "inflaters",      "deflaters",         "class_loaders",  "malloc_chunks"};
    return NAMES[kind];
}

struct holder *holder_add(struct holders *holders, enum holder_kind kind, const char *name) {
    struct holder *holder = arena_alloc(holders->arena, sizeof *holder);
    if (!holder || !ARENA_APPEND(holders->arena, &holders->list, holder)) {
        holders->out_of_memory = true;
        return &holders->discarded;
    }
    *holder = (struct holder){kind, .name = name ? arena_string(holders->arena, name) : NULL};
    return holder;
}

struct holder *holder_for(struct holders *holders, enum holder_kind kind, const char *name) {
    for (size_t i = holders->list.count; i--;) {
        struct holder *holder = holders->list.items[i];
        if (holder->kind == kind && strcmp(holder->name ?: "", name ?: "") == 0)
            return holder;
    }
    return holder_add(holders, kind, name);
}

struct holder *holder_count_block(struct holders *holders, const struct native_block *block) {
    struct holder *holder = holder_for(holders, block->kind, block->name);
    amount_add(&holder->amount, block->bytes);
    if (block->is_counted)
        amount_add(&holder->counted, block->bytes);
    return holder;
}

void holders_keep_loaders(struct holders *holders) {
    typeof(holders->list) all = holders->list;
    holders->list = (typeof(all)){0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->kind == HOLDER_CLASS_LOADERS)
            holders->out_of_memory |= !ARENA_APPEND(holders->arena, &holders->list, all.items[i]);
}

static int compare_holders(const void *left, const void *right) {
    const struct holder *a = *(struct holder *const *)left, *b = *(struct holder *const *)right;
    return (a->kind > b->kind) - (a->kind < b->kind)
               ?: (a->amount.bytes < b->amount.bytes) - (a->amount.bytes > b->amount.bytes)
                      ?: strcmp(a->name ?: "", b->name ?: "");
}

void holders_sort(struct holders *holders) {
    if (holders->list.count)
        qsort(holders->list.items, holders->list.count, sizeof(struct holder *), compare_holders);
}

void holders_note_gap(struct holders *holders, const char *gap) {
    holders->out_of_memory |=
        !ARENA_APPEND(holders->arena, &holders->gaps, arena_string(holders->arena, gap));
}

struct holder_amount owned_amount(const struct holder *holder, enum owner_state state) {
    struct holder_amount sum = {0};
    for (size_t i = 0; i < holder->owners.count; i++)
        if (holder->owners.items[i]->state == state) {
            sum.count += holder->owners.items[i]->amount.count;
            sum.bytes += holder->owners.items[i]->amount.bytes;
        }
    return sum;
}

uint64_t holders_malloc_bytes(const struct holders *holders) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < holders->list.count; i++) {
        const struct holder *holder = holders->list.items[i];
        if (holder->kind < HOLDER_CLASS_LOADERS && holder->kind != HOLDER_MAPPED_BUFFERS &&
            (holder->kind != HOLDER_NETTY || holder->counts_itself))
            bytes += holder->amount.bytes - holder->counted.bytes;
    }
    return bytes;
}

uint64_t static_value(struct holder_reader *reader, uint64_t klass, const char *name) {
    struct view *view = reader->view;
    struct java_field field = klass ? class_field(view, klass, name) : (struct java_field){0};
    if (!field.offset)
        return 0;
    uint64_t mirror = class_mirror(view, klass);
    struct word value = object_field(view, mirror, field);
    /* A mirror that has just moved no longer leads back to its class. */
    bool is_sound = is_read(value) && class_of_mirror(view, mirror) == klass;
    reader->heap.has_failed |= !is_sound;
    return is_sound ? value.value : 0;
}

uint64_t counter_value(struct holder_reader *reader, uint64_t counter) {
    return has_field(&reader->heap, counter, "cells")
               ? (uint64_t)adder_sum(&reader->heap, counter)
               : follow_field(&reader->heap, counter, "value");
}

/* Reads fail where they would bring a page back from swap. */
struct sparing_target {
    struct target base;
    struct target *real;
    const struct residency *residency;
};

static void read_sparingly(struct target *target, struct span *spans, size_t count) {
    struct sparing_target *sparing = (struct sparing_target *)target;
    for (struct span *span = spans; span < spans + count; span++) {
        const struct mapping_usage *usage = mapping_usage_at(sparing->residency, span->address);
        span->done = 0;
        if (!usage || !usage->swapped || is_resident(sparing->residency, span->address))
            sparing->real->operations->read(sparing->real, span, 1);
    }
}

static void open_view(struct view *view, struct jvm *jvm, struct sparing_target *sparing) {
    static const struct target_operations OPERATIONS = {.read = read_sparingly};
    view_open(view, jvm, NULL);
    if (sparing->residency->is_of_file)
        return;
    sparing->real = view->memory.target;
    sparing->base = *sparing->real;
    sparing->base.operations = &OPERATIONS;
    view->memory.target = &sparing->base;
}

static bool may_retry(const struct view *view, unsigned tries) {
    struct timespec delay = timespec_of_us((uint64_t)RETRY_US << tries);
    return view->memory.target->can.run && tries + 1 < MOST_TRIES && !nanosleep(&delay, NULL);
}

static void read_loaders_surely(struct holders *holders, struct jvm *jvm,
                                struct sparing_target *sparing) {
    for (unsigned tries = 0;; tries++) {
        AUTO_VIEW struct view view;
        struct error error;
        open_view(&view, jvm, sparing);
        view.memory.is_scanned = true;
        holders->list = (typeof(holders->list)){0};
        if (read_loaders(holders, &view, &error))
            return;
        log_debug("holders: %s", error.message);
        if (error.code != ERROR_BAD_DATA || !may_retry(&view, tries)) {
            holders_note_gap(holders, error.message);
            return;
        }
    }
}

/*
 * Each object is checked against its class, so a reading that a collection has overlapped can only
 * be a little old. It is still repeated, unless collections never let up.
 */
static void read_objects_surely(struct holders *holders, struct jvm *jvm,
                                struct sparing_target *sparing) {
    for (unsigned tries = 0;; tries++) {
        AUTO_VIEW struct view view;
        struct heap_activity before = {0}, after = {0};
        struct error error;
        open_view(&view, jvm, sparing);
        if (!check_has_heap(view.memory.target, "buffers and streams", &error)) {
            holders_note_gap(holders, error.message);
            return;
        }
        struct holder_reader reader = {
            {&view, .steps_left = MOST_READS}, &view, .holders = holders};
        holders_keep_loaders(holders);
        heap_activity_now(&view, &before);
        holders->ignores_explicit_gc =
            layout_flag_is_on(view.layout, &view.memory, "DisableExplicitGC", false);
        read_buffer_counters(&reader);
        read_netty(&reader);
        read_buffer_caches(&reader);
        read_cleaners(&reader);
        address_map_clear(&reader.fields);
        heap_activity_now(&view, &after);
        holders->is_torn = reader.is_torn || !reader_is_sound(&reader.heap);
        if (!holders->is_torn && !before.collecting && before.collections == after.collections)
            return;
        log_debug("holders: objects %s",
                  holders->is_torn ? "could not all be read" : "may have moved");
        if (!reader.heap.steps_left || !may_retry(&view, tries))
            return;
    }
}

void holders_read(struct holders *holders, struct jvm *jvm, const struct residency *residency) {
    struct sparing_target sparing = {.residency = residency};
    read_loaders_surely(holders, jvm, &sparing);
    read_objects_surely(holders, jvm, &sparing);
    holders_sort(holders);
}
