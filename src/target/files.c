#include "target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/util.h"

/* Checking an O_PATH handle and reopening that same handle leaves no time to swap the file. */
static int reopen_if_regular(int handle) {
    struct stat status;
    char path[32];
    if (handle < 0 || fstat(handle, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int open_regular_file(int directory, const char *path) {
    AUTO_CLOSE int handle = openat(directory, path, O_PATH | O_CLOEXEC);
    return reopen_if_regular(handle);
}

static int open_handle_in_root(int root, const char *path, unsigned flags) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

int open_regular_file_in_root(int root, const char *path) {
    AUTO_CLOSE int handle = open_handle_in_root(root, path, 0);
    return reopen_if_regular(handle);
}

int open_directory_in_root(int root, const char *path) {
    return open_handle_in_root(root, path, O_DIRECTORY);
}

bool replace_file(int directory, const char *name, const void *bytes, size_t size) {
    char draft[64];
    (void)snprintf(draft, sizeof draft, "/proc/self/fd/%d/.jhsdb-c-XXXXXX", directory);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return false;
    errno = ENOSPC; /* a write that the disk cuts short sets none */
    if (write(fd, bytes, size) == (ssize_t)size && fchmod(fd, 0644) == 0 &&
        renameat(AT_FDCWD, draft, directory, name) == 0)
        return true;
    int failure = errno;
    unlink(draft);
    errno = failure;
    return false;
}
