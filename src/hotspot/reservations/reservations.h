/*
 * The memory that the VM maps for itself, outside malloc. vmStructs has little of it, so its
 * records are recognised by their shapes. The searches read only resident pages, and the JVM may
 * run.
 */
#pragma once

#include "hotspot/view.h"
#include "target/residency.h"

struct reservation {
    struct range range;
    const char *name;
};

/* In the view's arena. */
typedef ARENA_LIST(struct reservation) reservation_list;

struct metaspace_map {
    reservation_list nodes;
    uint64_t committed; /* with the class space */
    uint64_t class_committed, class_reserved;
    bool has_other_space; /* than the class space; if not, something was missed */
};

/* `bss` is a copy of libjvm_bss. These two are false without memory. */
bool metaspace_map_read(struct view *view, const struct residency *residency,
                        const struct span *bss, struct metaspace_map *map);
bool collector_tables_read(struct view *view, const struct residency *residency,
                           const struct span *bss, reservation_list *tables);

/* Where the classes of a CDS archive or an AOT cache lie. Empty if vmStructs does not say. */
struct range shared_metaspace(struct view *view);

/* The value of a flag that is a size_t, or 0 if there is no such flag. */
static inline uint64_t size_flag(struct view *view, const char *name) {
    return memory_pointer(&view->memory, layout_flag_address(view->layout, name));
}
