#include "commands/code/class_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/atomic_file.h"
#include "commands/io/console.h"

/* No verified class has a dot or an empty part in its name, but the VM does not verify them all. */
static bool is_safe_path(const char *name) {
    AUTO_WRITER struct writer shown = {0};
    write_escaped(&shown, name);
    return strcmp(writer_string(&shown), name) == 0 && *name && *name != '/' &&
           !strchr(name, '.') && !strstr(name, "//") && name[strlen(name) - 1] != '/';
}

static void write_file_name(struct writer *out, const char *name) {
    bool is_safe = is_safe_path(name);
    for (const unsigned char *next = (const unsigned char *)name; *next; next++)
        if (!is_safe && (*next < ' ' || *next > '~' || strchr("./%", *next)))
            write_format(out, "%%%02X", *next);
        else
            write_bytes(out, next, 1);
    write_literal(out, ".class");
}

/* Closes `parent`. -1, with errno, if that fails. */
static int enter_folders(int parent, char *path, int flags) {
    for (const char *part; parent >= 0 && (part = strsep(&path, "/"));) {
        if (!*part)
            continue;
        int failure = mkdirat(parent, part, 0777) == 0 ? 0 : errno;
        int child = openat(parent, part, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
        failure = errno == ENOENT && failure ? failure : errno;
        close(parent);
        parent = child;
        errno = failure;
    }
    return parent;
}

bool save_class_file(const char *folder, const char *class_name, const struct writer *content) {
    AUTO_WRITER struct writer spelling = {0};
    write_file_name(&spelling, class_name);
    const char *path = writer_string(&spelling), *slash = strrchr(path, '/');
    AUTO_FREE char *chosen = strdup(folder);
    AUTO_FREE char *package = strndup(path, slash ? (size_t)(slash - path) : 0);
    if (!chosen || !package || spelling.out_of_memory)
        return console_error("out of memory");
    if (spelling.size >= PATH_MAX)
        return console_error("the name of the class is too long for a file");
    int root = enter_folders(open(*folder == '/' ? "/" : ".", O_PATH | O_CLOEXEC), chosen, 0);
    if (root < 0)
        return console_error("cannot write in %s: %s", folder, strerror(errno));
    AUTO_CLOSE int parent = enter_folders(root, package, O_NOFOLLOW);
    struct atomic_file file;
    if (parent < 0 ||
        !atomic_file_open(&file, parent, basename(path), IF_EXISTS_REPLACE, 0, 0666) ||
        !atomic_file_end_with(&file, content->bytes, content->size))
        return console_error("cannot write %s/%s: %s", folder, path,
                             errno == ENOTDIR ? "a symbolic link or a file is in the way"
                                              : strerror(errno));
    if (!is_safe_path(class_name))
        console_warning("the name of the class is not a safe path, so it is in %s/%s", folder,
                        path);
    return true;
}
