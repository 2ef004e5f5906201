/* What the files of the collectors share. */
#pragma once

#include "hotspot/gc/heap_map.h"
#include "hotspot/gc/heap_summary.h"

#define MAX_REGIONS (4 * MIB)
/* One for each size below this many words (JDK 8's compactibleFreeListSpace.hpp). */
#define CMS_FREE_LIST_COUNT 257
#define Z_PARTITION_STRIDE (4 * KIB) /* ZValueStorage::Offset in zValue.hpp */

/* Its failures stick, to be checked once at the end. */
struct heap_reader {
    struct view *view;
    const struct layout *layout;
    uint64_t heap; /* the CollectedHeap */
    enum heap_kind kind;
    struct range reserved;
    const char *missing; /* from vmStructs */
    bool failed, out_of_memory;
};

struct collector_operations {
    void (*summarize)(struct heap_reader *reader, struct heap_summary *summary);
    /* Adds the extents in any order, and as if there were no TLABs. */
    void (*map)(struct heap_reader *reader, struct heap_map *map);
};

extern const struct collector_operations SERIAL_COLLECTOR, CMS_COLLECTOR, PARALLEL_COLLECTOR,
    G1_COLLECTOR, SHENANDOAH_COLLECTOR, Z_COLLECTOR, EPSILON_COLLECTOR;

const struct collector_operations *collector_of(const struct heap_reader *reader);

struct heap_reader heap_reader_open(struct view *view);
bool heap_reader_finish(const struct heap_reader *reader, struct error *error);

/* Takes the `missing` of a part of the layout. */
void heap_needs(struct heap_reader *reader, const char *missing);

uint64_t heap_field(struct heap_reader *reader, uint64_t structure, struct vm_field field);
uint64_t heap_word(struct heap_reader *reader, uint64_t address);

/* Fails the reader unless the space is in order, and within the heap. */
struct heap_space checked_space(struct heap_reader *reader, uint64_t bottom, uint64_t top,
                                uint64_t end);
struct heap_space contiguous_space(struct heap_reader *reader, uint64_t space);

/* These ignore what is empty. */
void add_extent(struct heap_reader *reader, struct heap_map *map, struct extent extent);
void add_space(struct heap_reader *reader, struct heap_map *map, struct heap_space space,
               enum extent_kind kind);

/* For a region that holds more of the object with which the last extent began. */
void continue_extent(struct heap_map *map, struct heap_space region);

/* Serial and CMS keep their generations alike, and have the same young one. */
uint64_t old_generation(struct heap_reader *reader);
void read_young_generation(struct heap_reader *reader, struct heap_summary *summary);
void add_young_generation(struct heap_reader *reader, struct heap_map *map,
                          const struct heap_summary *summary, enum extent_kind eden_kind);

/* Before JDK 25, ZGC's page allocator is itself the only one. */
struct z_partitions {
    uint64_t allocator, first, count;
};

struct z_partitions z_partitions_of(struct heap_reader *reader);

static inline struct range used_range(struct heap_space space) {
    return (struct range){space.range.begin, space.top};
}
