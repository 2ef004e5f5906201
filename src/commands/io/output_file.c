#include "commands/io/output_file.h"

#include <errno.h>
#include <fcntl.h>

#include "commands/io/console.h"

static void drain(struct writer *text) {
    struct output_file *file = (struct output_file *)text;
    if (!file->write_errno && write_all(file->draft.fd, text->bytes, text->size) < text->size)
        file->write_errno = errno;
    text->size = 0;
}

bool is_standard_output(const char *path) {
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_file_open(struct output_file *file, const char *path, int flags) {
    *file = (struct output_file){.text.drain = drain};
    if (is_standard_output(path))
        return (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) != O_RDONLY ||
               console_error("cannot write the output: standard output is closed");
    file->path = path;
    if (starts_with(path, "/dev/fd/")) /* the shell's own links */
        flags &= ~O_NOFOLLOW;
    if (atomic_file_open(&file->draft, AT_FDCWD, path, IF_EXISTS_OVERWRITE, flags, 0666))
        return true;
    bool is_link = errno == ELOOP && flags & O_NOFOLLOW;
    return console_error("cannot write %s: %s", path,
                         is_link ? "it is a symbolic link" : strerror(errno));
}

struct writer *output_file_writer(struct output_file *file) {
    return file->path ? &file->text : console_out();
}

bool output_file_close(struct output_file *file) {
    if (!file->path)
        return true;
    drain(&file->text);
    int failure = file->text.out_of_memory ? ENOMEM : file->write_errno;
    writer_deinit(&file->text);
    failure = atomic_file_end(&file->draft, failure);
    return !failure || console_error("cannot write %s: %s", file->path, strerror(failure));
}

void output_file_abandon(struct output_file *file) {
    if (file->path)
        atomic_file_discard(&file->draft);
    writer_deinit(&file->text);
}
