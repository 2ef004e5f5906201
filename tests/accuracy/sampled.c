#include "sampled.h"

#include "base/thread_control.h"
#include "profile/recorder.h"
#include "profile/sampler.h"
#include "records.h"

#define RATE 1000
#define STINT_US 50000
/* Long enough for a collection or an unloading to fall between a stop and its walk. */
#define LONGEST_DELAY_US 20000

#define WRAPPED(name)                                                                              \
    typeof(name) real_##name __asm__("__real_" #name), watched_##name __asm__("__wrap_" #name)
WRAPPED(thread_sample_take);
WRAPPED(sample_walk);
WRAPPED(sample_walk_twice);
WRAPPED(record_stack);
WRAPPED(record_below);

/* What the twin made of a capture, with copies of all that it compares. */
struct expectation {
    struct thread_stack stack;
    struct arena arena;
};

static struct sample_walker twin;
static struct address_map expectations, seen; /* the first by thread id */
static unsigned samples, seed = 1;

/* Until JDK 10 the end of a lambda's name depends on when it is read. */
static struct thread_stack comparable(const struct thread_stack *stack, struct arena *arena) {
    struct frame *frames = arena_copy(arena, stack->frames, stack->frame_count * sizeof *frames);
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct site *site = frames[i].site;
        const char *name = site->method ? arena_printf(arena, "%s.%s", site->method->class_name,
                                                       site->method->method_name)
                                        : arena_string(arena, site->name ?: "");
        struct site copy = {.kind = site->kind, .name = name, .line = site->line, .bci = site->bci};
        frames[i].site = arena_copy(arena, &copy, sizeof copy);
    }
    return (struct thread_stack){.name = "",
                                 .frames = frames,
                                 .frame_count = stack->frame_count,
                                 .complete = stack->complete};
}

static struct expectation *expectation_for(int id) {
    if (!address_map_get(&expectations, (uint64_t)id))
        address_map_put(&expectations, (uint64_t)id,
                        arena_alloc(&expectations.arena, sizeof(struct expectation)));
    return address_map_get(&expectations, (uint64_t)id);
}

void watched_thread_sample_take(struct sample_walker *walker, struct thread_sample *capture,
                                const struct target_thread *thread, uint64_t java_thread,
                                int own_id) {
    struct expectation *expected = expectation_for(thread->id);
    struct thread_sample held;
    struct thread_stack stack;
    struct error error;
    real_thread_sample_take(walker, capture, thread, java_thread, own_id);
    if (!thread->stopped)
        return;
    twin.debuggee->target->signature_mask = walker->debuggee->target->signature_mask;
    sample_walker_forget(&twin);
    real_thread_sample_take(&twin, &held, thread, java_thread, own_id);
    real_sample_walk(&twin, &held, true, &stack);
    arena_clear(&expected->arena);
    expected->stack = comparable(&stack, &expected->arena);
    thread_sample_clear(&held);
    if (!stack.complete)
        sample_walker_update_modules(&twin, &error);
}

static enum walk_verdict watch_walk(typeof(sample_walk) *walk, struct sample_walker *walker,
                                    const struct thread_sample *capture, bool stands_still,
                                    struct thread_stack *stack) {
    if (!stands_still && rand_r(&seed) % 32 == 0)
        usleep((unsigned)rand_r(&seed) % LONGEST_DELAY_US);
    enum walk_verdict verdict = walk(walker, capture, stands_still, stack);
    const struct thread_stack *expected = &expectation_for(capture->thread.os.id)->stack;
    if (!capture->thread.os.stopped || verdict != WALK_VALID || !stack->complete ||
        !expected->complete)
        return verdict;
    struct arena arena = {0};
    struct thread_stack ours = comparable(stack, &arena);
    report_differences(samples, &(struct dump){.threads = &ours, .thread_count = 1},
                       &(struct dump){.threads = expected, .thread_count = 1});
    arena_clear(&arena);
    return verdict;
}

enum walk_verdict watched_sample_walk(struct sample_walker *walker,
                                      const struct thread_sample *capture, bool stands_still,
                                      struct thread_stack *stack) {
    return watch_walk(real_sample_walk, walker, capture, stands_still, stack);
}

enum walk_verdict watched_sample_walk_twice(struct sample_walker *walker,
                                            const struct thread_sample *capture, bool stands_still,
                                            struct thread_stack *stack) {
    return watch_walk(real_sample_walk_twice, walker, capture, stands_still, stack);
}

static struct recorded report_sample(const struct thread_stack *stack, struct recorded recorded) {
    struct thread_stack named = *stack;
    named.name = "worker";
    named.complete = !recorded.is_incomplete;
    report(samples++, &(struct dump){.threads = &named, .thread_count = 1}, &seen);
    printf("stop\t1\t0\n");
    return recorded;
}

struct recorded watched_record_stack(struct recorder *recorder, const struct thread_stack *stack) {
    return report_sample(stack, real_record_stack(recorder, stack));
}

struct recorded watched_record_below(struct recorder *recorder, const struct thread_stack *stack,
                                     const char *top) {
    return report_sample(stack, real_record_below(recorder, stack, top));
}

bool take_samples(int pid, unsigned count, enum sample_engine engine) {
    struct error error;
    struct debuggee_options target = {.pid = pid};
    struct debuggee *debuggee = debuggee_open(&target, &error);
    struct debuggee *again = debuggee ? debuggee_open(&target, &error) : NULL;
    if (again)
        sample_walker_init(&twin, again);
    prefer_prompt_wakeups();
    struct sampler *sampler =
        twin.debuggee
            ? sampler_create(debuggee, &(struct sample_options){.engine = engine, .rate = RATE},
                             &error)
            : NULL;
    bool succeeded = sampler != NULL;
    while (succeeded && samples < count)
        succeeded = sampler_run(sampler, monotonic_us() + STINT_US, &error);
    if (!succeeded)
        (void)fprintf(stderr, "%s\n", error.message);
    sampler_destroy(sampler);
    sample_walker_deinit(&twin);
    debuggee_close(again);
    debuggee_close(debuggee);
    return succeeded;
}
