#include "analysis/nmt/tracked_malloc.h"

#include "hotspot/nmt/nmt.h"

/* glibc adds a word to a block and rounds it up to two words, so this is within a word of it. */
#define CHUNK_OVERHEAD (2 * WORD)

static int largest_first(const void *left, const void *right) {
    const struct tracked_category *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes) ?: strcmp(a->name, b->name);
}

bool tracked_malloc_read(struct view *view, const struct malloc_report *malloced,
                         struct arena *arena, struct tracked_malloc *tracked, struct error *error) {
    struct nmt nmt = {0};
    if (!nmt_was_requested(view))
        return true;
    if (!nmt_read_malloc(view, arena, &nmt, error))
        return error->code == ERROR_NOT_FOUND;
    for (size_t i = 0; i < nmt.category_count; i++) {
        struct tracked_category category = {nmt.categories[i].name,
                                            nmt_category_malloced(&nmt, &nmt.categories[i])};
        if (category.bytes && !ARENA_APPEND(arena, &tracked->categories, category))
            return error_no_memory(error);
    }
    if (tracked->categories.count)
        qsort(tracked->categories.items, tracked->categories.count, sizeof(struct tracked_category),
              largest_first);
    tracked->bytes = nmt.malloc.size;
    tracked->count = nmt.malloc.count;

    uint64_t used = malloced->usage.used.bytes;
    tracked->has_untracked = malloced->has_glibc && !malloced->replacement;
    tracked->is_lower_bound = malloced->usage.unknown.bytes != 0;
    tracked->untracked = used - MIN(used, tracked->bytes + tracked->count * CHUNK_OVERHEAD);
    return true;
}
