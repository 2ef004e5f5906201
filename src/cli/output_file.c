#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>

#include "cli/console.h"

static void drain(struct writer *text) {
    struct output_file *file = (struct output_file *)text;
    if (!file->is_emptied && ftruncate(file->fd, 0) != 0 && errno != EINVAL) /* a pipe or device */
        file->write_errno = errno;
    file->is_emptied = true;
    for (size_t done = 0; done < text->size && !file->write_errno;) {
        ssize_t written = write(file->fd, text->bytes + done, text->size - done);
        done += (size_t)MAX(written, 0);
        file->write_errno = written < 0 ? errno : 0;
    }
    text->size = 0;
}

bool is_standard_output(const char *path) {
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_file_open(struct output_file *file, const char *path, int flags) {
    *file = (struct output_file){.text.drain = drain, .fd = -1};
    if (is_standard_output(path))
        return (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) != O_RDONLY ||
               console_error("cannot write the output: standard output is closed");
    file->path = path;
    if (starts_with(path, "/dev/fd/")) /* the shell's own links */
        flags &= ~O_NOFOLLOW;
    flags |= O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
    file->fd = open(path, flags | O_EXCL, 0666);
    file->is_new = file->fd >= 0;
    if (!file->is_new && errno == EEXIST)
        file->fd = open(path, flags, 0666);
    bool is_link = errno == ELOOP && flags & O_NOFOLLOW;
    return file->fd >= 0 || console_error("cannot write %s: %s", path,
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
    if (close(file->fd) != 0)
        failure = failure ?: errno;
    file->fd = -1;
    file->is_new &= failure != 0;
    output_file_abandon(file);
    return !failure || console_error("cannot write %s: %s", file->path, strerror(failure));
}

void output_file_abandon(struct output_file *file) {
    close_variable(&file->fd);
    writer_deinit(&file->text);
    if (file->is_new)
        unlink(file->path);
}
