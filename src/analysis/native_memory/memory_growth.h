/* What has changed since an earlier JSON result of `memory`. */
#pragma once

#include "analysis/malloc/malloc_report.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/util.h"

/* A part, a row of one, or a holder. */
struct memory_change {
    const char *kind;
    const char *name; /* NULL for a whole part, and for a holder that has none */
    bool is_holder;
    uint64_t before, after;
};

typedef ARENA_LIST(struct memory_change) memory_change_list;

struct memory_baseline {
    uint64_t resident;
    const char *counting;
    memory_change_list sizes; /* with only `before` */
    ARENA_LIST(struct chunk_group)
    groups; /* malloc's largest, with only `size` and what is resident */
};

struct memory_growth {
    const struct memory_baseline *baseline; /* NULL if there is none */
    memory_change_list changes;             /* the greatest growth first */
};

static inline int64_t change_in_bytes(const struct memory_change *change) {
    return (int64_t)(change->after - change->before);
}

/* Such as "thread stacks: worker-*" or "held by direct buffers". */
const char *describe_change(const struct memory_change *change, struct arena *arena);

const struct memory_baseline *memory_baseline_read(const char *path, struct arena *arena,
                                                   struct error *error);

struct memory_report;

/* Sets the report's `growth`, and adds a finding if some part has grown much. */
bool compare_memory(struct memory_report *report, const struct memory_baseline *baseline,
                    struct error *error);
