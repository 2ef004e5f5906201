/* Tells stuck from busy: by whether a finding is in every dump, and whether its threads move. */
#include <search.h>

#include "triage/parts.h"

#define STUCK_PERCENT 75

/* All the threads of one name. */
struct sighting {
    const char *name;
    uint8_t dumps[FINDING_KIND_COUNT]; /* a bit for each dump in which such a finding named it */
    bool is_still;
    const struct finding *judged; /* the latest that names it */
};

static int compare_names(const void *left, const void *right) {
    return strcmp(((const struct sighting *)left)->name, ((const struct sighting *)right)->name);
}

static struct sighting *sighting_of(const struct hang_watch *watch, const char *name) {
    struct sighting **found =
        tfind(&(struct sighting){.name = name}, &watch->threads, compare_names);
    return found ? *found : NULL;
}

static void note_thread(struct hang_watch *watch, const char *name, enum finding_kind kind) {
    struct sighting *sighting =
        sighting_of(watch, name)
            ?: arena_copy(&watch->arena, &(struct sighting){.name = name}, sizeof *sighting);
    if (sighting && tsearch(sighting, &watch->threads, compare_names))
        sighting->dumps[kind] |= (uint8_t)(1U << watch->count);
    else
        watch->out_of_memory = true;
}

void hang_watch_add(struct hang_watch *watch, const struct findings *findings) {
    struct findings *copy = &watch->dumps[watch->count];
    copy->arena = &watch->arena;
    findings_copy(copy, findings);
    watch->out_of_memory |= copy->out_of_memory;
    for (size_t i = 0; i < copy->list.count; i++)
        for (size_t j = 0; j < copy->list.items[i]->threads.count; j++)
            note_thread(watch, copy->list.items[i]->threads.items[j], copy->list.items[i]->kind);
    watch->count++;
}

/* Findings of one kind that share a thread are taken to be the same. */
static unsigned dumps_with(const struct hang_watch *watch, const struct finding *finding) {
    unsigned dumps = 0;
    for (size_t i = 0; i < finding->threads.count; i++)
        dumps |= sighting_of(watch, finding->threads.items[i])->dumps[finding->kind];
    return dumps;
}

static void mark_still_threads(struct hang_watch *watch, const struct changes *changes) {
    for (size_t i = 0; i < changes->still.count; i++) {
        for (size_t j = 0; j < changes->still.items[i].count; j++) {
            const struct thread_history *thread = changes->still.items[i].items[j];
            struct sighting *sighting = sighting_of(watch, thread->carried ?: thread->name);
            if (sighting)
                sighting->is_still = true;
        }
    }
}

static void make_passing(struct triage *triage, struct finding *finding) {
    if (finding->severity == SEVERITY_NOTE)
        return;
    finding->severity = SEVERITY_NOTE;
    finding->summary = arena_printf(&triage->arena, "for a moment, %s", finding->summary);
    finding->next = arena_printf(
        &triage->arena,
        "If such stalls matter, `jhsdb-c watch %s --when 'blocked>=%zu' -o DIR` catches each.",
        triage->target, MAX(finding->threads.count / 2, 2));
}

/* Whether a thread that was with these in an earlier dump is no longer in any such finding. */
static bool has_lost_a_thread(const struct hang_watch *watch, const struct finding *finding) {
    unsigned last = 1U << (watch->count - 1);
    for (const struct findings *dump = watch->dumps; dump < &watch->dumps[watch->count - 1];
         dump++) {
        for (size_t i = 0; i < dump->list.count; i++) {
            const struct finding *earlier = dump->list.items[i];
            bool is_same = false, has_lost = false;
            for (size_t j = 0; earlier->kind == finding->kind && j < earlier->threads.count; j++) {
                const struct sighting *thread = sighting_of(watch, earlier->threads.items[j]);
                is_same |= thread->judged == finding;
                has_lost |= !(thread->dumps[finding->kind] & last);
            }
            if (is_same && has_lost)
                return true;
        }
    }
    return false;
}

static void judge(const struct hang_watch *watch, struct triage *triage, struct finding *finding) {
    double seconds = (double)triage->changes.elapsed_us / 1e6;
    size_t seen = (size_t)__builtin_popcount(dumps_with(watch, finding)), still = 0,
           count = finding->threads.count;
    for (size_t i = 0; i < count; i++) {
        struct sighting *thread = sighting_of(watch, finding->threads.items[i]);
        thread->judged = finding;
        still += thread->is_still;
    }
    /* An unfair lock can starve most of its queue, but then its holder, who comes first, moves. */
    bool gets_through =
        finding->is_handed_over
            ? has_lost_a_thread(watch, finding)
            : finding->is_moving && !sighting_of(watch, finding->threads.items[0])->is_still;
    if (seen < watch->count) {
        finding_add_evidence(finding, "it was in only %zu of %zu dumps over %.1f s", seen,
                             watch->count, seconds);
        if (seen == 1)
            make_passing(triage, finding);
    } else if (!gets_through && still * 100 >= count * STUCK_PERCENT) {
        finding_add_evidence(finding, "stuck: %zu of its %zu %s moved in %zu dumps over %.1f s",
                             count - still, count, plural(count, "thread", "threads"), seen,
                             seconds);
        if (finding->is_bad_if_stuck || finding->is_moving)
            finding->severity = SEVERITY_SUSPECT;
    } else {
        finding_add_evidence(finding, "it was in each of %zu dumps over %.1f s%s", seen, seconds,
                             gets_through ? ": its threads get through, but keep queueing" : "");
        if ((gets_through || finding->is_moving) && count >= FEWEST_IN_BOTTLENECK)
            finding->severity = SEVERITY_SUSPECT;
    }
}

static void report_passed(const struct hang_watch *watch, size_t dump, struct triage *triage) {
    for (size_t i = 0; i < watch->dumps[dump].list.count; i++) {
        const struct finding *finding = watch->dumps[dump].list.items[i];
        if (finding->severity != SEVERITY_NOTE && dumps_with(watch, finding) >> dump == 1)
            make_passing(triage, finding_copy(&triage->findings, finding));
    }
}

void report_hangs(struct hang_watch *watch, struct triage *triage) {
    const struct findings *latest = &watch->dumps[watch->count - 1];
    bool is_series = triage->changes.dumps > 1 && !watch->is_stopped;
    triage->findings.out_of_memory |= watch->out_of_memory;
    if (watch->out_of_memory)
        return;
    mark_still_threads(watch, &triage->changes);
    for (size_t i = 0; i < latest->list.count; i++) {
        struct finding *finding = finding_copy(&triage->findings, latest->list.items[i]);
        if (is_series && finding->severity != SEVERITY_PROBLEM && finding->threads.count)
            judge(watch, triage, finding);
    }
    for (size_t dump = 0; is_series && dump + 1 < watch->count; dump++)
        report_passed(watch, dump, triage);
}

static void leave_to_the_arena(void *sighting) {
    (void)sighting;
}

void hang_watch_clear(struct hang_watch *watch) {
    tdestroy(watch->threads, leave_to_the_arena);
    arena_clear(&watch->arena);
}
