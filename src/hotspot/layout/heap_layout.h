/* Where each collector keeps its spaces and regions. */
#pragma once

#include "hotspot/layout/layout_part.h"

enum heap_kind {
    HEAP_SERIAL,
    HEAP_CMS,
    HEAP_PARALLEL,
    HEAP_G1,
    HEAP_SHENANDOAH,
    HEAP_Z,
    HEAP_EPSILON,
};

// clang-format off
#define SPACE_FIELDS(X) \
    X(bottom, REQUIRED, "ContiguousSpace::_bottom", "Space::_bottom") \
    X(end, REQUIRED, "ContiguousSpace::_end", "Space::_end") \
    X(top, REQUIRED, "ContiguousSpace::_top")

/* JDK 8 has an array of the two generations (genCollectedHeap.hpp). */
#define GENERATION_FIELDS(X) \
    X(young, REQUIRED, "SerialHeap::_young_gen", "GenCollectedHeap::_young_gen", \
      "GenCollectedHeap::_gens") \
    X(old, OPTIONAL, "SerialHeap::_old_gen", "GenCollectedHeap::_old_gen") \
    X(eden, REQUIRED, "DefNewGeneration::_eden_space") \
    X(from, REQUIRED, "DefNewGeneration::_from_space") \
    X(to, REQUIRED, "DefNewGeneration::_to_space") \
    X(tenured, REQUIRED, "TenuredGeneration::_the_space", \
      "OneContigSpaceCardGeneration::_the_space") \
    X(offset_table, OPTIONAL, "TenuredGeneration::_bts", "CardGeneration::_bts") \
    X(offsets_biased, OPTIONAL, "SerialBlockOffsetTable::_offset_base") \
    X(offsets, OPTIONAL, "SerialBlockOffsetSharedArray::_offset_array", \
      "BlockOffsetSharedArray::_offset_array")

#define CMS_FIELDS(X) \
    X(space, REQUIRED, "ConcurrentMarkSweepGeneration::_cmsSpace") \
    X(statistics, REQUIRED, "Generation::_stat_record") \
    X(collections, REQUIRED, "Generation::StatRecord::invocations") \
    X(dictionary, REQUIRED, "CompactibleFreeListSpace::_dictionary") \
    X(dictionary_words, REQUIRED, "AFLBinaryTreeDictionary::_total_size") \
    X(lists, REQUIRED, "CompactibleFreeListSpace::_indexedFreeList[0]") \
    X(list_size, REQUIRED, "AdaptiveFreeList<FreeChunk>") \
    X(list_length, REQUIRED, "AdaptiveFreeList<FreeChunk>::_count") \
    X(linear_block, REQUIRED, "CompactibleFreeListSpace::_smallLinearAllocBlock") \
    X(linear_words, REQUIRED, "LinearAllocBlock::_word_size")

#define PARALLEL_FIELDS(X) \
    X(young, REQUIRED, "ParallelScavengeHeap::_young_gen") \
    X(old, REQUIRED, "ParallelScavengeHeap::_old_gen") \
    X(eden, REQUIRED, "PSYoungGen::_eden_space") \
    X(from, REQUIRED, "PSYoungGen::_from_space") \
    X(to, REQUIRED, "PSYoungGen::_to_space") \
    X(tenured, REQUIRED, "PSOldGen::_object_space") \
    X(bottom, REQUIRED, "MutableSpace::_bottom", "ImmutableSpace::_bottom") \
    X(end, REQUIRED, "MutableSpace::_end", "ImmutableSpace::_end") \
    X(top, REQUIRED, "MutableSpace::_top")

#define EPSILON_FIELDS(X) \
    X(space, REQUIRED, "EpsilonHeap::_space")

#define G1_REGION_FIELDS(X) \
    X(heap_size, REQUIRED, "G1CollectedHeap") \
    X(manager, REQUIRED, "G1CollectedHeap::_hrm") \
    X(table, REQUIRED, "G1HeapRegionManager::_regions", "HeapRegionManager::_regions") \
    X(manager_pointer, OPTIONAL, "HeapRegionManager*") \
    X(entries, REQUIRED, "G1HeapRegionTable::_base") \
    X(length, REQUIRED, "G1HeapRegionTable::_length") \
    X(region_bytes, REQUIRED, "G1HeapRegion::GrainBytes", "HeapRegion::GrainBytes") \
    X(record_size, REQUIRED, "G1HeapRegion", "HeapRegion") \
    X(bottom, REQUIRED, "G1HeapRegion::_bottom", "HeapRegion::_bottom", "Space::_bottom") \
    X(top, REQUIRED, "G1HeapRegion::_top", "HeapRegion::_top", "G1ContiguousSpace::_top", \
      "G1OffsetTableContigSpace::_top") \
    X(type, OPTIONAL, "G1HeapRegion::_type", "HeapRegion::_type") \
    X(superclass_size, OPTIONAL, "G1ContiguousSpace", "G1OffsetTableContigSpace") \
    X(pins, OPTIONAL, "G1HeapRegion::_pinned_object_count", "HeapRegion::_pinned_object_count")

#define G1_COUNTER(name, older) "G1MonitoringSupport::_" name, "G1MonitoringSupport::_" older
#define G1_USAGE_FIELDS(X) \
    X(allocator, OPTIONAL, "G1CollectedHeap::_allocator") \
    X(used, REQUIRED, "G1CollectedHeap::_summary_bytes_used", "G1Allocator::_summary_bytes_used") \
    X(counters, REQUIRED, "G1CollectedHeap::_monitoring_support", "G1CollectedHeap::_g1mm") \
    X(eden_used, REQUIRED, G1_COUNTER("eden_space_used", "eden_used")) \
    X(eden_committed, REQUIRED, G1_COUNTER("eden_space_committed", "eden_committed")) \
    X(survivor_used, REQUIRED, G1_COUNTER("survivor_space_used", "survivor_used")) \
    X(survivor_committed, REQUIRED, G1_COUNTER("survivor_space_committed", "survivor_committed")) \
    X(old_used, REQUIRED, G1_COUNTER("old_gen_used", "old_used")) \
    X(old_committed, REQUIRED, G1_COUNTER("old_gen_committed", "old_committed"))

#define SHENANDOAH_USAGE_FIELDS(X) \
    X(region_count, REQUIRED, "ShenandoahHeap::_num_regions") \
    X(region_bytes, REQUIRED, "ShenandoahHeapRegion::RegionSizeBytes") \
    X(committed, REQUIRED, "ShenandoahHeap::_committed") \
    X(usage_owner, OPTIONAL, "ShenandoahHeap::_free_set", "ShenandoahHeap::_global_generation") \
    X(used, REQUIRED, "ShenandoahFreeSet::_total_global_used", "ShenandoahGeneration::_used", \
      "ShenandoahHeap::_used")

/* Until JDK 14 a region is a ContiguousSpace. */
#define SHENANDOAH_REGION_FIELDS(X) \
    X(count, REQUIRED, "ShenandoahHeap::_num_regions") \
    X(regions, REQUIRED, "ShenandoahHeap::_regions") \
    X(state, REQUIRED, "ShenandoahHeapRegion::_state") \
    X(bottom, REQUIRED, "ShenandoahHeapRegion::_bottom", "Space::_bottom") \
    X(top, REQUIRED, "ShenandoahHeapRegion::_top", "ContiguousSpace::_top")

/* Z is "Z", or "X" for the older of the two ZGCs that JDK 21 to 23 have. */
#define Z_FIELDS_NAMED(X, Z) \
    X(physical, OPTIONAL, Z "PageAllocator::_physical") \
    X(max_capacity, REQUIRED, Z "PageAllocator::_max_capacity", \
      Z "PhysicalMemoryManager::_max_capacity") \
    X(capacity, REQUIRED, Z "Partition::_capacity", Z "PageAllocator::_capacity", \
      Z "PhysicalMemoryManager::_capacity") \
    X(used, REQUIRED, Z "Partition::_used", Z "PageAllocator::_used") \
    X(partitions, OPTIONAL, Z "PageAllocator::_partitions") \
    X(partition_count, OPTIONAL, Z "NUMA::_count")
#define Z_FIELDS(X) Z_FIELDS_NAMED(X, "Z")

#define BUFFER_FIELDS(X) \
    X(buffer, REQUIRED, "Thread::_tlab") \
    X(start, REQUIRED, "ThreadLocalAllocBuffer::_start") \
    X(top, REQUIRED, "ThreadLocalAllocBuffer::_top") \
    X(end, REQUIRED, "ThreadLocalAllocBuffer::_end") \
    X(desired_size, REQUIRED, "ThreadLocalAllocBuffer::_desired_size") \
    X(filler_reserve, OPTIONAL, "CollectedHeap::_lab_alignment_reserve") \
    X(prefetch_reserve, OPTIONAL, "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch", \
      "Abstract_VM_Version::_reserve_for_allocation_prefetch")

#define SIZE_FIELDS(X) \
    X(mirror_words_offset, REQUIRED, "java_lang_Class::_oop_size_offset")
// clang-format on

LAYOUT_PART(space_layout, SPACE_FIELDS)
LAYOUT_PART(generation_layout, GENERATION_FIELDS)
LAYOUT_PART(cms_layout, CMS_FIELDS)
LAYOUT_PART(parallel_layout, PARALLEL_FIELDS)
LAYOUT_PART(epsilon_layout, EPSILON_FIELDS)
LAYOUT_PART(g1_region_layout, G1_REGION_FIELDS)
LAYOUT_PART(g1_usage_layout, G1_USAGE_FIELDS)
LAYOUT_PART(shenandoah_usage_layout, SHENANDOAH_USAGE_FIELDS)
LAYOUT_PART(shenandoah_region_layout, SHENANDOAH_REGION_FIELDS)
LAYOUT_PART(z_layout, Z_FIELDS)
LAYOUT_PART(buffer_layout, BUFFER_FIELDS)
LAYOUT_PART(size_layout, SIZE_FIELDS)

enum heap_kind heap_kind_of(const struct layout *layout, struct memory *memory);

/* The most derived type of the CollectedHeap that vmStructs describes. */
const char *heap_type_name(const struct layout *layout, struct memory *memory);

/* The fields of whichever ZGC is in use. */
const struct z_layout *running_z_layout(const struct layout *layout);

/* In a ZPage. It holds an offset in the heap. */
struct vm_field z_page_top(const struct layout *layout);

struct vm_field old_generation_field(const struct layout *layout);

enum g1_region_type {
    G1_FREE,
    G1_EDEN,
    G1_SURVIVOR,
    G1_STARTS_HUMONGOUS,
    G1_CONTINUES_HUMONGOUS,
    G1_ARCHIVE,
    G1_OLD,
};

struct g1_tags {
    struct vm_field field; /* in a region */
    uint64_t eden, survivor, humongous_mask, archive_mask;
};

struct g1_tags g1_tags_of(const struct layout *layout);
enum g1_region_type g1_type_of_tag(const struct g1_tags *tags, uint64_t tag);

/* Until JDK 19, G1 keeps the last finished marking beside the one in progress. */
bool g1_has_two_bitmaps(const struct layout *layout);

/* In bytes. */
uint64_t object_alignment(const struct layout *layout, struct memory *memory);
uint64_t card_size(const struct layout *layout, struct memory *memory);

/* In a TLAB: the end of what can be allocated. The exported one is lowered to take samples. */
struct vm_field buffer_true_end(const struct layout *layout);

/* The bytes that a TLAB reserves beyond that end. */
uint64_t buffer_reserve(const struct layout *layout, struct memory *memory);
