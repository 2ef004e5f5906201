#include "analysis/locks/diagnosis.h"
#include "base/log.h"
#include "session/request.h"
#include "target/cgroup.h"
#include "target/process/process.h"
#include "target/snapshot/snapshot.h"
#include "triage/parts.h"

/* From the first dump. Memory is read before the second, and the sampler runs until the third. */
#define SECOND_DUMP_US 400000
#define LAST_DUMP_US 2000000
#define LEAST_SAMPLING_US 500000
#define FULL_HEAP_SHARE 0.5
#define HARMLESS_BYTES (32 * MIB)
#define HARMLESS_PART 4 /* of the heap's maximum */

#define HANGS "deadlocks, locks, pools and blocked I/O"

#define MEMORY "native memory"
#define HEAP "what fills the heap"

struct examination {
    struct debuggee *debuggee;
    const struct triage_request *request;
    struct triage *triage;
    struct hang_watch hangs;
    runner_list runners;
    struct error *error;
};

static void begin(struct triage *triage, const struct jvm_summary *jvm, const char *core_path) {
    triage->findings.arena = triage->checklist.arena = &triage->arena;
    triage->jvm = jvm;
    triage->target =
        core_path ? arena_printf(&triage->arena, "--core %s", shell_word(&triage->arena, core_path))
                  : arena_printf(&triage->arena, "%d", jvm->pid);
}

static bool conclude(struct triage *triage, struct error *error) {
    rank_causes(triage);
    return !(triage->findings.out_of_memory || triage->checklist.out_of_memory) ||
           error_no_memory(error);
}

static void count_threads(struct triage *triage) {
    struct thread_counts *counts = &triage->threads;
    *counts = (struct thread_counts){.all = triage->dump->thread_count};
    for (size_t i = 0; i < counts->all; i++) {
        const struct java_thread *java = acting_thread(&triage->dump->threads[i]);
        counts->java += java != NULL;
        if (java)
            counts->by_state[java->state]++;
    }
}

static bool renew_dump(struct examination *exam) {
    struct triage *triage = exam->triage;
    const struct dump *dump = triage->dump =
        debuggee_diagnose(exam->debuggee, &(struct dump_request){.cpu_times = true},
                          (struct diagnosis_options){0}, exam->error);
    if (!dump)
        return false;
    triage->pause_us += dump->has_pause ? dump->pause_us : 0;
    count_threads(triage);
    return true;
}

static bool take_dump(struct examination *exam) {
    struct triage *triage = exam->triage;
    if (!renew_dump(exam))
        return false;
    hang_watch_add(&exam->hangs, &triage->dump->diagnosis->findings);
    log_debug("triage: dump %zu has been taken", exam->hangs.count);
    return !debuggee_runs(exam->debuggee) || changes_add(&triage->changes, triage->dump, true) ||
           error_no_memory(exam->error);
}

static bool lacks_memory(const struct target *target) {
    return target->snapshot && !target->snapshot->saved->has_heap;
}

static bool read_memory(struct examination *exam) {
    struct triage *triage = exam->triage;
    struct memory_report *report = arena_alloc(&triage->arena, sizeof *report);
    struct error error;
    if (!report)
        return error_no_memory(exam->error);
    triage->dump = NULL;
    if (!report_memory(exam->debuggee, report, &error)) {
        checklist_skip(&triage->checklist, MEMORY, "%s", error.message);
        memory_report_clear(report);
        return true;
    }
    triage->memory = report;
    triage->pause_us += report->pause_us;
    for (size_t i = 0; i < report->findings.list.count; i++) {
        struct finding *finding = finding_copy(&triage->findings, report->findings.list.items[i]);
        bool wants_heap = strstr(finding->next, "memory --heap");
        add_command(triage, finding,
                    arena_printf(&triage->arena, "`jhsdb-c memory %s%s` shows %s", triage->target,
                                 wants_heap ? " --heap" : "",
                                 wants_heap ? "the holders" : "each part"));
    }
    triage->findings.out_of_memory |= report->findings.out_of_memory;
    checklist_tick(&triage->checklist, MEMORY);
    for (size_t i = 0; i < report->gaps.count; i++)
        checklist_skip(&triage->checklist, "some " MEMORY, "%s", report->gaps.items[i]);
    return true;
}

static bool died_of_full_heap(const struct examination *exam) {
    const struct findings *findings = &exam->hangs.dumps[0];
    return !exam->debuggee->target->can.run && findings->list.count &&
           findings->list.items[0]->kind == FINDING_OUT_OF_MEMORY &&
           vitals_heap_share(&exam->triage->health->now) >= FULL_HEAP_SHARE;
}

/* Whoever asks only what is wrong has not said that the heap is the trouble. */
static void excuse_small_suspects(const struct triage *triage) {
    uint64_t least = MIN(HARMLESS_BYTES, triage->health->now.heap_max / HARMLESS_PART);
    for (size_t i = 0; i < triage->heap->suspects.count; i++) {
        const struct heap_suspect *suspect = &triage->heap->suspects.items[i];
        if (suspect->retained < least)
            suspect->finding->severity = SEVERITY_NOTE;
    }
}

static void analyse_heap(struct examination *exam) {
    const struct triage_request *request = exam->request;
    struct triage *triage = exam->triage;

    if (lacks_memory(exam->debuggee->target)) {
        checklist_skip(&triage->checklist, HEAP, "this snapshot was taken without --heap");
        return;
    }
    if (!request->analyse_heap || !(request->heap || died_of_full_heap(exam))) {
        checklist_skip(&triage->checklist, HEAP, "--heap analyses it%s",
                       exam->debuggee->target->can.run ? ", and stops the JVM while it is copied"
                                                       : "");
        return;
    }
    triage->dump = NULL;
    if (!(triage->heap = request->analyse_heap(request->context))) {
        checklist_skip(&triage->checklist, HEAP, "it could not be read");
        return;
    }
    triage->pause_us += triage->heap->pause_us;
    excuse_small_suspects(triage);
    findings_copy(&triage->findings, &triage->heap->findings);
    checklist_tick(&triage->checklist, HEAP);
}

static void wait_until(uint64_t time_us) {
    struct timespec time = timespec_of_us(time_us);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL); /* a signal ends it */
}

/* After the first dump. */
static bool observe(struct examination *exam) {
    uint64_t began_us = exam->triage->changes.first_us;
    if (!read_memory(exam))
        return false;
    if (!debuggee_runs(exam->debuggee)) {
        checklist_skip(&exam->triage->checklist, HOT_THREADS, "this is one instant");
        return renew_dump(exam);
    }
    wait_until(began_us + SECOND_DUMP_US);
    if (!take_dump(exam) ||
        !sample_threads(exam->debuggee,
                        MAX(began_us + LAST_DUMP_US, monotonic_us() + LEAST_SAMPLING_US),
                        exam->triage, &exam->runners, exam->error))
        return false;
    return take_dump(exam);
}

/* Before our first stop, after which a thread takes a moment to fall back into its state. */
static void check_that_it_runs(struct examination *exam) {
    struct target *target = exam->debuggee->target;
    struct task_status status;
    if (!target->can.use_procfs)
        return;
    bool is_frozen = cgroup_is_frozen(process_directory(target));
    if (!is_frozen && !(procfs_status_of(target->pid, &status) && status.state == 'T'))
        return;
    exam->hangs.is_stopped = true;
    struct finding *finding =
        finding_add(&exam->triage->findings, FINDING_LIMIT, SEVERITY_PROBLEM,
                    "the JVM has been %s, and runs nothing",
                    is_frozen ? "frozen with its cgroup" : "stopped by a signal");
    finding->ranks_last = true; /* it may have been stopped to keep the others as they are */
    if (is_frozen) {
        finding_add_evidence(finding, "the kernel's freezer holds it, as after `docker pause`");
        finding->next = "`docker unpause` or `systemctl thaw` lets it go on.";
    } else {
        finding_add_evidence(finding,
                             "the kernel gives its state as T, as after SIGSTOP or Ctrl-Z, or "
                             "when a job in the background uses its terminal");
        finding->next =
            arena_printf(&exam->triage->arena,
                         "`kill -CONT %d` lets it go on, as does `fg` in its shell.", target->pid);
    }
}

static void tick_hangs(struct triage *triage) {
    const char *gap = triage->dump->diagnosis->search_gap;
    if (!triage->threads.java) {
        checklist_skip(&triage->checklist, HANGS, "no Java thread can be read");
        return;
    }
    checklist_tick(&triage->checklist, HANGS);
    if (gap)
        checklist_skip(&triage->checklist, "some deadlocks", "%s", gap);
}

static bool examine(struct examination *exam) {
    struct triage *triage = exam->triage;
    check_that_it_runs(exam);
    if (!(triage->health = arena_alloc(&triage->arena, sizeof *triage->health)))
        return error_no_memory(exam->error);
    struct health_check *check = health_begin(exam->debuggee, exam->error);
    if (!check || !take_dump(exam)) {
        health_abandon(check);
        return false;
    }
    checklist_tick(&triage->checklist, "crashes");
    tick_hangs(triage);
    bool is_whole = observe(exam);
    health_end(check, triage->dump, triage->health, &triage->findings, &triage->checklist);
    if (is_whole)
        analyse_heap(exam);
    return is_whole && (triage->dump || renew_dump(exam));
}

/* What was seen of a JVM before it ended is all that there will be. */
static bool survive_exit(struct examination *exam) {
    if (exam->error->code != ERROR_NO_TARGET || !exam->hangs.count)
        return false;
    struct finding *finding = finding_add(&exam->triage->findings, FINDING_CRASH, SEVERITY_SUSPECT,
                                          "the JVM ended while it was being watched");
    finding_add_evidence(finding, "only its parent knows whether it exited, crashed or was killed");
    finding->next = "Look for an hs_err file or a core, which `jhsdb-c diagnose --core FILE` "
                    "reads, and for the OOM killer in `dmesg`.";
    *exam->error = (struct error){0};
    return true;
}

bool triage_jvm(struct debuggee *debuggee, const struct triage_request *request,
                struct triage *triage, struct error *error) {
    struct examination exam = {debuggee, request, triage, .error = error};
    begin(triage, debuggee_summary(debuggee), request->core_path);
    bool succeeded = (examine(&exam) || survive_exit(&exam)) &&
                     (changes_conclude(&triage->changes) || error_no_memory(error));
    if (succeeded) {
        report_hangs(&exam.hangs, triage);
        report_hot_threads(triage, exam.runners);
    }
    hang_watch_clear(&exam.hangs);
    return succeeded && conclude(triage, error);
}

bool triage_crash_log(const struct dump *dump, const char *path, struct triage *triage,
                      struct error *error) {
    begin(triage, dump->jvm, path);
    triage->dump = dump;
    findings_copy(&triage->findings, &dump->diagnosis->findings);
    checklist_tick(&triage->checklist, "crashes");
    checklist_skip(&triage->checklist, "everything else",
                   "an hs_err file has the frames of only one thread, and no memory");
    return conclude(triage, error);
}

void triage_clear(struct triage *triage) {
    if (triage->memory)
        memory_report_clear(triage->memory);
    if (triage->profile)
        profile_deinit(triage->profile);
    changes_clear(&triage->changes);
    arena_clear(&triage->arena);
}
