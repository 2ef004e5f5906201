#include "target/memory.h"

#include "target/memory_copy.h"
#include "target/snapshot/snapshot.h"

/* No target has smaller pages, so each of ours is readable whole or not at all. */
#define PAGE_BYTES (4 * KIB)
#define MAX_PINNED_PAGES (64 * MIB / PAGE_BYTES)
/* A scan comes back to few pages, and a small cache stays in the processor's. */
#define FEW_PAGES 256
#define MAX_DOUBLINGS 5
/* The cache grows when more than one in so many of its pages had been evicted before. */
#define TOLERATED_REREADS 8
#define EVICTED_SLOTS 16381 /* a prime, so that no stride crowds them */

/* The buffers are kept, since faulting in a new one costs more than filling it. */
static void empty_pool(struct page_pool *pool) {
    address_map_clear(&pool->by_address);
    pool->count = 0;
}

void memory_deinit(struct memory *memory) {
    if (memory->excerpts)
        excerpts_end_reading(memory->excerpts);
    empty_pool(&memory->pinned);
    empty_pool(&memory->passing);
    free(memory->pinned.pages.items);
    free(memory->passing.pages.items);
    arena_clear(&memory->arena);
}

static void forget_windows(struct memory *memory) {
    memset(memory->recent, 0, sizeof memory->recent);
}

void memory_reread(struct memory *memory) {
    empty_pool(&memory->passing);
    memory_use_excerpts(memory, NULL);
    memory->target->operations->read(memory->target, memory->pinned.pages.items,
                                     memory->pinned.count);
}

void memory_note_reads(struct memory *memory, struct excerpts *noted) {
    memory_use_excerpts(memory, NULL);
    memory->noted = noted;
}

void memory_use_excerpts(struct memory *memory, struct excerpts *excerpts) {
    if (memory->excerpts)
        excerpts_end_reading(memory->excerpts);
    if (excerpts)
        excerpts_begin_reading(excerpts, memory->target);
    memory->excerpts = excerpts;
    forget_windows(memory);
}

void memory_borrow(struct memory *memory, bool borrows) {
    memory->borrows = borrows;
    forget_windows(memory);
}

static struct memory_window *window_for(struct memory *memory, uint64_t address) {
    return &memory->recent[address / EXCERPT_BLOCK_BYTES % COUNT_OF(memory->recent)];
}

static const struct span *load_page(struct memory *memory, struct page_pool *pool,
                                    uint64_t address) {
    struct span *page = ARRAY_REACH(&pool->pages, pool->count);
    if (!page || !(page->buffer = page->buffer ?: arena_alloc(&memory->arena, PAGE_BYTES)) ||
        !address_map_put(&pool->by_address, address, (const void *)(pool->count + 1)))
        return NULL;
    pool->count++;
    *page = target_read_span(memory->target, address, page->buffer, PAGE_BYTES);
    return page;
}

static void evict_passing_pages(struct memory *memory) {
    memory->evicted =
        memory->evicted ?: arena_array(&memory->arena, EVICTED_SLOTS, sizeof *memory->evicted);
    for (size_t i = 0; memory->evicted && i < memory->passing.count; i++) {
        uint64_t number = memory->passing.pages.items[i].address / PAGE_BYTES;
        memory->evicted[number % EVICTED_SLOTS] = (uint32_t)number;
    }
    empty_pool(&memory->passing);
    forget_windows(memory);
}

static const struct span *load_passing_page(struct memory *memory, uint64_t address) {
    uint64_t number = address / PAGE_BYTES;
    if (memory->passing.count >= (size_t)FEW_PAGES << memory->doublings) {
        if (memory->rereads > memory->passing.count / TOLERATED_REREADS &&
            memory->doublings < MAX_DOUBLINGS && !memory->is_scanned)
            memory->doublings++;
        else
            evict_passing_pages(memory);
        memory->rereads = 0;
    }
    memory->rereads +=
        memory->evicted && memory->evicted[number % EVICTED_SLOTS] == (uint32_t)number;
    return load_page(memory, &memory->passing, address);
}

static const struct span *page_in(const struct page_pool *pool, uint64_t address) {
    uintptr_t number = (uintptr_t)address_map_get(&pool->by_address, address);
    return number ? &pool->pages.items[number - 1] : NULL;
}

static const struct span *find_page(struct memory *memory, uint64_t address) {
    const struct span *page = page_in(&memory->pinned, address);
    if (!page && memory->pins && memory->pinned.count < MAX_PINNED_PAGES)
        return load_page(memory, &memory->pinned, address);
    return page ?: page_in(&memory->passing, address) ?: load_passing_page(memory, address);
}

static struct memory_window window_over(const struct span *span) {
    return span ? (struct memory_window){span->address, span->done, span->buffer}
                : (struct memory_window){0};
}

/* NULL unless it has them all. */
static inline const uint8_t *bytes_in(const struct memory_window *window, uint64_t address,
                                      size_t size) {
    uint64_t offset = address - window->address;
    return offset < window->size && size <= window->size - offset ? window->bytes + offset : NULL;
}

/* Moves the window of their block to them. False without memory. */
static bool move_window(struct memory *memory, uint64_t address, size_t size) {
    struct memory_window *window = window_for(memory, address);
    if (!bytes_in(window, address, size) && memory->excerpts)
        *window = window_over(excerpt_near(memory->excerpts, address));
    if (bytes_in(window, address, size))
        return true;
    struct span lent = memory->borrows ? copied_part_at(memory->target, address) : (struct span){0};
    const struct span *page =
        lent.buffer ? &lent : find_page(memory, align_down(address, PAGE_BYTES));
    *window = window_over(page);
    return page != NULL;
}

/* While reads are noted, a window shows only what has been noted, so that any other read is
 * noticed. */
static void narrow_window(struct memory_window *window, struct range noted) {
    uint64_t begin = MAX(window->address, noted.begin);
    uint64_t end = MIN(window->address + window->size, noted.end);
    *window = (struct memory_window){begin, end - begin, window->bytes + (begin - window->address)};
}

static bool read_by_blocks(struct memory *memory, uint64_t address, uint8_t *out, size_t size) {
    if (address < PAGE_BYTES || address + size < address)
        return false;
    /* It has no whole pages to keep. One without the heap must see just what is needed of it. */
    const struct snapshot *snapshot = memory->target->snapshot;
    if (snapshot && !(snapshot->recording && snapshot->saved->has_heap))
        return target_read(memory->target, address, out, size);
    for (size_t part; size; out += part, address += part, size -= part) {
        part = MIN(size, EXCERPT_BLOCK_BYTES - address % EXCERPT_BLOCK_BYTES);
        if (!move_window(memory, address, part))
            return target_read(memory->target, address, out, size);
        struct memory_window *window = window_for(memory, address);
        const uint8_t *bytes = bytes_in(window, address, part);
        if (!bytes) {
            window->size = 0;
            return false;
        }
        memcpy(out, bytes, part);
        if (memory->noted)
            narrow_window(window, excerpts_note(memory->noted, address, part));
    }
    return true;
}

bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size) {
    const uint8_t *bytes = bytes_in(window_for(memory, address), address, size);
    if (!bytes)
        return read_by_blocks(memory, address, buffer, size);
    /* A constant size makes the copy one instruction. */
    if (size == sizeof(uint64_t))
        memcpy(buffer, bytes, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(buffer, bytes, sizeof(uint32_t));
    else
        memcpy(buffer, bytes, size);
    return true;
}

uint64_t memory_pointer_once(struct memory *memory, uint64_t address) {
    uint64_t value;
    if (memory->excerpts || memory->noted)
        return memory_pointer(memory, address);
    return target_read(memory->target, address, &value, sizeof value) ? value : 0;
}

uint64_t memory_pointer(struct memory *memory, uint64_t address) {
    uint64_t value;
    return memory_read(memory, address, &value, sizeof value) ? value : 0;
}

bool memory_string(struct memory *memory, uint64_t address, char *buffer, size_t size) {
    /* Aligned pieces never cross into a page that the string does not. */
    const size_t step = memory->target->snapshot ? 1 : 64;
    for (size_t length = 0; length < size;) {
        size_t part = MIN(size - length, step - (address + length) % step);
        if (!memory_read(memory, address + length, buffer + length, part))
            return false;
        if (memchr(buffer + length, '\0', part))
            return true;
        length += part;
    }
    return false;
}

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size) {
    return memory_read(context, address, buffer, size);
}

struct reader memory_reader(struct memory *memory) {
    return (struct reader){read_memory, memory};
}
