/* Counts the chunks of every segment, in pieces that the processors share. */
#include "analysis/malloc/chunks.h"
#include "base/log.h"
#include "base/parallel.h"

#define PIECE_SIZE (64 * MIB)
#define START_SEARCH (256 * KIB)
#define MAX_SEARCH_TRIES 50000 /* in one piece */
#define REREADS 3
#define ANCHOR_DISTANCE (32 * KIB)

struct piece {
    const struct segment *segment;
    struct range range; /* it counts the chunks that begin here */
    uint64_t first;     /* 0 if it has none yet */
    uint64_t next;      /* the first chunk of the next piece */
    struct malloc_usage usage;
    struct tallies tallies;
    thread_caches caches;
    struct chunk_cursor fault;
    unsigned rereads;
    bool out_of_memory;
};

struct walk {
    const struct malloc_map *map;
    ARRAY_OF(struct piece) pieces;
};

struct walker {
    const struct malloc_map *map;
    struct piece *piece;
    struct chunk_cursor cursor;
    struct range run;    /* of resident pages */
    uint64_t anchors[2]; /* chunks that lie some way back; the further one first */
    unsigned tries;
};

static uint64_t find_resident(struct walker *walker, struct range range) {
    uint64_t end = walker->piece->segment->range.end;
    if (!range_contains(walker->run, range.begin) && range.end > walker->run.begin)
        walker->run = first_resident_run(walker->map->residency,
                                         (struct range){range.begin, MIN(end, range.end + MIB)});
    return resident_bytes(walker->map->residency, (struct range){range.begin, MIN(range.end, end)});
}

static inline struct chunk_total measure(struct walker *walker, uint64_t begin, uint64_t end) {
    bool is_whole = begin >= walker->run.begin && end <= walker->run.end;
    return (struct chunk_total){
        1, end - begin, is_whole ? end - begin : find_resident(walker, (struct range){begin, end})};
}

static inline void count_chunk(struct walker *walker, enum chunk_state state, uint64_t begin) {
    struct piece *piece = walker->piece;
    struct chunk_total chunk = measure(walker, begin, walker->cursor.at);
    if (state != CHUNK_USED) {
        add_total(&piece->usage.free, chunk);
        if (state == CHUNK_TOP)
            add_total(&piece->usage.top, chunk);
        return;
    }
    if (!tally_chunk(&piece->tallies, begin + CHUNK_HEADER, chunk.bytes, chunk.resident))
        piece->out_of_memory = true;
    struct thread_cache cache;
    if (chunk.bytes >= LEAST_CACHE_SIZE && chunk.bytes <= GREATEST_CACHE_SIZE &&
        is_thread_cache(walker->cursor.window, walker->map, begin, chunk.bytes, &cache) &&
        !ARRAY_APPEND(&piece->caches, &cache, 1))
        piece->out_of_memory = true;
}

/* Goes back a little and reads on anew, to the chunk that now covers the cursor's place. */
static bool reread(struct walker *walker) {
    uint64_t at = walker->cursor.at;
    for (unsigned i = 0; i < REREADS; i++) {
        struct chunk_cursor again = walker->cursor;
        again.at = walker->anchors[0];
        again.previous = 0;
        cursor_refresh(&again);
        walker->cursor.end = again.end;
        walker->piece->rereads++;
        if (at >= again.end)
            return true;
        enum chunk_state state = skim_chunks(&again, at);
        if (again.at > at) {
            walker->cursor = again;
            if (state == CHUNK_USED && again.previous != at) /* its beginning is counted */
                walker->piece->usage.used.bytes += again.at - at;
            else if (state != CHUNK_FENCE)
                count_chunk(walker, state, at);
            return true;
        }
    }
    return false;
}

static void skip_unknown(struct walker *walker, uint64_t from) {
    struct chunk_cursor *cursor = &walker->cursor;
    uint64_t begin = cursor->at, end = MIN(walker->piece->range.end, cursor->end);
    find_chunks(cursor, (struct range){from, MAX(from, end)}, &walker->tries);
    if (cursor->at > begin)
        add_total(&walker->piece->usage.unknown, measure(walker, begin, cursor->at));
    walker->anchors[0] = walker->anchors[1] = cursor->at;
}

static void recover(struct walker *walker, enum chunk_state state) {
    struct chunk_cursor *cursor = &walker->cursor;
    /* Where another caller of sbrk has taken memory, the main arena goes on after that. */
    if (state == CHUNK_FENCE) {
        skip_unknown(walker, cursor->at);
        return;
    }
    if (walker->map->target->can.run && reread(walker))
        return;
    if (state == CHUNK_BAD && !fault_stands(&walker->piece->fault))
        walker->piece->fault = *cursor;
    /* Nothing begins within a chunk whose size is good. */
    uint64_t good_size = state == CHUNK_UNREADABLE ? chunk_size(cursor->word) : 0;
    skip_unknown(walker, MIN(cursor->at + MAX(good_size, CHUNK_HEADER), cursor->end));
}

static void walk_piece(const struct malloc_map *map, struct piece *piece) {
    AUTO_WINDOW struct window window = window_on(map);
    struct walker walker = {map, piece, cursor_at(&window, piece->segment, piece->first),
                            .tries = MAX_SEARCH_TRIES};
    struct chunk_cursor *cursor = &walker.cursor;
    piece->fault = *cursor;
    cursor_refresh(cursor);
    if (!piece->first) {
        struct range start = {piece->range.begin, piece->range.begin + START_SEARCH};
        find_chunks(cursor, start, &walker.tries);
        if (cursor->at == start.end)
            return;
        piece->first = cursor->at;
    }
    walker.anchors[0] = walker.anchors[1] = cursor->at;
    while (cursor->at < MIN(piece->range.end, cursor->end)) {
        uint64_t at = cursor->at;
        enum chunk_state state = step_chunk(cursor);
        if (state >= CHUNK_FENCE) {
            recover(&walker, state);
            continue;
        }
        count_chunk(&walker, state, at);
        if (at - walker.anchors[1] > ANCHOR_DISTANCE) {
            walker.anchors[0] = walker.anchors[1];
            walker.anchors[1] = at;
        }
    }
    piece->next = cursor->at;
    /* A heap that has shrunk may keep pages beyond its end, above all huge ones. */
    if (cursor->at >= cursor->end)
        piece->usage.free.resident += resident_bytes(
            map->residency, (struct range){MAX(cursor->end, piece->range.begin), piece->range.end});
}

static void walk_pieces(void *context, size_t begin, size_t end) {
    struct walk *walk = context;
    for (size_t i = begin; i < end; i++)
        walk_piece(walk->map, &walk->pieces.items[i]);
}

static bool cut_pieces(struct walk *walk, const struct segment *segment) {
    for (uint64_t at = segment->range.begin; at < segment->range.end;) {
        struct piece *piece = ARRAY_PUSH(&walk->pieces);
        if (!piece)
            return false;
        piece->segment = segment;
        piece->first = at == segment->range.begin ? segment->chunks.begin : 0;
        piece->range =
            (struct range){at, MIN(align_down(at, LEAST_PAGE) + PIECE_SIZE, segment->range.end)};
        at = piece->range.end;
    }
    return true;
}

static void clear_piece(struct piece *piece) {
    tallies_clear(&piece->tallies);
    free(piece->caches.items);
}

static void take_piece(struct malloc_reading *reading, struct piece *piece) {
    struct malloc_arena *arena = &reading->report->arenas.items[piece->segment->arena];
    for (size_t i = 0; i < piece->tallies.all.count; i++) {
        const struct chunk_group *group = &piece->tallies.all.items[i]->group;
        piece->usage.used.count += group->total.count;
        piece->usage.used.bytes += group->total.count * group->size;
    }
    /* What is neither free nor unknown is in use, if only by malloc itself. */
    piece->usage.used.resident = resident_bytes(reading->map->residency, piece->range);
    add_usage(&arena->usage, &piece->usage);
    if (piece->out_of_memory ||
        !tallies_merge(&reading->tallies[piece->segment->arena], &piece->tallies) ||
        !ARRAY_APPEND(&reading->caches, piece->caches.items, piece->caches.count))
        reading->out_of_memory = true;
    if (piece->fault.fault.chunk && !arena->damage.chunk)
        judge_fault(reading, piece->fault);
}

void walk_segments(struct malloc_reading *reading) {
    struct walk walk = {.map = reading->map};
    for (size_t i = 0; i < walk.map->segments.count; i++)
        reading->out_of_memory |= !cut_pieces(&walk, &walk.map->segments.items[i]);
    share_work(walk.pieces.count, 1, walk_pieces, &walk);

    unsigned rereads = 0, repeated = 0;
    for (size_t i = 0; i < walk.pieces.count; i++) {
        struct piece *piece = &walk.pieces.items[i];
        /* A piece has guessed its first chunk, and the piece before it knows. */
        if (i && piece[-1].segment == piece->segment && piece[-1].next != piece->first) {
            clear_piece(piece);
            *piece = (struct piece){piece->segment, piece->range, .first = piece[-1].next};
            walk_piece(walk.map, piece);
            repeated++;
        }
        take_piece(reading, piece);
        rereads += piece->rereads;
        clear_piece(piece);
    }
    log_debug("malloc: %zu pieces, of which %u were repeated; %u places were read again",
              walk.pieces.count, repeated, rereads);
    free(walk.pieces.items);

    for (size_t i = 0; i < reading->report->arenas.count; i++) {
        struct malloc_usage *usage = &reading->report->arenas.items[i].usage;
        usage->free.resident = MIN(usage->free.resident, usage->used.resident);
        usage->used.resident -= usage->free.resident;
        usage->unknown.resident = MIN(usage->unknown.resident, usage->used.resident);
        usage->used.resident -= usage->unknown.resident;
    }
}
