#include "target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/util.h"
#include "target/process/procfs.h"

#define NOT_A_REGULAR_FILE EMEDIUMTYPE

static int open_plainly(int directory, const char *path, int flags) {
    return openat(directory, path, flags | O_CLOEXEC);
}

static int open_in_root(int root, const char *path, int flags) {
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

/* Checking an O_PATH handle and reopening that same handle leaves no time to swap the file. */
static int open_if_regular(typeof(open_plainly) *open_by, int directory, const char *path) {
    const int reading = O_RDONLY | O_NONBLOCK | O_NOCTTY;
    AUTO_CLOSE int handle = open_by(directory, path, O_PATH);
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = NOT_A_REGULAR_FILE;
        return -1;
    }
    char link[32];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    int fd = open_plainly(AT_FDCWD, link, reading);
    /* In a root without /proc the target is a core, which swaps no files. */
    return fd < 0 && errno == ENOENT && !procfs_is_mounted() ? open_by(directory, path, reading)
                                                             : fd;
}

const char *open_failure(int number) {
    return number == NOT_A_REGULAR_FILE ? "Not a regular file" : strerror(number);
}

int open_regular_file(int directory, const char *path) {
    return open_if_regular(open_plainly, directory, path);
}

int open_regular_file_in_root(int root, const char *path) {
    return open_if_regular(open_in_root, root, path);
}

int open_directory_in_root(int root, const char *path) {
    return open_in_root(root, path, O_PATH | O_DIRECTORY);
}
