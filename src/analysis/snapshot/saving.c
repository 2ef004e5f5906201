#include <elf.h>
#include <fcntl.h>

#include "analysis/process/process_facts.h"
#include "analysis/snapshot/snapshot_parts.h"
#include "analysis/vitals/health.h"
#include "hotspot/code/stubs.h"
#include "target/process/process.h"

/* What lies above the oldest frame of a thread that is not Java's. The VM's record is named there.
 */
#define ABOVE_OLDEST_FRAME (8 * KIB)

struct cursor auxiliary_vector_of(struct snapshot *snapshot) {
    struct target *source = snapshot->files;
    while (source->snapshot)
        source = source->snapshot->files;
    if (source->can.use_procfs && !source->auxiliary_vector[0]) {
        AUTO_CLOSE int fd = openat(process_directory(source), "auxv", O_RDONLY | O_CLOEXEC);
        if (read(fd, source->auxiliary_vector, sizeof source->auxiliary_vector - 2 * WORD) < 0)
            source->auxiliary_vector[0] = AT_NULL;
    }
    size_t count = 0;
    while (source->auxiliary_vector[count] != AT_NULL)
        count += 2;
    return cursor_over(source->auxiliary_vector, (count + 2) * WORD);
}

uint64_t start_of_environment(struct snapshot *snapshot) {
    struct cursor vector = auxiliary_vector_of(snapshot);
    for (uint64_t type; (type = cursor_number(&vector, WORD)) != AT_NULL;) {
        uint64_t value = cursor_number(&vector, WORD);
        if (type == AT_RANDOM)
            return align_down(value, WORD);
    }
    return 0;
}

/* Only a Java thread's top is known. Above another's there may be anything. */
static uint64_t stack_end_of(struct snapshot *snapshot, const struct captured_thread *captured,
                             const struct thread_stack *thread) {
    struct range stack = captured->used_stack;
    uint64_t environment = start_of_environment(snapshot), oldest = stack.begin;
    for (size_t i = 0; i < thread->frame_count; i++)
        oldest = range_contains(stack, thread->frames[i].sp) ? MAX(oldest, thread->frames[i].sp)
                                                             : oldest;
    if (captured->copy.buffer)
        stack.end = MIN(stack.end, captured->copy.address + captured->copy.done);
    if (!captured->java || !range_contains(captured->java->stack, oldest))
        stack.end = MIN(stack.end, oldest + ABOVE_OLDEST_FRAME);
    if (range_contains(stack, environment))
        return environment;
    /* A core that has lost its auxiliary vector does not tell where the environment begins. */
    return !environment && thread->nid == snapshot->files->pid ? MIN(stack.end, oldest + WORD)
                                                               : stack.end;
}

static SavedThread__Capture capture_of(const struct captured_thread *captured,
                                       const struct thread_stack *thread) {
    return captured->has_ended         ? SAVED_THREAD__CAPTURE__CAPTURE_ENDED
           : captured->os.stopped      ? SAVED_THREAD__CAPTURE__CAPTURE_STOPPED
           : captured->is_sampled      ? SAVED_THREAD__CAPTURE__CAPTURE_SAMPLED
           : captured->os.asleep       ? SAVED_THREAD__CAPTURE__CAPTURE_ASLEEP
           : captured->os.left_running ? SAVED_THREAD__CAPTURE__CAPTURE_RUNNING
           : thread->did_not_stop      ? SAVED_THREAD__CAPTURE__CAPTURE_UNSTOPPABLE
                                       : SAVED_THREAD__CAPTURE__CAPTURE_NONE;
}

static bool save_numbers(struct snapshot *snapshot, uint64_t **field, size_t *count,
                         const uint64_t *numbers, size_t size) {
    *field = arena_copy(&snapshot->arena, numbers, size * WORD);
    *count = *field ? size : 0;
    return *field != NULL;
}

static bool save_registers(struct snapshot *snapshot, SavedThread *saved,
                           const struct target_thread *os) {
    uint64_t known[MAX_REGISTERS];
    size_t count = 0;
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        if (register_known(&os->registers, i))
            known[count++] = os->registers.value[i];
    saved->pc = os->registers.pc;
    saved->known_registers = os->registers.known;
    saved->thread_pointer = os->thread_pointer;
    saved->vector_granules = os->vector_granules;
    saved->call_number = os->stopped ? os->call_number : os->blocked_in.number;
    return save_numbers(snapshot, &saved->registers, &saved->n_registers, known, count) &&
           save_numbers(snapshot, &saved->status_registers, &saved->n_status_registers,
                        os->status_registers, os->stopped ? MAX_STATUS_REGISTERS : 0) &&
           save_numbers(snapshot, &saved->call_arguments, &saved->n_call_arguments,
                        os->blocked_in.arguments,
                        os->blocked_in.is_known ? COUNT_OF(os->blocked_in.arguments) : 0);
}

static bool save_io(struct snapshot *snapshot, SavedThread *thread, const struct io_wait *io) {
    SavedIo *saved = thread->io = saved_message(snapshot, &saved_io__descriptor);
    if (!saved)
        return false;
    saved->operation = io->operation;
    saved->other_pid = io->other.pid;
    saved->other_name = saved_text(snapshot, io->other.name);
    saved->is_closed = io->is_closed;
    return (saved->file = save_descriptor(snapshot, io->fd, &io->descriptor)) != NULL;
}

static bool save_thread(struct snapshot *snapshot, const struct captured_thread *captured,
                        const struct thread_stack *thread) {
    SavedThread *saved = SAVED_ADD(snapshot, snapshot->saved, threads, saved_thread);
    const struct java_thread *java = thread->java;
    if (!saved)
        return false;
    saved->id = thread->nid;
    saved->own_id = thread->namespace_nid ?: thread->nid;
    /* A Java thread has its name in the heap. */
    if (!java || !java->name || thread->nid == snapshot->files->pid)
        saved->name = saved_text(snapshot, thread->name);
    saved->capture = capture_of(captured, thread);
    saved->stack_end = stack_end_of(snapshot, captured, thread);
    saved->cpu_ns = thread->cpu_ns;
    saved->age_seconds = thread->times ? thread->times->age_seconds : 0;
    saved->nice = thread->times ? thread->times->nice : 0;
    uint64_t anchor[] = {java ? java->last_java_sp : 0, java ? java->last_java_fp : 0,
                         java ? java->last_java_pc : 0};
    return save_registers(snapshot, saved, &captured->os) &&
           save_numbers(snapshot, &saved->anchor, &saved->n_anchor, anchor,
                        java && !captured->os.stopped ? COUNT_OF(anchor) : 0) &&
           (!thread->io || save_io(snapshot, saved, thread->io));
}

static bool save_mapping(struct snapshot *snapshot, const struct mapping *mapping) {
    SavedMapping *saved = SAVED_ADD(snapshot, snapshot->saved, mappings, saved_mapping);
    if (!saved)
        return false;
    saved->begin = mapping->range.begin;
    saved->size = range_size(mapping->range);
    saved->file_offset = mapping->file_offset;
    saved->path = saved_text(snapshot, mapping->path);
    saved->flags = (mapping->readable ? PF_R : 0) | (mapping->writable ? PF_W : 0) |
                   (mapping->executable ? PF_X : 0);
    saved->is_deleted = mapping->deleted;
    return true;
}

static bool save_finding(struct snapshot *snapshot, const struct finding *finding) {
    SavedFinding *saved = SAVED_ADD(snapshot, snapshot->saved, findings, saved_finding);
    if (!saved)
        return false;
    saved->kind = saved_text(snapshot, finding_kind_name(finding->kind));
    saved->severity = saved_text(snapshot, severity_name(finding->severity));
    saved->summary = saved_text(snapshot, finding->summary);
    saved->next = saved_text(snapshot, finding->next);
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < finding->threads.count; i++)
        succeeded =
            SAVED_APPEND(snapshot, saved, threads, saved_text(snapshot, finding->threads.items[i]));
    for (size_t i = 0; succeeded && i < finding->evidence.count; i++)
        succeeded = SAVED_APPEND(snapshot, saved, evidence,
                                 saved_text(snapshot, finding->evidence.items[i]));
    return succeeded;
}

bool save_facts(struct snapshot *snapshot, struct debuggee *debuggee, const struct dump *dump) {
    const struct target *source = debuggee->target;
    const struct diagnosis *diagnosis = dump->diagnosis;
    SavedJvm *saved = snapshot->saved;
    saved->pid = source->pid;
    saved->time_ns = dump->time.tv_sec * 1000000000 + dump->time.tv_nsec;
    saved->is_time_of_file = dump->is_time_of_file;
    saved->signature_mask = source->signature_mask;
    saved->was_truncated = source->is_truncated;
    saved->has_own_ids = source->can.tell_own_ids;
    /* The search for it in a stripped libjvm reads all of that library's data. */
    if (debuggee->jvm.libjvm)
        list_stub_routines(&debuggee->view);
    saved->stub_list = debuggee->jvm.stub_list;
    bool succeeded =
        save_process_facts(snapshot, debuggee->target) && save_health(snapshot, debuggee);
    for (size_t i = 0; succeeded && i < source->mappings.count; i++)
        succeeded = save_mapping(snapshot, &source->mappings.items[i]);
    for (size_t i = 0; succeeded && i < debuggee->capture.threads.count; i++)
        succeeded = save_thread(snapshot, &debuggee->capture.threads.items[i], &dump->threads[i]);
    for (size_t i = 0; succeeded && i < diagnosis->findings.list.count; i++)
        succeeded = save_finding(snapshot, diagnosis->findings.list.items[i]);
    succeeded = succeeded && snapshot_load_saved(snapshot);
    for (size_t i = 0; succeeded && i < diagnosis->overdue.count; i++)
        saved_thread(&snapshot->target, diagnosis->overdue.items[i]->nid)->is_overdue = true;
    return succeeded;
}
