#include <ctype.h>

#include "analysis/growth/growth.h"
#include "formats/baseline/baseline.h"

static void cut(char *at, size_t length) {
    memmove(at, at + length, strlen(at + length) + 1);
}

static void cut_number_after(char *name, const char *stem) {
    char *at = strstr(name, stem);
    if (!at)
        return;
    at += strlen(stem);
    for (size_t mark; mark = *at == '$' || *at == '.', isdigit((unsigned char)at[mark]);)
        cut(at, mark + strspn(at + mark, "0123456789"));
}

const char *stable_class_name(struct arena *arena, const char *name) {
    static const char *const STEMS[] = {"$$Lambda",
                                        "$Proxy",
                                        "jdk.proxy",
                                        "GeneratedMethodAccessor",
                                        "GeneratedConstructorAccessor",
                                        "GeneratedSerializationConstructorAccessor",
                                        "LambdaForm$MH",
                                        "LambdaForm$DMH"};
    char *stable = arena_copy(arena, name, strlen(name) + 1);
    if (!stable)
        return name;
    /* A hidden class has its address after a plus in the VM, and after a slash in Java. */
    char *address = strstr(stable, "+0x") ?: strstr(stable, ".0x");
    if (address)
        cut(address, 3 + strspn(address + 3, "0123456789abcdef"));
    for (size_t i = 0; i < COUNT_OF(STEMS); i++)
        cut_number_after(stable, STEMS[i]);
    return stable;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const struct heap_part *)left)->name, ((const struct heap_part *)right)->name);
}

static int compare_parts(const void *left, const void *right) {
    const struct heap_part *a = left, *b = right;
    return compare_names(a, b) ?: (a->retained < b->retained) - (a->retained > b->retained);
}

void merge_parts(struct heap_parts *parts) {
    struct heap_part *last = parts->list.items;
    if (!parts->list.count)
        return;
    qsort(last, parts->list.count, sizeof *last, compare_parts);
    for (const struct heap_part *next = last + 1; next < parts->list.items + parts->list.count;
         next++) {
        if (compare_names(last, next) != 0) {
            *++last = *next;
            continue;
        }
        last->instances += next->instances;
        last->retained += next->retained;
        last->shallow += next->shallow;
        last->objects += next->objects;
        last->is_undivided |= next->is_undivided;
    }
    parts->list.count = (size_t)(last - parts->list.items) + 1;
}

const struct heap_part *part_named(const struct heap_parts *parts, const char *name) {
    struct heap_part key = {.name = name};
    return parts->list.count
               ? bsearch(&key, parts->list.items, parts->list.count, sizeof key, compare_names)
               : NULL;
}

static bool read_parts(struct baseline *file, const char *key, bool are_paths,
                       struct heap_parts *parts) {
    yajl_val *rows;
    for (size_t i = 0, count = baseline_array(file, file->root, key, &rows); i < count; i++) {
        const char *name = baseline_text(file, rows[i], are_paths ? "path" : "name");
        struct heap_part part = {are_paths ? name : stable_class_name(file->arena, name),
                                 baseline_number(file, rows[i], "instances"),
                                 baseline_number(file, rows[i], "retained"),
                                 .is_undivided = baseline_flag(rows[i], "undivided")};
        *(are_paths ? &part.objects : &part.shallow) =
            baseline_number(file, rows[i], are_paths ? "objects" : "shallow");
        part.class_name = are_paths ? baseline_text(file, rows[i], "class") : NULL;
        if (!ARENA_APPEND(file->arena, &parts->list, part))
            return false;
    }
    return true;
}

const struct heap_baseline *heap_baseline_read(const char *path, struct arena *arena,
                                               struct error *error) {
    AUTO_BASELINE struct baseline file = {.arena = arena};
    if (!baseline_open(&file, path, HEAP_RESULT_KIND, HEAP_RESULT_VERSION, error))
        return NULL;
    struct heap_baseline *baseline = arena_alloc(arena, sizeof *baseline);
    if (!baseline || !read_parts(&file, "classes", false, &baseline->classes) ||
        !read_parts(&file, "paths", true, &baseline->paths)) {
        error_no_memory(error);
        return NULL;
    }
    baseline->source = baseline_text(&file, file.root, "source");
    baseline->objects = baseline_number(&file, file.root, "objects");
    baseline->bytes = baseline_number(&file, file.root, "bytes");
    baseline->is_complete = baseline_flag(file.root, "complete");
    baseline->paths.floor = baseline_number(&file, file.root, "path_floor");
    /* --top keeps the classes that retain the most. */
    size_t listed = baseline->classes.list.count;
    if (baseline_number(&file, file.root, "class_count") > listed)
        baseline->classes.floor = baseline->bytes;
    for (size_t i = 0; i < listed; i++)
        baseline->classes.floor =
            MIN(baseline->classes.floor, baseline->classes.list.items[i].retained);
    merge_parts(&baseline->classes);
    merge_parts(&baseline->paths);
    return baseline_check(&file, error) ? baseline : NULL;
}
