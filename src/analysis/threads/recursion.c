#include "analysis/threads/recursion.h"

#define LEAST_FRAMES 64
#define LEAST_REPEATS 4
#define LONGEST_PERIOD 512
/* Any such run has one of these frames with a whole period after it. */
#define PROBE_DISTANCE (LEAST_FRAMES / 2)

static bool is_same_place(const struct frame *a, const struct frame *b) {
    return a->pc == b->pc &&
           (a->site == b->site ||
            (a->site->kind == b->site->kind && a->site->bci == b->site->bci &&
             a->site->line == b->site->line && a->site->module_offset == b->site->module_offset &&
             strcmp(a->site->name ?: "", b->site->name ?: "") == 0));
}

static struct recursion recursion_through(const struct frame *frames, struct range within,
                                          size_t probe, size_t period) {
    size_t first = probe, last = probe;
    while (last + period < within.end && is_same_place(&frames[last], &frames[last + period]))
        last++;
    while (last > probe && first > within.begin &&
           is_same_place(&frames[first - 1], &frames[first - 1 + period]))
        first--;
    size_t repeats = (last - first) / period + 1;
    bool is_long = repeats >= LEAST_REPEATS && repeats * period >= LEAST_FRAMES;
    return (struct recursion){first, period, is_long ? repeats : 0};
}

struct recursion next_recursion(const struct frame *frames, size_t count, size_t from) {
    size_t longest = MIN((count - from) / LEAST_REPEATS, LONGEST_PERIOD);
    for (size_t probe = from; probe + PROBE_DISTANCE <= count; probe += PROBE_DISTANCE) {
        for (size_t period = 1; period <= longest && probe + period < count; period++) {
            struct recursion found =
                recursion_through(frames, (struct range){from, count}, probe, period);
            if (found.repeats)
                return found;
        }
    }
    return (struct recursion){0};
}

struct recursion longest_recursion(const struct frame *frames, size_t count) {
    struct recursion longest = {0};
    for (struct recursion next = next_recursion(frames, count, 0); next.repeats;
         next = next_recursion(frames, count, recursion_end(next)))
        if (next.period * next.repeats > longest.period * longest.repeats)
            longest = next;
    return longest;
}
