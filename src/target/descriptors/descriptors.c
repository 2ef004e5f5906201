#include "target/descriptors/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/text.h"

/* A server may have a million, and its pipes are among the first. */
#define MOST_SEARCHED_DESCRIPTORS 1024

static bool read_link(int directory, const char *link, char text[PATH_MAX]) {
    ssize_t length = readlinkat(directory, link, text, PATH_MAX - 1);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

/* `text` is the link's. A network file system's server, which may be what hangs, is not asked. */
static void identify_file(int directory, const char *link, const char *text,
                          struct descriptor *file) {
    struct statx status = {0};
    bool is_unnamed_pipe = starts_with(text, "pipe:[");
    /* Before Linux 4.11 the server cannot be left out, so a named file then has no inode. */
    if (statx(directory, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0 &&
        is_unnamed_pipe)
        status.stx_ino = strtoull(text + strlen("pipe:["), NULL, 10);
    file->type = is_unnamed_pipe || S_ISFIFO(status.stx_mode) ? DESCRIPTOR_PIPE : DESCRIPTOR_FILE;
    file->inode = status.stx_ino;
    file->device = makedev(status.stx_dev_major, status.stx_dev_minor);
}

bool descriptor_read(struct descriptor_reader *reader, int thread_id, int fd, bool only_listens,
                     struct descriptor *descriptor) {
    char link[64], text[PATH_MAX];
    (void)snprintf(link, sizeof link, "task/%d/fd/%d", thread_id, fd);
    *descriptor = (struct descriptor){0};
    if (!read_link(reader->process, link, text))
        return false;
    if (starts_with(text, "socket:[")) {
        descriptor->type = DESCRIPTOR_SOCKET;
        descriptor->inode = strtoull(text + strlen("socket:["), NULL, 10);
        socket_describe(reader, thread_id, link, only_listens, descriptor);
        return true;
    }
    descriptor->path = text_from_utf8(reader->arena, text, strlen(text));
    if (text[0] != '/' && !starts_with(text, "pipe:["))
        return false;
    identify_file(reader->process, link, text, descriptor);
    return true;
}

static struct other_process process_named(struct descriptor_reader *reader, int pid) {
    struct task_status status;
    if (pid <= 0 || !procfs_status_of(pid, &status))
        return (struct other_process){0};
    return (struct other_process){pid,
                                  text_from_utf8(reader->arena, status.name, strlen(status.name))};
}

/* The permissions of the link itself tell how the descriptor was opened. */
static bool reads_from(int directory, const char *link, const struct descriptor *pipe) {
    char text[PATH_MAX];
    struct descriptor file;
    struct stat status;
    if (!read_link(directory, link, text) || text[0] != pipe->path[0])
        return false;
    identify_file(directory, link, text, &file);
    return file.inode && file.inode == pipe->inode && file.device == pipe->device &&
           fstatat(directory, link, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode & S_IRUSR;
}

static bool process_reads_from(int pid, const struct descriptor *pipe, bool as_input) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd%s", pid, as_input ? "/0" : "");
    if (as_input)
        return reads_from(AT_FDCWD, path, pipe);
    DIR *links = opendir(path);
    const struct dirent *entry;
    bool reads = false;
    for (size_t i = 0; links && !reads && i < MOST_SEARCHED_DESCRIPTORS && (entry = readdir(links));
         i++)
        reads = reads_from(dirfd(links), entry->d_name, pipe);
    if (links)
        closedir(links);
    return reads;
}

bool process_reads_pipe(int pid, const struct descriptor *pipe) {
    return process_reads_from(pid, pipe, false);
}

struct other_process pipe_reader(struct descriptor_reader *reader, int pid,
                                 const struct descriptor *pipe) {
    uint64_t until_us = own_cpu_us() + reader->allowance_us;
    DIR *processes = opendir("/proc");
    int found = 0;
    /* Most pipes are some process's standard input, which is quick to try. */
    for (unsigned pass = 0; processes && pass < 2; pass++) {
        rewinddir(processes);
        for (const struct dirent *entry;
             !found && own_cpu_us() < until_us && (entry = readdir(processes));) {
            int other = (int)strtol(entry->d_name, NULL, 10);
            if (other > 0 && other != pid && other != getpid() &&
                process_reads_from(other, pipe, pass == 0))
                found = other;
        }
    }
    if (processes)
        closedir(processes);
    reader->allowance_us = until_us - MIN(until_us, own_cpu_us());
    return process_named(reader, found ?: process_reads_pipe(pid, pipe) ? pid : 0);
}

struct lock_line {
    bool waits; /* for the last lock before it that does not */
    int pid;    /* -1 if the lock belongs to an open file and not to a process */
    uint64_t device, inode;
};

/* NUMBER: [->] CLASS MODE ACCESS PID MAJOR:MINOR:INODE BEGIN END (lock_get_status in fs/locks.c) */
static bool parse_lock(char *line, struct lock_line *lock) {
    char *rest, *word = strtok_r(line, " ", &rest);
    lock->waits = word && strstr(rest, "->");
    for (unsigned i = 0; word && i < 3U + lock->waits; i++)
        word = strtok_r(NULL, " ", &rest);
    if (!word)
        return false;
    lock->pid = (int)strtol(rest, &rest, 10);
    unsigned major = (unsigned)strtoul(rest, &rest, 16);
    unsigned minor = *rest == ':' ? (unsigned)strtoul(rest + 1, &rest, 16) : 0;
    lock->device = makedev(major, minor);
    lock->inode = *rest == ':' ? strtoull(rest + 1, NULL, 10) : 0;
    return true;
}

static void add_candidate(int *only, int pid) {
    *only = !*only || *only == pid ? pid : -1;
}

struct other_process file_lock_holder(struct descriptor_reader *reader, int pid,
                                      const struct descriptor *file) {
    /* Each read may sleep, and holds up everyone's locking (locks_start in fs/locks.c). */
    uint64_t until_us = monotonic_us() + reader->allowance_us;
    AUTO_FCLOSE FILE *locks = reader->allowance_us ? fopen("/proc/locks", "re") : NULL;
    char line[256];
    int last_holder = 0, blocker = 0, holder = 0;
    while (locks && monotonic_us() < until_us && fgets(line, sizeof line, locks)) {
        struct lock_line lock;
        if (!parse_lock(line, &lock) || lock.inode != file->inode)
            continue;
        /* On btrfs and overlayfs, the device here is not the one that stat gives. */
        bool is_on_device = lock.device == file->device;
        if (!lock.waits)
            last_holder = lock.pid;
        if (!lock.waits && is_on_device && lock.pid != pid)
            add_candidate(&holder, lock.pid ?: -1);
        if (lock.waits && (lock.pid == pid || (lock.pid < 0 && is_on_device)))
            add_candidate(&blocker, last_holder ?: -1);
    }
    reader->allowance_us = until_us - MIN(until_us, monotonic_us());
    if (!locks || !feof(locks))
        return (struct other_process){0};
    /* A stopped thread has left the queue. */
    return process_named(reader, blocker ?: holder);
}
