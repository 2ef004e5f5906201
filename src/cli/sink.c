#include "cli/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "cli/signals.h"
#include "output/writer.h"

struct sink *sink_open(const char *path, bool appends) {
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC | O_NOCTTY, 0666);
    struct sink *sink = fd < 0 ? NULL : calloc(1, sizeof *sink + strlen(path) + 1);
    if (!sink) {
        close_variable(&fd);
        return NULL;
    }
    sink->fd = fd;
    sink->must_be_emptied = !appends;
    memcpy(sink->path, path, strlen(path) + 1);
    return sink;
}

static void empty_once(struct sink *sink) {
    if (sink->must_be_emptied && ftruncate(sink->fd, 0) != 0 && errno != EINVAL) /* a device */
        sink->write_errno = errno;
    sink->must_be_emptied = false;
}

bool sink_close(struct sink *sink) {
    empty_once(sink);
    int failure = close(sink->fd) == 0 ? sink->write_errno : sink->write_errno ?: errno;
    if (failure) {
        AUTO_WRITER struct writer line = {0};
        write_line(&line, "jhsdb-c: cannot write %s: %s", sink->path, strerror(failure));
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
    empty_once(sink);
    ssize_t written = sink->write_errno ? 0 : write(sink->fd, bytes, size);
    if (written < 0 && errno != EAGAIN && errno != EINTR)
        sink->write_errno = errno;
    return (size_t)MAX(written, 0);
}
