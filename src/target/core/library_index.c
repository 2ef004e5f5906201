#include "target/core/library_index.h"

#include <fcntl.h>
#include <fts.h>

#include "base/input/libarchive.h"
#include "base/input/sparse_copy.h"
#include "target/cgroup.h"
#include "target/files.h"

#define MAX_ENTRIES 100000
#define MAX_MEMBER_SIZE (2048 * MIB)
#define BLOCK_SIZE (64 * KIB)

struct jar {
    const struct libarchive *library;
    struct archive *archive;
    const char *label;
    struct warnings *warnings;
};

static void jar_close(struct jar *jar) {
    if (jar->archive)
        jar->library->read_free(jar->archive);
}

#define AUTO_JAR __attribute__((cleanup(jar_close)))

static struct jar jar_open(int fd, const char *label, struct warnings *warnings) {
    struct error error;
    struct jar jar = {libarchive_load(label, &error), NULL, label, warnings};
    if (!jar.library)
        warnings_add(warnings, "%s", error.message);
    jar.archive = jar.library ? jar.library->read_new() : NULL;
    if (jar.archive) {
        jar.library->read_support_format_zip_seekable(jar.archive);
        jar.library->read_open_fd(jar.archive, fd, BLOCK_SIZE);
    }
    return jar;
}

/* The name of the next member, or NULL. */
static const char *jar_next(struct jar *jar) {
    struct archive_entry *entry;
    int status = jar->archive ? jar->library->read_next_header(jar->archive, &entry) : ARCHIVE_EOF;
    return status == ARCHIVE_OK || status == ARCHIVE_WARN
               ? jar->library->entry_pathname(entry) ?: ""
               : NULL;
}

static int jar_unpack_member(struct jar *jar) {
    struct error error = {0};
    AUTO_SPARSE_COPY struct sparse_copy *copy =
        sparse_copy_begin(jar->label, spare_memory(), &error);
    const void *bytes;
    size_t size;
    la_int64_t offset = 0;
    int status = ARCHIVE_OK;
    while (copy && (uint64_t)offset < MAX_MEMBER_SIZE &&
           (status = jar->library->read_data_block(jar->archive, &bytes, &size, &offset)) ==
               ARCHIVE_OK &&
           sparse_copy_add(copy, bytes, size, &error))
        continue;
    int fd = status == ARCHIVE_EOF ? sparse_copy_finish(copy, &error) : -1;
    if (fd < 0 && error.code)
        warnings_add(jar->warnings, "%s", error.message);
    else if (fd < 0)
        warnings_add(jar->warnings, "%s is damaged or too large to unpack", jar->label);
    return fd;
}

int indexed_library_open(const struct indexed_library *library, struct warnings *warnings) {
    int fd = open_regular_file(AT_FDCWD, library->path);
    for (size_t i = 0; fd >= 0 && i < MAX_JAR_NESTING && library->members[i]; i++) {
        AUTO_CLOSE int outer = fd;
        AUTO_JAR struct jar jar = jar_open(outer, library->label, warnings);
        const char *name;
        while ((name = jar_next(&jar)) && strcmp(name, library->members[i]) != 0)
            continue;
        fd = name ? jar_unpack_member(&jar) : -1;
    }
    return fd;
}

static bool is_named_like_jar(const char *name) {
    return ends_with(name, ".jar") || ends_with(name, ".war") || ends_with(name, ".zip");
}

static void add_if_library(struct library_index *index, const struct indexed_library *found) {
    if (elf_head_valid(&found->head) && found->head.header.e_type != ET_CORE)
        (void)ARRAY_APPEND(&index->libraries, found, 1);
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_JAR_NESTING bounds it
static void add_jar(struct library_index *index, int fd, const struct indexed_library *outer,
                    size_t depth, struct warnings *warnings) {
    AUTO_JAR struct jar jar = jar_open(fd, outer->label, warnings);
    for (const char *name; (name = jar_next(&jar));) {
        if (ends_with(name, ".class"))
            continue;
        struct indexed_library found = *outer;
        found.head = (struct elf_head){0};
        bool is_inner_jar = is_named_like_jar(name) && depth + 1 < MAX_JAR_NESTING;
        if (!is_inner_jar)
            jar.library->read_data(jar.archive, found.head.bytes, sizeof found.head.bytes);
        if (!is_inner_jar && !elf_head_valid(&found.head))
            continue;
        found.members[depth] = arena_string(&index->arena, name);
        found.label = arena_printf(&index->arena, "%s!/%s", outer->label, name);
        add_if_library(index, &found);
        AUTO_CLOSE int inner = is_inner_jar ? jar_unpack_member(&jar) : -1;
        if (inner >= 0)
            add_jar(index, inner, &found, depth + 1, warnings);
    }
}

static void add_file(struct library_index *index, const char *path, struct warnings *warnings) {
    AUTO_CLOSE int fd = open_regular_file(AT_FDCWD, path);
    struct indexed_library found = {0};
    if (fd < 0 || !elf_head_read(fd, &found.head) ||
        (!elf_head_valid(&found.head) && !is_named_like_jar(path)))
        return;
    found.label = found.path = arena_string(&index->arena, path);
    add_if_library(index, &found);
    if (!elf_head_valid(&found.head))
        add_jar(index, fd, &found, 0, warnings);
}

static void add_tree(struct library_index *index, char *root, struct warnings *warnings) {
    FTS *tree = fts_open((char *[]){root, NULL}, FTS_LOGICAL | FTS_XDEV, NULL);
    size_t count = 0;
    for (const FTSENT *entry; tree && ++count <= MAX_ENTRIES && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F)
            add_file(index, entry->fts_path, warnings);
    if (count > MAX_ENTRIES)
        warnings_add(warnings, "only the first %d files in %s are searched by their contents",
                     MAX_ENTRIES, root);
    if (tree)
        fts_close(tree);
}

void library_index_build(struct library_index *index, const char *places,
                         struct warnings *warnings) {
    AUTO_FREE char *list = index->is_built ? NULL : strdup(places);
    index->is_built = true;
    for (char *rest = list, *place; (place = strsep(&rest, ":"));)
        if (*place)
            add_tree(index, place, warnings);
}

void library_index_clear(struct library_index *index) {
    free(index->libraries.items);
    arena_clear(&index->arena);
}
