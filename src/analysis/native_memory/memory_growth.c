#include "analysis/native_memory/memory_report.h"
#include "base/quantity.h"
#include "formats/baseline/baseline.h"

#define LEAST_GROWTH (32 * MIB)
#define MOST_EVIDENCE 4

static const char *const HOLDER_PHRASES[HOLDER_KIND_COUNT] = {
    "direct buffers", "temporary buffers", "mapped buffers",
    "Netty",          "FFM's arenas",      "Inflaters",
    "Deflaters",      "class loaders",     "chunks that Java points at"};

/* Only a part's rows always have names. */
static const char *name_if_any(struct baseline *file, yajl_val object) {
    const char *path[] = {"name", NULL};
    return yajl_tree_get(object, path, yajl_t_any) ? baseline_text(file, object, "name") : NULL;
}

static bool read_sizes(struct baseline *file, memory_change_list *sizes) {
    yajl_val *parts, *rows, *holders;
    bool has_room = true;
    for (size_t i = 0, count = baseline_array(file, file->root, "parts", &parts); i < count; i++) {
        struct memory_change size = {baseline_text(file, parts[i], "kind"),
                                     .before = baseline_number(file, parts[i], "resident")};
        has_room &= ARENA_APPEND(file->arena, sizes, size);
        for (size_t j = baseline_array(file, parts[i], "rows", &rows); j--;) {
            size.name = baseline_text(file, rows[j], "name");
            size.before = baseline_number(file, rows[j], "resident");
            has_room &= ARENA_APPEND(file->arena, sizes, size);
        }
    }
    for (size_t i = baseline_array(file, file->root, "holders", &holders); i--;) {
        struct memory_change size = {baseline_text(file, holders[i], "kind"),
                                     name_if_any(file, holders[i]), .is_holder = true,
                                     .before = baseline_number(file, holders[i], "bytes")};
        has_room &= ARENA_APPEND(file->arena, sizes, size);
    }
    return has_room;
}

static bool read_groups(struct baseline *file, struct memory_baseline *baseline) {
    const char *path[] = {"malloc", "groups", NULL};
    yajl_val list = yajl_tree_get(file->root, path, yajl_t_array);
    for (size_t i = 0; list && i < list->u.array.len; i++) {
        yajl_val item = list->u.array.values[i];
        struct chunk_group group = {baseline_number(file, item, "size"),
                                    .total = {.resident = baseline_number(file, item, "resident")}};
        if (!ARENA_APPEND(file->arena, &baseline->groups, group))
            return false;
    }
    return true;
}

const struct memory_baseline *memory_baseline_read(const char *path, struct arena *arena,
                                                   struct error *error) {
    AUTO_BASELINE struct baseline file = {.arena = arena};
    if (!baseline_open(&file, path, MEMORY_RESULT_KIND, MEMORY_RESULT_VERSION, error))
        return NULL;
    struct memory_baseline *baseline = arena_alloc(arena, sizeof *baseline);
    if (!baseline || !read_sizes(&file, &baseline->sizes) || !read_groups(&file, baseline)) {
        error_no_memory(error);
        return NULL;
    }
    baseline->resident = baseline_number(&file, file.root, "resident");
    baseline->counting = baseline_text(&file, file.root, "counts");
    return baseline_check(&file, error) ? baseline : NULL;
}

static bool list_sizes(struct memory_report *report, memory_change_list *sizes) {
    const memory_change_list *earlier = &report->growth.baseline->sizes;
    bool has_room = true;
    for (size_t i = 0; i < earlier->count; i++)
        has_room &= ARENA_APPEND(&report->arena, sizes, earlier->items[i]);
    for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++) {
        const struct memory_part *part = &report->parts[kind];
        struct memory_change size = {part_kind_name(kind), .after = part->resident};
        has_room &= ARENA_APPEND(&report->arena, sizes, size);
        for (size_t i = 0; i < part->rows.count; i++) {
            size.name = part->rows.items[i].name;
            size.after = part->rows.items[i].resident;
            has_room &= ARENA_APPEND(&report->arena, sizes, size);
        }
    }
    for (size_t i = 0; i < report->holders.list.count; i++) {
        const struct holder *holder = report->holders.list.items[i];
        struct memory_change size = {holder_kind_name(holder->kind), holder->name, true,
                                     .after = holder->amount.bytes};
        has_room &= ARENA_APPEND(&report->arena, sizes, size);
    }
    return has_room;
}

static int compare_names(const void *left, const void *right) {
    const struct memory_change *a = left, *b = right;
    return a->is_holder - b->is_holder
               ?: strcmp(a->kind, b->kind) ?: strcmp(a->name ?: "", b->name ?: "");
}

static int compare_changes(const void *left, const void *right) {
    int64_t a = change_in_bytes(left), b = change_in_bytes(right);
    return (a < b) - (a > b) ?: compare_names(left, right);
}

static void merge_sizes(memory_change_list *sizes) {
    qsort(sizes->items, sizes->count, sizeof(struct memory_change), compare_names);
    size_t kept = 0;
    for (size_t i = 0; i < sizes->count;) {
        struct memory_change sum = sizes->items[i];
        while (++i < sizes->count && compare_names(&sum, &sizes->items[i]) == 0) {
            sum.before += sizes->items[i].before;
            sum.after += sizes->items[i].after;
        }
        if (sum.before != sum.after)
            sizes->items[kept++] = sum;
    }
    sizes->count = kept;
    qsort(sizes->items, sizes->count, sizeof(struct memory_change), compare_changes);
}

static bool is_of_part(const struct memory_change *change, enum part_kind kind) {
    return !change->is_holder && strcmp(change->kind, part_kind_name(kind)) == 0;
}

const char *describe_change(const struct memory_change *change, struct arena *arena) {
    const char *subject = change->kind;
    for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++)
        subject = is_of_part(change, kind) ? part_kind_phrase(kind) : subject;
    for (enum holder_kind kind = 0; change->is_holder && kind < HOLDER_KIND_COUNT; kind++)
        subject = strcmp(change->kind, holder_kind_name(kind)) ? subject : HOLDER_PHRASES[kind];
    return arena_printf(arena, "%s%s%s%s", change->is_holder ? "held by " : "", subject,
                        change->name ? ": " : "", change->name ?: "");
}

static bool is_holder_in(const struct memory_change *holder, const struct memory_change *part) {
    enum part_kind kind =
        strcmp(holder->kind, holder_kind_name(HOLDER_CLASS_LOADERS)) == 0    ? PART_METASPACE
        : strcmp(holder->kind, holder_kind_name(HOLDER_MAPPED_BUFFERS)) == 0 ? PART_MAPPED_FILES
                                                                             : PART_MALLOC_USED;
    /* A hint is there only with --heap, so it would seem to grow from nothing. */
    return is_of_part(part, kind) &&
           strcmp(holder->kind, holder_kind_name(HOLDER_MALLOC_CHUNKS)) != 0;
}

/* A size that the baseline does not list had no more than the last one that it does. */
static void add_grown_groups(struct memory_report *report, struct finding *finding,
                             uint64_t least) {
    const typeof(report->growth.baseline->groups) *earlier = &report->growth.baseline->groups;
    for (size_t i = 0; earlier->count && i < report->malloc.groups.count; i++) {
        const struct chunk_group *group = &report->malloc.groups.items[i], *before = earlier->items;
        while (before->size != group->size && before + 1 < earlier->items + earlier->count)
            before++;
        if (group->total.resident >= before->total.resident + least &&
            finding->evidence.count < MOST_EVIDENCE)
            finding_add_evidence(finding, "chunks of %s bytes grew by %s%s%s",
                                 spell_count(group->size).text,
                                 before->size == group->size ? "" : "at least ",
                                 spell_size(group->total.resident - before->total.resident).text,
                                 describe_hint(group, &report->arena));
    }
}

/* The heap grows to its limit in any JVM, and the kernel takes the pages of files back. */
static void find_growth(struct memory_report *report, const struct memory_change *part) {
    bool is_heap = is_of_part(part, PART_JAVA_HEAP);
    bool is_normal = is_heap || is_of_part(part, PART_MAPPED_FILES);
    uint64_t growth = part->after - part->before;
    struct finding *finding = finding_add(
        &report->findings, FINDING_NATIVE_MEMORY, is_normal ? SEVERITY_NOTE : SEVERITY_SUSPECT,
        "%s grew by %s since the baseline, from %s to %s", describe_change(part, &report->arena),
        spell_size(growth).text, spell_size(part->before).text, spell_size(part->after).text);
    finding->weight = growth;
    const memory_change_list *changes = &report->growth.changes;
    for (size_t i = 0; i < changes->count && finding->evidence.count < MOST_EVIDENCE; i++) {
        const struct memory_change *row = &changes->items[i];
        if (change_in_bytes(row) < (int64_t)(growth / 10))
            break;
        uint64_t bytes = row->after - row->before;
        if (row->is_holder && is_holder_in(row, part))
            finding_add_evidence(finding, "%s more is %s", spell_size(bytes).text,
                                 describe_change(row, &report->arena));
        /* An anonymous mapping that grows gets a new name, and so seems to be all new. */
        else if (row->name && !row->is_holder && strcmp(row->kind, part->kind) == 0)
            finding_add_evidence(finding, "%s of that is in \"%s\"",
                                 spell_size(MIN(bytes, growth)).text, row->name);
    }
    if (is_of_part(part, PART_MALLOC_USED))
        add_grown_groups(report, finding, growth / 10);
    finding_add_evidence(finding, "two results cannot tell a leak from a JVM that is warming up");
    finding->next = is_heap ? "Run `heap --baseline` to see which objects have grown."
                            : "Compare once more under the same load, to see whether it goes on.";
}

bool compare_memory(struct memory_report *report, const struct memory_baseline *baseline,
                    struct error *error) {
    memory_change_list *changes = &report->growth.changes;
    report->growth.baseline = baseline;
    if (!list_sizes(report, changes))
        return error_no_memory(error);
    merge_sizes(changes);
    if (strcmp(baseline->counting, counting_name(report->counting)) != 0)
        return ARENA_APPEND(&report->arena, &report->gaps,
                            "the baseline counts other pages than this result does, since a core "
                            "has no residency, so a small change means nothing") ||
               error_no_memory(error);
    for (size_t i = 0; i < changes->count; i++) {
        const struct memory_change *change = &changes->items[i];
        if (!change->name && !change->is_holder && change->after > change->before &&
            change->after - change->before >= MAX(LEAST_GROWTH, change->before / 10))
            find_growth(report, change);
    }
    findings_rank(&report->findings);
    return !report->findings.out_of_memory || error_no_memory(error);
}
