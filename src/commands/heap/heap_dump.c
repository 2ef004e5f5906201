#include "commands/heap/heap_dump.h"

#include <errno.h>
#include <fcntl.h>

#include "base/atomic_file.h"
#include "commands/framework/arguments.h"
#include "commands/heap/heap_hold.h"
#include "commands/io/signals.h"
#include "formats/hprof/hprof.h"

#define HIGHEST_GZIP_LEVEL 9

bool parse_gzip_level(const char *text, struct heap_dump_options *options) {
    uint64_t level;
    if (!parse_positive(text, "level of compression", HIGHEST_GZIP_LEVEL, &level))
        return false;
    options->gzip_level = (int)level;
    return true;
}

struct dump_job {
    const char *path;
    struct hprof_request request;
};

static bool cannot_write(const char *path, int failure, struct error *error) {
    return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(failure));
}

static bool write_dump(struct jvm_graph *scan, void *context, struct error *error) {
    struct dump_job *job = context;
    struct hprof_request *request = &job->request;
    const struct target *target = scan->walk.view->memory.target;
    request->time = target_time(target);
    if (ftruncate(request->fd, 0) != 0 || lseek(request->fd, 0, SEEK_SET) != 0)
        return cannot_write(job->path, errno, error);
    return write_hprof(scan, request, error) ||
           (request->write_errno && cannot_write(job->path, request->write_errno, error));
}

enum status dump_heap(const struct invocation *call) {
    const struct heap_dump_options *options = call->context;
    const char *path = options->path ?: options->gzip_level ? "heap.bin.gz" : "heap.bin";
    /* A heap holds secrets. A pipe or a device, which could block with the JVM held, exists too. */
    struct atomic_file file;
    if (!atomic_file_open(&file, AT_FDCWD, path, IF_EXISTS_FAIL, 0, 0600))
        return status_of(console_error("cannot write %s: %s", path,
                                       errno == EEXIST ? "it exists, and a dump replaces nothing"
                                                       : strerror(errno)));
    struct dump_job dump = {path, {file.fd, .gzip_level = options->gzip_level}};
    struct heap_job job = {write_dump, &dump, READS_FIELDS, .reads_content = true};
    struct heap_hold hold;
    bool is_written = heap_hold_run(&hold, call->shell, job);
    heap_hold_end(&hold);
    if (!is_written) {
        atomic_file_discard(&file);
        if (signals_cancelled())
            console_last_words("the dump was interrupted, so no file was written");
        return STATUS_FAILED;
    }
    int failure = atomic_file_end(&file, 0);
    if (failure)
        return status_of(console_error("cannot write %s: %s", path, strerror(failure)));
    if (dump.request.cut_arrays)
        console_warning("%" PRIu64 " arrays were cut short, because a record holds at most 4 GB",
                        dump.request.cut_arrays);
    write_line(console_out(), "heap written to %s", path);
    return report_coverage(&hold.scan.coverage);
}
