#include "hotspot/layout/heap_layout.h"

enum heap_kind heap_kind_of(const struct layout *layout, struct memory *memory) {
    static const struct {
        const char *flag;
        enum heap_kind kind;
    } CHOICES[] = {
        {"UseG1GC", HEAP_G1},
        {"UseParallelGC", HEAP_PARALLEL},
        {"UseZGC", HEAP_Z},
        {"UseShenandoahGC", HEAP_SHENANDOAH},
        {"UseConcMarkSweepGC", HEAP_CMS},
        {"UseEpsilonGC", HEAP_EPSILON},
    };
    for (size_t i = 0; i < COUNT_OF(CHOICES); i++)
        if (layout_flag_is_on(layout, memory, CHOICES[i].flag, false))
            return CHOICES[i].kind;
    return HEAP_SERIAL; /* JDK 8 falls back on it with no flag set (universe.cpp) */
}

const char *heap_type_name(const struct layout *layout, struct memory *memory) {
    static const char *const NAMES[] = {
        [HEAP_SERIAL] = "SerialHeap",
        [HEAP_CMS] = "CMSHeap",
        [HEAP_PARALLEL] = "ParallelScavengeHeap",
        [HEAP_G1] = "G1CollectedHeap",
        [HEAP_SHENANDOAH] = "ShenandoahHeap",
        [HEAP_Z] = "ZCollectedHeap",
        [HEAP_EPSILON] = "EpsilonHeap",
    };
    enum heap_kind kind = heap_kind_of(layout, memory);
    const char *name = layout->zgc.is_renamed ? "XCollectedHeap" : NAMES[kind];
    if (vmstructs_type(&layout->tables, name))
        return name;
    bool shares_type = (kind == HEAP_SERIAL || kind == HEAP_CMS) &&
                       vmstructs_type(&layout->tables, "GenCollectedHeap");
    return shares_type ? "GenCollectedHeap" : "CollectedHeap";
}

const struct z_layout *running_z_layout(const struct layout *layout) {
    static const struct part_row OLDER[] = {Z_FIELDS_NAMED(PART_ROW, "X")};
    return layout->zgc.is_renamed ? layout_part(layout, "older z_layout", OLDER, COUNT_OF(OLDER))
                                  : z_layout_of(layout);
}

/* JDK 11 does not export ZPage::_top, which follows the page's range (zPage.hpp). */
struct vm_field z_page_top(const struct layout *layout) {
    struct vm_field top = layout->zgc.page_top;
    return top.size ? top : word_at(layout->zgc.page_range.place + 2 * WORD);
}

struct vm_field old_generation_field(const struct layout *layout) {
    const struct generation_layout *part = generation_layout_of(layout);
    return part->old.size ? part->old : word_at(part->young.place + WORD);
}

static uint64_t g1_constant(const struct layout *layout, const char *name, int64_t if_absent) {
    char full[64];
    (void)snprintf(full, sizeof full, "G1HeapRegionType::%s", name);
    return (uint64_t)layout_constant(layout, full,
                                     layout_constant(layout, full + strlen("G1"), if_absent));
}

struct g1_tags g1_tags_of(const struct layout *layout) {
    const struct g1_region_layout *part = g1_region_layout_of(layout);
    /*
     * In JDK 8 it follows _rem_set, _hrm_index and _allocation_context (heapRegion.hpp). The tags'
     * defaults are those of heapRegionType.hpp in JDK 8 and 17.
     */
    struct vm_field hidden = {.place = part->superclass_size.place + 2 * WORD,
                              .size = part->superclass_size.size ? sizeof(uint32_t) : 0};
    return (struct g1_tags){.field = part->type.size ? part->type : hidden,
                            .eden = g1_constant(layout, "EdenTag", 2),
                            .survivor = g1_constant(layout, "SurvTag", 3),
                            .humongous_mask = g1_constant(layout, "HumongousMask", 4),
                            .archive_mask = g1_constant(layout, "ArchiveMask", 32)};
}

enum g1_region_type g1_type_of_tag(const struct g1_tags *tags, uint64_t tag) {
    if (tag & tags->humongous_mask)
        return tag & 1 ? G1_CONTINUES_HUMONGOUS : G1_STARTS_HUMONGOUS;
    if (tag == tags->eden || tag == tags->survivor)
        return tag == tags->eden ? G1_EDEN : G1_SURVIVOR;
    return !tag ? G1_FREE : tag & tags->archive_mask ? G1_ARCHIVE : G1_OLD;
}

bool g1_has_two_bitmaps(const struct layout *layout) {
    return layout->quirks.has_sweeper; /* JDK-8210708 came in the release that lost the sweeper */
}

/* Releases differ in the width of these flags, but the low 32 bits hold the whole value. */
static uint64_t power_of_two_flag(const struct layout *layout, struct memory *memory,
                                  const char *name, uint32_t usual) {
    uint32_t value;
    return memory_read(memory, layout_flag_address(layout, name), &value, sizeof value) &&
                   value >= WORD && value <= 4 * KIB && __builtin_popcount(value) == 1
               ? value
               : usual;
}

uint64_t object_alignment(const struct layout *layout, struct memory *memory) {
    return power_of_two_flag(layout, memory, "ObjectAlignmentInBytes", WORD);
}

uint64_t card_size(const struct layout *layout, struct memory *memory) {
    return power_of_two_flag(layout, memory, "GCCardSizeInBytes", 512);
}

/* From JDK 11, the unexported _allocation_end follows _end (threadLocalAllocBuffer.hpp). */
struct vm_field buffer_true_end(const struct layout *layout) {
    const struct buffer_layout *part = buffer_layout_of(layout);
    return part->desired_size.place == part->end.place + 2 * WORD ? word_at(part->end.place + WORD)
                                                                  : part->end;
}

/*
 * Room for the filler of a retired TLAB: an int[] in JDK 8 (end_reserve in
 * threadLocalAllocBuffer.hpp), and later a bare object (JDK 17's
 * CollectedHeap::tlab_alloc_reserve).
 */
static uint64_t filler_reserve(const struct layout *layout, struct memory *memory) {
    struct vm_field exported = buffer_layout_of(layout)->filler_reserve;
    if (exported.size)
        return vm_field_or_zero(memory, 0, exported) * WORD;
    if (layout->field.thread_next.size)
        return (layout->compressed_classes ? 2 : 3) * WORD;
    uint64_t header = (layout->compact_headers ? 1 : 2) * WORD;
    return header > object_alignment(layout, memory) ? header : 0;
}

uint64_t buffer_reserve(const struct layout *layout, struct memory *memory) {
    uint64_t filler = filler_reserve(layout, memory);
    uint64_t prefetch = vm_field_or_zero(memory, 0, buffer_layout_of(layout)->prefetch_reserve);
    return align_up(MAX(filler, prefetch * WORD), object_alignment(layout, memory));
}
