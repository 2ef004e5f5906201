#include "target/snapshot/recording.h"

#include <pthread.h>

#define PAGE_BYTES (4 * KIB)

struct page {
    uint64_t address;
    bool is_fetched;
    uint8_t bytes[PAGE_BYTES], uses[PAGE_BYTES];
};

struct recording {
    struct target *source;
    pthread_mutex_t lock;
    struct address_map by_address;
    ARRAY_OF(struct page *) pages;
    struct page *latest;
    bool has_failed;
};

struct recording *recording_create(struct target *source) {
    struct recording *recording = calloc(1, sizeof *recording);
    if (recording)
        *recording = (struct recording){source, .lock = PTHREAD_MUTEX_INITIALIZER};
    return recording;
}

void recording_destroy(struct recording *recording) {
    address_map_clear(&recording->by_address);
    free(recording->pages.items);
    free(recording);
}

bool recording_has_failed(const struct recording *recording) {
    return recording->has_failed;
}

/* NULL without memory, or if it is new and not `creates`. */
static struct page *page_at(struct recording *recording, uint64_t address, bool creates) {
    address = align_down(address, PAGE_BYTES);
    if (recording->latest && recording->latest->address == address)
        return recording->latest;
    struct page *page = address_map_get(&recording->by_address, address);
    if (!page && creates) {
        page = arena_alloc(&recording->by_address.arena, sizeof *page);
        if (page && address_map_put(&recording->by_address, address, page) &&
            ARRAY_APPEND(&recording->pages, &page, 1))
            page->address = address;
        else
            page = NULL;
        recording->has_failed |= !page;
    }
    return recording->latest = page;
}

static void fill(struct page *page, size_t offset, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        bool is_new = page->uses[offset + i] == BYTE_UNKNOWN;
        page->bytes[offset + i] = is_new ? bytes[i] : page->bytes[offset + i];
        page->uses[offset + i] = is_new ? BYTE_UNUSED : page->uses[offset + i];
    }
}

static size_t within_page(uint64_t address, uint64_t size) {
    return MIN(size, PAGE_BYTES - address % PAGE_BYTES);
}

void recording_give(struct recording *recording, const struct span *span) {
    for (size_t at = 0, part; at < span->done; at += part) {
        uint64_t address = span->address + at;
        struct page *page = page_at(recording, address, true);
        part = within_page(address, span->done - at);
        if (page)
            fill(page, address % PAGE_BYTES, (const uint8_t *)span->buffer + at, part);
    }
}

/* A source that is itself a snapshot has only parts of pages. */
static void fetch(struct recording *recording, struct page *page, size_t offset, size_t size) {
    uint8_t bytes[PAGE_BYTES];
    if (page->is_fetched || !memchr(page->uses + offset, BYTE_UNKNOWN, size))
        return;
    page->is_fetched = !recording->source->snapshot;
    if (page->is_fetched) {
        offset = 0;
        size = PAGE_BYTES;
    }
    fill(page, offset, bytes,
         target_read_span(recording->source, page->address + offset, bytes, size).done);
}

size_t recording_read(struct recording *recording, uint64_t address, void *buffer, size_t size) {
    size_t offset = address % PAGE_BYTES, done = 0;
    size = within_page(address, size);
    pthread_mutex_lock(&recording->lock);
    struct page *page = page_at(recording, address, target_mapping_at(recording->source, address));
    if (page) {
        fetch(recording, page, offset, size);
        for (uint8_t *use = page->uses + offset; done < size && *use != BYTE_UNKNOWN; use++, done++)
            *use = MAX(*use, BYTE_READ);
        memcpy(buffer, page->bytes + offset, done);
    }
    pthread_mutex_unlock(&recording->lock);
    return done;
}

void recording_load(struct recording *recording, struct range range, bool fetches) {
    range = (struct range){align_down(range.begin, WORD), align_up(range.end, WORD)};
    for (uint64_t at = range.begin, part; at < range.end; at += part) {
        struct page *page = page_at(recording, at, fetches);
        size_t offset = at % PAGE_BYTES;
        part = within_page(at, range.end - at);
        if (page && fetches)
            fetch(recording, page, offset, part);
        for (size_t i = offset; page && i < offset + part; i++)
            page->uses[i] = page->uses[i] == BYTE_UNKNOWN ? BYTE_UNKNOWN : BYTE_LOADED;
    }
}

void recording_redact(struct recording *recording, struct range range,
                      const struct address_map *words) {
    for (uint64_t at = align_up(range.begin, WORD), word; at + WORD <= range.end; at += WORD) {
        struct page *page = page_at(recording, at, false);
        if (!page)
            continue;
        memcpy(&word, page->bytes + at % PAGE_BYTES, WORD);
        if (address_map_get(words, word))
            memset(page->bytes + at % PAGE_BYTES, '*', WORD);
    }
}

void recording_load_whole_pages(struct recording *recording) {
    for (size_t i = 0; i < recording->pages.count; i++) {
        uint64_t address = recording->pages.items[i]->address;
        recording_load(recording, (struct range){address, address + PAGE_BYTES}, true);
    }
}

static int compare_pages(const void *left, const void *right) {
    const struct page *a = *(struct page *const *)left, *b = *(struct page *const *)right;
    return (a->address > b->address) - (a->address < b->address);
}

bool recording_list(struct recording *recording, enum byte_use use, span_list *pieces) {
    if (recording->pages.count)
        qsort(recording->pages.items, recording->pages.count, sizeof(void *), compare_pages);
    for (size_t i = 0; i < recording->pages.count; i++) {
        struct page *page = recording->pages.items[i];
        const uint8_t *uses = page->uses, *end = uses + PAGE_BYTES;
        for (const uint8_t *first = uses, *last;
             (first = memchr(first, (int)use, (size_t)(end - first))); first = last) {
            for (last = first; last < end && *last == use;)
                last++;
            size_t offset = (size_t)(first - uses), size = (size_t)(last - first);
            struct span piece = {page->address + offset, page->bytes + offset, size, size};
            if (!ARRAY_APPEND(pieces, &piece, 1))
                return false;
        }
    }
    return true;
}
