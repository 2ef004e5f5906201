#include "commands/incident/watch_incident.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/input/scratch_file.h"
#include "base/quantity.h"
#include "commands/heap/retention_commands.h"
#include "commands/io/signals.h"
#include "commands/vm/snapshot.h"
#include "render/html/triage_html.h"
#include "render/json/findings_json.h"
#include "render/triage/triage_output.h"

#define TRACER_WAIT_US 1000000 /* another watch may be taking its snapshot of the same stall */
#define TRACER_POLL_US 5000
#define MOST_FOR_REPORTS (256 * KIB)

struct record_job {
    struct invocation *call;
    struct folder *folder;
    struct incident *incident;
    struct arena arena;
    struct stem stem;
    int pid;
    int snapshot_fd; /* of a file or of memory; -1 if there is none */
    bool has_heap;
    const char *snapshot, *text, *json, *page; /* the paths of those that were saved */
    text_list omissions;

    struct shell shell; /* of the snapshot */
    struct retention_report heap;
    struct triage triage;
    enum { OF_NOTHING, OF_SNAPSHOT, OF_LIVE_JVM } report;
};

static const char *path_of(struct record_job *job, const char *ending) {
    const char *folder = job->folder->path;
    return arena_printf(&job->arena, "%s%s%s.%s", folder, ends_with(folder, "/") ? "" : "/",
                        job->stem.text, ending);
}

static void note_omission(struct record_job *job, const char *what, const struct error *error) {
    const char *text =
        arena_printf(&job->arena, "%s%s%s", what, *error->message ? ": " : "", error->message);
    if (!signals_cancelled())
        console_warning("%s", text);
    (void)ARENA_APPEND(&job->arena, &job->omissions, text);
}

static bool take_snapshot(struct record_job *job, int fd, bool heap, uint64_t most_bytes,
                          struct error *error) {
    struct invocation step = *job->call;
    step.error = error;
    for (uint64_t deadline_us = monotonic_us() + TRACER_WAIT_US;; usleep(TRACER_POLL_US)) {
        struct snapshot_result result = {.path = "the snapshot"};
        *error = (struct error){0};
        bool succeeded =
            snapshot_to(&step, fd, (struct snapshot_options){.heap = heap}, most_bytes, &result);
        job->incident->pause_us += result.pause_us;
        if (succeeded || error->code != ERROR_PERMISSION || monotonic_us() > deadline_us)
            return succeeded;
    }
}

static uint64_t room_for_snapshot(const struct record_job *job) {
    uint64_t room = folder_room(job->folder, &job->stem);
    return room - MIN(room / 4, MOST_FOR_REPORTS);
}

/* The JVM is not held for a heap that could not be kept. */
static bool save_with_heap(struct record_job *job, struct error *error) {
    struct atomic_file draft;
    if (!folder_open(job->folder, error))
        return false;
    uint64_t room = room_for_snapshot(job), used = job->incident->heap_used;
    if (is_measured(used) && used > room)
        return error_set(error, ERROR_SYSTEM,
                         "it has %s in use, and --max-size and the disk leave room for %s",
                         spell_size(used).text, spell_size(room).text);
    if (!folder_draft(job->folder, &job->stem, "snapshot", &draft, error))
        return false;
    if (!take_snapshot(job, draft.fd, true, room, error)) {
        atomic_file_discard(&draft);
        return false;
    }
    if (!folder_commit(job->folder, &job->stem, &draft, error))
        return false;
    job->snapshot = path_of(job, "snapshot");
    job->snapshot_fd = open(job->snapshot, O_RDONLY | O_CLOEXEC);
    return true;
}

/* It goes through memory, so that a slow disk does not delay it, and a full one leaves a report. */
static bool save_without_heap(struct record_job *job, struct error *error) {
    AUTO_CLOSE int memory = memory_scratch_open("snapshot");
    if (memory < 0)
        return error_set(error, ERROR_SYSTEM, "%s", strerror(errno));
    if (!take_snapshot(job, memory, false, UINT64_MAX, error))
        return false;
    job->snapshot_fd = dup(memory);
    size_t size = (size_t)lseek(memory, 0, SEEK_END);
    if (!folder_open(job->folder, error))
        return false;
    uint64_t room = room_for_snapshot(job);
    if (size > room)
        return error_set(error, ERROR_SYSTEM,
                         "it takes %s, and --max-size and the disk leave room for %s",
                         spell_size(size).text, spell_size(room).text);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, memory, 0);
    if (bytes == MAP_FAILED)
        return error_no_memory(error);
    if (folder_put(job->folder, &job->stem, "snapshot", bytes, size, error))
        job->snapshot = path_of(job, "snapshot");
    munmap(bytes, size);
    return job->snapshot != NULL;
}

static void save_snapshot(struct record_job *job) {
    struct error error = {0}, heap_error = {0};
    if (job->incident->wants_heap)
        restore_scheduling(job->incident->usual);
    job->has_heap = job->incident->wants_heap && save_with_heap(job, &heap_error);
    if (!job->has_heap && !save_without_heap(job, &error))
        note_omission(job, "the snapshot was not saved", &error);
    else if (job->incident->wants_heap && !job->has_heap)
        note_omission(job, "the heap was left out", &heap_error);
}

/* Always that of the snapshot, so that the JVM is not held a second time. */
static const struct retention_report *analyse_heap(void *context) {
    struct record_job *job = context;
    struct invocation step = *job->call;
    struct error error = {0};
    step.shell = &job->shell;
    step.error = &error;
    return job->shell.debuggee && report_heap(&step, &job->heap) ? &job->heap : NULL;
}

static bool examine(struct record_job *job, struct debuggee *debuggee, const char *path,
                    struct error *error) {
    triage_clear(&job->triage);
    job->triage = (struct triage){0};
    return triage_jvm(
        debuggee,
        &(struct triage_request){
            .core_path = path, .heap = job->has_heap, .analyse_heap = analyse_heap, .context = job},
        &job->triage, error);
}

static void make_report(struct record_job *job) {
    const struct incident *incident = job->incident;
    struct error error = {0};
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", job->snapshot_fd);
    if (job->snapshot_fd >= 0)
        shell_attach(&job->shell, (struct debuggee_options){.core.path = path});
    /* If a brief condition has fired too, it is that instant which matters. */
    bool is_trend = true;
    for (size_t i = 0; i < incident->fired_count; i++)
        is_trend &= MEASURES[incident->fired[i]->measure].is_trend;
    if ((is_trend || !job->shell.debuggee) &&
        examine(job, job->call->shell->debuggee, NULL, &error)) {
        job->report = OF_LIVE_JVM;
        job->incident->pause_us += job->triage.pause_us;
    } else if (job->shell.debuggee &&
               examine(job, job->shell.debuggee, path_of(job, "snapshot"), &error)) {
        job->report = OF_SNAPSHOT;
    } else {
        note_omission(job, "the JVM could not be diagnosed", &error);
    }
}

static void write_trigger(struct writer *out, const struct record_job *job) {
    const struct incident *incident = job->incident;
    const struct reading *now = &incident->history->now;
    write_format(out, "%s JVM %d: ", spell_utc(now->time).text, job->pid);
    for (size_t i = 0; i < incident->fired_count; i++) {
        enum measure measure = incident->fired[i]->measure;
        write_format(out, "%s%s", i ? ", " : "", incident->fired[i]->text);
        if (MEASURES[measure].meaning)
            write_format(out, " (%s %s)", spell_measure(measure, now->of[measure]).text,
                         MEASURES[measure].meaning);
    }
    write_literal(out, "\n");
}

static void write_preface(struct writer *out, const struct record_job *job) {
    write_trigger(out, job);
    if (job->snapshot)
        write_line(out, "Snapshot: %s", job->snapshot);
    for (size_t i = 0; i < job->omissions.count; i++)
        write_line(out, "Incomplete: %s.", job->omissions.items[i]);
    if (job->report)
        write_literal(out, job->report == OF_SNAPSHOT
                               ? "This report is of the snapshot's instant.\n\n"
                               : "This report is of the two seconds after the snapshot.\n\n");
}

static void write_report_text(struct writer *out, const struct record_job *job) {
    write_preface(out, job);
    if (job->report)
        write_triage_text(out, &job->triage, false);
    write_literal(out, "\nThe minute before:\n");
    write_measure_history(out, job->incident->history, REMEMBERED_SECONDS);
}

static void write_report_page(struct writer *out, const struct record_job *job) {
    AUTO_WRITER struct writer preface = {0};
    AUTO_WRITER struct writer history = {0};
    write_preface(&preface, job);
    write_measure_history(&history, job->incident->history, REMEMBERED_SECONDS);
    write_triage_page(
        out, &(struct triage_page){&job->triage, writer_string(&preface), writer_string(&history)});
    out->out_of_memory |= preface.out_of_memory || history.out_of_memory;
}

static void put_trigger(yajl_gen json, const struct record_job *job) {
    const struct incident *incident = job->incident;
    const struct reading *now = &incident->history->now;
    json_string(json, "event", "fired");
    json_string(json, "fired_at", spell_utc(now->time).text);
    JSON_ARRAY (json, "conditions") {
        for (size_t i = 0; i < incident->fired_count; i++) {
            enum measure measure = incident->fired[i]->measure;
            JSON_OBJECT (json, NULL) {
                json_string(json, "condition", incident->fired[i]->text);
                json_measure(json, "value", measure, now->of[measure]);
            }
        }
    }
    json_string(json, "snapshot", job->snapshot);
    JSON_ARRAY (json, "omissions")
        for (size_t i = 0; i < job->omissions.count; i++)
            json_string(json, NULL, job->omissions.items[i]);
}

static void write_report_json(struct writer *out, const struct record_job *job) {
    JSON_RECORD (json, out) {
        put_trigger(json, job);
        if (job->report) {
            json_string(json, "report_of", job->report == OF_SNAPSHOT ? "snapshot" : "live");
            json_triage(json, &job->triage);
        }
        json_history(json, job->incident->history);
    }
}

static const char *save_report(struct record_job *job, const char *ending,
                               void (*write)(struct writer *out, const struct record_job *job)) {
    AUTO_WRITER struct writer out = {0};
    struct error error = {0};
    write(&out, job);
    if (out.out_of_memory
            ? error_no_memory(&error)
            : folder_put(job->folder, &job->stem, ending, out.bytes, out.size, &error))
        return path_of(job, ending);
    note_omission(job, arena_printf(&job->arena, "the .%s report was not saved", ending), &error);
    return NULL;
}

static void render_text(struct writer *out, const void *part) {
    const struct record_job *job = part;
    write_trigger(out, job);
    if (job->report) {
        write_literal(out, "  ");
        write_triage_line(out, &job->triage);
    }
    if (job->text || job->snapshot)
        write_line(out, "  %s", job->text ?: job->snapshot);
}

static void render_json(struct writer *out, const void *part) {
    const struct record_job *job = part;
    JSON_RECORD (json, out) {
        put_trigger(json, job);
        json_number(json, "pid", job->pid);
        json_string(json, "text_report", job->text);
        json_string(json, "json_report", job->json);
        json_string(json, "html_report", job->page);
        json_unsigned(json, "pause_us", job->incident->pause_us);
        if (job->report)
            json_findings(json, &job->triage.findings);
    }
}

void record_incident(struct invocation *call, struct folder *folder, struct incident *incident) {
    static const renderer RENDER[FORMAT_COUNT] = {
        [FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json};
    int pid = debuggee_summary(call->shell->debuggee)->pid;
    struct record_job job = {call,
                             folder,
                             incident,
                             .pid = pid,
                             .snapshot_fd = -1,
                             .stem = stem_of(incident->history->now.time, pid,
                                             MEASURES[incident->fired[0]->measure].name)};
    save_snapshot(&job);
    restore_scheduling(incident->usual);
    if (job.snapshot_fd >= 0 || !signals_cancelled()) {
        make_report(&job);
        job.text = save_report(&job, "txt", write_report_text);
        job.json = save_report(&job, "json", write_report_json);
        job.page = job.report ? save_report(&job, "html", write_report_page) : NULL;
        emit_with(call, RENDER, &job);
    }
    incident->is_saved = job.snapshot && job.text && job.json;
    triage_clear(&job.triage);
    arena_clear(&job.heap.arena);
    shell_end(&job.shell);
    close_variable(&job.snapshot_fd);
    arena_clear(&job.arena);
}
