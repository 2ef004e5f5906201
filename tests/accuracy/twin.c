#include "twin.h"

#include "target/target.h"

/* Long enough for a collection or an unloading to fall between a stop and its decoding. */
#define LONGEST_DELAY_US 20000

struct target *real_process_open(int pid, struct error *error) __asm__("__real_process_open");
struct target *watched_process_open(int pid, struct error *error) __asm__("__wrap_process_open");

static const struct target_operations *real;
static struct target_operations watched_operations, twin_operations;
static struct target *watched;
static struct debuggee *twin;
static const struct dump *last_dump;
static unsigned stop_count, seed = 1;
static bool is_stopped;

static bool count_stop(struct target *target, const struct stop_options *options,
                       struct error *error) {
    stop_count += !is_stopped;
    is_stopped = real->stop(target, options, error);
    return is_stopped;
}

static void show_twin_and_resume(struct target *target) {
    struct error error;
    bool shows = is_stopped && twin;
    is_stopped = false;
    if (shows) {
        last_dump = debuggee_hold(twin, &error)
                        ? debuggee_dump(twin, &(struct dump_request){0}, &error)
                        : NULL;
        debuggee_release(twin);
        if (!last_dump)
            abort();
    }
    real->resume(target);
    if (shows && rand_r(&seed) % 4 == 0)
        usleep((unsigned)rand_r(&seed) % LONGEST_DELAY_US);
}

static bool share_stop(struct target *target, const struct stop_options *options,
                       struct error *error) {
    (void)options;
    target->signature_mask = watched->signature_mask;
    target->threads.count = 0;
    for (size_t i = 0; i < watched->threads.count; i++) {
        struct target_thread *thread = ARRAY_PUSH(&target->threads);
        if (!thread)
            return error_no_memory(error);
        *thread = watched->threads.items[i];
    }
    return true;
}

struct target *watched_process_open(int pid, struct error *error) {
    struct target *target = real_process_open(pid, error);
    if (!target)
        return NULL;
    real = target->operations;
    watched_operations = twin_operations = *real;
    watched_operations.stop = count_stop;
    watched_operations.resume = show_twin_and_resume;
    twin_operations.stop = share_stop;
    target->operations = watched ? &twin_operations : &watched_operations;
    watched = watched ?: target;
    return target;
}

struct debuggee *twin_open(int pid, bool compare, struct error *error) {
    struct debuggee_options options = {.pid = pid};
    struct debuggee *debuggee = debuggee_open(&options, error);
    if (debuggee && compare && !(twin = debuggee_open(&options, error))) {
        debuggee_close(debuggee);
        return NULL;
    }
    return debuggee;
}

void twin_close(struct debuggee *debuggee) {
    debuggee_close(debuggee);
    debuggee_close(twin);
}

const struct dump *twin_dump(void) {
    return last_dump;
}

unsigned twin_take_stop_count(void) {
    unsigned count = stop_count;
    stop_count = 0;
    return count;
}
