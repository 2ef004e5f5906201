#include "base/input/scratch_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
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

int memory_scratch_open(const char *name) {
    int fd = memfd_create(name, MFD_CLOEXEC);
    AUTO_FCLOSE FILE *on_disk = fd < 0 ? scratch_file_open() : NULL;
    return on_disk ? fcntl(fileno(on_disk), F_DUPFD_CLOEXEC, 0) : fd;
}

bool is_in_memory(int fd) {
    struct stat file;
    struct statfs disk;
    return fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && fstatfs(fd, &disk) == 0 &&
           (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC);
}
