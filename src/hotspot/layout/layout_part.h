/*
 * The parts of the layout that only some commands need, each resolved when it is first used.
 *
 *     #define POOL_FIELDS(X) X(tags, REQUIRED, "ConstantPool::_tags", "its name elsewhere")
 *     LAYOUT_PART(pool_layout, POOL_FIELDS)
 *
 * declares `struct pool_layout` and `pool_layout_of(layout)`, which is never NULL. An alias may
 * also name a type: then `place` is its size.
 */
#pragma once

#include "hotspot/layout/layout.h"

enum presence { OPTIONAL, REQUIRED };

struct part_row {
    enum presence presence;
    const char *aliases[MAX_ALIASES];
};

#define MAX_PART_ROWS 128

#define PART_ROW(name, presence, ...) {presence, {__VA_ARGS__}},
#define LAYOUT_PART(part, ROWS)                                                                    \
    struct part {                                                                                  \
        const char *missing; /* a required field that this JVM lacks, or NULL */                   \
        ROWS(DECLARE_FIELD)                                                                        \
    };                                                                                             \
    static inline const struct part *part##_of(const struct layout *layout) {                      \
        static const struct part_row TABLE[] = {ROWS(PART_ROW)};                                   \
        _Static_assert(COUNT_OF(TABLE) <= MAX_PART_ROWS, "split the part");                        \
        return layout_part(layout, #part, TABLE, COUNT_OF(TABLE));                                 \
    }

const void *layout_part(const struct layout *layout, const char *name, const struct part_row *rows,
                        size_t count);

/* Given a part's `missing`, fails with a message that names it. `lost` is what cannot be read. */
bool layout_lacks_nothing(const char *missing, const char *lost, struct error *error);

/* For a field that is not exported. */
static inline struct vm_field word_at(uint64_t offset) {
    return (struct vm_field){.place = offset, .size = WORD};
}
