#include "hotspot/zgc.h"

#define GRANULE_SHIFT 21
#define REMAP_SHIFT 12 /* a generational pointer has one of four remap bits set from here */
#define REMAP_BITS 0xfU
#define MAX_PROBES 4096
#define MAX_HEAP_RECORD (64 * KIB)

enum generation { YOUNG, OLD };

static uint64_t global(struct jvm *jvm, struct vm_field pointer) {
    uint64_t globals = jvm_pointer(jvm, 0, jvm->layout.zgc.globals);
    return memory_pointer(&jvm->memory, jvm_pointer(jvm, globals, pointer));
}

static uint64_t heap_record(struct jvm *jvm) {
    return jvm_pointer(jvm, 0, jvm->layout.field.heap) + jvm->layout.zgc.heap.place;
}

static uint64_t granule_entry(struct jvm *jvm, uint64_t table, uint64_t offset) {
    uint64_t entries = jvm_pointer(jvm, table, jvm->layout.zgc.granules);
    return entries ? memory_pointer(&jvm->memory, entries + (offset >> GRANULE_SHIFT) * WORD) : 0;
}

/* Thomas Wang's 32-bit mix, by which the VM places entries. */
static uint32_t hash(uint32_t key) {
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

/* Moves `offset` if the table records a move. False if its page is not being relocated. */
static bool forward(struct jvm *jvm, uint64_t table, uint64_t *offset) {
    enum { POPULATED = 1, TO_BITS = 45, FROM_SHIFT = 46 };
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    struct record forwarding = jvm_record(jvm, granule_entry(jvm, table, *offset));
    uint64_t from = *offset - record_get(&forwarding, zgc->forwarding_range);
    from >>= record_get(&forwarding, zgc->forwarding_shift) & 63;
    uint64_t length = record_get(&forwarding, zgc->forwarding_length);
    uint64_t entries = forwarding.address + align_up(zgc->forwarding_size, WORD);
    for (uint64_t probe = 0; !forwarding.failed && probe < MIN(length, MAX_PROBES); probe++) {
        uint64_t index = (hash((uint32_t)from) + probe) & (length - 1);
        uint64_t entry = memory_pointer(&jvm->memory, entries + index * WORD);
        if (!(entry & POPULATED))
            break;
        if (entry >> FROM_SHIFT == from) {
            *offset = entry >> 1 & (((uint64_t)1 << TO_BITS) - 1);
            break;
        }
    }
    return !forwarding.failed;
}

static uint64_t resolve_single_generation(struct jvm *jvm, uint64_t coloured) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t good = global(jvm, zgc->good_mask), mask = global(jvm, zgc->offset_mask);
    if (coloured & good)
        return coloured;
    /* JDK 11 exports no forwarding tables, so there a pointer that may be stale is unknown. */
    if (!mask || !zgc->forwarding_table.size)
        return 0;
    uint64_t offset = coloured & mask, remapped = (mask + 1) << 2;
    if (!(coloured & remapped))
        forward(jvm, heap_record(jvm) + zgc->forwarding_table.place, &offset);
    return offset | good;
}

/*
 * vmStructs omits the generations. Each lies inside the ZHeap and starts with its id, pointers
 * back to the heap's allocator and page table, and its forwarding table.
 */
static uint64_t generation_table(struct jvm *jvm, enum generation generation) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t heap = heap_record(jvm), words[4];
    uint64_t page_table = heap + zgc->page_table.place;
    uint64_t *found = &jvm->zgc_forwarding_tables[generation];
    for (uint64_t at = heap; !*found && at < heap + MAX_HEAP_RECORD &&
                             memory_read(&jvm->memory, at, words, sizeof words);
         at += WORD)
        if ((uint8_t)words[0] == generation && words[1] == heap + zgc->allocator.place &&
            words[2] == page_table && words[3] == memory_pointer(&jvm->memory, page_table))
            *found = at + 3 * WORD;
    return *found;
}

static uint64_t resolve_generational(struct jvm *jvm, uint64_t coloured) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    unsigned own = coloured >> REMAP_SHIFT & REMAP_BITS;
    unsigned good = global(jvm, zgc->load_good_mask) >> REMAP_SHIFT & REMAP_BITS;
    if (!zgc->shift_follows_colour) {
        own ^= REMAP_BITS;
        good ^= __builtin_popcount(good) > 1 ? REMAP_BITS : 0;
    }
    if (__builtin_popcount(own) != 1 || __builtin_popcount(good) != 1)
        return 0;
    uint64_t address = coloured >> (zgc->shift_follows_colour ? 13 + __builtin_ctz(own) : 16);
    if (!address)
        return 0;

    /* The bit's index has one bit for each generation, which flips when that one relocates. */
    int moved = __builtin_ctz(own) ^ __builtin_ctz(good);
    uint64_t mask = global(jvm, zgc->offset_mask), offset = address & mask;
    for (enum generation generation = YOUNG; generation <= OLD; generation++) {
        if (!(moved >> generation & 1))
            continue;
        uint64_t table = generation_table(jvm, generation);
        if (!table)
            return 0;
        if (forward(jvm, table, &offset))
            break;
    }
    return (address & ~mask) | offset;
}

uint64_t zgc_resolve(struct jvm *jvm, uint64_t coloured) {
    if (!coloured)
        return 0;
    return jvm->layout.collector == COLLECTOR_Z ? resolve_single_generation(jvm, coloured)
                                                : resolve_generational(jvm, coloured);
}

struct range zgc_granule_at(struct jvm *jvm, uint64_t address) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t mask = global(jvm, zgc->offset_mask), view = mask ? address / (mask + 1) : 0;
    bool in_view = view == 1 || (jvm->layout.collector == COLLECTOR_Z && (view == 2 || view == 4));
    if (!in_view || !granule_entry(jvm, heap_record(jvm) + zgc->page_table.place, address & mask))
        return (struct range){0};
    uint64_t size = (uint64_t)1 << GRANULE_SHIFT, begin = align_down(address, size);
    return (struct range){begin, begin + size};
}
