#include "cli/heap_dump.h"

#include <errno.h>
#include <fcntl.h>

#include "base/atomic_file.h"
#include "cli/arguments.h"
#include "cli/heap_hold.h"
#include "cli/signals.h"
#include "output/hprof.h"

#define HIGHEST_GZIP_LEVEL 9

bool parse_gzip_level(const char *text, struct heap_dump_options *options) {
    uint64_t level;
    if (!parse_positive(text, "level of compression", HIGHEST_GZIP_LEVEL, &level))
        return false;
    options->gzip_level = (int)level;
    return true;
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
    struct hprof_request request = {file.fd, .gzip_level = options->gzip_level};
    struct heap_hold hold;
    struct error error;
    bool is_held = heap_hold_begin(&hold, call->session, READS_FIELDS);
    request.time = is_held && !hold.inspection.jvm->memory.target->is_live
                       ? hold.inspection.jvm->memory.target->written
                       : time(NULL);
    bool is_written = is_held && write_hprof(&hold.scan, &request, &error);
    heap_hold_end(&hold);
    if (is_written)
        request.write_errno = atomic_file_end(&file, request.write_errno);
    else
        atomic_file_discard(&file);
    if (!is_written || request.write_errno) {
        if (signals_cancelled())
            console_last_words("the dump was interrupted, so no file was written");
        else if (request.write_errno)
            console_error("cannot write %s: %s", path, strerror(request.write_errno));
        else if (is_held)
            console_report(&error);
        return STATUS_FAILED;
    }
    if (request.cut_arrays)
        console_warning("%" PRIu64 " arrays were cut short, because a record holds at most 4 GB",
                        request.cut_arrays);
    write_line(console_out(), "heap written to %s", path);
    return report_coverage(&hold.scan.coverage);
}
