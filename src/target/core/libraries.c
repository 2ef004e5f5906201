#include "target/core/libraries.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/log.h"
#include "target/core/library_match.h"
#include "target/files.h"

struct attempt {
    struct library_search *search;
    const struct expected_file *expected;
    int found;
    bool checked, is_ambiguous;
    enum library_match match; /* of the file last compared */
    char mismatch[PATH_MAX + 1];
    char refusal[PATH_MAX + 128]; /* of the first file that is there, but cannot be opened */
};

static bool has_build_id(const struct elf_head *head) {
    char build_id[2 * MAX_BUILD_ID + 1];
    elf_head_build_id(head, build_id);
    return *build_id;
}

static bool is_loaded_library(struct attempt *attempt, int fd, const struct elf_head *head) {
    const struct expected_file *expected = attempt->expected;
    if (!elf_head_same_build(expected->head, head))
        return false;
    attempt->match = has_build_id(expected->head)
                         ? MATCH_WITH_CODE
                         : match_loaded_library(attempt->search->core, expected->begin, fd);
    return attempt->match != MATCH_NONE;
}

/* A class data archive has no build-id, but it starts with a magic number and a checksum. */
static bool matches(struct attempt *attempt, int fd, const struct elf_head *head) {
    const uint8_t *archive = attempt->search->target->archive_head;
    const size_t magic_size = 4;
    bool is_archive = archive[0] && memcmp(head->bytes, archive, magic_size) == 0;
    attempt->checked = attempt->expected->head || is_archive;
    if (attempt->expected->head)
        return is_loaded_library(attempt, fd, head);
    return !is_archive || memcmp(head->bytes, archive, ARCHIVE_HEAD_SIZE) == 0;
}

/* Closes `fd` unless it is the file. */
static void consider(struct attempt *attempt, int fd, const char *prefix, const char *path) {
    struct elf_head head;
    if (fd < 0 && errno != ENOENT && errno != ENOTDIR && !*attempt->refusal)
        (void)snprintf(attempt->refusal, sizeof attempt->refusal, "%s%s cannot be opened (%s)",
                       prefix, path, open_failure(errno));
    if (fd < 0)
        return;
    const struct expected_file *expected = attempt->expected;
    struct offered_file file = {fd, prefix, path, !*prefix && path == expected->path};
    if (expected->accept ? expected->accept(expected->context, &file)
                         : elf_head_read(fd, &head) && matches(attempt, fd, &head)) {
        log_debug("core: %s is taken from %s%s", attempt->expected->path, prefix, path);
        attempt->found = fd;
        return;
    }
    if (!*attempt->mismatch)
        (void)snprintf(attempt->mismatch, sizeof attempt->mismatch, "%s%s", prefix, path);
    close(fd);
}

/* Tries each tail of the path, so a directory may hold the file itself or be a moved JDK. */
static void try_directory(struct attempt *attempt, const char *directory, size_t length) {
    for (const char *tail = attempt->expected->path; tail && attempt->found < 0;
         tail = strchr(tail + 1, '/')) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%.*s%s", (int)length, directory, tail) < PATH_MAX)
            consider(attempt, open_regular_file(AT_FDCWD, path), "", path);
    }
}

static void try_everywhere(struct attempt *attempt) {
    const struct core_options *options = &attempt->search->options;
    const char *path = attempt->expected->path;
    if (attempt->expected->is_program && options->exe) {
        consider(attempt, open_regular_file(AT_FDCWD, options->exe), "", options->exe);
        if (attempt->found < 0 && !attempt->expected->accept)
            warnings_add(attempt->search->warnings,
                         "--exe %s does not match the core's program, %s", options->exe, path);
    }
    for (const char *list = options->library_path; list && *list; list += *list == ':') {
        size_t length = strcspn(list, ":");
        if (length)
            try_directory(attempt, list, length);
        list += length;
    }
    if (attempt->found < 0 && options->sysroot)
        consider(attempt, open_regular_file_in_root(attempt->search->root, path), options->sysroot,
                 path);
    if (attempt->found < 0 &&
        (!options->sysroot || attempt->expected->head || attempt->expected->accept))
        consider(attempt, open_regular_file(AT_FDCWD, path), "", path);

    /* A launcher is HOME/bin/java, so --exe also tells where its JDK is. */
    AUTO_FREE char *launcher = options->exe ? realpath(options->exe, NULL) : NULL;
    const char *bin = launcher ? strstr(launcher, "/bin/java") : NULL;
    if (bin && bin > launcher)
        try_directory(attempt, launcher, (size_t)(bin - launcher));
}

bool library_search_open(struct library_search *search, const struct core_options *options,
                         const struct target *target, struct warnings *warnings,
                         struct error *error) {
    const char *root = options->sysroot ?: "/";
    *search = (struct library_search){*options, open(root, O_PATH | O_DIRECTORY | O_CLOEXEC),
                                      target, .warnings = warnings};
    if (search->root < 0)
        return error_set(error, ERROR_BAD_INPUT, "cannot open the sysroot %s: %s", root,
                         strerror(errno));
    return !options->exe || access(options->exe, R_OK) == 0 ||
           error_set(error, ERROR_BAD_INPUT, "cannot open %s: %s", options->exe, strerror(errno));
}

void offer_files(struct library_search *search, const struct expected_file *expected) {
    struct attempt attempt = {.search = search, .expected = expected, .found = -1};
    try_everywhere(&attempt);
    close_variable(&attempt.found);
}

/* A JNI library is often unpacked from a jar under a random name, and deleted once it is loaded. */
static void try_by_contents(struct attempt *attempt) {
    struct library_search *search = attempt->search;
    const char *path = attempt->expected->path, *chosen = NULL;
    library_index_build(&search->index, search->options.library_path, search->warnings);
    for (size_t i = 0; i < search->index.libraries.count; i++) {
        const struct indexed_library *library = &search->index.libraries.items[i];
        if (!elf_head_same_build(attempt->expected->head, &library->head))
            continue;
        AUTO_CLOSE int fd = indexed_library_open(library, search->warnings);
        if (fd < 0 || !is_loaded_library(attempt, fd, &library->head))
            continue;
        if (!chosen) {
            log_debug("core: %s is taken from %s", path, library->label);
            chosen = library->label;
            attempt->found = fcntl(fd, F_DUPFD_CLOEXEC, 0);
            attempt->checked = true;
        } else if (!load_the_same(attempt->found, fd)) {
            warnings_add(search->warnings,
                         "%s could be %s or %s, which differ, so neither is used: give only the "
                         "right one",
                         path, chosen, library->label);
            close_variable(&attempt->found);
            attempt->is_ambiguous = true;
            return;
        }
        if (attempt->match == MATCH_WITH_CODE)
            return;
    }
    if (chosen)
        warnings_add(search->warnings,
                     "%s is taken to be %s, which agrees with all that the core holds of it; it "
                     "has no build-id, and its code is not in the core",
                     path, chosen);
}

int find_mapped_file(struct library_search *search, const struct expected_file *expected) {
    struct attempt attempt = {.search = search, .expected = expected, .found = -1};
    try_everywhere(&attempt);
    if (attempt.found < 0 && expected->head && search->options.library_path)
        try_by_contents(&attempt);
    if (attempt.is_ambiguous)
        return -1;
    char build_id[2 * MAX_BUILD_ID + 1] = "";
    if (expected->head)
        elf_head_build_id(expected->head, build_id);
    const char *label = *build_id ? " with build-id " : "";
    if (attempt.found >= 0 && !attempt.checked)
        warnings_add(search->warnings,
                     "%s is used unchecked: the core holds nothing to identify it", expected->path);
    else if (attempt.found < 0 && *attempt.mismatch)
        warnings_add(search->warnings,
                     "%s does not match the core, which mapped %s%s%s; it is not used: give the "
                     "right one with --sysroot or --lib-path",
                     attempt.mismatch,
                     strcmp(attempt.mismatch, expected->path) != 0 ? expected->path : "another",
                     label, build_id);
    else if (attempt.found < 0 && *attempt.refusal)
        warnings_add(search->warnings, "%s: give a readable copy with --sysroot or --lib-path",
                     attempt.refusal);
    else if (attempt.found < 0)
        warnings_add(search->warnings, "%s%s%s is missing: give it with --sysroot or --lib-path",
                     expected->path, label, build_id);
    return attempt.found;
}
