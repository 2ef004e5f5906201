#include "target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/util.h"
#include "target/process/procfs.h"

#define NOT_A_REGULAR_FILE EMEDIUMTYPE
#define MAX_LINKS 40 /* as in the kernel */
#define MAX_DEPTH 256

static int open_plainly(int directory, const char *path, int flags) {
    return openat(directory, path, flags | O_CLOEXEC);
}

/*
 * The kernel is given one name at a time, and follows neither a link nor `..`, so nothing that is
 * renamed meanwhile can lead out of the root. openat2 does the same, but only from Linux 5.6.
 */
struct descent {
    int directories[MAX_DEPTH + 1]; /* from the root, which is not ours to close */
    size_t depth;
};

static void ascend_to(struct descent *descent, size_t depth) {
    for (; descent->depth > depth; descent->depth--)
        close_variable(&descent->directories[descent->depth]);
}

static int fail(int number) {
    errno = number;
    return -1;
}

static bool append_rest(char link[PATH_MAX], size_t length, const char *rest) {
    size_t room = PATH_MAX - length;
    return (size_t)snprintf(link + length, room, "%s%s", rest ? "/" : "", rest ?: "") < room;
}

static int descend(struct descent *descent, const char *path, int flags) {
    char pending[PATH_MAX], link[PATH_MAX], *rest = pending;
    if (snprintf(pending, sizeof pending, "%s", path) >= PATH_MAX)
        return fail(ENAMETOOLONG);
    for (unsigned links = 0; rest;) {
        const char *name = strsep(&rest, "/");
        int directory = descent->directories[descent->depth];
        if (strcmp(name, "..") == 0)
            ascend_to(descent, MAX(descent->depth, 1) - 1);
        if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        ssize_t length = readlinkat(directory, name, link, sizeof link - 1);
        if (length > 0) {
            if (++links > MAX_LINKS)
                return fail(ELOOP);
            if (!append_rest(link, (size_t)length, rest))
                return fail(ENAMETOOLONG);
            rest = memcpy(pending, link, strlen(link) + 1);
            ascend_to(descent, *rest == '/' ? 0 : descent->depth);
            continue;
        }
        if (descent->depth == MAX_DEPTH)
            return fail(ENAMETOOLONG);
        int fd = open_plainly(directory, name, (rest ? O_PATH | O_DIRECTORY : flags) | O_NOFOLLOW);
        if (fd < 0 || !rest)
            return fd;
        descent->directories[++descent->depth] = fd;
    }
    return open_plainly(descent->directories[descent->depth], ".", flags);
}

static int open_in_root(int root, const char *path, int flags) {
    struct descent descent = {.directories = {root}};
    int fd = *path ? descend(&descent, path, flags) : fail(ENOENT), failure = errno;
    ascend_to(&descent, 0);
    errno = failure;
    return fd;
}

/* Checking an O_PATH handle and reopening that same handle leaves no time to swap the file. */
static int open_if_regular(typeof(open_plainly) *open_by, int directory, const char *path) {
    const int reading = O_RDONLY | O_NONBLOCK | O_NOCTTY;
    AUTO_CLOSE int handle = open_by(directory, path, O_PATH);
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode))
        return fail(NOT_A_REGULAR_FILE);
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
