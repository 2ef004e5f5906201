#include "target/memory_copy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "base/input/scratch_file.h"
#include "base/large_block.h"
#include "base/log.h"
#include "base/parallel.h"

#define CHUNK_BYTES (2 * MIB)
#define PAGES_PER_CHUNK (CHUNK_BYTES / COPY_PAGE_BYTES)
#define TRIAL_CHUNKS 4

const struct span *span_holding(const struct span *spans, size_t count, uint64_t address) {
    const struct span *span = find_at_or_before(spans, count, sizeof *span, address);
    return span && address - span->address < span->done ? span : NULL;
}

static struct memory_copy *copy_of(const struct target *target) {
    return (struct memory_copy *)target->operations;
}

static struct span *known_page(struct memory_copy *copy, uint64_t address) {
    uintptr_t number = (uintptr_t)address_map_get(&copy->by_address, address);
    return number ? &copy->pages.items[number - 1] : NULL;
}

/* Each chunk of them is a huge page, as the faults would cost more than the reading. */
static void *next_buffer(const span_list *pages) {
    return pages->count % PAGES_PER_CHUNK
               ? (uint8_t *)pages->items[pages->count - 1].buffer + COPY_PAGE_BYTES
               : large_block_alloc(CHUNK_BYTES);
}

static struct span *add_page(struct memory_copy *copy, uint64_t address) {
    struct span page = {address, .size = COPY_PAGE_BYTES};
    if (copy->pages.count < copy->most_pages)
        page.buffer = next_buffer(&copy->pages);
    if (page.buffer && ARRAY_APPEND(&copy->pages, &page, 1) &&
        address_map_put(&copy->by_address, address, (const void *)copy->pages.count))
        return &copy->pages.items[copy->pages.count - 1];
    copy->has_failed = true;
    return NULL;
}

void memory_copy_want_page(struct memory_copy *copy, uint64_t address) {
    if (address && !known_page(copy, address))
        add_page(copy, address);
}

static size_t read_from(const struct span *source, struct span wanted) {
    uint64_t offset = wanted.address - source->address;
    size_t size = offset < source->done ? MIN(wanted.size, source->done - offset) : 0;
    memcpy(wanted.buffer, (const uint8_t *)source->buffer + offset, size);
    return size;
}

/* What nobody can write, such as a library's code, is the same at any time. */
static void note_late_read(struct memory_copy *copy, uint64_t address) {
    const struct mapping *mapping = target_mapping_at(copy->target, address);
    if (mapping && mapping->writable && !maps_file(mapping, copy->lasting_file) && !copy->misses++)
        log_debug("copy: it lacks the page at %#llx", (unsigned long long)address);
}

/* The piece or the page, which is read first if it is new. It has no buffer if there is no room. */
static struct span part_at(struct memory_copy *copy, uint64_t address) {
    const struct span *piece = span_holding(copy->pieces.items, copy->pieces.count, address);
    address = align_down(address, COPY_PAGE_BYTES);
    if (piece || !address)
        return piece ? *piece : (struct span){0};
    pthread_mutex_lock(&copy->lock);
    struct span *page = known_page(copy, address);
    if (!page) {
        if (copy->is_frozen)
            note_late_read(copy, address);
        if ((page = add_page(copy, address)))
            copy->original->read(copy->target, page, 1);
    }
    struct span part = page ? *page : (struct span){0};
    pthread_mutex_unlock(&copy->lock);
    return part;
}

static size_t read_part(struct memory_copy *copy, struct span wanted) {
    struct span part = part_at(copy, wanted.address);
    if (part.buffer)
        return read_from(&part, wanted);
    copy->original->read(copy->target, &wanted, 1);
    return wanted.done;
}

static void read_spans(struct target *target, struct span *spans, size_t count) {
    struct memory_copy *copy = copy_of(target);
    for (struct span *span = spans; span < spans + count; span++) {
        span->done = 0;
        for (size_t part = 1; part && span->done < span->size; span->done += part)
            part = read_part(copy, (struct span){span->address + span->done,
                                                 (uint8_t *)span->buffer + span->done,
                                                 span->size - span->done, 0});
    }
}

struct memory_copy *attached_copy_of(const struct target *target) {
    return target->operations->read == read_spans ? copy_of(target) : NULL;
}

struct span copied_part_at(struct target *target, uint64_t address) {
    struct memory_copy *copy = attached_copy_of(target);
    return copy ? part_at(copy, address) : (struct span){0};
}

void memory_copy_init(struct memory_copy *copy, struct target *target, uint64_t most_page_bytes) {
    *copy = (struct memory_copy){.target = target,
                                 .most_pages = most_page_bytes / COPY_PAGE_BYTES,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
}

void memory_copy_attach(struct memory_copy *copy) {
    copy->original = copy->target->operations;
    copy->operations = *copy->original;
    copy->operations.read = read_spans;
    copy->target->operations = &copy->operations;
}

void memory_copy_detach(struct memory_copy *copy) {
    if (copy->target && copy->target->operations == &copy->operations)
        copy->target->operations = copy->original;
    copy->is_frozen = false;
}

static bool stay_stopped(struct target *target, const struct stop_options *options,
                         struct error *error) {
    (void)target, (void)options, (void)error;
    return true;
}

static bool stay_as_is(struct target *target, struct error *error) {
    return stay_stopped(target, NULL, error);
}

static bool none_woke(struct target *target) {
    (void)target;
    return false;
}

static void thaw(struct target *target) {
    target->last_pause_us = copy_of(target)->pause_us;
    memory_copy_detach(copy_of(target));
}

/* The process may even exit meanwhile. */
void memory_copy_freeze(struct memory_copy *copy) {
    log_debug("copy: it stands in for the process");
    copy->original->resume(copy->target);
    copy->pause_us = copy->target->last_pause_us;
    copy->is_frozen = true;
    copy->misses = 0;
    copy->operations.stop = stay_stopped;
    copy->operations.let_run = copy->operations.update_mappings = stay_as_is;
    copy->operations.check_alive = stay_as_is;
    copy->operations.sleeper_woke = none_woke;
    copy->operations.resume = thaw;
}

struct memory_copy *frozen_copy_of(const struct target *target) {
    return target->operations->resume == thaw ? copy_of(target) : NULL;
}

static bool map_block(struct memory_copy *copy, size_t size, int protection, int flags, int fd) {
    void *block = mmap(NULL, size, protection, flags | MAP_NORESERVE, fd, 0);
    if (block == MAP_FAILED)
        return false;
    copy->block = block;
    copy->block_size = size;
    return true;
}

bool memory_copy_reserve(struct memory_copy *copy, size_t expected, size_t most) {
    if (!map_block(copy, align_up(most, CHUNK_BYTES), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1))
        return false;
    madvise(copy->block, copy->block_size, MADV_HUGEPAGE);
    fault_in(copy->block, MIN(expected, most));
    return true;
}

/* Dirty pages count against a cgroup and cannot be dropped, so none is left behind. */
static bool spill_chunk(int fd, const void *bytes, size_t size, off_t offset) {
    const unsigned flags =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    return !size || (pwrite(fd, bytes, size, offset) == (ssize_t)size &&
                     sync_file_range(fd, offset, (off_t)size, flags) == 0 &&
                     posix_fadvise(fd, offset, (off_t)size, POSIX_FADV_DONTNEED) == 0);
}

/* A server may share the disk, so half of what is free stays so. */
uint64_t memory_copy_reserve_file(struct memory_copy *copy, size_t expected) {
    struct statfs disk;
    AUTO_FREE void *chunk = calloc(1, CHUNK_BYTES);
    if (!chunk || !(copy->spill = scratch_file_open()) || fstatfs(fileno(copy->spill), &disk) ||
        is_in_memory(fileno(copy->spill)))
        return 0;
    int fd = fileno(copy->spill);
    size_t most = MIN(disk.f_bavail * (uint64_t)disk.f_frsize / 2, 4 * expected);
    uint64_t began_us = monotonic_us();
    bool works = most >= expected && map_block(copy, most, PROT_READ, MAP_SHARED, fd);
    for (size_t i = 0; works && i < TRIAL_CHUNKS; i++)
        works = spill_chunk(fd, chunk, CHUNK_BYTES, (off_t)(i * CHUNK_BYTES));
    return works ? (monotonic_us() - began_us) * expected / (TRIAL_CHUNKS * CHUNK_BYTES) + 1 : 0;
}

uint64_t ranges_join(range_list *ranges) {
    size_t count = 0;
    uint64_t size = 0;
    sort_by_address(ranges->items, ranges->count, sizeof *ranges->items);
    for (size_t i = 0; i < ranges->count; i++) {
        struct range range = {align_down(ranges->items[i].begin, COPY_PAGE_BYTES),
                              align_up(ranges->items[i].end, COPY_PAGE_BYTES)};
        if (count && range.begin <= ranges->items[count - 1].end)
            ranges->items[count - 1].end = MAX(ranges->items[count - 1].end, range.end);
        else if (range.begin < range.end)
            ranges->items[count++] = range;
    }
    ranges->count = count;
    for (size_t i = 0; i < count; i++)
        size += range_size(ranges->items[i]);
    return size;
}

struct taking {
    struct memory_copy *copy;
    struct span *chunks;
    const atomic_int *cancel;
    atomic_bool has_failed;
};

static void take_chunks(void *context, size_t begin, size_t end) {
    struct taking *taking = context;
    struct memory_copy *copy = taking->copy;
    AUTO_FREE void *passing = copy->spill ? malloc(CHUNK_BYTES) : NULL;
    for (size_t i = begin; i < end && !taking->has_failed; i++) {
        struct span *chunk = &taking->chunks[i];
        struct span read = {chunk->address, copy->spill ? passing : chunk->buffer, chunk->size, 0};
        copy->original->read(copy->target, &read, 1);
        chunk->done = read.done;
        if ((taking->cancel && *taking->cancel) || !read.buffer ||
            (copy->spill && !spill_chunk(fileno(copy->spill), passing, read.done,
                                         (uint8_t *)chunk->buffer - copy->block)))
            taking->has_failed = true;
    }
}

static bool add_piece(span_list *pieces, struct span chunk) {
    struct span *last = pieces->count ? &pieces->items[pieces->count - 1] : NULL;
    chunk.size = chunk.done;
    if (!last || last->address + last->done != chunk.address)
        return !chunk.done || ARRAY_APPEND(pieces, &chunk, 1);
    last->size = last->done += chunk.done;
    return true;
}

bool memory_copy_take(struct memory_copy *copy, range_list ranges, const atomic_int *cancel) {
    span_list chunks = {0};
    size_t used = 0;
    bool fits = true;
    for (const struct range *range = ranges.items; range < ranges.items + ranges.count; range++) {
        for (uint64_t at = range->begin; fits && at < range->end; at += CHUNK_BYTES) {
            struct span chunk = {at, copy->block + used, MIN(CHUNK_BYTES, range->end - at), 0};
            used += chunk.size;
            fits = used <= copy->block_size && ARRAY_APPEND(&chunks, &chunk, 1);
        }
    }
    struct taking taking = {copy, chunks.items, cancel, !fits};
    share_work(chunks.count, 4, take_chunks, &taking);
    copy->original->read(copy->target, copy->pages.items, copy->pages.count);
    copy->pieces.count = 0;
    for (size_t i = 0; i < chunks.count && !taking.has_failed; i++)
        taking.has_failed = !add_piece(&copy->pieces, chunks.items[i]);
    free(chunks.items);
    return !taking.has_failed;
}

void memory_copy_clear(struct memory_copy *copy) {
    memory_copy_detach(copy);
    if (copy->block)
        munmap(copy->block, copy->block_size);
    fclose_variable(&copy->spill);
    free(copy->pieces.items);
    for (size_t i = 0; i < copy->pages.count; i += PAGES_PER_CHUNK)
        large_block_free(copy->pages.items[i].buffer, CHUNK_BYTES);
    free(copy->pages.items);
    free(copy->lasting_file);
    address_map_clear(&copy->by_address);
    *copy = (struct memory_copy){0};
}
