#include "analysis/addresses/search.h"

#include "hotspot/code/nmethods.h"

#define CHUNK (4 * KIB)
#define MAX_ARENA (4 * MIB)

static bool add_hit(struct search *search, uint64_t address, struct error *error) {
    if (search->hits.count == MAX_HITS)
        return error_set(error, ERROR_BAD_INPUT, "the search ends after %d hits", MAX_HITS);
    struct hit *hit = ARRAY_PUSH(&search->hits);
    if (hit)
        hit->address = address;
    return hit || error_no_memory(error);
}

/* Within `unaligned`, a value may begin at any byte. */
static bool scan(struct view *view, struct range range, struct range unaligned,
                 struct search *search, struct error *error) {
    uint8_t bytes[CHUNK + WORD];
    for (uint64_t at = align_up(range.begin, WORD), size; at + WORD <= range.end; at += size) {
        size = MIN(range.end - at, CHUNK - at % CHUNK);
        uint64_t read = MIN(range.end - at, size + WORD - 1);
        if (!memory_read(&view->memory, at, bytes, read) &&
            !memory_read(&view->memory, at, bytes, read = size)) {
            search->unreadable = search->unreadable ?: at;
            continue;
        }
        for (const uint8_t *next = bytes;
             (next = memmem(next, read - (size_t)(next - bytes), &search->value, WORD)); next++) {
            uint64_t address = at + (uint64_t)(next - bytes);
            if ((address % WORD == 0 || range_contains(unaligned, address)) &&
                !add_hit(search, address, error))
                return false;
        }
    }
    return true;
}

/* The VM counts the thread's own data, above its first frame, as part of the stack. */
static struct range searched_stack(const struct captured_thread *thread) {
    struct range stack = thread->used_stack;
    if (thread->java && range_contains(thread->java->stack, stack.begin))
        stack.end = thread->java->stack.end;
    return stack;
}

bool search_stacks(struct inspection *inspection, struct search *search, struct error *error) {
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < inspection->thread_count; i++) {
        struct range stack = searched_stack(&inspection->capture->threads.items[i]);
        size_t first = search->hits.count;
        goes_on = inspection_goes_on(inspection, error) &&
                  scan(inspection->view, stack, (struct range){0}, search, error);
        for (size_t at = first, frame = 0; at < search->hits.count; at++) {
            struct hit *hit = &search->hits.items[at];
            hit->thread = inspection_walk(inspection, &inspection->threads[i]);
            hit->place = place_in_stack(hit->thread, stack, hit->address, &frame);
        }
    }
    return goes_on;
}

static bool search_blob(const struct classifier *classifier, struct blob *blob,
                        struct search *search, struct error *error) {
    struct view *view = classifier->view;
    /* An instruction holds all eight bytes of a value only if four will not do. */
    bool may_be_operand =
        !view->arch->instruction_size && search->value != (uint64_t)sign_extend(search->value, 32);
    if (!scan(view, blob->info.whole, may_be_operand ? blob->info.code : (struct range){0}, search,
              error))
        return false;
    for (size_t i = 0; i < search->hits.count; i++) {
        struct location location = classify(classifier, search->hits.items[i].address);
        location.blob = &blob->info;
        if (!(search->hits.items[i].location = arena_copy(view->arena, &location, sizeof location)))
            return error_no_memory(error);
    }
    if (search->hits.count && !code_cache_unchanged(view) && blob->is_stale)
        search->hits.count = 0;
    return true;
}

bool search_next_blob(struct inspection *inspection, struct blob_cursor *cursor,
                      struct search *search, struct error *error) {
    struct view *view = inspection->view;
    search->hits.count = 0;
    for (bool is_first = true; !search->hits.count; is_first = false) {
        if (is_first || view->arena->size + view->memory.arena.size > MAX_ARENA)
            inspection_refresh(inspection);
        struct blob *blob = next_blob(view, cursor);
        if (!blob)
            return all_blobs_read(cursor, error);
        if (!inspection_goes_on(inspection, error) ||
            !search_blob(&inspection->classifier, blob, search, error)) {
            search->hits.count = 0;
            return false;
        }
    }
    return true;
}
