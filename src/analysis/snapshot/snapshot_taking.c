/*
 * The JVM is dumped as for `stack`. The same questions are then put to a snapshot that answers from
 * the bytes of that dump, and keeps those that are asked for. Its stacks must be the same again.
 */
#include "analysis/addresses/location_details.h"
#include "analysis/locks/virtual_scan.h"
#include "analysis/snapshot/snapshot_parts.h"
#include "base/log.h"
#include "hotspot/flags.h"
#include "hotspot/gc/heap_summary.h"
#include "hotspot/threads/virtual_threads.h"
#include "hotspot/threads/vm_mutexes.h"
#include "session/read_log.h"
#include "target/memory_copy.h"

/* The last holds the JVM throughout. */
#define MOST_ATTEMPTS 3

static const struct dump_request REQUEST = {.cpu_times = true, .details = true};

static bool is_same_frame(const struct frame *a, const struct frame *b) {
    return a->pc == b->pc && a->site->kind == b->site->kind && a->site->bci == b->site->bci &&
           a->site->line == b->site->line && strcmp(a->site->name ?: "", b->site->name ?: "") == 0;
}

static bool is_same_stack(const struct thread_stack *a, const struct thread_stack *b) {
    bool is_same =
        a->nid == b->nid && a->frame_count == b->frame_count && a->lock_count == b->lock_count;
    for (size_t i = 0; is_same && i < a->frame_count; i++)
        is_same = is_same_frame(&a->frames[i], &b->frames[i]);
    for (size_t i = 0; is_same && i < a->lock_count; i++)
        is_same = a->locks[i].object.address == b->locks[i].object.address;
    return is_same;
}

/* It takes the stack from each thread that differs, and returns how many do. */
static size_t drop_differing(struct taken_snapshot *taken, const struct dump *again, size_t count) {
    size_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread_stack *thread = &taken->dump->threads[i];
        if (i < again->thread_count && is_same_stack(thread, &again->threads[i]))
            continue;
        log_debug("snapshot: the stack of thread %d is not the same again", thread->nid);
        SavedThread *saved = saved_thread(taken->copy->target, thread->nid);
        static uint64_t no_anchor[3];
        saved->pc = saved->n_registers = saved->known_registers = 0;
        saved->anchor = no_anchor;
        saved->n_anchor = COUNT_OF(no_anchor);
        differing++;
    }
    return differing;
}

static bool ask_about_frames(struct debuggee *copy, const struct dump *dump, struct error *error) {
    struct address_map seen = {0};
    ARRAY_OF(uint64_t) pcs = {0};
    bool succeeded = true;
    for (const struct thread_stack *thread = dump->threads;
         thread < dump->threads + dump->thread_count; thread++)
        for (const struct frame *frame = thread->frames;
             succeeded && frame < thread->frames + thread->frame_count; frame++)
            if (frame->pc && !address_map_get(&seen, frame->pc))
                succeeded =
                    address_map_put(&seen, frame->pc, frame) && ARRAY_APPEND(&pcs, &frame->pc, 1);
    succeeded = succeeded ? debuggee_classify(copy, pcs.items, pcs.count, error) != NULL
                          : error_no_memory(error);
    address_map_clear(&seen);
    free(pcs.items);
    return succeeded;
}

/* What cannot be read of these is missed only by whoever asks for it. */
static void ask_about_vm(struct view *view) {
    struct error ignored;
    flags_read(view, false, &(struct flag_values){0}, &ignored);
    owned_vm_mutexes(view);
    heap_summary_read(view, &(struct heap_summary){0}, &ignored);
}

static bool open_copy(struct taken_snapshot *taken, struct debuggee *debuggee, struct read_log *log,
                      bool has_unmounted, struct error *error) {
    struct snapshot *snapshot = snapshot_create(debuggee->target);
    if (snapshot && !(snapshot->recording = recording_create(debuggee->target)))
        snapshot->files = NULL; /* which is not its own to destroy */
    if (snapshot && snapshot->recording) {
        snapshot->saved->has_unmounted_threads = has_unmounted;
        read_log_replay(log, snapshot->recording);
    }
    if (!snapshot || !snapshot->recording || log->has_failed ||
        !save_facts(snapshot, debuggee, taken->dump)) {
        target_destroy(snapshot ? &snapshot->target : NULL);
        return error_no_memory(error);
    }
    struct debuggee_options options = {.native_lines = debuggee->modules.has_all_lines,
                                       .cancel = debuggee->stop.options.cancel};
    taken->copy = debuggee_adopt(&snapshot->target, &options, error);
    /* The search that recovers them reads the whole core, which would all go into the snapshot. */
    if (taken->copy && debuggee->jvm.layout.has[NEED_THREADS] &&
        !taken->copy->jvm.layout.has[NEED_THREADS])
        return error_set(error, ERROR_BAD_DATA,
                         "a core that has lost libjvm's variables cannot be shrunk");
    return taken->copy != NULL;
}

static bool ask_again(struct taken_snapshot *taken, struct debuggee *debuggee,
                      struct diagnosis_options options, size_t *differing, struct error *error) {
    const struct dump *again = debuggee_diagnose(taken->copy, &REQUEST, options, error);
    if (!again)
        return false;
    taken->pause_us += taken->dump->pause_us;
    *differing = drop_differing(taken, again, debuggee->capture.threads.count);
    load_for_debuggers(taken->copy);
    ask_about_vm(&taken->copy->view);
    return ask_about_frames(taken->copy, taken->dump, error) &&
           debuggee->target->operations->check_alive(debuggee->target, error);
}

static bool attempt(struct taken_snapshot *taken, struct debuggee *debuggee, bool has_unmounted,
                    size_t *differing, struct error *error) {
    struct diagnosis_options options = {.all_virtual = has_unmounted};
    struct read_log log;
    read_log_begin(&log, debuggee);
    taken->dump = debuggee_diagnose(debuggee, &REQUEST, options, error);
    bool is_open =
        taken->dump && open_copy(taken, debuggee, &log, has_unmounted, error) && taken->copy;
    read_log_end(&log);
    return is_open && ask_again(taken, debuggee, options, differing, error) &&
           (redact_stacks(taken->copy) || error_no_memory(error));
}

bool snapshot_dump_held(struct taken_snapshot *taken, struct debuggee *debuggee,
                        struct virtual_index *index, struct error *error) {
    taken->dump =
        debuggee_diagnose(debuggee, &REQUEST, (struct diagnosis_options){.index = index}, error);
    return taken->dump != NULL;
}

/* The JVM stands still, so nothing need be logged. */
static bool take_with_heap(struct taken_snapshot *taken, struct debuggee *debuggee,
                           size_t *differing, struct error *error) {
    struct read_log log = {.debuggee = debuggee, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!check_has_heap(debuggee->target, "the Java heap", error) ||
        (!taken->dump && !snapshot_dump_held(taken, debuggee, NULL, error)) ||
        !open_copy(taken, debuggee, &log, true, error))
        return false;
    taken->copy->target->snapshot->saved->has_heap = true;
    if (!save_heap(taken->copy, taken->is_heap_copied, error) ||
        !ask_again(taken, debuggee, (struct diagnosis_options){0}, differing, error))
        return false;
    recording_load_whole_pages(taken->copy->target->snapshot->recording);
    return true;
}

static bool includes_unmounted(struct debuggee *debuggee, struct snapshot_options options) {
    AUTO_VIEW struct view view;
    view_open(&view, &debuggee->jvm, NULL);
    if (debuggee->target->snapshot)
        return debuggee->target->snapshot->saved->has_unmounted_threads;
    return options.all_virtual || !has_many_virtual_threads(&view);
}

bool snapshot_take(struct taken_snapshot *taken, struct debuggee *debuggee,
                   struct snapshot_options options, struct error *error) {
    bool has_unmounted = includes_unmounted(debuggee, options), succeeded = true;
    size_t differing = 1;
    if (options.heap)
        succeeded = take_with_heap(taken, debuggee, &differing, error);
    for (unsigned attempts = debuggee_runs(debuggee) ? 1 : MOST_ATTEMPTS;
         succeeded && !options.heap && differing && attempts <= MOST_ATTEMPTS; attempts++) {
        struct hold hold = {0};
        uint64_t began_us = monotonic_us();
        bool holds = attempts == MOST_ATTEMPTS && debuggee_runs(debuggee);
        debuggee_close(taken->copy);
        taken->copy = NULL;
        succeeded = (!holds || hold_begin(&hold, &debuggee->stop, error)) &&
                    attempt(taken, debuggee, has_unmounted, &differing, error);
        hold_end(&hold);
        taken->pause_us += holds ? monotonic_us() - began_us : 0;
    }
    if (succeeded && differing)
        warnings_add(
            &debuggee->warnings,
            "the %s of %zu %s left out of the snapshot, as %s could not be read in one piece",
            plural(differing, "stack", "stacks"), differing,
            plural(differing, "thread is", "threads are"), plural(differing, "it", "they"));
    return succeeded;
}

static bool list_outside_pieces(struct snapshot *snapshot, enum byte_use use, span_list *spans) {
    bool succeeded = recording_list(snapshot->recording, use, spans);
    size_t count = 0;
    for (size_t i = 0; i < spans->count; i++)
        if (!span_holding(snapshot->pieces.items, snapshot->pieces.count, spans->items[i].address))
            spans->items[count++] = spans->items[i];
    spans->count = count;
    return succeeded;
}

static bool pack_memory(struct snapshot *snapshot, struct writer *bytes) {
    SavedJvm *saved = snapshot->saved;
    span_list pieces = {0};
    bool succeeded = list_outside_pieces(snapshot, BYTE_READ, &pieces);
    uint64_t end = 0;
    for (const struct span *piece = pieces.items; succeeded && piece < pieces.items + pieces.count;
         piece++) {
        if (piece->address == end)
            saved->pieces[saved->n_pieces - 1] += piece->size;
        else
            succeeded = SAVED_APPEND(snapshot, saved, pieces, piece->address - end) &&
                        SAVED_APPEND(snapshot, saved, pieces, piece->size);
        write_bytes(bytes, piece->buffer, piece->size);
        end = piece->address + piece->size;
    }
    free(pieces.items);
    saved->memory = (ProtobufCBinaryData){bytes->size, (uint8_t *)bytes->bytes};
    return succeeded && !bytes->out_of_memory && !recording_has_failed(snapshot->recording);
}

static bool pack_notes(struct snapshot *snapshot, struct writer *notes) {
    const uint32_t version = SNAPSHOT_VERSION;
    AUTO_WRITER struct writer memory = {0};
    if (!pack_memory(snapshot, &memory) || !snapshot_load_saved(snapshot))
        return false;
    size_t size = sizeof version + saved_jvm__get_packed_size(snapshot->saved);
    AUTO_FREE uint8_t *content = malloc(size);
    if (!content)
        return false;
    saved_jvm__pack(snapshot->saved, mempcpy(content, &version, sizeof version));
    /* Ours comes first, so that a file that is cut short is still known for what it is. */
    core_add_note(notes, SNAPSHOT_NOTE_OWNER, SNAPSHOT_NOTE_TYPE, content, size);
    core_add_standard_notes(notes, &snapshot->target, auxiliary_vector_of(snapshot));
    return !notes->out_of_memory;
}

uint64_t snapshot_write(struct taken_snapshot *taken, struct output_stream *out,
                        struct core_progress progress, struct error *error) {
    struct snapshot *snapshot = taken->copy->target->snapshot;
    AUTO_WRITER struct writer notes = {0};
    span_list loaded = {0};
    uint64_t size = 0;
    if (pack_notes(snapshot, &notes) && list_outside_pieces(snapshot, BYTE_LOADED, &loaded) &&
        ARRAY_APPEND(&loaded, snapshot->pieces.items, snapshot->pieces.count)) {
        sort_by_address(loaded.items, loaded.count, sizeof *loaded.items);
        size = core_write(out, &snapshot->target, cursor_over(notes.bytes, notes.size), loaded,
                          progress, error);
    } else {
        error_no_memory(error);
    }
    free(loaded.items);
    return size;
}

void taken_snapshot_clear(struct taken_snapshot *taken) {
    debuggee_close(taken->copy);
    *taken = (struct taken_snapshot){0};
}
