/* The files are those of Linux's Documentation/admin-guide/cgroup-v1 and cgroup-v2.rst. */
#include "target/cgroup.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>

#include "base/util.h"

/* Version 1 writes "no limit" as a number near 2^63. */
#define LEAST_UNLIMITED (UINT64_C(1) << 62)

static FILE *open_in(int directory, const char *name) {
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

/* The number after `key`, on the first line that begins with it. */
static uint64_t number_in(int directory, const char *name, const char *key) {
    AUTO_FCLOSE FILE *file = open_in(directory, name);
    for (char line[256]; file && fgets(line, sizeof line, file);) {
        if (!starts_with(line, key))
            continue;
        const char *text = line + strlen(key) + strspn(line + strlen(key), " ");
        uint64_t number = strtoull(text, NULL, 10);
        return isdigit((unsigned char)*text) && number < LEAST_UNLIMITED ? number : CGROUP_UNKNOWN;
    }
    return CGROUP_UNKNOWN;
}

static uint64_t room_below(uint64_t limit, uint64_t used) {
    return limit == CGROUP_UNKNOWN ? limit : limit - MIN(used, limit);
}

uint64_t cgroup_memory_room(const struct cgroup *group) {
    uint64_t used = group->figures[CGROUP_MEMORY_USED];
    uint64_t cache = group->figures[CGROUP_INACTIVE_CACHE];
    return room_below(group->figures[CGROUP_MEMORY_LIMIT], used - (cache <= used ? cache : 0));
}

/* These fill in one controller's figures for one group, and return the room that it leaves. */

static uint64_t read_memory(int directory, bool is_v2, struct cgroup *group) {
    uint64_t *figures = group->figures;
    figures[CGROUP_MEMORY_LIMIT] =
        is_v2 ? MIN(number_in(directory, "memory.max", ""), number_in(directory, "memory.high", ""))
              : number_in(directory, "memory.stat", "hierarchical_memory_limit ");
    figures[CGROUP_MEMORY_USED] =
        number_in(directory, is_v2 ? "memory.current" : "memory.usage_in_bytes", "");
    figures[CGROUP_PAGE_CACHE] =
        number_in(directory, "memory.stat", is_v2 ? "file " : "total_cache ");
    figures[CGROUP_INACTIVE_CACHE] =
        number_in(directory, "memory.stat", is_v2 ? "inactive_file " : "total_inactive_file ");
    return cgroup_memory_room(group);
}

static uint64_t read_cpu(int directory, bool is_v2, struct cgroup *group) {
    uint64_t *figures = group->figures;
    uint64_t quota = number_in(directory, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", "");
    char first_word[32];
    (void)snprintf(first_word, sizeof first_word, "%llu ", (unsigned long long)quota);
    uint64_t period = is_v2 ? number_in(directory, "cpu.max", first_word)
                            : number_in(directory, "cpu.cfs_period_us", "");
    if (quota == CGROUP_UNKNOWN || period == CGROUP_UNKNOWN || !period)
        return CGROUP_UNKNOWN;
    uint64_t time = number_in(directory, "cpu.stat", is_v2 ? "throttled_usec " : "throttled_time ");
    figures[CGROUP_CPU_QUOTA_US] = quota;
    figures[CGROUP_CPU_PERIOD_US] = period;
    figures[CGROUP_CPU_PERIODS] = number_in(directory, "cpu.stat", "nr_periods ");
    figures[CGROUP_THROTTLED_PERIODS] = number_in(directory, "cpu.stat", "nr_throttled ");
    figures[CGROUP_THROTTLED_US] = is_v2 || time == CGROUP_UNKNOWN ? time : time / 1000;
    return quota * 1000 / period;
}

static uint64_t read_pids(int directory, bool is_v2, struct cgroup *group) {
    (void)is_v2;
    group->figures[CGROUP_PIDS_LIMIT] = number_in(directory, "pids.max", "");
    group->figures[CGROUP_PIDS_USED] = number_in(directory, "pids.current", "");
    return room_below(group->figures[CGROUP_PIDS_LIMIT], group->figures[CGROUP_PIDS_USED]);
}

static const struct controller {
    const char *name;
    uint64_t (*read)(int directory, bool is_v2, struct cgroup *group);
} CONTROLLERS[] = {{"memory", read_memory}, {"cpu", read_cpu}, {"pids", read_pids}};

static bool list_has(char *list, const char *name) {
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, name) == 0)
            return true;
    return false;
}

/* A controller that no hierarchy of version 1 has is in that of version 2. */
static bool find_group(int process, const char *controller, char path[PATH_MAX], bool *is_v2) {
    AUTO_FCLOSE FILE *file = open_in(process, "cgroup");
    *is_v2 = false;
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest || (*controllers && !list_has(controllers, controller)))
            continue;
        (void)snprintf(path, PATH_MAX, "%s", strsep(&rest, "\n"));
        if (!(*is_v2 = !*controllers))
            return true;
    }
    return *is_v2;
}

/* mountinfo writes a space or a backslash in octal. */
static void unescape(char *text) {
    for (char *out = text; (*out = *text); out++, text++) {
        if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
            *out = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
            text += 3;
        }
    }
}

/* Our own mounts count, since the kernel gives the path within the reader's namespace. */
static size_t find_directory(const char *controller, bool is_v2, const char *path,
                             char directory[PATH_MAX]) {
    AUTO_FCLOSE FILE *mounts = fopen("/proc/self/mountinfo", "re");
    for (char line[PATH_MAX]; mounts && fgets(line, sizeof line, mounts);) {
        char root[1024], point[1024], options[1024];
        const char *kind = strstr(line, is_v2 ? " - cgroup2 " : " - cgroup ");
        if (!kind || sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2 ||
            sscanf(kind, " - %*s %*s %1023s", options) != 1 ||
            !(is_v2 || list_has(options, controller)))
            continue;
        unescape(root);
        unescape(point);
        size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
        if (strncmp(path, root, shared) == 0 && (!path[shared] || path[shared] == '/') &&
            !starts_with(path + shared, "/..") &&
            snprintf(directory, PATH_MAX, "%s%s", point, path + shared) < PATH_MAX)
            return strlen(point);
    }
    return 0;
}

static void read_tightest(int process, const struct controller *controller, struct cgroup *group) {
    char path[PATH_MAX], directory[PATH_MAX];
    bool is_v2;
    size_t top = find_group(process, controller->name, path, &is_v2)
                     ? find_directory(controller->name, is_v2, path, directory)
                     : 0;
    const struct cgroup before = *group;
    uint64_t least = CGROUP_UNKNOWN;
    for (bool is_own = true; top && strlen(directory) >= top; is_own = false) {
        AUTO_CLOSE int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
        struct cgroup level = before;
        uint64_t room = controller->read(fd, is_v2, &level);
        if (is_own || room < least) {
            least = room;
            *group = level;
        }
        *strrchr(directory, '/') = '\0';
    }
}

struct cgroup cgroup_read(int process) {
    struct cgroup group;
    for (size_t i = 0; i < CGROUP_FIGURE_COUNT; i++)
        group.figures[i] = CGROUP_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(CONTROLLERS); i++)
        read_tightest(process, &CONTROLLERS[i], &group);
    return group;
}

bool cgroup_is_frozen(int process) {
    char path[PATH_MAX], directory[PATH_MAX];
    bool is_v2;
    if (!find_group(process, "freezer", path, &is_v2) ||
        !find_directory("freezer", is_v2, path, directory))
        return false;
    AUTO_CLOSE int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return is_v2 ? number_in(fd, "cgroup.events", "frozen ") == 1
                 : number_in(fd, "freezer.self_freezing", "") == 1 ||
                       number_in(fd, "freezer.parent_freezing", "") == 1;
}

uint64_t spare_memory(void) {
    AUTO_CLOSE int self = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct cgroup own = cgroup_read(self);
    uint64_t available = number_in(AT_FDCWD, "/proc/meminfo", "MemAvailable:");
    if (available == CGROUP_UNKNOWN) /* before Linux 3.14 */
        available = number_in(AT_FDCWD, "/proc/meminfo", "MemFree:");
    return MIN(available == CGROUP_UNKNOWN ? available : available * KIB,
               cgroup_memory_room(&own)) /
           2;
}
