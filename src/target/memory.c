#include "target/memory.h"

/* No target has smaller pages, so each of ours is readable whole or not at all. */
#define PAGE_BYTES (4 * KIB)
/* Past this, reads bypass the cache: evicting would lose what was captured during a stop. */
#define MAX_PAGES (64 * MIB / PAGE_BYTES)

struct cached_page {
    uint64_t address;
    size_t index; /* in `pages` */
};

void memory_init(struct memory *memory, struct target *target) {
    *memory = (struct memory){.target = target};
}

void memory_forget(struct memory *memory) {
    address_map_clear(&memory->by_address);
    arena_clear(&memory->arena);
    free(memory->pages.items);
    memory_init(memory, memory->target);
}

void memory_make_room(struct memory *memory) {
    if (memory->pages.count >= MAX_PAGES / 2)
        memory_forget(memory);
}

void memory_refresh(struct memory *memory) {
    memory->target->operations->read(memory->target, memory->pages.items, memory->pages.count);
}

static const struct cached_page *load_page(struct memory *memory, uint64_t address) {
    if (memory->pages.count >= MAX_PAGES)
        return NULL;
    struct cached_page *page = arena_alloc(&memory->arena, sizeof *page + PAGE_BYTES);
    struct span *span = page ? ARRAY_PUSH(&memory->pages) : NULL;
    if (!span)
        return NULL;
    *page = (struct cached_page){address, memory->pages.count - 1};
    *span = target_read_span(memory->target, address, page + 1, PAGE_BYTES);
    return address_map_put(&memory->by_address, address, page) ? page : NULL;
}

static const struct span *find_page(struct memory *memory, uint64_t address) {
    const struct cached_page **page =
        &memory->recent[address / PAGE_BYTES % COUNT_OF(memory->recent)];
    if (!*page || (*page)->address != address)
        *page = address_map_get(&memory->by_address, address) ?: load_page(memory, address);
    return *page ? &memory->pages.items[(*page)->index] : NULL;
}

bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size) {
    if (address < PAGE_BYTES || address + size < address)
        return false;
    for (char *out = buffer; size;) {
        size_t offset = address % PAGE_BYTES, part = MIN(size, PAGE_BYTES - offset);
        const struct span *page = find_page(memory, address - offset);
        if (!page)
            return target_read(memory->target, address, out, size);
        if (page->done < offset + part)
            return false;
        memcpy(out, (const char *)page->buffer + offset, part);
        out += part;
        address += part;
        size -= part;
    }
    return true;
}

uint64_t memory_pointer(struct memory *memory, uint64_t address) {
    uint64_t value;
    return memory_read(memory, address, &value, sizeof value) ? value : 0;
}

bool memory_string(struct memory *memory, uint64_t address, char *buffer, size_t size) {
    const size_t step = 64; /* aligned pieces never cross into a page that the string does not */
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
