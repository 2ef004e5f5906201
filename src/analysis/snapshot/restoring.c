/* What was concluded from watching the JVM and from /proc cannot be worked out again. */
#include "analysis/process/process_facts.h"
#include "analysis/snapshot/snapshot_parts.h"

void restore_findings(const struct snapshot *snapshot, struct findings *findings) {
    struct arena *arena = findings->arena;
    for (size_t i = 0; i < snapshot->saved->n_findings; i++) {
        const SavedFinding *saved = snapshot->saved->findings[i];
        enum finding_kind kind = 0;
        enum severity severity = SEVERITY_PROBLEM;
        while (kind < FINDING_KIND_COUNT && strcmp(finding_kind_name(kind), saved->kind) != 0)
            kind++;
        while (severity < SEVERITY_NOTE && strcmp(severity_name(severity), saved->severity) != 0)
            severity++;
        if (kind == FINDING_KIND_COUNT)
            continue;
        struct finding *finding =
            finding_add(findings, kind, severity, "%s", text_of_saved(arena, saved->summary) ?: "");
        finding->next = text_of_saved(arena, saved->next) ?: "";
        for (size_t j = 0; j < saved->n_threads; j++)
            finding_add_thread(finding, text_of_saved(arena, saved->threads[j]) ?: "");
        for (size_t j = 0; j < saved->n_evidence; j++)
            finding_add_evidence(finding, "%s", text_of_saved(arena, saved->evidence[j]) ?: "");
    }
}

struct io_wait *restore_io_wait(const SavedThread *thread, struct arena *arena) {
    const SavedIo *saved = thread->io;
    if (!saved || !saved->file || saved->operation == IO_NONE || saved->operation > IO_LOCK)
        return NULL;
    struct io_wait io = {(enum io_operation)saved->operation,
                         saved->file->fd,
                         descriptor_of_saved(saved->file, arena),
                         {saved->other_pid, text_of_saved(arena, saved->other_name)},
                         .is_closed = saved->is_closed};
    return arena_copy(arena, &io, sizeof io);
}
