#include "analysis/growth/comparison.h"
#include "base/quantity.h"
#include "base/text.h"

static void add_caveat(struct comparison *comparison, const char *text) {
    struct retention_report *report = comparison->report;
    comparison->has_failed |= !ARENA_APPEND(&report->arena, &report->growth.caveats, text);
}

static void list_own_classes(struct comparison *comparison) {
    struct retention_report *report = comparison->report;
    for (size_t i = 0; i < report->classes.count; i++) {
        const struct class_row *row = &report->classes.items[i];
        const char *name = text_from_utf8(&report->arena, row->name, strlen(row->name));
        struct heap_part part = {stable_class_name(&report->arena, name), row->instances,
                                 row->retained, .shallow = row->shallow};
        comparison->has_failed |= !ARENA_APPEND(&report->arena, &comparison->classes.list, part);
    }
    merge_parts(&comparison->classes);
}

static bool differ_in_sizes(const struct comparison *comparison) {
    static const char *const WITNESSES[] = {"java.lang.Object", "java.lang.String",
                                            "java.util.HashMap", "java.util.HashMap$Node",
                                            "java.util.concurrent.ConcurrentHashMap$Node"};
    for (size_t i = 0; i < COUNT_OF(WITNESSES); i++) {
        const struct heap_part *now = part_named(&comparison->classes, WITNESSES[i]),
                               *before = part_named(&comparison->baseline->classes, WITNESSES[i]);
        if (now && before && before->instances &&
            now->shallow / now->instances != before->shallow / before->instances)
            return true;
    }
    return false;
}

static bool is_of_application(const char *name) {
    return !starts_with(name, "java.") && !starts_with(name, "javax.") &&
           !starts_with(name, "jdk.") && !starts_with(name, "sun.") &&
           !starts_with(name, "com.sun.") && !ends_with(name, "[]");
}

static bool is_other_application(const struct comparison *comparison) {
    const struct heap_parts *earlier = &comparison->baseline->classes;
    size_t own = 0, kept = 0;
    for (size_t i = 0; i < earlier->list.count; i++) {
        const char *name = earlier->list.items[i].name;
        own += is_of_application(name);
        kept += is_of_application(name) && part_named(&comparison->classes, name);
    }
    return kept * 4 < own;
}

static void judge_baseline(struct comparison *comparison) {
    const struct heap_baseline *baseline = comparison->baseline;
    struct arena *arena = &comparison->report->arena;
    if (strcmp(baseline->source, comparison->report->source) != 0)
        add_caveat(comparison,
                   arena_printf(arena,
                                "The baseline is of %s. If that was another run, a difference "
                                "need not be growth.",
                                baseline->source));
    if ((comparison->is_doubtful = is_other_application(comparison)))
        add_caveat(comparison, "The baseline seems to be of another application, as few of its "
                               "own classes are here.");
    if ((comparison->has_other_sizes = differ_in_sizes(comparison)))
        add_caveat(comparison, "The baseline's JVM gave the same objects other sizes, so only "
                               "what has more objects counts as grown.");
    if (!baseline->is_complete) {
        comparison->is_doubtful = true;
        add_caveat(comparison, "A part of the baseline's heap could not be read, and what was "
                               "there seems to have grown.");
    }
    if (baseline->classes.floor)
        add_caveat(comparison,
                   arena_printf(arena,
                                "The baseline was cut by --top, so a class that it lacks may have "
                                "taken up to %s.",
                                spell_size(baseline->classes.floor).text));
}

/* Whether the baseline stops short of this path, and so says nothing about it. */
static bool was_not_measured(const struct heap_parts *paths, const char *name) {
    AUTO_FREE char *outer = strdup(name);
    for (size_t end = outer ? strlen(outer) : 0; end-- > 0;) {
        if (outer[end] != '.' && outer[end] != '[')
            continue;
        outer[end] = '\0';
        const struct heap_part *part = part_named(paths, outer);
        if (part)
            return part->is_undivided;
    }
    return false;
}

/* What two paths lead to may change its name. Then its like has vanished from the other. */
static const struct heap_part *former_path(const struct comparison *comparison,
                                           const struct heap_part *now) {
    const struct heap_parts *earlier = &comparison->baseline->paths;
    const struct heap_part *best = NULL;
    for (size_t i = 0; now->retained >= LEAST_TELLING && i < earlier->list.count; i++) {
        const struct heap_part *part = &earlier->list.items[i];
        if (part->retained >= now->retained / 2 && part->retained <= now->retained * 2 &&
            (!best || part->retained > best->retained) &&
            strcmp(part->class_name, now->class_name) == 0 &&
            !part_named(&comparison->report->paths, part->name))
            best = part;
    }
    return best;
}

struct growth_row compare_part(const struct comparison *comparison, const struct heap_part *now,
                               bool is_path) {
    const struct heap_parts *earlier =
        is_path ? &comparison->baseline->paths : &comparison->baseline->classes;
    const struct heap_part *before = part_named(earlier, now->name)
                                         ?: is_path ? former_path(comparison, now)
                                                    : NULL;
    struct growth_row row = {
        *now,
        before ? *before
               : (struct heap_part){.retained = earlier->floor, .shallow = earlier->floor},
        .is_bound = !before && earlier->floor};
    if (!before && is_path && was_not_measured(earlier, now->name))
        return row;
    uint64_t bytes = is_path ? now->retained : now->shallow,
             old_bytes = is_path ? row.before.retained : row.before.shallow,
             objects = is_path ? now->objects : now->instances,
             old_objects = is_path ? row.before.objects : row.before.instances;
    if (bytes > old_bytes &&
        (!comparison->has_other_sizes || objects > old_objects + old_objects / 10))
        row.bytes = bytes - old_bytes;
    return row;
}

static int compare_rows(const void *left, const void *right) {
    const struct growth_row *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes) ?: strcmp(a->now.name, b->now.name);
}

static void list_rows(struct comparison *comparison, const struct heap_parts *parts, bool are_paths,
                      growth_rows *rows) {
    for (size_t i = 0; i < parts->list.count; i++) {
        struct growth_row row = compare_part(comparison, &parts->list.items[i], are_paths);
        /* A class has grown only by what its fields have. */
        if (row.bytes && !(are_paths && strcmp(row.now.class_name, "java.lang.Class") == 0))
            comparison->has_failed |= !ARENA_APPEND(&comparison->report->arena, rows, row);
    }
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
}

/* Then the growth is that of what holds them, as with the elements of a list. */
static bool has_multiplied(const struct growth_row *row) {
    uint64_t before = MAX(row->before.instances, 1);
    return row->now.instances > before + before / 10;
}

static bool is_within(const struct dominator_tree *tree, const struct growth_row *inner,
                      const struct growth_row *outer) {
    size_t length = strlen(outer->now.name);
    return starts_with(inner->now.name, outer->now.name)
               ? inner->now.name[length] == '.' || inner->now.name[length] == '['
               : node_dominates(tree, outer->now.node, inner->now.node) &&
                     inner->now.node != outer->now.node;
}

/* Of paths within each other that have grown by about as much, it keeps where that happened. */
static void drop_echoes(struct comparison *comparison, growth_rows *rows) {
    enum { MOST_COMPARED = 64 };
    const struct dominator_tree *tree = comparison->retention->tree;
    AUTO_FREE bool *is_echo = calloc(rows->count + 1, sizeof *is_echo);
    struct growth_row *items = rows->items;
    comparison->has_failed |= !is_echo;
    for (size_t i = 0; is_echo && i < rows->count; i++)
        for (size_t j = i > MOST_COMPARED ? i - MOST_COMPARED : 0;
             j < MIN(rows->count, i + MOST_COMPARED); j++) {
            const struct growth_row *inner = &items[i], *outer = &items[j];
            if (!is_within(tree, inner, outer))
                continue;
            bool is_element = strstr(inner->now.name, "[*]") && inner->is_bound;
            bool is_link = strcmp(inner->now.class_name, outer->now.class_name) == 0 &&
                           inner->now.is_undivided;
            if (has_multiplied(inner) || is_link || (is_element && outer->is_bound))
                is_echo[i] = true;
            else if (inner->bytes + (inner->is_bound ? inner->before.retained : 0) >=
                     outer->bytes - outer->bytes / 10)
                is_echo[j] = true;
        }
    size_t kept = 0;
    for (size_t i = 0; is_echo && i < rows->count; i++)
        if (!is_echo[i])
            items[kept++] = items[i];
    rows->count = kept;
}

bool report_growth(struct retention *retention) {
    struct retention_report *report = retention->report;
    struct comparison comparison = {retention, report, .baseline = report->growth.baseline};
    list_own_classes(&comparison);
    judge_baseline(&comparison);
    list_rows(&comparison, &comparison.classes, false, &report->growth.classes);
    list_rows(&comparison, &report->paths, true, &report->growth.paths);
    drop_echoes(&comparison, &report->growth.paths);
    return comparison.has_failed ? error_no_memory(retention->error)
                                 : add_growth_findings(&comparison);
}
