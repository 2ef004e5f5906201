#include "target/process/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

int procfs_open(int pid) {
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int open_thread_file(int process, int thread_id, const char *file) {
    char path[64];
    (void)snprintf(path, sizeof path, "task/%d/%s", thread_id, file);
    return openat(process, path, O_RDONLY | O_CLOEXEC);
}

ssize_t procfs_read(int process, int thread_id, const char *file, char *buffer, size_t size) {
    AUTO_CLOSE int fd = open_thread_file(process, thread_id, file);
    ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);
    buffer[MAX(length, 0)] = '\0';
    return length;
}

FILE *procfs_open_stream(int process, int thread_id, const char *file) {
    int fd = open_thread_file(process, thread_id, file);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");
    if (!stream)
        close_variable(&fd);
    return stream;
}

static void parse_status_line(const char *key, const char *value, struct task_status *status) {
    long number = strtol(value, NULL, 10);
    if (strcmp(key, "Name:") == 0)
        (void)snprintf(status->name, sizeof status->name, "%s", value);
    else if (strcmp(key, "State:") == 0)
        status->state = value[0];
    else if (strcmp(key, "Tgid:") == 0)
        status->process_id = (int)number;
    else if (strcmp(key, "TracerPid:") == 0)
        status->tracer_id = (int)number;
    else if (strcmp(key, "Uid:") == 0)
        status->uid = (unsigned)number;
    else if (strcmp(key, "CapEff:") == 0)
        status->capabilities = strtoull(value, NULL, 16);
    else if (strcmp(key, "nonvoluntary_ctxt_switches:") == 0)
        status->preemptions = (uint64_t)number;
    else if (strcmp(key, "Seccomp:") == 0)
        status->has_seccomp_filter = number != 0;
    else if (strcmp(key, "NSpid:") == 0) {
        status->own_id = (int)strtol(strrchr(value, '\t') ?: value, NULL, 10);
        status->tells_own_id = true;
    }
}

bool procfs_status(int process, int thread_id, struct task_status *status) {
    AUTO_FCLOSE FILE *stream = procfs_open_stream(process, thread_id, "status");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    *status = (struct task_status){.own_id = thread_id};
    while (stream && getline(&line, &capacity, stream) > 0) {
        char *value = line;
        const char *key = strsep(&value, "\t");
        if (value)
            parse_status_line(key, strsep(&value, "\n"), status);
    }
    return status->process_id != 0;
}

bool procfs_status_of(int id, struct task_status *status) {
    AUTO_CLOSE int process = procfs_open(id);
    return procfs_status(process, id, status);
}

bool procfs_thread_gone(int process, int thread_id) {
    /* Only a thread with an address space has a size. One that is exiting has let it go. */
    char sizes[16];
    return procfs_read(process, thread_id, "statm", sizes, sizeof sizes) <= 0 || sizes[0] == '0';
}

enum stat_field {
    STATE = 3,
    MINOR_FAULTS = 10,
    MAJOR_FAULTS = 12,
    USER = 14,
    SYSTEM,
    NICE = 19,
    START = 22,
    PROCESSOR = 39
};

/* ID (NAME) STATE NUMBER..., where the name may hold any character. */
static bool read_stat(int process, int thread_id, int64_t fields[PROCESSOR + 1]) {
    char line[1024];
    procfs_read(process, thread_id, "stat", line, sizeof line);
    char *next = strrchr(line, ')');
    if (!next || strlen(next) < STATE)
        return false;
    fields[STATE] = (unsigned char)next[2];
    next += STATE;
    for (size_t i = STATE + 1; i <= PROCESSOR; i++)
        fields[i] = strtoll(next, &next, 10);
    return true;
}

struct thread_place procfs_thread_place(int process, int thread_id) {
    int64_t fields[PROCESSOR + 1];
    return read_stat(process, thread_id, fields)
               ? (struct thread_place){(char)fields[STATE], (int)fields[PROCESSOR],
                                       (uint64_t)(fields[MINOR_FAULTS] + fields[MAJOR_FAULTS])}
               : (struct thread_place){0};
}

bool procfs_thread_times(int process, int thread_id, struct thread_times *times) {
    int64_t fields[PROCESSOR + 1];
    if (!read_stat(process, thread_id, fields))
        return false;
    AUTO_CLOSE int file = procfs_open_schedule(process, thread_id);
    struct schedule schedule;
    struct timespec now;
    double tick = 1.0 / (double)sysconf(_SC_CLK_TCK);
    clock_gettime(CLOCK_BOOTTIME, &now);
    *times = (struct thread_times){
        procfs_read_schedule(file, &schedule)
            ? schedule.cpu_ns
            : (uint64_t)((double)(fields[USER] + fields[SYSTEM]) * tick * 1e9),
        (double)now.tv_sec + (double)now.tv_nsec / 1e9 - (double)fields[START] * tick,
        (int)fields[NICE]};
    return true;
}

uint64_t procfs_cpu_ns(int process, int thread_id) {
    AUTO_CLOSE int file = procfs_open_schedule(process, thread_id);
    struct schedule schedule;
    struct thread_times times;
    if (procfs_read_schedule(file, &schedule))
        return schedule.cpu_ns;
    return procfs_thread_times(process, thread_id, &times) ? times.cpu_ns : 0;
}

size_t procfs_thread_count(int process) {
    struct stat status;
    return fstatat(process, "task", &status, 0) == 0 ? status.st_nlink - 2 : 0;
}

bool procfs_blocked_call(int process, int thread_id, struct blocked_call *call) {
    AUTO_CLOSE int file = procfs_open_call(process, thread_id);
    return procfs_read_call(file, call);
}

int procfs_open_call(int process, int thread_id) {
    return open_thread_file(process, thread_id, "syscall");
}

int procfs_open_memory(int process, int thread_id) {
    return open_thread_file(process, thread_id, "mem");
}

static void read_again(int file, char *line, size_t size) {
    ssize_t length = pread(file, line, size - 1, 0);
    line[MAX(length, 0)] = '\0';
}

/* NUMBER [ARGUMENT...] SP PC, or "running". */
bool procfs_read_call(int file, struct blocked_call *call) {
    char line[256], *next;
    read_again(file, line, sizeof line);
    *call = (struct blocked_call){.number = strtol(line, &next, 10)};
    if (next == line)
        return false;
    for (size_t i = 0; call->number >= 0 && i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = strtoull(next, &next, 16);
    call->sp = strtoull(next, &next, 16);
    call->pc = strtoull(next, &next, 16);
    return call->pc != 0;
}

int procfs_open_schedule(int process, int thread_id) {
    return open_thread_file(process, thread_id, "schedstat");
}

/* CPU_TIME WAITING_TIME RUNS */
bool procfs_read_schedule(int file, struct schedule *schedule) {
    char line[80], *next;
    read_again(file, line, sizeof line);
    schedule->cpu_ns = strtoull(line, &next, 10);
    schedule->queued_ns = strtoull(next, &next, 10);
    schedule->runs = strtoull(next, NULL, 10);
    return schedule->runs != 0;
}

bool procfs_is_mounted(void) {
    struct statfs status;
    int earlier = errno;
    bool is_mounted = statfs("/proc", &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
    errno = earlier;
    return is_mounted;
}

bool procfs_require(struct error *error) {
    return procfs_is_mounted() || error_set(error, ERROR_SYSTEM,
                                            "/proc is not mounted, and running JVMs are read "
                                            "through it: run `mount -t proc proc /proc`");
}

bool procfs_in_other_namespace(int process, int thread_id, const char *kind) {
    char our_path[32], their_path[64];
    struct stat ours, theirs;
    (void)snprintf(our_path, sizeof our_path, "/proc/self/ns/%s", kind);
    (void)snprintf(their_path, sizeof their_path, "task/%d/ns/%s", thread_id, kind);
    return stat(our_path, &ours) == 0 && fstatat(process, their_path, &theirs, 0) == 0 &&
           ours.st_ino != theirs.st_ino;
}

int procfs_reserve_descriptors(int process, size_t count) {
    const int spare = 64;
    int most = (int)MIN(sysconf(_SC_OPEN_MAX), INT_MAX);
    int limit = most - MAX(spare, most / 4); /* the library's host has work of its own */
    /* Once threads share the table of descriptors, each time it grows costs milliseconds. */
    int highest = fcntl(process, F_DUPFD_CLOEXEC, MIN((int)count + spare, limit));
    close_variable(&highest);
    return limit;
}

int compare_thread_ids(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

bool procfs_list_threads(int process, thread_ids *ids) {
    int fd = openat(process, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    ids->count = 0;
    if (!directory) {
        close_variable(&fd);
        return false;
    }
    bool complete = true;
    for (const struct dirent *entry; complete && (entry = readdir(directory));) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        int *slot = id > 0 ? ARRAY_PUSH(ids) : NULL;
        if (slot)
            *slot = id;
        complete = slot || id <= 0;
    }
    closedir(directory);
    if (ids->count)
        qsort(ids->items, ids->count, sizeof(int), compare_thread_ids);
    return complete && ids->count;
}

/* BEGIN-END PERMISSIONS OFFSET DEVICE INODE [PATH] */
bool procfs_parse_mapping(char *line, struct mapping *mapping, struct arena *paths) {
    char *fields[5];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!line || strlen(fields[1]) < 3)
        return false;
    char *end;
    mapping->range.begin = strtoull(fields[0], &end, 16);
    mapping->range.end = *end ? strtoull(end + 1, NULL, 16) : 0;
    mapping->readable = fields[1][0] == 'r';
    mapping->writable = fields[1][1] == 'w';
    mapping->executable = fields[1][2] == 'x';
    mapping->file_offset = strtoull(fields[2], NULL, 16);

    char *path = line + strspn(line, " ");
    path[strcspn(path, "\n")] = '\0';
    mapping->deleted = cut_deleted_mark(path);
    mapping->path = *path ? arena_string(paths, path) : NULL;
    return true;
}

bool procfs_read_mappings(int process, int thread_id, struct target *target, struct arena *paths) {
    AUTO_FCLOSE FILE *stream = procfs_open_stream(process, thread_id, "maps");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    if (!stream)
        return false;
    target->mappings.count = 0;
    arena_clear(paths);
    bool complete = true;
    while (complete && getline(&line, &capacity, stream) > 0) {
        struct mapping *mapping = ARRAY_PUSH(&target->mappings);
        complete = mapping != NULL;
        if (mapping && !procfs_parse_mapping(line, mapping, paths))
            target->mappings.count--;
    }
    return complete;
}

uint64_t procfs_mapping_limit(void) {
    AUTO_FCLOSE FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
    char text[32];
    return file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
}
