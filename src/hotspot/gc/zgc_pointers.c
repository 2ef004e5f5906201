#include "hotspot/gc/zgc_pointers.h"

#include "hotspot/threads/virtual_threads.h"

#define REMAP_SHIFT 12 /* of the four remap bits (ZPointerRemappedShift in zAddress.hpp) */
#define REMAP_BITS 0xfU
#define OLD_TO_OLD 0x30U /* both remembered bits */
#define MAX_PROBES 4096
#define MAX_MOVES (1 << 20) /* twice the objects of a page, rounded up */
#define MAX_HEAP_RECORD (64 * KIB)

enum generation { YOUNG, OLD };

static uint64_t global(struct view *view, struct vm_field pointer) {
    uint64_t globals = view_pointer(view, 0, view->layout->zgc.globals);
    return memory_pointer(&view->memory, view_pointer(view, globals, pointer));
}

/* JDK 13 to 16 export no mask, but the colours lie just above it (zAddress.cpp in JDK 16). */
static uint64_t offset_mask(struct view *view) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    uint64_t exported = global(view, zgc->offset_mask) ?: zgc->fixed_offset_mask;
    if (exported)
        return exported;
    uint64_t colours = global(view, zgc->good_mask) | global(view, zgc->bad_mask);
    return colours ? (colours & -colours) - 1 : 0;
}

static uint64_t heap_record(struct view *view) {
    return view_pointer(view, 0, view->layout->field.heap) + view->layout->zgc.heap.place;
}

static uint64_t granule_entry(struct view *view, uint64_t table, uint64_t offset) {
    uint64_t entries = view_pointer(view, table, view->layout->zgc.granules);
    return entries ? memory_pointer(&view->memory, entries + offset / ZGC_GRANULE * WORD) : 0;
}

/* Thomas Wang's 32-bit mix, by which the VM places entries (zHash.inline.hpp). */
static uint32_t hash(uint32_t key) {
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

uint64_t zgc_moved_address(struct view *view, const struct zgc_moves *moves, uint64_t address) {
    uint64_t from = ((address & moves->offset_mask) - moves->page) >> moves->index_shift;
    for (uint64_t probe = 0; probe < MIN(moves->length, MAX_PROBES); probe++) {
        uint64_t at = ((hash((uint32_t)from) + probe) & (moves->length - 1)) * WORD, entry;
        if (moves->bytes)
            memcpy(&entry, moves->bytes + at, WORD);
        else if (!memory_read(&view->memory, moves->entries + at, &entry, WORD))
            break;
        if (entry == moves->empty)
            break;
        if (entry >> moves->from_shift == from)
            return (address & ~moves->offset_mask) |
                   (entry & (((uint64_t)1 << moves->from_shift) - 1)) >> moves->to_shift;
    }
    return address;
}

/*
 * In JDK 11 each page has its own table (zForwardingTableEntry.hpp), and a bit in the page table
 * says that it is in use (zPageTableEntry.hpp).
 */
static void moves_in_page(struct view *view, uint64_t offset, struct zgc_moves *moves) {
    const unsigned small_shift = 3, medium_shift = 12;
    const struct zgc_layout *zgc = &view->layout->zgc;
    uint64_t entry = granule_entry(view, heap_record(view) + zgc->page_table.place, offset);
    if (!(entry & 1))
        return;
    uint64_t page = entry - 1, table = page + zgc->page_forwarding.place;
    *moves = (struct zgc_moves){
        .entries = memory_pointer(&view->memory, table),
        .length = memory_pointer(&view->memory, table + WORD),
        .empty = UINT64_MAX,
        .page = view_pointer(view, page, zgc->page_range),
        .offset_mask = offset_mask(view),
        .index_shift = view_pointer(view, page, zgc->page_type) ? medium_shift : small_shift,
        .from_shift = 42,
    };
}

/* False if the page is not being relocated. */
static bool moves_in_table(struct view *view, uint64_t table, uint64_t offset,
                           struct zgc_moves *moves) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    struct record forwarding = view_record(view, granule_entry(view, table, offset));
    struct zgc_moves found = {
        .entries = forwarding.address + align_up(zgc->forwarding_size, WORD),
        .length = record_get(&forwarding, zgc->forwarding_length),
        .page = record_get(&forwarding, zgc->forwarding_range),
        .offset_mask = offset_mask(view),
        .index_shift = record_get(&forwarding, zgc->forwarding_shift) & 63,
        .to_shift = 1,
        .from_shift = 46,
    };
    if (!forwarding.failed)
        *moves = found;
    return !forwarding.failed;
}

/* Moves `offset` if the table records a move. */
static void forward(struct view *view, uint64_t table, uint64_t *offset) {
    struct zgc_moves moves;
    if (moves_in_table(view, table, *offset, &moves))
        *offset = zgc_moved_address(view, &moves, *offset);
}

/*
 * vmStructs omits the generations. Each lies inside the ZHeap and starts with its id, pointers back
 * to the heap's allocator and page table, and its forwarding table (zGeneration.hpp). The older ZGC
 * has one table for all.
 */
static uint64_t generation_table(struct view *view, enum generation generation) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    uint64_t heap = heap_record(view), words[4];
    if (view->layout->collector == COLLECTOR_Z)
        return heap + zgc->forwarding_table.place;
    uint64_t page_table = heap + zgc->page_table.place;
    uint64_t *found = &view->jvm->zgc_forwarding_tables[generation];
    for (uint64_t at = heap; !*found && at < heap + MAX_HEAP_RECORD &&
                             memory_read(&view->memory, at, words, sizeof words);
         at += WORD)
        if ((uint8_t)words[0] == generation && words[1] == heap + zgc->allocator.place &&
            words[2] == page_table && words[3])
            *found = at + 3 * WORD;
    return *found;
}

uint64_t zgc_forwarding_table(struct view *view, unsigned generation) {
    return view->layout->collector == COLLECTOR_Z && !view->layout->zgc.forwarding_table.size
               ? 0
               : generation_table(view, generation);
}

static uint64_t resolve_single_generation(struct view *view, uint64_t coloured,
                                          struct zgc_moves *moves) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    uint64_t good = global(view, zgc->good_mask), mask = offset_mask(view);
    if (coloured & good)
        return coloured;
    enum { MARKED_0 = 1, MARKED_1 = 2, REMAPPED = 4, FINALIZABLE = 8 }; /* JDK 17's zAddress.cpp */
    uint64_t offset = coloured & mask;
    uint64_t colour = (coloured >> (__builtin_popcountll(mask) & 63)) & ~(uint64_t)FINALIZABLE;
    if (colour != MARKED_0 && colour != MARKED_1 && colour != REMAPPED)
        return 0;
    if (colour == REMAPPED)
        return offset | good;
    if (zgc->page_forwarding.size)
        moves_in_page(view, offset, moves);
    else
        moves_in_table(view, generation_table(view, OLD), offset, moves);
    return offset | good;
}

static unsigned remap_bit_of_mask(const struct zgc_layout *zgc, uint64_t mask) {
    unsigned bits = mask >> REMAP_SHIFT & REMAP_BITS;
    return !zgc->shift_follows_colour && __builtin_popcount(bits) > 1 ? bits ^ REMAP_BITS : bits;
}

static unsigned good_remap_bit(struct view *view) {
    return remap_bit_of_mask(&view->layout->zgc, global(view, view->layout->zgc.load_good_mask));
}

/* ZPointer::load_shift_lookup in zAddress_x86.inline.hpp and zAddress_aarch64.inline.hpp. */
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

static uint64_t resolve_generational(struct view *view, uint64_t coloured,
                                     struct zgc_moves *moves) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    unsigned own = own_remap_bit(zgc, coloured), good = good_remap_bit(view);
    uint64_t address = zgc_uncolour(zgc, coloured);
    if (!address || __builtin_popcount(good) != 1)
        return 0;

    /* The bit's index has one bit for each generation, which flips when that one relocates. */
    int moved = __builtin_ctz(own) ^ __builtin_ctz(good);
    /* Both remembered bits mark a pointer to an old object (ZBarrier::remap_generation). */
    if (moved == (1 << YOUNG | 1 << OLD) && (coloured & OLD_TO_OLD) == OLD_TO_OLD)
        moved = 1 << OLD;
    uint64_t offset = address & offset_mask(view);
    for (enum generation generation = YOUNG; generation <= OLD; generation++) {
        if (!(moved >> generation & 1))
            continue;
        uint64_t table = generation_table(view, generation);
        if (!table)
            return 0;
        if (moves_in_table(view, table, offset, moves))
            break;
    }
    return address;
}

uint64_t zgc_find_moves(struct view *view, uint64_t coloured, struct zgc_moves *moves) {
    *moves = (struct zgc_moves){0};
    if (!coloured)
        return 0;
    return view->layout->collector == COLLECTOR_Z ? resolve_single_generation(view, coloured, moves)
                                                  : resolve_generational(view, coloured, moves);
}

uint64_t zgc_resolve(struct view *view, uint64_t coloured) {
    struct zgc_moves moves;
    uint64_t address = zgc_find_moves(view, coloured, &moves);
    return zgc_moved_address(view, &moves, address);
}

bool zgc_has_moves_from(struct view *view, uint64_t address) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    uint64_t heap = heap_record(view), offset = address & offset_mask(view);
    if (zgc->page_forwarding.size)
        return granule_entry(view, heap + zgc->page_table.place, offset) & 1;
    uint64_t young = generation_table(view, YOUNG), old = generation_table(view, OLD);
    return !young || !old || granule_entry(view, young, offset) || granule_entry(view, old, offset);
}

static bool is_allocated(struct view *view, uint64_t offset) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    uint64_t page = granule_entry(view, heap_record(view) + zgc->page_table.place, offset);
    return page && offset < word_or(view_read(view, page, zgc->page_top), UINT64_MAX);
}

/* _ref_count in zForwarding.cpp: positive while a page is emptied, negative if in place, then 0. */
static int32_t forwarding_users(struct view *view, uint64_t table, uint64_t offset) {
    return (int32_t)view_pointer(view, granule_entry(view, table, offset),
                                 view->layout->zgc.forwarding_users);
}

/* While a page is being emptied, no new object is put in it. */
static bool is_being_emptied(struct view *view, uint64_t table, uint64_t offset) {
    int32_t users = forwarding_users(view, table, offset);
    return users > 0 || (users < 0 && !is_allocated(view, offset));
}

/* The table by which the page of `offset` is being relocated right now, or 0. */
static uint64_t active_table(struct view *view, uint64_t offset) {
    for (enum generation generation = YOUNG; generation <= OLD; generation++) {
        uint64_t table = generation_table(view, generation);
        if (forwarding_users(view, table, offset))
            return table;
    }
    return 0;
}

uint64_t zgc_newest_copy(struct view *view, uint64_t address) {
    uint64_t mask = offset_mask(view), offset = address & mask;
    uint64_t table = active_table(view, offset);
    if (is_being_emptied(view, table, offset))
        forward(view, table, &offset);
    return (address & ~mask) | offset;
}

bool zgc_is_compacting(struct view *view, uint64_t address) {
    uint64_t offset = address & offset_mask(view);
    return forwarding_users(view, active_table(view, offset), offset) < 0;
}

bool zgc_is_relocating(struct view *view, uint64_t address) {
    return active_table(view, address & offset_mask(view)) != 0;
}

static struct zgc_colour colour_of_bit(const struct zgc_layout *zgc, unsigned bit) {
    return (struct zgc_colour){REMAP_BITS << REMAP_SHIFT,
                               (zgc->shift_follows_colour ? bit : bit ^ REMAP_BITS) << REMAP_SHIFT,
                               address_shift(zgc, bit ?: 1)};
}

struct zgc_colour zgc_good_colour(struct view *view) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    if (view->layout->collector == COLLECTOR_Z)
        return (struct zgc_colour){~offset_mask(view), global(view, zgc->good_mask), 0};
    return colour_of_bit(zgc, good_remap_bit(view));
}

/* Early in its record, a thread keeps its last good and bad remap bits (zThreadLocalData.hpp). */
struct zgc_colour zgc_stale_colour(struct view *view, const struct java_thread *thread) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    const uint64_t all = REMAP_BITS << REMAP_SHIFT;
    uint64_t words[12];
    bool has_chunks = thread->frozen && thread->frozen->newest; /* each has a colour of its own */
    if (view->layout->collector != COLLECTOR_GENERATIONAL_Z || has_chunks ||
        !memory_read(&view->memory, thread->address, words, sizeof words))
        return (struct zgc_colour){0};
    size_t at = 0;
    while (at + 1 < COUNT_OF(words) &&
           !(words[at] && words[at] < all && words[at] + words[at + 1] == all))
        at++;
    unsigned bit = at + 1 < COUNT_OF(words) ? remap_bit_of_mask(zgc, words[at]) : 0;
    return __builtin_popcount(bit) == 1 && bit != good_remap_bit(view) ? colour_of_bit(zgc, bit)
                                                                       : (struct zgc_colour){0};
}

bool zgc_is_uncoloured(struct view *view, uint64_t word) {
    return view->layout->collector == COLLECTOR_GENERATIONAL_Z &&
           word / (offset_mask(view) + 1) == 1;
}

size_t zgc_meanings(struct view *view, uint64_t address, uint64_t meanings[MAX_ZGC_MEANINGS]) {
    uint64_t mask = offset_mask(view), offset = address & mask;
    size_t count = 0;
    for (enum generation generation = YOUNG; generation <= OLD; generation++) {
        uint64_t table = generation_table(view, generation), moved = offset;
        forward(view, table, &moved);
        /* Earlier relocations do not apply to a page that is being emptied. */
        if (is_being_emptied(view, table, offset)) {
            meanings[0] = (address & ~mask) | moved;
            return 1;
        }
        if (moved != offset)
            meanings[count++] = (address & ~mask) | moved;
    }
    if (!count || is_allocated(view, offset))
        meanings[count++] = address;
    return count;
}

uint64_t zgc_colour_now(struct view *view) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    uint64_t colour = 0, globals = view_pointer(view, 0, zgc->globals);
    struct vm_field pointer = zgc->load_good_mask.size ? zgc->load_good_mask : zgc->good_mask;
    target_read(view->memory.target, view_pointer(view, globals, pointer), &colour, sizeof colour);
    return colour;
}

struct range zgc_good_view(struct view *view) {
    uint64_t size = offset_mask(view) + 1;
    uint64_t begin =
        view->layout->collector == COLLECTOR_Z ? global(view, view->layout->zgc.good_mask) : size;
    return (struct range){begin, begin + size};
}

struct range zgc_all_views(struct view *view) {
    uint64_t size = offset_mask(view) + 1;
    return (struct range){size, (view->layout->collector == COLLECTOR_Z ? 5 : 2) * size};
}

uint64_t zgc_page_at(struct view *view, uint64_t address) {
    uint64_t table = heap_record(view) + view->layout->zgc.page_table.place;
    return align_down(granule_entry(view, table, address & offset_mask(view)), WORD);
}

struct range zgc_granule_at(struct view *view, uint64_t address) {
    uint64_t mask = offset_mask(view), zgc_view = mask ? address / (mask + 1) : 0;
    bool in_view = zgc_view == 1 ||
                   (view->layout->collector == COLLECTOR_Z && (zgc_view == 2 || zgc_view == 4));
    if (!in_view || !zgc_page_at(view, address))
        return (struct range){0};
    uint64_t begin = align_down(address, ZGC_GRANULE);
    return (struct range){begin, begin + ZGC_GRANULE};
}

static struct range table_part(struct view *view, uint64_t table, struct range offsets) {
    uint64_t entries = table ? view_pointer(view, table, view->layout->zgc.granules) : 0;
    return entries ? (struct range){entries + offsets.begin / ZGC_GRANULE * WORD,
                                    entries + offsets.end / ZGC_GRANULE * WORD}
                   : (struct range){0};
}

/* The record that an entry of a forwarding table leads to, with its moves. */
static struct range forwarding_at(struct view *view, uint64_t entry) {
    const struct zgc_layout *zgc = &view->layout->zgc;
    uint64_t moves = entry + align_up(zgc->forwarding_size, WORD), length = 0;
    if (entry && !zgc->page_forwarding.size) {
        length = view_pointer(view, entry, zgc->forwarding_length);
    } else if (entry & 1) {
        length = memory_pointer(&view->memory, entry - 1 + zgc->page_forwarding.place + WORD);
        entry = moves = memory_pointer(&view->memory, entry - 1 + zgc->page_forwarding.place);
    }
    return length && length <= MAX_MOVES ? (struct range){entry, moves + length * WORD}
                                         : (struct range){0};
}

/* A page that was emptied may have been unmapped since, but its addresses are still reserved. */
void zgc_visit_forwarding(struct view *view, void (*visit)(void *context, struct range range),
                          void *context) {
    const struct target *target = view->memory.target;
    const struct zgc_layout *zgc = &view->layout->zgc;
    struct range good = zgc_good_view(view);
    uint64_t tables[3] = {heap_record(view) + zgc->page_table.place};
    if (!zgc->page_forwarding.size) {
        tables[1] = generation_table(view, OLD);
        tables[2] = view->layout->collector == COLLECTOR_Z ? 0 : generation_table(view, YOUNG);
    }
    for (size_t i = 0; i < target->mappings.count; i++) {
        struct range mapped = target->mappings.items[i].range;
        if (mapped.end <= good.begin || mapped.begin >= good.end)
            continue;
        struct range offsets = {MAX(mapped.begin, good.begin) - good.begin,
                                MIN(mapped.end, good.end) - good.begin};
        for (size_t table = 0; table < COUNT_OF(tables); table++) {
            struct range part = table_part(view, tables[table], offsets);
            visit(context, part);
            for (uint64_t at = part.begin; (table || zgc->page_forwarding.size) && at < part.end;
                 at += WORD)
                visit(context, forwarding_at(view, memory_pointer(&view->memory, at)));
        }
    }
}
