/* The inside of a sampler, shared by its parts. */
#pragma once

#include "base/thread_control.h"
#include "profile/perf_event/code_history.h"
#include "profile/recorder.h"
#include "profile/sampler.h"
#include "profile/thread_table.h"

struct sampler;

/* A way to get the stacks of running threads. */
struct engine {
    enum sample_engine kind;
    size_t state_size; /* of `engine_state`, which the sampler zeroes and frees */
    bool (*start)(struct sampler *sampler, struct error *error);
    bool (*run)(struct sampler *sampler, uint64_t until_us, struct error *error);
    /* Counts the samples that are under way, or gives them up. */
    void (*finish)(struct sampler *sampler);
    /* Closes a thread's account, and frees what the engine keeps of it. */
    void (*retire)(struct sampler *sampler, struct sampled_thread *thread);
    void (*destroy)(struct sampler *sampler); /* even if it failed to start */
};

extern const struct engine PERF_ENGINE, PTRACE_ENGINE;

struct sampler {
    struct sample_options options;
    struct debuggee *debuggee;
    struct target *target;
    struct sample_walker walker;
    struct code_history history;
    struct thread_table table;
    struct profile profile;
    struct recorder recorder;
    bool is_full; /* the profile took no more */

    const struct engine *engine;
    void *engine_state;

    uint64_t began_us, ended_us; /* 0 until then */
    uint64_t tick, tick_us;      /* the next interval, and the moment within it */
    unsigned short random[3];
    int64_t stray_ns;    /* CPU time that is too scattered to be any one thread's */
    int64_t nameless_ns; /* and of threads that we never knew */

    struct java_threads java_threads;
    uint64_t identified_us;
    bool wants_modules, has_replaced_library;
    uint64_t replaced_ns; /* when the modules last followed such a library */
    uint64_t
        modules_again_us; /* the earliest time to read the mappings for a stack that needs it */
};

/* sampler.c */

/* Moves on to the tick that is due, reads the table, and charges each thread. */
void begin_tick(struct sampler *sampler, bool reads_all);

/* We may have priority, so a tick is put off if we would take over half of a processor. */
void rest_after_tick(struct sampler *sampler, uint64_t began_cpu_us);

/* In wall mode, pays what needs no look at the thread. Says whether it needs one. */
bool needs_look(struct sampler *sampler, struct sampled_thread *thread);

/* No thread may be stopped meanwhile. */
bool update_libraries(struct sampler *sampler, struct error *error);

static inline bool is_cancelled(const struct sampler *sampler) {
    return stop_is_cancelled(&sampler->debuggee->stop.options);
}

static inline uint64_t interval_ns(const struct sampler *sampler) {
    return sample_interval_ns(&sampler->profile.summary);
}

/* identity.c: which JavaThread a thread is, and what it is called. */

/* Pairs every thread with its JavaThread, and has its name read again if that has changed. */
void identify_threads(struct sampler *sampler);

/* Identifies it if need be, and says whether it is to be sampled. */
bool is_wanted(struct sampler *sampler, struct sampled_thread *thread);

/* Reads its name, and whether that is selected. `position` may be NULL. */
void name_thread(struct sampler *sampler, struct sampled_thread *thread,
                 const struct target_thread *position);

/* Whether it has attached since it was identified, and so was walked without its record. */
bool has_become_java(struct sampler *sampler, struct sampled_thread *thread,
                     const struct thread_sample *capture, const struct thread_stack *stack);

/* accounting.c: how many samples each thread is owed, and what became of them. */

void account_open(struct sampler *sampler);

/* Counts that many samples, which may be none, of a thread that has been named. */
struct counted account_take(struct sampler *sampler, struct sampled_thread *thread,
                            struct recorded stack, uint64_t samples);

/* The same for all that it is owed in wall mode. Those beyond `stood` were missed. */
void account_pay(struct sampler *sampler, struct sampled_thread *thread, struct recorded stack,
                 uint64_t stood);
void account_repeat_last(struct sampler *sampler, struct sampled_thread *thread);

/* They count towards that sample, or without one as not sampled. */
void account_miss_at(struct sampler *sampler, struct sampled_thread *thread, struct counted where,
                     uint64_t samples);

/* They are spread over the thread's samples so far. */
void account_miss(struct sampler *sampler, struct sampled_thread *thread, uint64_t samples);

/* Makes the samples of a thread that was only looked at now and then match its CPU time. */
void account_balance(struct sampler *sampler, struct sampled_thread *thread);

/* CPU time of a thread that no sample could stand for. */
void account_write_off(struct sampler *sampler, const struct sampled_thread *thread,
                       int64_t cpu_ns);

void account_retire(void *context, struct sampled_thread *thread); /* the context is the sampler */
void account_close(struct sampler *sampler);

/* unstopped_samples.c: one thread's stack, with no stop. */

/* False unless it is blocked and its stack is whole, or as whole as it can be had. */
bool take_blocked(struct sampler *sampler, struct sampled_thread *thread, bool can_stop);

/* Of one that runs behind its anchor. `node` is NOT_IN_PROFILE if it does not, or has no turn. */
struct recorded record_in_native(struct sampler *sampler, struct sampled_thread *thread);

/* The same, if it is in the kernel. For where timers give no samples there. */
struct recorded record_in_kernel(struct sampler *sampler, struct sampled_thread *thread);

/* Walks a capture of that time, made with no stop. False if its code may have been replaced. */
bool walk_dated(struct sampler *sampler, const struct thread_sample *capture, uint64_t time_ns,
                struct thread_stack *stack);

bool has_frame(const struct thread_stack *stack, bool (*test)(const struct frame *frame));
bool is_whole(const struct thread_stack *stack);
