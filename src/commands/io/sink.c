#include "commands/io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/writer.h"
#include "commands/io/signals.h"

struct sink *sink_open(const char *path, bool appends) {
    struct sink *sink = calloc(1, sizeof *sink + strlen(path) + 1);
    if (!sink ||
        !atomic_file_open(&sink->file, AT_FDCWD, path,
                          appends ? IF_EXISTS_APPEND : IF_EXISTS_OVERWRITE, O_NONBLOCK, 0666)) {
        free(sink);
        return NULL;
    }
    sink->fd = sink->file.fd;
    memcpy(sink->path, path, strlen(path) + 1);
    return sink;
}

bool sink_close(struct sink *sink) {
    bool has_gap = sink->is_cut_short && !sink->file.is_stream;
    if (has_gap && (sink->whole_size <= 0 || ftruncate(sink->fd, sink->whole_size) != 0))
        sink->write_errno = sink->write_errno ?: ECANCELED;
    int failure = atomic_file_end(&sink->file, sink->write_errno);
    if (failure) {
        AUTO_WRITER struct writer line = {0};
        write_line(&line, "jhsdb-c: cannot write %s: %s", sink->path,
                   failure == ECANCELED ? "the output was cut short" : strerror(failure));
        (void)fputs(writer_string(&line), stderr);
    }
    free(sink);
    return !failure;
}

bool sink_is_writable(const struct sink *sink, int timeout_ms) {
    struct pollfd watched = {.fd = sink->fd, .events = POLLOUT};
    int ready;
    do
        ready = poll(&watched, 1, timeout_ms);
    while (ready < 0 && errno == EINTR && !signals_cancelled());
    return ready > 0;
}

size_t sink_write(struct sink *sink, const char *bytes, size_t size) {
    ssize_t written = sink->write_errno ? 0 : write(sink->fd, bytes, size);
    if (written < 0 && errno != EAGAIN && errno != EINTR)
        sink->write_errno = errno;
    return (size_t)MAX(written, 0);
}
