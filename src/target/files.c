#include "target/files.h"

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

int open_regular_file_in_root(int root, const char *path) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    AUTO_CLOSE int handle = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    return reopen_if_regular(handle);
}
