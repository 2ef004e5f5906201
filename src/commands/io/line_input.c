#include "commands/io/line_input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "commands/io/console.h"
#include "commands/io/signals.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define CHUNK_SIZE (64 * KIB)
#define MAX_READY_BYTES (4 * MIB)
#define MAX_LINE_LENGTH (32 * MIB)

void lines_clear(struct lines *lines) {
    free(lines->list.items);
    arena_clear(&lines->arena);
    *lines = (struct lines){0};
}

void line_input_deinit(struct line_input *input) {
    writer_deinit(&input->partial_line);
}

bool lines_add(struct lines *lines, struct line line) {
    line.text = arena_copy(&lines->arena, line.text, strlen(line.text) + 1);
    struct line *added = line.text ? ARRAY_PUSH(&lines->list) : NULL;
    if (!added)
        return console_error("out of memory");
    *added = line;
    return true;
}

static bool end_line(struct lines *lines, struct line_input *input) {
    const char *text = writer_string(&input->partial_line);
    if (input->partial_line.out_of_memory)
        return console_error("out of memory");
    /* Not only on the first line: files get concatenated. */
    if (starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    input->partial_line.size = 0;
    return lines_add(lines, (struct line){text, input->name, ++input->line_count});
}

static bool split_chunk(struct lines *lines, struct line_input *input, const char *chunk) {
    while (*chunk) {
        size_t length = strcspn(chunk, "\r\n");
        bool completes_crlf = input->after_carriage_return && *chunk == '\n';
        write_bytes(&input->partial_line, chunk, length);
        chunk += length;
        input->after_carriage_return = *chunk == '\r';
        if (!*chunk)
            break;
        if (!completes_crlf && !end_line(lines, input))
            return false;
        chunk++;
    }
    return input->partial_line.size <= MAX_LINE_LENGTH ||
           console_error("line %zu of %s is too long", input->line_count + 1, input->name);
}

static bool is_readable(int fd) {
    struct pollfd watched = {.fd = fd, .events = POLLIN};
    return poll(&watched, 1, 0) > 0;
}

bool lines_add_ready(struct lines *lines, struct line_input *input) {
    char chunk[CHUNK_SIZE + 1];
    for (size_t total = 0; !input->ended && total < MAX_READY_BYTES && is_readable(input->fd);) {
        ssize_t size = read(input->fd, chunk, CHUNK_SIZE);
        if (size < 0)
            return errno == EINTR || errno == EAGAIN ||
                   console_error("cannot read %s: %s", input->name, strerror(errno));
        if (size == 0) {
            input->ended = true;
            return !input->partial_line.size || end_line(lines, input);
        }
        if (memchr(chunk, '\0', (size_t)size))
            return console_error("%s is binary or UTF-16; save it as UTF-8 text", input->name);
        chunk[size] = '\0';
        if (!split_chunk(lines, input, chunk))
            return false;
        total += (size_t)size;
    }
    return true;
}

bool lines_add_file(struct lines *lines, const char *path) {
    bool is_standard_input = strcmp(path, "-") == 0;
    AUTO_CLOSE int fd = is_standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    AUTO_LINE_INPUT struct line_input input = {
        .fd = fd, .name = is_standard_input ? STANDARD_INPUT_NAME : path};
    if (fd < 0)
        return console_error("cannot open %s: %s", input.name, strerror(errno));
    while (!input.ended) {
        signals_wait(fd, NO_DEADLINE);
        if (signals_cancelled() || !lines_add_ready(lines, &input))
            return false;
    }
    return true;
}
