#include "base/input/scratch_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/util.h"

const char *scratch_folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

/* Not O_TMPFILE, which NFS and many FUSE file systems lack. */
FILE *scratch_file_open(void) {
    AUTO_FREE char *path = NULL;
    if (asprintf(&path, "%s/.jhsdb-c-XXXXXX", scratch_folder()) < 0)
        return NULL;
    int fd = mkostemp(path, O_CLOEXEC);
    FILE *file = fd < 0 || unlink(path) != 0 ? NULL : fdopen(fd, "w+");
    if (!file)
        close_variable(&fd);
    return file;
}

bool is_in_memory(int fd) {
    struct stat file;
    struct statfs disk;
    return fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && fstatfs(fd, &disk) == 0 &&
           (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC);
}
