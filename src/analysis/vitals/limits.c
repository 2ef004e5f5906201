/* The limits that the kernel sets: processor time, descriptors, threads and mappings. */
#include "analysis/threads/name_pattern.h"
#include "analysis/vitals/checkup.h"

#define THROTTLED_NOTE 0.05
#define THROTTLED_SUSPECT 0.25
#define THROTTLED_PROBLEM 0.5
#define LEAST_PERIODS_SINCE_START 600
#define NEAR 0.85
#define REACHED 0.99
#define LEAST_ROOM 2
#define MANY_CLOSED_BY_PEER 500
#define MOST_KINDS_SHOWN 3

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Adds the commonest of the texts as evidence, each after its count. Returns the very commonest. */
static const char *add_commonest(struct finding *finding, text_list texts, size_t *its_count) {
    const char *commonest = NULL;
    if (texts.count)
        qsort((void *)texts.items, texts.count, sizeof *texts.items, compare_texts);
    for (size_t shown = 0; shown < MOST_KINDS_SHOWN; shown++) {
        size_t best = 0, most = 0;
        for (size_t begin = 0, end = 0; begin < texts.count; begin = end) {
            while (end < texts.count && strcmp(texts.items[end], texts.items[begin]) == 0)
                end++;
            if (end - begin > most && *texts.items[begin]) {
                best = begin;
                most = end - begin;
            }
        }
        if (most < 2 || 10 * most < texts.count)
            break;
        finding_add_evidence(finding, "%s are %s", spell_count(most).text, texts.items[best]);
        *its_count = commonest ? *its_count : most;
        commonest = commonest ?: texts.items[best];
        for (size_t i = best; i < best + most; i++)
            texts.items[i] = "";
    }
    return commonest;
}

/* If most of them are of one kind, the summary says so. */
static void describe_most(struct checkup *checkup, struct finding *finding, text_list texts) {
    size_t count = 0;
    const char *commonest = add_commonest(finding, texts, &count);
    if (commonest && 2 * count > texts.count)
        finding->summary =
            arena_printf(checkup->arena, "%s; most are %s", finding->summary, commonest);
}

/* NULL unless the limit is near. */
static struct finding *report_near(struct checkup *checkup, struct allowance allowance,
                                   const char *what, const char *limit) {
    double share = share_of(allowance.used, allowance.limit);
    if (share < NEAR)
        return NULL;
    bool is_reached = share >= REACHED || allowance.used + LEAST_ROOM >= allowance.limit;
    return finding_add(checkup->findings, FINDING_LIMIT,
                       is_reached ? SEVERITY_PROBLEM : SEVERITY_SUSPECT,
                       "the JVM %s out of %s: %s of the %s that %s allows are in use",
                       is_reached ? "has run" : "is running", what,
                       spell_count(allowance.used).text, spell_count(allowance.limit).text, limit);
}

static void check_throttling(struct checkup *checkup, const struct cgroup *group) {
    struct health *health = checkup->health;
    const uint64_t *now = group->figures, *before = checkup->first_cgroup.figures;
    uint64_t periods = now[CGROUP_CPU_PERIODS], throttled = now[CGROUP_THROTTLED_PERIODS];
    checklist_tick(checkup->checklist, "CPU throttling");
    if (!is_measured(now[CGROUP_CPU_QUOTA_US]) || !now[CGROUP_CPU_PERIOD_US])
        return;
    if (health->interval_us) { /* the kernel does not count the periods in which nothing ran */
        periods = MAX(growth_of(before[CGROUP_CPU_PERIODS], periods),
                      health->interval_us / now[CGROUP_CPU_PERIOD_US]);
        throttled = growth_of(before[CGROUP_THROTTLED_PERIODS], throttled);
    }
    double share = health->throttled_share = share_of(throttled, periods);
    if (share < THROTTLED_NOTE)
        return;
    bool is_excused =
        health->interval_us ? is_starting(checkup) : periods < LEAST_PERIODS_SINCE_START;
    enum severity severity = share < THROTTLED_SUSPECT || is_excused             ? SEVERITY_NOTE
                             : share < THROTTLED_PROBLEM || !health->interval_us ? SEVERITY_SUSPECT
                                                                                 : SEVERITY_PROBLEM;
    struct finding *finding = finding_add(
        checkup->findings, FINDING_LIMIT, severity,
        "the cgroup's CPU quota of %.3g processors throttles the JVM in %.0f%% of its periods",
        (double)now[CGROUP_CPU_QUOTA_US] / (double)now[CGROUP_CPU_PERIOD_US], 100 * share);
    finding->limit = LIMIT_CPU_QUOTA;
    finding_add_evidence(finding, "it was throttled in %s of %s periods of %s%s",
                         spell_count(throttled).text, spell_count(periods).text,
                         spell_duration(now[CGROUP_CPU_PERIOD_US]).text,
                         health->interval_us ? "" : " since the cgroup began, maybe not lately");
    if (is_measured(health->used_millicpus))
        finding_add_evidence(finding, "the JVM itself used %.2f processors",
                             (double)health->used_millicpus / 1000);
    if (health->interval_us && is_excused)
        finding_add_evidence(finding, "it is still starting, and loading its classes");
    finding->next = arena_printf(checkup->arena,
                                 "Run %s to see what uses the time. If that is all needed, raise "
                                 "the container's CPU limit.",
                                 command_for(checkup, "sample"));
}

static const char *describe_descriptor(struct arena *arena, const struct descriptor *it,
                                       const bool *is_served) {
    const char *state = it->is_closed_by_peer ? " in CLOSE_WAIT" : "";
    switch (it->type) {
    case DESCRIPTOR_TCP:
        if (it->peer && is_served[it->local_port % (UINT16_MAX + 1)])
            return arena_printf(arena, "connections%s accepted on port %u", state, it->local_port);
        return it->peer ? arena_printf(arena, "sockets%s to %s", state, it->peer)
                        : "TCP sockets with no peer";
    case DESCRIPTOR_UDP:
        return "UDP sockets";
    case DESCRIPTOR_UNIX:
        return "Unix sockets";
    case DESCRIPTOR_SOCKET:
        return "sockets with no connection";
    case DESCRIPTOR_PIPE:
        return "pipes";
    case DESCRIPTOR_FILE:
        return arena_printf(arena, "for the file %s", name_pattern(arena, it->path ?: ""));
    default:
        return arena_printf(arena, "of the kind %s", it->path ?: "unknown");
    }
}

static void describe_descriptors(struct checkup *checkup, const struct process_facts *facts,
                                 struct finding *finding) {
    AUTO_FREE bool *is_served = calloc(UINT16_MAX + 1, sizeof *is_served);
    text_list texts = {0};
    for (size_t i = 0; is_served && i < facts->descriptors.count; i++) {
        const struct descriptor *it = &facts->descriptors.items[i].descriptor;
        is_served[it->local_port % (UINT16_MAX + 1)] |= it->is_listening;
    }
    for (size_t i = 0; is_served && i < facts->descriptors.count; i++)
        (void)ARENA_APPEND(checkup->arena, &texts,
                           describe_descriptor(checkup->arena,
                                               &facts->descriptors.items[i].descriptor, is_served));
    if (facts->descriptor_count > facts->descriptors.count)
        finding_add_evidence(finding, "the first %s were looked at",
                             spell_count(facts->descriptors.count).text);
    describe_most(checkup, finding, texts);
    if (!finding->evidence.count)
        finding_add_evidence(finding, "they are of many kinds, which `jhsdb-c process` lists");
}

static uint64_t soft_limit(const struct process_facts *facts, const char *name) {
    for (size_t i = 0; i < facts->limits.count; i++)
        if (strcmp(facts->limits.items[i].name, name) == 0)
            return facts->limits.items[i].soft;
    return VITAL_UNKNOWN;
}

static void check_descriptors(struct checkup *checkup, const struct process_facts *facts) {
    struct allowance *descriptors = &checkup->health->descriptors;
    *descriptors = (struct allowance){facts->descriptor_count, soft_limit(facts, "open files")};
    checklist_tick(checkup->checklist, "descriptors");
    size_t closed = 0;
    for (size_t i = 0; i < facts->descriptors.count; i++)
        closed += facts->descriptors.items[i].descriptor.is_closed_by_peer;
    struct finding *finding = report_near(checkup, *descriptors, "descriptors", "`ulimit -n`");
    if (!finding && closed >= MANY_CLOSED_BY_PEER)
        finding = finding_add(
            checkup->findings, FINDING_LIMIT, SEVERITY_SUSPECT,
            "descriptors leak: %s sockets are still open after their peers have closed them",
            spell_count(closed).text);
    if (!finding)
        return;
    describe_descriptors(checkup, facts, finding);
    finding->next = "Find the code that opens these and does not close them. If they are all "
                    "needed, raise `ulimit -n`, or LimitNOFILE under systemd.";
}

static void report_threads(struct checkup *checkup, struct finding *finding, const char *remedy) {
    if (!finding)
        return;
    finding->limit = LIMIT_THREADS;
    text_list names = {0};
    for (size_t i = 0; checkup->dump && i < checkup->dump->thread_count; i++)
        (void)ARENA_APPEND(
            checkup->arena, &names,
            arena_printf(checkup->arena, "threads named \"%s\"",
                         name_pattern(checkup->arena, checkup->dump->threads[i].name ?: "")));
    uint64_t own = checkup->last.vitals.threads;
    if (is_measured(own))
        finding_add_evidence(finding, "the JVM itself has %s threads", spell_count(own).text);
    describe_most(checkup, finding, names);
    finding->next = arena_printf(
        checkup->arena, "Run %s to see what the threads do. If they are all needed, raise %s.",
        command_for(checkup, "stack --group"), remedy);
}

static void check_mappings(struct checkup *checkup) {
    const struct health *health = checkup->health;
    /* The analysis of memory may have found whose they are. */
    if (finding_of_limit(checkup->findings, LIMIT_MAPPINGS))
        return;
    struct finding *finding =
        report_near(checkup, health->mappings, "mappings", "vm.max_map_count");
    if (!finding)
        return;
    finding_add_evidence(finding,
                         "at the limit, the JVM can neither start a thread nor map memory");
    if (4 * or_zero(health->now.threads) >
        health->mappings.used) /* a stack and its guard are two */
        report_threads(checkup, finding, "vm.max_map_count");
    else
        finding->next = arena_printf(
            checkup->arena,
            "Run %s to see what is mapped. If it is all needed, raise vm.max_map_count.",
            command_for(checkup, "memory"));
}

static void check_threads(struct checkup *checkup, const struct process_facts *facts) {
    struct health *health = checkup->health;
    const uint64_t *group = facts->cgroup.figures;
    if (is_measured(checkup->last.user_threads))
        health->user_threads =
            (struct allowance){checkup->last.user_threads, soft_limit(facts, "processes")};
    health->pids = (struct allowance){group[CGROUP_PIDS_USED], group[CGROUP_PIDS_LIMIT]};
    health->mappings =
        (struct allowance){checkup->target->mappings.count, checkup->last.max_map_count};
    checklist_tick(checkup->checklist, "limits on threads");
    report_threads(checkup, report_near(checkup, health->pids, "threads", "its cgroup's pids.max"),
                   "the container's limit on pids, or TasksMax under systemd");
    report_threads(checkup,
                   report_near(checkup, health->user_threads, "threads", "its user's `ulimit -u`"),
                   "`ulimit -u`");
    check_mappings(checkup);
}

void check_limits(struct checkup *checkup) {
    struct process_facts facts = {0};
    struct error error = {0};
    struct arena arena = {0};
    if (process_facts_read(checkup->target, &arena, &facts, &error)) {
        check_throttling(checkup, &facts.cgroup);
        check_descriptors(checkup, &facts);
        check_threads(checkup, &facts);
    } else {
        checklist_skip(checkup->checklist, "CPU throttling, descriptors and limits on threads",
                       "%s", error.message);
    }
    arena_clear(&arena);
}
