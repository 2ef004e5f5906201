#include "base/output/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "base/input/scratch_file.h"

#define MAX_LINKS 40
#define WRITING (O_WRONLY | O_CLOEXEC | O_NOCTTY)
#define ACCESS_LIST "system.posix_acl_access"

static bool fail(int number) {
    errno = number;
    return false;
}

size_t write_all(int fd, const void *bytes, size_t size) {
    size_t done = 0;
    for (ssize_t written = 0; done < size; done += (size_t)written)
        if ((written = write(fd, (const char *)bytes + done, size - done)) < 0)
            break;
    return done;
}

/* Sets the directory and the name. */
static bool locate(struct atomic_file *file, int directory, const char *path) {
    const char *name = basename(path);
    AUTO_FREE char *folder = name == path ? strdup(".") : strndup(path, (size_t)(name - path));
    int parent = folder ? openat(directory, folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (parent < 0)
        return false;
    close_variable(&file->directory);
    file->directory = parent;
    if (!*name)
        return fail(*path ? EISDIR : ENOENT);
    return snprintf(file->name, sizeof file->name, "%s", name) <= NAME_MAX || fail(ENAMETOOLONG);
}

static bool look_up(const struct atomic_file *file, struct stat *entry) {
    return fstatat(file->directory, file->name, entry, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_vacant(const struct atomic_file *file) {
    return look_up(file, &(struct stat){0}) ? fail(EEXIST) : errno == ENOENT;
}

/* The rule of fs.protected_symlinks, which the kernel applies only to links that it follows. */
static bool is_planted(int directory, const struct stat *link) {
    struct stat folder;
    return fstat(directory, &folder) != 0 ||
           ((folder.st_mode & (S_ISVTX | S_IWOTH)) == (S_ISVTX | S_IWOTH) &&
            link->st_uid != geteuid() && link->st_uid != folder.st_uid);
}

struct descriptor_path {
    char text[32];
};

static struct descriptor_path path_of(int fd) {
    struct descriptor_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* It stops at a link in /proc, as from /dev/fd: that means an open file, and not a name. */
static bool follow_links(struct atomic_file *file) {
    struct stat entry;
    struct statfs system;
    for (int links = 0; look_up(file, &entry) && S_ISLNK(entry.st_mode); links++) {
        /* fstatfs takes an O_PATH descriptor only from Linux 3.12. */
        if (statfs(path_of(file->directory).text, &system) == 0 &&
            system.f_type == PROC_SUPER_MAGIC)
            break;
        if (links == MAX_LINKS || is_planted(file->directory, &entry))
            return fail(links == MAX_LINKS ? ELOOP : EACCES);
        char target[PATH_MAX] = "";
        if (readlinkat(file->directory, file->name, target, sizeof target - 1) < 0 ||
            !locate(file, file->directory, target))
            return false;
    }
    return true;
}

static const char *name_draft(struct atomic_file *file) {
    (void)snprintf(file->draft_name, sizeof file->draft_name, ".jhsdb-c-%d-%" PRIu64, getpid(),
                   monotonic_us());
    return file->draft_name;
}

static bool forget_draft_name(struct atomic_file *file) {
    *file->draft_name = '\0';
    return false;
}

static bool create_draft(struct atomic_file *file, mode_t mode) {
    file->fd = openat(file->directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (file->fd >= 0 && access(path_of(file->fd).text, F_OK) == 0) /* needed to give it a name */
        return true;
    close_variable(&file->fd);
    file->fd =
        openat(file->directory, name_draft(file), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    return file->fd >= 0 || forget_draft_name(file);
}

/* If the group cannot be kept, ours gets no more than everyone had. */
static void copy_permissions(int from, const struct stat *old, int to) {
    char list[4 * KIB];
    mode_t mode = old->st_mode & ACCESSPERMS;
    bool keeps_group = fchown(to, (uid_t)-1, old->st_gid) == 0;
    ssize_t size = keeps_group ? fgetxattr(from, ACCESS_LIST, list, sizeof list) : -1;
    if (size < 0 || fsetxattr(to, ACCESS_LIST, list, (size_t)size, 0) != 0)
        fremovexattr(to, ACCESS_LIST);
    fchmod(to, keeps_group ? mode : (mode & ~(mode_t)S_IRWXG) | (mode & S_IRWXO) << 3);
}

static bool is_at_its_name(const struct atomic_file *file, const struct stat *old) {
    struct stat entry;
    return look_up(file, &entry) && entry.st_dev == old->st_dev && entry.st_ino == old->st_ino;
}

static bool is_refusal(int number) {
    return number == EACCES || number == EPERM || number == EROFS || number == EBUSY;
}

static bool open_over(struct atomic_file *file, int directory, const char *path, int flags,
                      mode_t mode) {
    /* The kernel applies fs.protected_regular only if it is asked to create. */
    flags |= fstatat(directory, path, &(struct stat){0}, 0) == 0 ? O_CREAT : 0;
    flags |= file->if_exists == IF_EXISTS_APPEND ? O_APPEND : 0;
    int existing = file->original = openat(directory, path, WRITING | flags, mode);
    struct stat old;
    if (existing < 0 ? errno != ENOENT : fstat(existing, &old) != 0)
        return false;
    if (existing >= 0 && !S_ISREG(old.st_mode)) {
        file->fd = existing;
        file->original = -1;
        return file->is_stream = true;
    }
    bool is_located = locate(file, directory, path) && (flags & O_NOFOLLOW || follow_links(file));
    if (existing < 0)
        return is_located && create_draft(file, mode);
    if (file->if_exists == IF_EXISTS_OVERWRITE && is_located && is_at_its_name(file, &old)) {
        if (create_draft(file, 0600)) {
            copy_permissions(existing, &old, file->fd);
            close(existing);
            file->original = -1;
            file->owner = old.st_uid;
            return file->has_predecessor = true;
        }
        if (!is_refusal(errno))
            return false;
    }
    file->fd = memory_scratch_open("draft");
    return file->fd >= 0;
}

bool atomic_file_open(struct atomic_file *file, int directory, const char *path,
                      enum if_exists if_exists, int flags, mode_t mode) {
    *file = (struct atomic_file){.fd = -1, .if_exists = if_exists, .directory = -1, .original = -1};
    bool is_open = if_exists == IF_EXISTS_OVERWRITE || if_exists == IF_EXISTS_APPEND
                       ? open_over(file, directory, path, flags, mode)
                       : locate(file, directory, path) &&
                             (if_exists == IF_EXISTS_REPLACE || is_vacant(file)) &&
                             create_draft(file, mode);
    if (!is_open)
        atomic_file_discard(file);
    return is_open;
}

/* What was added of it is taken back, unless someone else has appended meanwhile. */
static bool append_whole(int fd, const char *bytes, size_t size) {
    off_t end = lseek(fd, 0, SEEK_END);
    size_t written = write_all(fd, bytes, size);
    int failure = errno;
    if (written < size && lseek(fd, 0, SEEK_END) == end + (off_t)written)
        failure = ftruncate(fd, end) == 0 ? failure : errno;
    return written == size || fail(failure);
}

/* All that needs more room is done before the first old byte changes. */
static bool overwrite_in_place(int fd, const char *bytes, size_t size) {
    off_t end = lseek(fd, 0, SEEK_END);
    size_t head = MIN((size_t)end, size);
    if (end < 0 || (head && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)head) != 0 &&
                    (errno == ENOSPC || errno == EDQUOT)))
        return false;
    return append_whole(fd, bytes + head, size - head) && lseek(fd, 0, SEEK_SET) == 0 &&
           write_all(fd, bytes, head) == head && ftruncate(fd, (off_t)size) == 0;
}

/* Some file systems, such as NFS, report a failed write only when a descriptor is closed. */
static bool flush(int fd) {
    int copy = dup(fd);
    return copy >= 0 && close(copy) == 0;
}

static bool copy_draft(struct atomic_file *file) {
    bool appends = file->if_exists == IF_EXISTS_APPEND;
    /* The name may have passed to a new file since it was opened, by an earlier redirection. */
    int flags = WRITING | O_NOFOLLOW | O_NONBLOCK | (appends ? O_APPEND : 0);
    AUTO_CLOSE int current =
        appends || file->original < 0 ? openat(file->directory, file->name, flags) : -1;
    int fd = current >= 0 ? current : file->original;
    struct stat draft;
    if (fd < 0 || fstat(file->fd, &draft) != 0)
        return false;
    size_t size = (size_t)draft.st_size;
    char *bytes = mmap(NULL, size ?: 1, PROT_READ, MAP_PRIVATE, file->fd, 0);
    if (bytes == MAP_FAILED)
        return false;
    bool is_copied = (appends ? append_whole : overwrite_in_place)(fd, bytes, size) && flush(fd);
    munmap(bytes, size ?: 1);
    return is_copied;
}

static bool link_draft(const struct atomic_file *file, const char *name) {
    return linkat(AT_FDCWD, path_of(file->fd).text, file->directory, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool rename_draft(struct atomic_file *file, unsigned flags) {
    if (renameat2(file->directory, file->draft_name, file->directory, file->name, flags) != 0)
        return false;
    forget_draft_name(file);
    return true;
}

static bool take_vacant_name(struct atomic_file *file) {
    if (!*file->draft_name)
        return link_draft(file, file->name);
    /* NFS and many FUSE file systems lack the flag. */
    return rename_draft(file, RENAME_NOREPLACE) || (is_vacant(file) && rename_draft(file, 0));
}

static bool take_name(struct atomic_file *file) {
    if (take_vacant_name(file))
        return true;
    if (errno != EEXIST || file->if_exists == IF_EXISTS_FAIL)
        return false;
    if (file->if_exists == IF_EXISTS_APPEND)
        return copy_draft(file);
    if (!*file->draft_name && !link_draft(file, name_draft(file)))
        return forget_draft_name(file);
    /* A mount point cannot be replaced, nor another user's file in a sticky directory. */
    if (!rename_draft(file, 0))
        return file->has_predecessor && is_refusal(errno) && copy_draft(file);
    if (file->has_predecessor)
        (void)!fchown(file->fd, file->owner, (gid_t)-1); /* which takes privileges */
    return true;
}

static bool commit(struct atomic_file *file) {
    /* Where old content is at stake, not even a power cut may leave an empty file. */
    return flush(file->fd) &&
           (!file->has_predecessor || fdatasync(file->fd) == 0 || errno == EINVAL) &&
           (file->is_stream || (file->original >= 0 ? copy_draft(file) : take_name(file)));
}

void atomic_file_discard(struct atomic_file *file) {
    int failure = errno;
    close_variable(&file->fd);
    if (*file->draft_name)
        unlinkat(file->directory, file->draft_name, 0);
    close_variable(&file->original);
    close_variable(&file->directory);
    errno = failure;
}

int atomic_file_end(struct atomic_file *file, int failure) {
    failure = failure ?: commit(file) ? 0 : errno;
    atomic_file_discard(file);
    return failure;
}

bool atomic_file_end_with(struct atomic_file *file, const void *bytes, size_t size) {
    errno = atomic_file_end(file, write_all(file->fd, bytes, size) == size ? 0 : errno);
    return !errno;
}
