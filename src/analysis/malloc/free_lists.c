/* Chunks in a fastbin or a tcache are free, though their neighbours' headers say otherwise. */
#include "analysis/malloc/chunks.h"
#include "base/chain.h"

#define FASTBINS 10
#define SMALL_CACHE_BINS 64
#define MAX_CACHE_BINS 76
#define MAX_READS 1000000
#define MOST_ROOM 4096 /* in one bin; without a bound, any array of pointers has the last shape */
#define CONFIRMATIONS 32

/* tcache_perthread_struct: a count for each bin, and then each bin's first entry. */
static const struct cache_shape {
    unsigned bins, count_size;
    bool counts_room; /* and not entries */
} SHAPES[] = {
    {64, 1, false}, /* glibc 2.26 */
    {64, 2, false}, /* 2.30 */
    {76, 2, true},  /* 2.42 */
};

static uint64_t size_of_bin(unsigned bin) {
    return LEAST_CHUNK + bin * CHUNK_HEADER;
}

static bool has_shape(const struct malloc_map *map, const uint8_t *bytes,
                      const struct cache_shape *shape) {
    bool holds_any = false;
    for (size_t i = 0; i < shape->bins; i++) {
        uint64_t count = 0, entry;
        memcpy(&count, bytes + i * shape->count_size, shape->count_size);
        memcpy(&entry, bytes + (size_t)shape->bins * shape->count_size + i * WORD, WORD);
        if (shape->counts_room ? (!entry && !count) || count > MOST_ROOM : !entry != !count)
            return false;
        if (entry && (entry % CHUNK_HEADER || !segment_at(map, entry)))
            return false;
        holds_any |= entry != 0;
    }
    return holds_any;
}

bool is_thread_cache(struct window *window, const struct malloc_map *map, uint64_t chunk,
                     uint64_t size, struct thread_cache *cache) {
    for (const struct cache_shape *shape = SHAPES; shape < SHAPES + COUNT_OF(SHAPES); shape++) {
        uint64_t counts = (uint64_t)shape->bins * shape->count_size;
        uint64_t length = counts + shape->bins * WORD;
        /* malloc does not split off a rest of 16 bytes. */
        if (size - align_up(length + WORD, CHUNK_HEADER) > CHUNK_HEADER)
            continue;
        const uint8_t *bytes = window_bytes(window, chunk + CHUNK_HEADER, length);
        *cache = (struct thread_cache){chunk + CHUNK_HEADER + counts, shape->bins};
        return bytes && has_shape(map, bytes, shape);
    }
    return false;
}

struct free_list {
    uint64_t head;  /* the address of its first link */
    uint64_t size;  /* of its chunks; 0 for any that is too large for the small bins */
    bool is_tcache; /* whose links point past the header */
};

static uint64_t chunk_of(const struct free_list *list, uint64_t link) {
    return link - (list->is_tcache ? CHUNK_HEADER : 0);
}

static bool may_link_to(const struct malloc_reading *reading, uint64_t link) {
    return link % CHUNK_HEADER == 0 && segment_at(reading->map, link);
}

static bool is_wild(uint64_t link) {
    return link % CHUNK_HEADER || link >> 52;
}

static void count_as_free(struct malloc_reading *reading, const struct free_list *list,
                          uint64_t link, uint64_t size) {
    size_t index = segment_at(reading->map, link)->arena;
    struct malloc_usage *usage = &reading->report->arenas.items[index].usage;
    struct tally *tally = address_map_get(&reading->tallies[index].by_size, size);
    if (!tally || !tally->group.total.count)
        return; /* it was not counted as in use */
    struct chunk_total *group = &tally->group.total;
    uint64_t resident = MIN(size, MIN(group->resident, usage->used.resident));
    struct chunk_total moved = {1, size, resident}, taken = {-1ULL, -size, -resident};
    add_total(group, taken);
    add_total(&usage->used, taken);
    add_total(&usage->free, moved);
    add_total(list->is_tcache ? &usage->tcache : &usage->fast, moved);
}

/* Returns the chunk whose link is wild or closes a cycle, if there is one. */
static struct malloc_damage follow(struct malloc_reading *reading, const struct free_list *list,
                                   uint64_t link, bool counts) {
    struct window *window = &reading->window;
    struct chain chain = {0};
    while (may_link_to(reading, link) && window->reads < MAX_READS) {
        uint64_t chunk = chunk_of(list, link), words[3];
        if (!window_read(window, chunk, words, sizeof words))
            break;
        uint64_t size = chunk_size(words[1]), stored = words[2];
        if (list->size ? size != list->size : size < size_of_bin(SMALL_CACHE_BINS))
            break; /* it has been taken meanwhile */
        struct malloc_damage damage = {chunk, .word = stored, .field = "next"};
        if (!chain_goes_on(&chain, link, UINT64_MAX))
            return damage;
        if (counts)
            count_as_free(reading, list, link, size);
        /* Since glibc 2.32, a link is mixed with its own address ("safe-linking"). */
        uint64_t revealed = stored ^ (chunk + CHUNK_HEADER) >> 12;
        if (is_wild(stored) && is_wild(revealed))
            return damage;
        if (!stored || !revealed)
            break;
        bool is_mixed = may_link_to(reading, revealed) &&
                        (!may_link_to(reading, stored) ||
                         chunk_size(window_word(window, chunk_of(list, revealed) + WORD)) == size);
        link = is_mixed ? revealed : stored;
    }
    return (struct malloc_damage){0};
}

/* A list is whole at every instant, but a thread may take a chunk just after we read its link. */
static void take_list(struct malloc_reading *reading, const struct free_list *list,
                      uint64_t first) {
    struct malloc_damage damage = follow(reading, list, first, true);
    for (unsigned i = 0; damage.chunk && reading->map->target->can.run && i < CONFIRMATIONS; i++) {
        usleep(100);
        window_forget(&reading->window);
        first = window_word(&reading->window, list->head);
        window_forget(&reading->window);
        struct malloc_damage again = follow(reading, list, first, false);
        if (again.chunk != damage.chunk || again.word != damage.word)
            return;
    }
    const struct segment *segment = segment_at(reading->map, damage.chunk);
    if (segment && !reading->report->arenas.items[segment->arena].damage.chunk)
        reading->report->arenas.items[segment->arena].damage = damage;
}

static void take_lists(struct malloc_reading *reading, uint64_t heads, unsigned bins,
                       bool is_tcache) {
    uint64_t firsts[MAX_CACHE_BINS];
    window_forget(&reading->window);
    if (!window_read(&reading->window, heads, firsts, bins * WORD))
        return;
    for (unsigned i = 0; i < bins; i++) {
        struct free_list list = {heads + i * WORD, i < SMALL_CACHE_BINS ? size_of_bin(i) : 0,
                                 is_tcache};
        take_list(reading, &list, firsts[i]);
    }
}

void follow_free_lists(struct malloc_reading *reading) {
    reading->window.reads = 0;
    for (size_t i = 0; i < reading->caches.count; i++)
        take_lists(reading, reading->caches.items[i].entries, reading->caches.items[i].bins, true);
    for (size_t i = 0; reading->top_offset > FASTBINS * WORD && i < reading->report->arenas.count;
         i++)
        take_lists(reading,
                   reading->report->arenas.items[i].address + reading->top_offset - FASTBINS * WORD,
                   FASTBINS, false);
    if (reading->window.reads >= MAX_READS)
        add_gap(reading, "malloc's fastbins are too long to follow to their ends, so some free "
                         "chunks of under 200 bytes count as in use");
}
