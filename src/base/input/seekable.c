#include "base/input/seekable.h"

#include <errno.h>
#include <fcntl.h>

#include "base/input/sparse_copy.h"

#define FIRST_BYTES 16

static bool copy_stream(struct seekable_input *input, struct input_stream *stream,
                        struct sparse_copy *copy, size_limit limit, struct error *error) {
    uint8_t first[FIRST_BYTES];
    uint64_t most = UINT64_MAX;
    const uint8_t *bytes;
    size_t size = 1;
    while (size && input->size < most && input_stream_next(stream, &bytes, &size, &input->damage)) {
        /* A pipe may give its first bytes one by one. */
        if (size && input->size < sizeof first) {
            memcpy(first + input->size, bytes, MIN(size, sizeof first - input->size));
            most = input->size + size < sizeof first ? most : limit(first, sizeof first);
        }
        if (!sparse_copy_add(copy, bytes, size, error))
            return false;
        input->size += size;
    }
    if (input->damage.code && (input->damage.code != ERROR_BAD_DATA || !input->size)) {
        *error = input->damage;
        return false;
    }
    input->fd = sparse_copy_finish(copy, error);
    return input->fd >= 0;
}

bool seekable_input_open(struct seekable_input *input, const char *path, struct input_watch watch,
                         size_limit limit, uint64_t spare_memory, struct error *error) {
    *input = (struct seekable_input){.fd = -1};
    AUTO_INPUT_STREAM struct input_stream *stream = input_stream_open(path, watch, error);
    if (!stream)
        return false;
    const struct input_source *source = input_stream_source(stream);
    input->name = source->name;
    input->written = source->written;
    if (source->is_regular && !source->compression) {
        input->size = source->size;
        input->fd = fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
        return input->fd >= 0 ||
               error_set(error, ERROR_SYSTEM, "cannot open %s: %s", input->name, strerror(errno));
    }
    AUTO_SPARSE_COPY struct sparse_copy *copy = sparse_copy_begin(input->name, spare_memory, error);
    return copy && copy_stream(input, stream, copy, limit, error);
}
