#include "profile/perf_event/perf_engine.h"
#include "session/unstopped.h"
#include "target/process/peek.h"

#define FORGET_INTERVAL_US 100000
/* A watch stays on between samples only while it costs the thread less than about 1%. */
#define NS_FOR_EACH_ACCESS 400000
#define FEWEST_ACCESSES 4
#define SHORTEST_REST_US 20000
#define LONGEST_REST_US 2000000

/* How much of the thread, as it is now, completes a sample. */
enum addition {
    ADD_NOTHING,
    ADD_OLDER_FRAMES, /* if the watch proves them unchanged */
    ADD_ANCHOR,       /* to go on from, if the sample shows the same calls above it */
};

/* The VM changes a stack chunk before it reads the frames that it is about to freeze. */
static bool frozen_frames_were_stable(const struct view *kept,
                                      const struct thread_sample *capture) {
    AUTO_VIEW struct view view;
    struct java_thread now;
    view_open_later(&view, kept);
    return no_collection_since(&view, capture->heap.collections) &&
           java_thread_read(&view, capture->java.address, &now) &&
           (!now.last_java_sp || now.vm_state == VM_IN_NATIVE);
}

static bool has_watched_word(const struct frame_watch *watch, const struct span *sampled,
                             const struct span *now) {
    uint64_t then, since;
    return span_read(sampled, watch->address, &then, WORD) &&
           span_read(now, watch->address, &since, WORD) && then == since;
}

/* False if the addition cannot be had. */
static bool take_capture(struct sampler *sampler, struct sampled_thread *thread,
                         const struct perf_record *sample, enum addition addition,
                         struct thread_sample *capture) {
    const struct view *view = &sampler->walker.kept;
    struct target_thread position = {.id = thread->id};
    thread_sample_clear(capture);
    if (addition == ADD_NOTHING) {
        thread_sample_begin(&sampler->walker, capture, &position, thread->java_thread,
                            thread->own_id);
        adopt_sample(view, &capture->thread, false, sample, &capture->arena);
        return true;
    }
    if (addition == ADD_OLDER_FRAMES)
        position.registers = sample->registers;
    thread_sample_take(&sampler->walker, capture, &position, thread->java_thread, thread->own_id);
    if (!capture->thread.java)
        return false;
    if (addition == ADD_OLDER_FRAMES)
        return (!capture->java.frozen || frozen_frames_were_stable(view, capture)) &&
               watch_proves(&thread->watch, sample->time_ns) &&
               has_watched_word(&thread->watch, &sample->stack, &capture->thread.copy) &&
               overlay_sample(&capture->thread, sample);
    if (!java_frames_stood_still(view, &capture->thread) ||
        !shows_same_calls(view, &capture->thread, &sample->stack))
        return false;
    /* Time has passed, so like bytes prove nothing of the frames beyond them. */
    capture->java.frozen = NULL;
    capture->thread.copy.done =
        MIN(capture->thread.copy.done,
            sample->stack.address + sample->stack.done - capture->thread.copy.address);
    adopt_sample(view, &capture->thread, true, sample, &capture->arena);
    return true;
}

/* Whether the stack goes on where the sample does not reach. */
static bool lacks_older_frames(const struct thread_sample *capture,
                               const struct thread_stack *stack) {
    const struct span *copy = &capture->thread.copy;
    return capture->thread.java && !stack->complete &&
           (copy->address + copy->done < capture->java.stack.end || stack->lacks_frozen_frames);
}

struct attempt {
    struct thread_sample capture;
    struct thread_stack stack;
};

static bool walk_with(struct sampler *sampler, struct sampled_thread *thread,
                      const struct perf_record *sample, enum addition addition,
                      struct attempt *attempt) {
    return take_capture(sampler, thread, sample, addition, &attempt->capture) &&
           walk_dated(sampler, &attempt->capture, sample->time_ns, &attempt->stack);
}

/* Each remedy is rationed, in case stacks keep ending early. Says whether one was applied. */
static bool refresh_knowledge(struct sampler *sampler, struct sampled_thread *thread,
                              const struct attempt *attempt) {
    struct perf_engine *engine = perf_of(sampler);
    uint64_t now_us = monotonic_us();
    struct error ignored;
    if (has_become_java(sampler, thread, &attempt->capture, &attempt->stack))
        return true;
    if (is_whole(&attempt->stack) || lacks_older_frames(&attempt->capture, &attempt->stack))
        return false;
    bool may_forget = now_us >= engine->forget_again_us;
    bool may_update = now_us >= sampler->modules_again_us;
    if (may_forget) {
        engine->forget_again_us = now_us + FORGET_INTERVAL_US;
        sample_walker_forget(&sampler->walker);
    }
    return (may_update && update_libraries(sampler, &ignored)) || may_forget;
}

static bool join_older_frames(struct sampler *sampler, struct sampled_thread *thread,
                              const struct perf_record *sample, struct attempt *attempt) {
    struct frame_watch *watch = &thread->watch;
    bool is_joined = watch->address - sample->stack.address < sample->stack.done &&
                     watch_proves(watch, sample->time_ns) &&
                     walk_with(sampler, thread, sample, ADD_OLDER_FRAMES, attempt) &&
                     watch_is_in(watch, &attempt->stack, &sample->stack) &&
                     is_whole(&attempt->stack);
    if (is_joined)
        watch_renew(watch, thread->id, &attempt->stack, &sample->stack);
    return is_joined;
}

/* The watch was not set in time for this sample, so one that is taken now stands in for it. */
static bool sample_again(struct sampler *sampler, struct sampled_thread *thread,
                         const struct perf_record *sample, struct attempt *attempt) {
    struct peek peek = {.event = -1};
    bool has_sample =
        watch_renew(&thread->watch, thread->id, &attempt->stack, &sample->stack) &&
        peek_begin(&peek, sampler->target, thread->id) &&
        peek_await(&peek, sampler->target, thread->id, monotonic_us() + PROMPT_PEEK_US);
    bool is_joined = has_sample && !peek.was_in_kernel &&
                     join_older_frames(sampler, thread, &peek.sample, attempt);
    peek_end(&peek);
    free(peek.sample.stack.buffer);
    return is_joined;
}

static bool walk_sample(struct sampler *sampler, struct sampled_thread *thread,
                        const struct perf_record *sample, struct attempt *attempt) {
    if (join_older_frames(sampler, thread, sample, attempt))
        return true;
    if (!walk_with(sampler, thread, sample, ADD_NOTHING, attempt) ||
        (refresh_knowledge(sampler, thread, attempt) &&
         !walk_with(sampler, thread, sample, ADD_NOTHING, attempt)))
        return false;
    if (attempt->stack.complete)
        return true;
    bool is_mended = lacks_older_frames(&attempt->capture, &attempt->stack)
                         ? sample_again(sampler, thread, sample, attempt)
                         : walk_with(sampler, thread, sample, ADD_ANCHOR, attempt);
    return is_mended || walk_with(sampler, thread, sample, ADD_NOTHING, attempt);
}

/* Thawing touches the same words again and again, so a carrier's watch seldom stays on. */
static void ration_watch(struct sampler *sampler, struct sampled_thread *thread) {
    struct frame_watch *watch = &thread->watch;
    uint64_t now_us = monotonic_us();
    if (watch_take_access_count(watch) >
        MAX(interval_ns(sampler) / NS_FOR_EACH_ACCESS, FEWEST_ACCESSES)) {
        thread->watch_rest_us =
            MIN(MAX(2 * thread->watch_rest_us, SHORTEST_REST_US), LONGEST_REST_US);
        thread->watch_again_us = now_us + thread->watch_rest_us;
    }
    if (now_us < thread->watch_again_us)
        watch_pause(watch);
}

struct recorded record_sample(struct sampler *sampler, struct sampled_thread *thread,
                              const struct perf_record *sample) {
    struct attempt attempt = {0};
    struct recorded recorded = {NOT_IN_PROFILE, false};
    if (sample->time_ns > sampler->replaced_ns && walk_sample(sampler, thread, sample, &attempt))
        recorded = record_stack(&sampler->recorder, &attempt.stack);
    thread_sample_clear(&attempt.capture);
    ration_watch(sampler, thread);
    return recorded;
}
