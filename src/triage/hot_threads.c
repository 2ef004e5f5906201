/* The threads that burn a processor, grouped by the method in which they do. */
#include "base/thread_control.h"
#include "profile/landmarks.h"
#include "profile/sampler.h"
#include "session/request.h"
#include "target/process/process.h"
#include "triage/parts.h"

#define SAMPLE_RATE 200

/* All are shares from 0 to 1. */
#define NEVER_RESTS 0.8   /* of the time, running or waiting for a processor */
#define WORTH_A_NOTE 0.25 /* of one processor */
#define SATURATES 0.8     /* of all that the JVM may use */
#define ONE_LIBRARY_LOOP 0.6
#define STARTING_UP 0.2 /* of the samples, loading classes */

static bool read_schedule(struct target *target, int nid, struct schedule *schedule) {
    AUTO_CLOSE int file = procfs_open_schedule(process_directory(target), nid);
    return procfs_read_schedule(file, schedule);
}

static void find_runners(struct target *target, struct triage *triage, runner_list *runners) {
    for (size_t i = 0; i < triage->changes.threads.count; i++) {
        const struct thread_history *thread = triage->changes.threads.items[i];
        struct runner runner = {thread->name, thread->nid, {0}, 0};
        if (thread->idle_dumps < thread->dumps && thread->state != JAVA_WAITING &&
            read_schedule(target, thread->nid, &runner.before))
            triage->findings.out_of_memory |= !ARENA_APPEND(&triage->arena, runners, runner);
    }
}

static void time_runners(struct target *target, runner_list runners, uint64_t elapsed_ns) {
    for (struct runner *runner = runners.items; runner < runners.items + runners.count; runner++) {
        struct schedule now, before = runner->before;
        if (read_schedule(target, runner->nid, &now) && now.cpu_ns >= before.cpu_ns)
            runner->wanted =
                (double)(now.cpu_ns - before.cpu_ns + now.queued_ns - before.queued_ns) /
                (double)elapsed_ns;
    }
}

bool sample_threads(struct debuggee *debuggee, uint64_t until_us, struct triage *triage,
                    runner_list *runners, struct error *error) {
    struct sample_options options = {SAMPLE_CPU, ENGINE_AUTO, SAMPLE_RATE, .detail = DETAIL_LINES};
    struct profile *profile = arena_alloc(&triage->arena, sizeof *profile);
    struct error failure = {0};
    if (!profile)
        return error_no_memory(error);
    triage->dump = NULL;
    uint64_t began_ns = monotonic_ns();
    find_runners(debuggee->target, triage, runners);
    prefer_prompt_wakeups();
    struct sampler *sampler = sampler_create(debuggee, &options, &failure);
    if (sampler)
        sampler_run(sampler, until_us, &failure);
    time_runners(debuggee->target, *runners, monotonic_ns() - began_ns);
    if (!sampler) {
        checklist_skip(&triage->checklist, HOT_THREADS, "%s", failure.message);
        return true;
    }
    sampler_end(sampler, triage->profile = profile);
    checklist_tick(&triage->checklist, HOT_THREADS);
    return true;
}

struct hot_thread {
    const char *name;
    enum thread_role role;
    const struct thread_focus *focus;
    double wanted;
};

static const struct profile_frame *method_of(const struct hot_thread *thread) {
    return thread->focus->methods[0].frame;
}

static int compare_groups(const struct hot_thread *a, const struct hot_thread *b) {
    return (int)a->role - (int)b->role
               ?: a->role == ROLE_JIT ? 0
                                      : strcmp(method_of(a)->name, method_of(b)->name);
}

static int compare_threads(const void *left, const void *right) {
    const struct hot_thread *a = left, *b = right;
    return compare_groups(a, b)
               ?: (a->focus->samples < b->focus->samples) - (a->focus->samples > b->focus->samples)
               ?: strcmp(a->name, b->name);
}

static double share_of(struct focus focus, const struct thread_focus *thread) {
    return (double)focus.samples / (double)thread->samples;
}

static const char *place_of(struct arena *arena, const struct profile_frame *frame) {
    return frame->file && frame->line
               ? arena_printf(arena, "%s (%s:%d)", frame->name, frame->file, frame->line)
               : frame->name;
}

static const char *list_focus(struct arena *arena, const struct focus *best,
                              const struct thread_focus *thread) {
    const char *text = "";
    for (size_t i = 0; i < MOST_FOCUSED && best[i].samples; i++)
        text = arena_printf(arena, "%s%s%.0f%% in %s", text, i ? ", " : "",
                            100 * share_of(best[i], thread), place_of(arena, best[i].frame));
    return text;
}

/* Work that is spread over a framework, or that loads classes, is what a busy JVM does. */
static bool is_one_loop(const struct hot_thread *thread) {
    const struct thread_focus *focus = thread->focus;
    const struct profile_frame *method = method_of(thread);
    return thread->role != ROLE_JIT && method->kind != PROFILE_UNKNOWN &&
           (double)focus->loading_samples < STARTING_UP * (double)focus->samples &&
           (!is_java_frame(method) || method->origin == ORIGIN_APPLICATION ||
            share_of(focus->methods[0], focus) >= ONE_LIBRARY_LOOP);
}

static void add_evidence(struct finding *finding, const struct hot_thread *first, size_t restless,
                         double seconds) {
    struct arena *arena = finding->owner->arena;
    const struct thread_focus *focus = first->focus;
    if (restless)
        finding_add_evidence(finding, "%zu %s all but never waited in %.1f s", restless,
                             plural(restless, "thread", "threads"), seconds);
    finding_add_evidence(finding, "the samples of \"%s\" are %s", first->name,
                         list_focus(arena, focus->methods, focus));
    if (strcmp(focus->self[0].frame->name, method_of(first)->name) != 0)
        finding_add_evidence(finding, "innermost, they are %s",
                             list_focus(arena, focus->self, focus));
    if (finding->severity == SEVERITY_SUSPECT)
        finding_add_evidence(finding, "so short a look cannot tell an endless loop from long work");
}

static void report_group(struct triage *triage, const struct hot_thread *first, size_t count) {
    const struct profile_summary *summary = &triage->profile->summary;
    struct arena *arena = &triage->arena;
    double seconds = (double)summary->duration_us / 1e6;
    uint64_t samples = 0, allowed = triage->health->now.allowed_millicpus;
    size_t restless = 0;
    for (size_t i = 0; i < count; i++) {
        samples += first[i].focus->samples;
        restless += first[i].wanted >= NEVER_RESTS;
    }
    double processors = (double)samples / summary->rate / seconds;
    bool saturates = is_measured(allowed) && processors * 1000 >= SATURATES * (double)allowed;
    if (!restless && !saturates && processors < WORTH_A_NOTE)
        return;
    struct finding *finding = finding_add(
        &triage->findings, FINDING_HOT_THREAD,
        (restless || saturates) && is_one_loop(first) ? SEVERITY_SUSPECT : SEVERITY_NOTE,
        "\"%s\"%s %s %.0f%% of a processor%s%s", first->name,
        count > 1 ? arena_printf(arena, " and %zu more %s", count - 1,
                                 plural(count - 1, "thread", "threads"))
                  : "",
        plural(count, "uses", "use"), 100 * processors,
        first->role == ROLE_JIT ? " to compile" : " in ",
        first->role == ROLE_JIT ? "" : place_of(arena, method_of(first)));
    finding->weight = samples;
    for (size_t i = 0; i < count; i++)
        finding_add_thread(finding, first[i].name);
    add_evidence(finding, first, restless, seconds);
    const char *name = shell_word(arena, first->name);
    finding->next = arena_printf(arena,
                                 "`jhsdb-c sample %s --thread %s` shows where its time goes, and "
                                 "`jhsdb-c stack %s --thread %s --locals` what it works on.",
                                 triage->target, name, triage->target, name);
}

static int compare_runners(const void *left, const void *right) {
    return strcmp(((const struct runner *)left)->name, ((const struct runner *)right)->name);
}

static int compare_runners_by_want(const void *left, const void *right) {
    const struct runner *a = left, *b = right;
    return compare_runners(a, b) ?: (a->wanted < b->wanted) - (a->wanted > b->wanted);
}

/* Of the threads of that name, the most. */
static double wanted_by(runner_list runners, const char *name) {
    const struct runner *found = runners.count
                                     ? bsearch(&(struct runner){.name = name}, runners.items,
                                               runners.count, sizeof *found, compare_runners)
                                     : NULL;
    while (found && found > runners.items && !compare_runners(found - 1, found))
        found--;
    return found ? found->wanted : 0;
}

void report_hot_threads(struct triage *triage, runner_list runners) {
    const struct profile *profile = triage->profile;
    if (!profile)
        return;
    const struct thread_focus *focus = focus_threads(profile, &triage->arena);
    struct hot_thread *hot = arena_array(&triage->arena, profile->threads.count + 1, sizeof *hot);
    size_t count = 0;
    if (!focus || !hot) {
        triage->findings.out_of_memory = true;
        return;
    }
    if (runners.count)
        qsort(runners.items, runners.count, sizeof *runners.items, compare_runners_by_want);
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = profile->threads.items[i];
        if (focus[i].samples && (!is_jvm_role(thread->role) || thread->role == ROLE_JIT))
            hot[count++] = (struct hot_thread){thread->name, thread->role, &focus[i],
                                               wanted_by(runners, thread->name)};
    }
    qsort(hot, count, sizeof *hot, compare_threads);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && !compare_groups(&hot[begin], &hot[end]))
            end++;
        report_group(triage, &hot[begin], end - begin);
    }
}
