/* What one analysis cannot know: which of the findings of several explain the others. */
#include "base/writer.h"
#include "triage/parts.h"

const char *shell_word(struct arena *arena, const char *text) {
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%=";
    if (*text && !text[strspn(text, PLAIN)])
        return arena_string(arena, text);
    AUTO_WRITER struct writer word = {0};
    for (; *text; text++)
        write_bytes(&word, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    return arena_printf(arena, "'%s'", writer_string(&word));
}

static bool is_alarm(const struct finding *finding, enum finding_kind kind) {
    return finding->kind == kind && finding->severity != SEVERITY_NOTE;
}

static struct finding *first_alarm(const struct findings *findings, enum finding_kind kind) {
    for (size_t i = 0; i < findings->list.count; i++)
        if (is_alarm(findings->list.items[i], kind))
            return findings->list.items[i];
    return NULL;
}

static bool names_thread(const struct finding *finding, const char *name) {
    for (size_t i = 0; i < finding->threads.count; i++)
        if (strcmp(finding->threads.items[i], name) == 0)
            return true;
    return false;
}

static bool is_cause_of(const struct finding *cause, const struct finding *symptom) {
    if (cause->kind == FINDING_LIMIT)
        return symptom->kind == FINDING_OUT_OF_MEMORY && cause->limit &&
               cause->limit == symptom->limit;
    /* A thread that spins is why others wait for its lock or its pool. */
    return cause->kind == FINDING_HOT_THREAD && cause->threads.count &&
           (symptom->kind == FINDING_CONTENTION || symptom->kind == FINDING_STARVED_POOL) &&
           names_thread(symptom, cause->threads.items[0]);
}

static void raise_above_symptoms(struct findings *findings, size_t index) {
    struct finding **list = findings->list.items, *cause = list[index];
    for (size_t i = 0; i < index; i++) {
        if (list[i]->severity != cause->severity || !is_cause_of(cause, list[i]))
            continue;
        finding_add_evidence(cause, "as a result, %s", list[i]->summary);
        memmove(list + i + 1, list + i, (index - i) * sizeof(void *));
        list[i] = cause;
        return;
    }
}

static const char *command_for(struct triage *triage, const struct finding *finding) {
    struct arena *arena = &triage->arena;
    if (finding->kind == FINDING_HEAP_SUSPECT)
        return arena_printf(arena, "`jhsdb-c heap %s` shows the largest objects", triage->target);
    if (!finding->threads.count || !triage->dump || triage->dump->is_of_hs_err)
        return arena_printf(arena, "`jhsdb-c stack %s --group` shows the frames", triage->target);
    return arena_printf(arena, "`jhsdb-c stack %s --thread %s` shows that thread's frames",
                        triage->target, shell_word(arena, finding->threads.items[0]));
}

void add_command(struct triage *triage, struct finding *finding, const char *sentence) {
    if (!strstr(finding->next, "`jhsdb-c "))
        finding->next = arena_printf(&triage->arena, "%s %s.", finding->next, sentence);
}

static void name_what_fills_heap(struct triage *triage) {
    struct findings *findings = &triage->findings;
    struct finding *suspect = first_alarm(findings, FINDING_HEAP_SUSPECT);
    struct finding *full =
        first_alarm(findings, FINDING_OUT_OF_MEMORY) ?: first_alarm(findings, FINDING_GC_PRESSURE);
    if (!suspect || !full || !strstr(full->next, "jhsdb-c heap"))
        return;
    full->summary = arena_printf(findings->arena, "%s; %s", full->summary, suspect->summary);
    add_command(triage, suspect, command_for(triage, suspect));
    full->next = suspect->next;
}

static void name_what_uses_quota(struct findings *findings) {
    const struct finding *hot = first_alarm(findings, FINDING_HOT_THREAD);
    struct finding *quota = finding_of_limit(findings, LIMIT_CPU_QUOTA);
    if (hot && quota)
        quota->summary = arena_printf(findings->arena, "%s; %s", quota->summary, hot->summary);
}

void rank_causes(struct triage *triage) {
    struct findings *findings = &triage->findings;
    findings_rank(findings);
    name_what_fills_heap(triage);
    name_what_uses_quota(findings);
    for (size_t i = 0; i < findings->list.count; i++) {
        struct finding *finding = findings->list.items[i];
        add_command(triage, finding, command_for(triage, finding));
        if (is_alarm(finding, FINDING_HOT_THREAD) || is_alarm(finding, FINDING_LIMIT))
            raise_above_symptoms(findings, i);
    }
}
