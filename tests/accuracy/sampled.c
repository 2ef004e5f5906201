#include "sampled.h"

#include "base/thread_control.h"
#include "records.h"
#include "sample/recorder.h"
#include "sample/sampler.h"

#define RATE 1000
#define STINT_US 50000
/* Long enough for a collection or an unloading to fall between a stop and its walk. */
#define LONGEST_DELAY_US 20000

#define WRAPPED(name)                                                                              \
    typeof(name) real_##name __asm__("__real_" #name), watched_##name __asm__("__wrap_" #name)
WRAPPED(lone_capture_take);
WRAPPED(lone_walk);
WRAPPED(lone_walk_twice);
WRAPPED(record_stack);
WRAPPED(record_below);

/* What the twin made of a capture, with copies of all that it compares. */
struct expectation {
    struct thread_stack stack;
    struct arena arena;
};

static struct lone_walker twin;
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

void watched_lone_capture_take(struct lone_walker *walker, struct lone_capture *capture,
                               const struct target_thread *thread, uint64_t java_thread,
                               int own_id) {
    struct expectation *expected = expectation_for(thread->id);
    struct lone_capture held;
    struct thread_stack stack;
    struct error error;
    real_lone_capture_take(walker, capture, thread, java_thread, own_id);
    if (!thread->stopped)
        return;
    twin.debuggee->target->signature_mask = walker->debuggee->target->signature_mask;
    lone_walker_forget(&twin);
    real_lone_capture_take(&twin, &held, thread, java_thread, own_id);
    real_lone_walk(&twin, &held, true, &stack);
    arena_clear(&expected->arena);
    expected->stack = comparable(&stack, &expected->arena);
    lone_capture_clear(&held);
    if (!stack.complete)
        lone_walker_update_modules(&twin, &error);
}

static enum lone_verdict watch_walk(typeof(lone_walk) *walk, struct lone_walker *walker,
                                    const struct lone_capture *capture, bool stands_still,
                                    struct thread_stack *stack) {
    if (!stands_still && rand_r(&seed) % 32 == 0)
        usleep((unsigned)rand_r(&seed) % LONGEST_DELAY_US);
    enum lone_verdict verdict = walk(walker, capture, stands_still, stack);
    const struct thread_stack *expected = &expectation_for(capture->thread.os.id)->stack;
    if (!capture->thread.os.stopped || verdict != LONE_SOUND || !stack->complete ||
        !expected->complete)
        return verdict;
    struct arena arena = {0};
    struct thread_stack ours = comparable(stack, &arena);
    report_differences(samples, &(struct dump){.threads = &ours, .thread_count = 1},
                       &(struct dump){.threads = expected, .thread_count = 1});
    arena_clear(&arena);
    return verdict;
}

enum lone_verdict watched_lone_walk(struct lone_walker *walker, const struct lone_capture *capture,
                                    bool stands_still, struct thread_stack *stack) {
    return watch_walk(real_lone_walk, walker, capture, stands_still, stack);
}

enum lone_verdict watched_lone_walk_twice(struct lone_walker *walker,
                                          const struct lone_capture *capture, bool stands_still,
                                          struct thread_stack *stack) {
    return watch_walk(real_lone_walk_twice, walker, capture, stands_still, stack);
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
    twin.debuggee = debuggee ? debuggee_open(&target, &error) : NULL;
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
    debuggee_close(twin.debuggee);
    debuggee_close(debuggee);
    return succeeded;
}
