#include "commands/incident/watch_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/array.h"
#include "base/log.h"
#include "base/quantity.h"

#define OUR_NAMES                                                                                  \
    "^[0-9]{8}T[0-9]{6}\\.[0-9]{6}Z-jvm[0-9]{1,10}-[a-z]{1,16}\\.(snapshot|txt|json|html)$"
/* The JVM may need the disk too. It is left a twentieth, or this. */
#define MOST_SPARED (256 * MIB)
#define LOCK_WAIT_US 2000000

struct kept_file {
    char name[sizeof(struct stem) + 16];
    size_t stem_length;
    uint64_t size;
    bool may_go;
};

struct inventory {
    ARRAY_OF(struct kept_file) files; /* the oldest first */
    uint64_t total, staying;
};

struct stem stem_of(struct timespec time, int pid, const char *measure) {
    struct stem stem = {""};
    struct tm parts;
    size_t length = gmtime_r(&time.tv_sec, &parts)
                        ? strftime(stem.text, sizeof stem.text, "%Y%m%dT%H%M%S", &parts)
                        : 0;
    (void)snprintf(stem.text + length, sizeof stem.text - length, ".%06ldZ-jvm%d-%s",
                   time.tv_nsec / 1000, pid, measure);
    return stem;
}

static bool fail_to_write(const struct folder *folder, int number, struct error *error) {
    return error_set(error, ERROR_SYSTEM, "cannot write in %s: %s", folder->path, strerror(number));
}

static void make_folders(const char *path) {
    AUTO_FREE char *copy = strdup(path);
    for (char *slash = copy; slash && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(copy, 0777);
        *slash = '/';
    }
}

static bool open_by_path(struct folder *folder) {
    make_folders(folder->path);
    return (mkdir(folder->path, 0700) == 0 || errno == EEXIST) &&
           (folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0;
}

bool folder_open(struct folder *folder, struct error *error) {
    struct atomic_file probe;
    close_variable(&folder->fd);
    folder->fd = -1;
    if (!open_by_path(folder) ||
        !atomic_file_open(&probe, folder->fd, "probe", IF_EXISTS_REPLACE, 0, 0600))
        return fail_to_write(folder, errno, error);
    atomic_file_discard(&probe);
    return true;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(left, right);
}

static void list_files(const struct folder *folder, struct inventory *inventory) {
    regex_t ours;
    if (regcomp(&ours, OUR_NAMES, REG_EXTENDED | REG_NOSUB))
        return;
    DIR *listing = fdopendir(openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        struct kept_file *file;
        if (regexec(&ours, entry->d_name, 0, NULL, 0) ||
            fstatat(folder->fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
            !S_ISREG(status.st_mode) || !(file = ARRAY_PUSH(&inventory->files)))
            continue;
        memcpy(file->name, entry->d_name, strlen(entry->d_name));
        file->stem_length = (size_t)(strrchr(file->name, '.') - file->name);
        file->size = (uint64_t)status.st_size;
        file->may_go = status.st_uid == geteuid();
    }
    if (listing)
        closedir(listing);
    regfree(&ours);
    if (inventory->files.count)
        qsort(inventory->files.items, inventory->files.count, sizeof(struct kept_file),
              compare_names);
}

static bool share_stem(const struct kept_file *a, const struct kept_file *b) {
    return strncmp(a->name, b->name, a->stem_length + 1) == 0;
}

static struct inventory take_inventory(const struct folder *folder, const struct stem *present) {
    struct inventory inventory = {0};
    list_files(folder, &inventory);
    struct kept_file *files = inventory.files.items;
    for (size_t first = 0, end = 0; first < inventory.files.count; first = end) {
        for (; end < inventory.files.count && share_stem(&files[first], &files[end]); end++)
            inventory.total += files[end].size;
        bool stays = !first || inventory.total <= folder->limit / 2 ||
                     starts_with(files[first].name, present->text);
        for (size_t i = first; i < end; i++) {
            files[i].may_go &= !stays;
            inventory.staying += files[i].may_go ? 0 : files[i].size;
        }
    }
    return inventory;
}

static uint64_t room_within_limit(const struct folder *folder, const struct inventory *inventory) {
    return folder->limit - MIN(folder->limit, inventory->staying);
}

static uint64_t room_on_disk(const struct folder *folder) {
    struct statvfs disk;
    if (fstatvfs(folder->fd, &disk) || !disk.f_blocks)
        return UINT64_MAX;
    uint64_t available = disk.f_bavail * disk.f_frsize;
    return available - MIN(available, MIN(disk.f_blocks * disk.f_frsize / 20, MOST_SPARED));
}

uint64_t folder_room(const struct folder *folder, const struct stem *stem) {
    struct inventory inventory = take_inventory(folder, stem);
    free(inventory.files.items);
    uint64_t on_disk = room_on_disk(folder);
    return MIN(room_within_limit(folder, &inventory), on_disk);
}

bool folder_draft(const struct folder *folder, const struct stem *stem, const char *ending,
                  struct atomic_file *draft, struct error *error) {
    char name[NAME_MAX + 1];
    (void)snprintf(name, sizeof name, "%s.%s", stem->text, ending);
    return atomic_file_open(draft, folder->fd, name, IF_EXISTS_FAIL, 0, 0600) ||
           fail_to_write(folder, errno, error);
}

/* Whole incidents go, the oldest first. */
static void make_way(const struct folder *folder, struct inventory *inventory, uint64_t size) {
    const struct kept_file *last = NULL;
    for (size_t i = 0; i < inventory->files.count; i++) {
        const struct kept_file *file = &inventory->files.items[i];
        bool must_go = inventory->total + size > folder->limit || (last && share_stem(last, file));
        if (!file->may_go || !must_go || unlinkat(folder->fd, file->name, 0))
            continue;
        log_debug("watch: removed %s", file->name);
        inventory->total -= file->size;
        last = file;
    }
}

/* Another watch that has been suspended with the lock must not cost us the evidence. */
static void lock_folder(const struct folder *folder) {
    uint64_t deadline_us = monotonic_us() + LOCK_WAIT_US;
    while (flock(folder->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK &&
           monotonic_us() < deadline_us)
        usleep(5000);
}

bool folder_commit(const struct folder *folder, const struct stem *stem, struct atomic_file *draft,
                   struct error *error) {
    struct stat status;
    /* Some file systems tell of a full disk only here. */
    if (fstat(draft->fd, &status) || fdatasync(draft->fd))
        return fail_to_write(folder, atomic_file_end(draft, errno), error);
    uint64_t size = (uint64_t)status.st_size;
    lock_folder(folder);
    struct inventory inventory = take_inventory(folder, stem);
    bool fits = size <= room_within_limit(folder, &inventory);
    int failure = atomic_file_end(draft, fits ? 0 : EFBIG);
    if (!failure)
        make_way(folder, &inventory, size);
    (void)flock(folder->fd, LOCK_UN);
    free(inventory.files.items);
    if (!fits)
        return error_set(error, ERROR_SYSTEM,
                         "%s more would take %s past its limit of %s: raise --max-size, or move "
                         "the first incidents away",
                         spell_size(size).text, folder->path, spell_size(folder->limit).text);
    return !failure || fail_to_write(folder, failure, error);
}

bool folder_put(const struct folder *folder, const struct stem *stem, const char *ending,
                const void *bytes, size_t size, struct error *error) {
    struct atomic_file draft;
    if (size > room_on_disk(folder))
        return fail_to_write(folder, ENOSPC, error);
    if (!folder_draft(folder, stem, ending, &draft, error))
        return false;
    if (write_all(draft.fd, bytes, size) != size)
        return fail_to_write(folder, atomic_file_end(&draft, errno), error);
    return folder_commit(folder, stem, &draft, error);
}
