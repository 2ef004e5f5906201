#include "analysis/malloc/chunks.h"

#include "base/log.h"
#include "base/writer.h"

#define CONVINCING_CHUNKS 6
#define HIGHEST_ADDRESS (1ULL << 52)

#define CONFIRMATIONS 4
#define MAX_JUDGING_WALKS 12
#define JUDGING_INTERVAL_US 2000

void cursor_refresh(struct chunk_cursor *cursor) {
    const struct segment *segment = cursor->segment;
    window_forget(cursor->window);
    cursor->word = 0;
    uint64_t size = segment->size_address ? window_word(cursor->window, segment->size_address) : 0;
    uint64_t end = segment->range.begin + size;
    if (end > segment->chunks.begin && end < HIGHEST_ADDRESS && end % LEAST_PAGE == 0)
        cursor->end = end;
}

enum chunk_state note_fault(struct chunk_cursor *cursor, uint64_t chunk, uint64_t previous,
                            enum chunk_field field, uint64_t word) {
    static const char *const NAMES[] = {"prev_size", "size", "fd", "bk"};
    cursor->fault = (struct malloc_damage){chunk, previous,     previous ? chunk - previous : 0,
                                           word,  NAMES[field], .was_locked = false};
    cursor->fault_address = chunk + field * WORD;
    return CHUNK_BAD;
}

enum chunk_state check_links(struct chunk_cursor *cursor) {
    uint64_t links[2];
    if (window_read(cursor->window, cursor->at + CHUNK_HEADER, links, sizeof links))
        for (unsigned i = 0; i < COUNT_OF(links); i++)
            if (links[i] < LEAST_PAGE || links[i] >= HIGHEST_ADDRESS || links[i] % WORD)
                return note_fault(cursor, cursor->at, 0, FIELD_FORWARD + i, links[i]);
    return CHUNK_FREE;
}

enum chunk_state skim_chunks(struct chunk_cursor *cursor, uint64_t address) {
    enum chunk_state state = CHUNK_TOP;
    while (cursor->at <= address && cursor->at < cursor->end &&
           (state = step_chunk(cursor)) < CHUNK_FENCE)
        continue;
    return state;
}

static bool is_convincing(struct chunk_cursor trial) {
    for (unsigned count = 0; count < CONVINCING_CHUNKS && trial.at < trial.end; count++) {
        enum chunk_state state = step_chunk(&trial);
        if (state >= CHUNK_FENCE)
            return state != CHUNK_BAD && count >= 2;
    }
    return true;
}

void find_chunks(struct chunk_cursor *cursor, struct range range, unsigned *tries) {
    struct window *window = cursor->window;
    AUTO_WINDOW struct window ahead = {.target = window->target, .residency = window->residency};
    struct chunk_cursor trial = *cursor;
    trial.window = &ahead;
    trial.word = trial.previous = cursor->word = cursor->previous = 0;
    cursor->at = range.end;
    range.end = MIN(range.end, cursor->end);
    for (struct range run; range_size(run = first_resident_run(window->residency, range));
         range.begin = run.end)
        for (trial.at = run.begin; trial.at < run.end; trial.at += CHUNK_HEADER) {
            const uint8_t *bytes = window_bytes(window, trial.at, CHUNK_HEADER);
            if (!bytes || !*tries)
                return;
            uint64_t word;
            memcpy(&word, bytes + WORD, WORD);
            if (word < LEAST_CHUNK || !is_size_word(cursor, trial.at, word))
                continue;
            --*tries;
            if (is_convincing(trial)) {
                cursor->at = trial.at;
                return;
            }
        }
}

bool fault_stands(struct chunk_cursor *cursor) {
    const struct malloc_damage *fault = &cursor->fault;
    window_forget(cursor->window);
    return fault->chunk && window_word(cursor->window, cursor->fault_address) == fault->word &&
           (!fault->previous || chunk_size(window_word(cursor->window, fault->previous + WORD)) ==
                                    fault->previous_size);
}

static bool is_locked(struct window *window, const struct malloc_arena *arena) {
    window_forget(window);
    return (uint32_t)window_word(window, arena->address) != 0;
}

/* glibc aborts with the lock held when it notices damage, and so does a fault within malloc. */
static bool has_crashed(const struct target *target) {
    int signal = target->last_signal.info.number;
    return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS;
}

/*
 * A walk that raced with a thread may have strayed among the headers of chunks that are gone, and a
 * thread that holds the lock may have written one header of two.
 */
void judge_fault(struct malloc_reading *reading, struct chunk_cursor fault) {
    struct window *window = fault.window = &reading->window;
    struct malloc_arena *arena = &reading->report->arenas.items[fault.segment->arena];
    bool runs = reading->map->target->can.run;
    unsigned needed = runs ? CONFIRMATIONS : 1, unlocked = 0, locked = 0;
    for (unsigned walk = 0; walk < (runs ? MAX_JUDGING_WALKS : 1) && unlocked < needed; walk++) {
        if (walk)
            usleep(JUDGING_INTERVAL_US);
        if (!fault_stands(&fault))
            return;
        struct chunk_cursor cursor = cursor_at(window, fault.segment, fault.segment->chunks.begin);
        bool was_locked = is_locked(window, arena);
        cursor_refresh(&cursor);
        if (skim_chunks(&cursor, fault.fault.chunk) != CHUNK_BAD)
            return;
        if (cursor.fault_address != fault.fault_address)
            continue;
        if (was_locked || is_locked(window, arena))
            locked++;
        else if (fault_stands(&fault))
            unlocked++;
    }
    log_debug("malloc: the chunk at " ADDRESS_FORMAT " was bad in %u walks, and %u under a lock",
              fault.fault.chunk, unlocked, locked);
    fault.fault.was_locked = unlocked < needed;
    if (unlocked >= needed || (locked && has_crashed(reading->map->target)))
        arena->damage = fault.fault;
    else if (locked >= needed)
        add_gap(reading,
                "the chunk at " ADDRESS_FORMAT " could not be checked, since a thread held the "
                "lock of its arena and may have been changing it",
                fault.fault.chunk);
}
