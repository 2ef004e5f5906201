#include "hotspot/zgc.h"

#include "hotspot/virtual_threads.h"

#define REMAP_SHIFT 12 /* a generational pointer has one of four remap bits set from here */
#define REMAP_BITS 0xfU
#define OLD_TO_OLD 0x30U /* both remembered bits */
#define MAX_PROBES 4096
#define MAX_HEAP_RECORD (64 * KIB)

enum generation { YOUNG, OLD };

static uint64_t global(struct jvm *jvm, struct vm_field pointer) {
    uint64_t globals = jvm_pointer(jvm, 0, jvm->layout.zgc.globals);
    return memory_pointer(&jvm->memory, jvm_pointer(jvm, globals, pointer));
}

static uint64_t offset_mask(struct jvm *jvm) {
    return global(jvm, jvm->layout.zgc.offset_mask) ?: jvm->layout.zgc.fixed_offset_mask;
}

static uint64_t heap_record(struct jvm *jvm) {
    return jvm_pointer(jvm, 0, jvm->layout.field.heap) + jvm->layout.zgc.heap.place;
}

static uint64_t granule_entry(struct jvm *jvm, uint64_t table, uint64_t offset) {
    uint64_t entries = jvm_pointer(jvm, table, jvm->layout.zgc.granules);
    return entries ? memory_pointer(&jvm->memory, entries + offset / ZGC_GRANULE * WORD) : 0;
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

/* An open hash table from an object's index in its page to its new offset. */
struct moves {
    uint64_t entries, length, empty;
    unsigned to_shift, from_shift;
};

static void follow_move(struct jvm *jvm, struct moves moves, uint64_t from, uint64_t *offset) {
    for (uint64_t probe = 0; probe < MIN(moves.length, MAX_PROBES); probe++) {
        uint64_t index = (hash((uint32_t)from) + probe) & (moves.length - 1), entry;
        if (!memory_read(&jvm->memory, moves.entries + index * WORD, &entry, WORD) ||
            entry == moves.empty)
            return;
        if (entry >> moves.from_shift == from) {
            *offset = (entry & (((uint64_t)1 << moves.from_shift) - 1)) >> moves.to_shift;
            return;
        }
    }
}

/* In JDK 11 each page has its own table, and a bit in the page table says that it is in use. */
static void forward_in_page(struct jvm *jvm, uint64_t *offset) {
    const unsigned small_shift = 3, medium_shift = 12;
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t entry = granule_entry(jvm, heap_record(jvm) + zgc->page_table.place, *offset);
    if (!(entry & 1))
        return;
    uint64_t page = entry - 1, table = page + zgc->page_forwarding.place;
    struct moves moves = {memory_pointer(&jvm->memory, table),
                          memory_pointer(&jvm->memory, table + WORD), UINT64_MAX, 0, 42};
    uint64_t from = *offset - jvm_pointer(jvm, page, zgc->page_range);
    follow_move(jvm, moves,
                from >> (jvm_pointer(jvm, page, zgc->page_type) ? medium_shift : small_shift),
                offset);
}

/* Moves `offset` if the table records a move. False if its page is not being relocated. */
static bool forward(struct jvm *jvm, uint64_t table, uint64_t *offset) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    struct record forwarding = jvm_record(jvm, granule_entry(jvm, table, *offset));
    uint64_t from = *offset - record_get(&forwarding, zgc->forwarding_range);
    from >>= record_get(&forwarding, zgc->forwarding_shift) & 63;
    struct moves moves = {forwarding.address + align_up(zgc->forwarding_size, WORD),
                          record_get(&forwarding, zgc->forwarding_length), 0, 1, 46};
    if (!forwarding.failed)
        follow_move(jvm, moves, from, offset);
    return !forwarding.failed;
}

/*
 * vmStructs omits the generations. Each lies inside the ZHeap and starts with its id, pointers
 * back to the heap's allocator and page table, and its forwarding table. The older ZGC has
 * one table for all.
 */
static uint64_t generation_table(struct jvm *jvm, enum generation generation) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t heap = heap_record(jvm), words[4];
    if (jvm->layout.collector == COLLECTOR_Z)
        return heap + zgc->forwarding_table.place;
    uint64_t page_table = heap + zgc->page_table.place;
    uint64_t *found = &jvm->zgc_forwarding_tables[generation];
    for (uint64_t at = heap; !*found && at < heap + MAX_HEAP_RECORD &&
                             memory_read(&jvm->memory, at, words, sizeof words);
         at += WORD)
        if ((uint8_t)words[0] == generation && words[1] == heap + zgc->allocator.place &&
            words[2] == page_table && words[3])
            *found = at + 3 * WORD;
    return *found;
}

static uint64_t resolve_single_generation(struct jvm *jvm, uint64_t coloured) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t good = global(jvm, zgc->good_mask), mask = offset_mask(jvm);
    if (coloured & good)
        return coloured;
    enum { MARKED_0 = 1, MARKED_1 = 2, REMAPPED = 4, FINALIZABLE = 8 };
    uint64_t offset = coloured & mask;
    uint64_t colour = (coloured >> (__builtin_popcountll(mask) & 63)) & ~(uint64_t)FINALIZABLE;
    if (colour != MARKED_0 && colour != MARKED_1 && colour != REMAPPED)
        return 0;
    if (colour == REMAPPED)
        return offset | good;
    if (zgc->page_forwarding.size)
        forward_in_page(jvm, &offset);
    else
        forward(jvm, generation_table(jvm, OLD), &offset);
    return offset | good;
}

static unsigned remap_bit_of_mask(const struct zgc_layout *zgc, uint64_t mask) {
    unsigned bits = mask >> REMAP_SHIFT & REMAP_BITS;
    return !zgc->shift_follows_colour && __builtin_popcount(bits) > 1 ? bits ^ REMAP_BITS : bits;
}

static unsigned good_remap_bit(struct jvm *jvm) {
    return remap_bit_of_mask(&jvm->layout.zgc, global(jvm, jvm->layout.zgc.load_good_mask));
}

static unsigned address_shift(const struct zgc_layout *zgc, unsigned remap_bit) {
    return zgc->shift_follows_colour ? 13 + (unsigned)__builtin_ctz(remap_bit) : 16;
}

static unsigned own_remap_bit(const struct zgc_layout *zgc, uint64_t coloured) {
    return (coloured >> REMAP_SHIFT & REMAP_BITS) ^ (zgc->shift_follows_colour ? 0 : REMAP_BITS);
}

uint64_t zgc_uncolour(const struct zgc_layout *zgc, uint64_t coloured) {
    unsigned own = own_remap_bit(zgc, coloured);
    return own && !(own & (own - 1)) ? coloured >> address_shift(zgc, own) : 0;
}

static uint64_t resolve_generational(struct jvm *jvm, uint64_t coloured) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    unsigned own = own_remap_bit(zgc, coloured), good = good_remap_bit(jvm);
    uint64_t address = zgc_uncolour(zgc, coloured);
    if (!address || __builtin_popcount(good) != 1)
        return 0;

    /* The bit's index has one bit for each generation, which flips when that one relocates. */
    int moved = __builtin_ctz(own) ^ __builtin_ctz(good);
    /* An old page that it pointed into may since have become a young one, and been emptied too. */
    if (moved == (1 << YOUNG | 1 << OLD) && (coloured & OLD_TO_OLD) == OLD_TO_OLD)
        moved = 1 << OLD;
    uint64_t mask = offset_mask(jvm), offset = address & mask;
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

bool zgc_has_moves_from(struct jvm *jvm, uint64_t address) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t heap = heap_record(jvm), offset = address & offset_mask(jvm);
    if (zgc->page_forwarding.size)
        return granule_entry(jvm, heap + zgc->page_table.place, offset) & 1;
    uint64_t young = generation_table(jvm, YOUNG), old = generation_table(jvm, OLD);
    return !young || !old || granule_entry(jvm, young, offset) || granule_entry(jvm, old, offset);
}

static bool is_allocated(struct jvm *jvm, uint64_t offset) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t page = granule_entry(jvm, heap_record(jvm) + zgc->page_table.place, offset), top;
    return page && (!vm_field_read(&jvm->memory, page, zgc->page_top, &top) || offset < top);
}

/* Positive while its page is being emptied, negative while that is done in place, and then 0. */
static int32_t forwarding_users(struct jvm *jvm, uint64_t table, uint64_t offset) {
    return (int32_t)jvm_pointer(jvm, granule_entry(jvm, table, offset),
                                jvm->layout.zgc.forwarding_users);
}

/* If so, no new object has been put there. */
static bool is_being_emptied(struct jvm *jvm, uint64_t table, uint64_t offset) {
    int32_t users = forwarding_users(jvm, table, offset);
    return users > 0 || (users < 0 && !is_allocated(jvm, offset));
}

/* The table by which the page of `offset` is being relocated right now, or 0. */
static uint64_t active_table(struct jvm *jvm, uint64_t offset) {
    for (enum generation generation = YOUNG; generation <= OLD; generation++) {
        uint64_t table = generation_table(jvm, generation);
        if (forwarding_users(jvm, table, offset))
            return table;
    }
    return 0;
}

uint64_t zgc_newest_copy(struct jvm *jvm, uint64_t address) {
    uint64_t mask = offset_mask(jvm), offset = address & mask;
    uint64_t table = active_table(jvm, offset);
    if (is_being_emptied(jvm, table, offset))
        forward(jvm, table, &offset);
    return (address & ~mask) | offset;
}

bool zgc_is_compacting(struct jvm *jvm, uint64_t address) {
    uint64_t offset = address & offset_mask(jvm);
    return forwarding_users(jvm, active_table(jvm, offset), offset) < 0;
}

bool zgc_is_relocating(struct jvm *jvm, uint64_t address) {
    return active_table(jvm, address & offset_mask(jvm)) != 0;
}

static struct zgc_colour colour_of_bit(const struct zgc_layout *zgc, unsigned bit) {
    return (struct zgc_colour){REMAP_BITS << REMAP_SHIFT,
                               (zgc->shift_follows_colour ? bit : bit ^ REMAP_BITS) << REMAP_SHIFT,
                               address_shift(zgc, bit ?: 1)};
}

struct zgc_colour zgc_good_colour(struct jvm *jvm) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    if (jvm->layout.collector == COLLECTOR_Z)
        return (struct zgc_colour){~offset_mask(jvm), global(jvm, zgc->good_mask), 0};
    return colour_of_bit(zgc, good_remap_bit(jvm));
}

/* Early in its record, a thread has the good and the bad remap bits as it last knew them. */
struct zgc_colour zgc_stale_colour(struct jvm *jvm, const struct java_thread *thread) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    const uint64_t all = REMAP_BITS << REMAP_SHIFT;
    uint64_t words[12];
    bool has_chunks = thread->frozen && thread->frozen->newest; /* each has a colour of its own */
    if (jvm->layout.collector != COLLECTOR_GENERATIONAL_Z || has_chunks ||
        !memory_read(&jvm->memory, thread->address, words, sizeof words))
        return (struct zgc_colour){0};
    size_t at = 0;
    while (at + 1 < COUNT_OF(words) &&
           !(words[at] && words[at] < all && words[at] + words[at + 1] == all))
        at++;
    unsigned bit = at + 1 < COUNT_OF(words) ? remap_bit_of_mask(zgc, words[at]) : 0;
    return __builtin_popcount(bit) == 1 && bit != good_remap_bit(jvm) ? colour_of_bit(zgc, bit)
                                                                      : (struct zgc_colour){0};
}

bool zgc_is_uncoloured(struct jvm *jvm, uint64_t word) {
    return jvm->layout.collector == COLLECTOR_GENERATIONAL_Z && word / (offset_mask(jvm) + 1) == 1;
}

size_t zgc_meanings(struct jvm *jvm, uint64_t address, uint64_t meanings[MAX_ZGC_MEANINGS]) {
    uint64_t mask = offset_mask(jvm), offset = address & mask;
    size_t count = 0;
    for (enum generation generation = YOUNG; generation <= OLD; generation++) {
        uint64_t table = generation_table(jvm, generation), moved = offset;
        forward(jvm, table, &moved);
        /* No older move concerns such a place. */
        if (is_being_emptied(jvm, table, offset)) {
            meanings[0] = (address & ~mask) | moved;
            return 1;
        }
        if (moved != offset)
            meanings[count++] = (address & ~mask) | moved;
    }
    if (!count || is_allocated(jvm, offset))
        meanings[count++] = address;
    return count;
}

uint64_t zgc_colour_now(struct jvm *jvm) {
    const struct zgc_layout *zgc = &jvm->layout.zgc;
    uint64_t colour = 0, globals = jvm_pointer(jvm, 0, zgc->globals);
    struct vm_field pointer = zgc->load_good_mask.size ? zgc->load_good_mask : zgc->good_mask;
    target_read(jvm->memory.target, jvm_pointer(jvm, globals, pointer), &colour, sizeof colour);
    return colour;
}

struct range zgc_good_view(struct jvm *jvm) {
    uint64_t size = offset_mask(jvm) + 1;
    uint64_t begin =
        jvm->layout.collector == COLLECTOR_Z ? global(jvm, jvm->layout.zgc.good_mask) : size;
    return (struct range){begin, begin + size};
}

struct range zgc_all_views(struct jvm *jvm) {
    uint64_t size = offset_mask(jvm) + 1;
    return (struct range){size, (jvm->layout.collector == COLLECTOR_Z ? 5 : 2) * size};
}

uint64_t zgc_page_at(struct jvm *jvm, uint64_t address) {
    uint64_t table = heap_record(jvm) + jvm->layout.zgc.page_table.place;
    return align_down(granule_entry(jvm, table, address & offset_mask(jvm)), WORD);
}

struct range zgc_granule_at(struct jvm *jvm, uint64_t address) {
    uint64_t mask = offset_mask(jvm), view = mask ? address / (mask + 1) : 0;
    bool in_view = view == 1 || (jvm->layout.collector == COLLECTOR_Z && (view == 2 || view == 4));
    if (!in_view || !zgc_page_at(jvm, address))
        return (struct range){0};
    uint64_t begin = align_down(address, ZGC_GRANULE);
    return (struct range){begin, begin + ZGC_GRANULE};
}
