#include "base/input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/input/libarchive.h"

#define PIECE_SIZE (256 * KIB)
#define LONGEST_MAGIC 6
#define CANCEL_CHECK_MS 100

struct input_stream {
    struct input_source source;
    struct input_watch watch;
    bool (*next)(struct input_stream *stream, const uint8_t **bytes, size_t *size);
    struct error failure; /* once there is one, it stays */
    uint64_t taken;       /* from the source */
    size_t waiting;       /* in `stored`, from the look at its start */
    bool has_ended;       /* the source has */

    const struct libarchive *library;
    struct archive *archive;
    z_stream gzip;
    bool is_between_members;
    uint8_t stored[PIECE_SIZE], inflated[PIECE_SIZE];
};

bool names_standard_input(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

static bool goes_on(struct input_stream *stream) {
    if (stream->watch.cancel && *stream->watch.cancel)
        error_set(&stream->failure, ERROR_CANCELLED, "cancelled");
    return !stream->failure.code;
}

/* Adds to what is waiting. A FIFO reads as empty until it has a writer, but does not poll so. */
static bool read_more(struct input_stream *stream) {
    struct pollfd source = {.fd = stream->source.fd, .events = POLLIN};
    while (!stream->has_ended && goes_on(stream)) {
        if (poll(&source, 1, CANCEL_CHECK_MS) <= 0)
            continue;
        ssize_t size =
            read(source.fd, stream->stored + stream->waiting, PIECE_SIZE - stream->waiting);
        if (size < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (size < 0)
            return error_set(&stream->failure, ERROR_SYSTEM, "cannot read %s: %s",
                             stream->source.name, strerror(errno));
        stream->waiting += (size_t)size;
        stream->taken += (size_t)size;
        stream->has_ended = !size;
        break;
    }
    return !stream->failure.code;
}

static bool next_stored(struct input_stream *stream, const uint8_t **bytes, size_t *size) {
    if (!stream->waiting && !read_more(stream))
        return false;
    *bytes = stream->stored;
    *size = stream->waiting;
    stream->waiting = 0;
    return true;
}

/* A failure of the source itself is the better reason. */
static bool is_broken(struct input_stream *stream, const char *reason) {
    if (stream->failure.code)
        return false;
    return stream->has_ended
               ? error_set(&stream->failure, ERROR_BAD_DATA, "the %s stream of %s is cut short",
                           stream->source.compression, stream->source.name)
               : error_set(&stream->failure, ERROR_BAD_DATA,
                           "the %s stream of %s is damaged (%s), so what was unpacked before "
                           "that showed may be wrong too",
                           stream->source.compression, stream->source.name, reason ?: "bad data");
}

/* Through zlib, as libarchive 3.6 does not check gzip's CRC, and would pass damage for data. */
static bool next_of_gzip(struct input_stream *stream, const uint8_t **bytes, size_t *size) {
    z_stream *gzip = &stream->gzip;
    gzip->next_out = stream->inflated;
    gzip->avail_out = PIECE_SIZE;
    while (gzip->avail_out && !stream->failure.code) {
        const uint8_t *stored;
        size_t count;
        if (!gzip->avail_in && next_stored(stream, &stored, &count)) {
            gzip->next_in = stream->stored;
            gzip->avail_in = (unsigned)count;
        }
        /* As for gzip itself, what is not another member ends the stream. */
        if (stream->is_between_members && (!gzip->avail_in || *gzip->next_in != 0x1f))
            break;
        int status = inflate(gzip, Z_NO_FLUSH);
        stream->is_between_members = status == Z_STREAM_END;
        if (stream->is_between_members)
            inflateReset(gzip);
        else if (status != Z_OK)
            is_broken(stream, gzip->msg);
    }
    *bytes = stream->inflated;
    *size = PIECE_SIZE - gzip->avail_out;
    return *size || !stream->failure.code;
}

static bool begin_gzip(struct input_stream *stream) {
    const int with_gzip_header = 16;
    stream->next = next_of_gzip;
    return inflateInit2(&stream->gzip, MAX_WBITS + with_gzip_header) == Z_OK ||
           error_no_memory(&stream->failure);
}

static la_ssize_t feed_archive(struct archive *archive, void *stream, const void **bytes) {
    (void)archive;
    size_t size;
    return next_stored(stream, (const uint8_t **)bytes, &size) ? (la_ssize_t)size : ARCHIVE_FATAL;
}

static bool next_of_archive(struct input_stream *stream, const uint8_t **bytes, size_t *size) {
    la_int64_t offset;
    int status =
        stream->library->read_data_block(stream->archive, (const void **)bytes, size, &offset);
    if (status == ARCHIVE_EOF)
        *size = 0;
    return status >= ARCHIVE_OK ||
           is_broken(stream, stream->library->error_string(stream->archive));
}

static bool next_of_nothing(struct input_stream *stream, const uint8_t **bytes, size_t *size) {
    *bytes = stream->stored;
    *size = 0;
    return true;
}

static bool begin_archive(struct input_stream *stream) {
    const struct libarchive *library = libarchive_load(stream->source.name, &stream->failure);
    if (!library)
        return false;
    stream->library = library;
    struct archive *archive = stream->archive = library->read_new();
    if (!archive)
        return error_no_memory(&stream->failure);
    library->read_support_filter_zstd(archive);
    library->read_support_filter_xz(archive);
    library->read_support_filter_lz4(archive);
    library->read_support_filter_bzip2(archive);
    library->read_support_format_raw(archive);
    library->read_support_format_empty(archive);
    struct archive_entry *entry;
    int status = library->read_open(archive, stream, NULL, feed_archive, NULL)
                     ?: library->read_next_header(archive, &entry);
    if (status >= ARCHIVE_OK && library->filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
        return is_broken(stream, "bad header");
    stream->next = status == ARCHIVE_EOF ? next_of_nothing : next_of_archive;
    return status >= ARCHIVE_OK || is_broken(stream, library->error_string(archive));
}

static bool choose_decoder(struct input_stream *stream) {
    static const struct {
        const char *magic, *name;
        bool (*begin)(struct input_stream *stream);
    } FORMATS[] = {
        {"\x28\xb5\x2f\xfd", "zstd", begin_archive},
        {"\x50\x2a\x4d\x18", "zstd", begin_archive}, /* pzstd begins with a skippable frame */
        {"\x04\x22\x4d\x18", "lz4", begin_archive},
        {"\x02\x21\x4c\x18", "lz4", begin_archive},
        {"\xfd\x37zXZ", "xz", begin_archive},
        {"BZh", "bzip2", begin_archive},
        {"\x1f\x8b", "gzip", begin_gzip},
    };
    while (stream->waiting < LONGEST_MAGIC && !stream->has_ended)
        if (!read_more(stream))
            return false;
    stream->next = next_stored;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (starts_with((const char *)stream->stored, FORMATS[i].magic)) {
            stream->source.compression = FORMATS[i].name;
            return FORMATS[i].begin(stream);
        }
    return true;
}

static bool open_source(struct input_source *source, const char *path, struct error *error) {
    bool is_standard = names_standard_input(path);
    *source = (struct input_source){.name = is_standard ? "standard input" : path, .fd = -1};
    /* Before it is opened, since that could act on a device. */
    struct stat status;
    bool exists = (is_standard ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0;
    if (exists && !S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode) &&
        !S_ISSOCK(status.st_mode))
        return error_set(error, ERROR_BAD_INPUT, "%s is %s, and not a file or a pipe", source->name,
                         S_ISDIR(status.st_mode) ? "a directory" : "a terminal or another device");
    if (exists)
        source->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (source->fd < 0)
        return error_set(error, errno == EACCES ? ERROR_PERMISSION : ERROR_NO_TARGET,
                         "cannot open %s: %s", source->name, strerror(errno));
    source->is_regular = S_ISREG(status.st_mode) && lseek(source->fd, 0, SEEK_CUR) == 0;
    source->size = source->is_regular ? (uint64_t)status.st_size : 0;
    source->written = S_ISREG(status.st_mode) ? status.st_mtime : time(NULL);
    if (S_ISFIFO(status.st_mode))
        (void)fcntl(source->fd, F_SETPIPE_SZ, (int)MIB); /* fewer turns with the writer */
    return true;
}

struct input_stream *input_stream_open(const char *path, struct input_watch watch,
                                       struct error *error) {
    struct input_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        error_no_memory(error);
        return NULL;
    }
    stream->watch = watch;
    if (!open_source(&stream->source, path, &stream->failure) || !choose_decoder(stream)) {
        *error = stream->failure;
        input_stream_close(&stream);
    }
    return stream;
}

void input_stream_close(struct input_stream **stream) {
    struct input_stream *self = *stream;
    if (!self)
        return;
    if (self->archive)
        self->library->read_free(self->archive);
    inflateEnd(&self->gzip);
    close_variable(&self->source.fd);
    free(self);
    *stream = NULL;
}

const struct input_source *input_stream_source(const struct input_stream *stream) {
    return &stream->source;
}

bool input_stream_next(struct input_stream *stream, const uint8_t **bytes, size_t *size,
                       struct error *error) {
    if (stream->watch.progress)
        stream->watch.progress(stream->source.compression ? "Unpacking" : "Reading", stream->taken,
                               stream->source.size);
    if (goes_on(stream) && stream->next(stream, bytes, size))
        return true;
    *error = stream->failure;
    return false;
}
