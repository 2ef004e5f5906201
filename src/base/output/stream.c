#include "base/output/stream.h"

#include <errno.h>
#include <strings.h>

#include "base/input/libarchive.h"
#include "base/output/atomic_file.h"

static bool fail(const struct output_stream *stream, struct error *error) {
    int number = errno;
    return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", stream->name,
                     !stream->archive || number == ENOSPC || number == EDQUOT || number == EFBIG || number == EPIPE ? strerror(number) : stream->library->error_string(stream->archive) ?: "the compressor has failed");
}

bool output_stream_begin(struct output_stream *stream, int fd, const char *name,
                         struct error *error) {
    const char *suffix = strrchr(name, '.') ?: "";
    bool is_zstd = strcasecmp(suffix, ".zst") == 0;
    *stream = (struct output_stream){fd, .name = name};
    if (!is_zstd && strcasecmp(suffix, ".gz") != 0)
        return true;
    const struct libarchive *library = stream->library = libarchive_load(name, error);
    if (!library)
        return false;
    struct archive *archive = stream->archive = library->write_new();
    struct archive_entry *entry = archive ? library->entry_new() : NULL;
    if (!entry)
        return error_no_memory(error);
    library->entry_set_filetype(entry, AE_IFREG);
    /* A heap is large and its user waits, so the fastest level is the right one. */
    bool has_begun = (is_zstd ? library->write_add_filter_zstd
                              : library->write_add_filter_gzip)(archive) == ARCHIVE_OK &&
                     library->write_set_options(archive, "compression-level=1") == ARCHIVE_OK &&
                     library->write_set_format_raw(archive) == ARCHIVE_OK &&
                     library->write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
                     library->write_open_fd(archive, fd) == ARCHIVE_OK &&
                     library->write_header(archive, entry) == ARCHIVE_OK;
    library->entry_free(entry);
    return has_begun || fail(stream, error);
}

bool output_stream_write(struct output_stream *stream, const void *bytes, size_t size,
                         struct error *error) {
    size_t done = stream->archive
                      ? (size_t)stream->library->write_data(stream->archive, bytes, size)
                      : write_all(stream->fd, bytes, size);
    return done == size || fail(stream, error);
}

bool output_stream_finish(struct output_stream *stream, struct error *error) {
    return !stream->archive || stream->library->write_close(stream->archive) == ARCHIVE_OK ||
           fail(stream, error);
}

void output_stream_end(struct output_stream *stream) {
    if (stream->archive)
        stream->library->write_free(stream->archive);
    stream->archive = NULL;
}
