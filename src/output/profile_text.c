#include "output/names.h"
#include "output/profile_formats.h"

#define THREADS_SHOWN 10
#define FRAMES_SHOWN 25

struct row {
    const char *name;
    uint64_t samples;
    uint64_t by_kind[PROFILE_KIND_COUNT];
    uint32_t first_node; /* among equals, it puts callers before their callees */
    uint32_t last_node;  /* that was counted, since a recursion counts once */
};

struct tally {
    const struct profile *profile;
    uint64_t samples;
    uint64_t by_kind[PROFILE_KIND_COUNT];
    uint32_t *row_of_frame; /* frames of one name share a row */
    struct row *self, *total, *threads;
};

static int compare_frame_names(const void *left, const void *right) {
    return strcmp((*(const struct profile_frame *const *)left)->name,
                  (*(const struct profile_frame *const *)right)->name);
}

static bool assign_rows(struct tally *tally, struct arena *arena) {
    size_t count = tally->profile->frames.count;
    const struct profile_frame **sorted =
        arena_copy(arena, tally->profile->frames.items, count * sizeof(void *));
    tally->row_of_frame = arena_array(arena, count, sizeof *tally->row_of_frame);
    tally->self = arena_array(arena, count, sizeof(struct row));
    tally->total = arena_array(arena, count, sizeof(struct row));
    tally->threads = arena_array(arena, tally->profile->threads.count, sizeof(struct row));
    if (!sorted || !tally->row_of_frame || !tally->self || !tally->total || !tally->threads)
        return false;
    qsort(sorted, count, sizeof(void *), compare_frame_names);
    for (uint32_t i = 0, row = 0; i < count; i++) {
        row += i && compare_frame_names(&sorted[i - 1], &sorted[i]) != 0;
        tally->row_of_frame[sorted[i]->index] = row;
        tally->self[row].name = tally->total[row].name = sorted[i]->name;
    }
    for (size_t i = 0; i < tally->profile->threads.count; i++)
        tally->threads[i].name = tally->profile->threads.items[i]->name;
    return true;
}

static bool is_system_code(const struct profile_frame *frame) {
    static const char *const PREFIXES[] = {"libc.so",    "libc-", "libm.so",   "libm-",
                                           "libpthread", "librt", "libstdc++", "libgcc_s",
                                           "ld-",        "[vdso]"};
    for (size_t i = 0; frame->module && i < COUNT_OF(PREFIXES); i++)
        if (starts_with(frame->module, PREFIXES[i]))
            return true;
    return false;
}

/* What the C library does for the VM is the VM's work. */
static enum profile_kind kind_of_work(const struct profile *profile, uint32_t node) {
    enum profile_kind kind = profile_frame_at(profile, node)->kind;
    while (node && is_system_code(profile_frame_at(profile, node)))
        node = profile->nodes.items[node].parent;
    if (node && profile_frame_at(profile, node)->kind == PROFILE_VM)
        return PROFILE_VM;
    return kind == PROFILE_INLINED ? PROFILE_COMPILED : kind;
}

/* The frames that start a Java thread would fill the top of the totals, and say nothing. */
static uint32_t start_up_part(const struct profile *profile, uint32_t node) {
    uint32_t part = 0;
    for (; node; node = profile->nodes.items[node].parent)
        if (profile_frame_at(profile, node)->kind <= PROFILE_INLINED)
            part = profile->nodes.items[node].parent;
    return part;
}

static void add_to_row(const struct tally *tally, struct row *rows, uint32_t node, uint32_t leaf,
                       uint64_t samples) {
    const struct profile_frame *frame = profile_frame_at(tally->profile, node);
    struct row *row = &rows[tally->row_of_frame[frame->index]];
    if (row->last_node == leaf)
        return;
    row->first_node = row->first_node ?: node;
    row->last_node = leaf;
    row->samples += samples;
    row->by_kind[frame->kind] += samples;
}

static void add_stack(struct tally *tally, uint32_t leaf) {
    const struct profile *profile = tally->profile;
    uint64_t samples = profile_samples_at(profile, leaf);
    if (!samples)
        return;
    FOR_EACH_COUNT (count, profile, leaf)
        tally->threads[count->thread].samples += count->samples;
    tally->samples += samples;
    tally->by_kind[kind_of_work(profile, leaf)] += samples;
    add_to_row(tally, tally->self, leaf, leaf, samples);
    uint32_t start_up = start_up_part(profile, leaf);
    for (uint32_t node = leaf; node; node = profile->nodes.items[node].parent)
        if (node > start_up || profile_frame_at(profile, node)->kind == PROFILE_UNKNOWN)
            add_to_row(tally, tally->total, node, leaf, samples);
}

static void write_heading(struct writer *out, const char *heading) {
    write_literal(out, "\n");
    write_style(out, STYLE_HEADING);
    write_literal(out, heading);
    write_style(out, STYLE_PLAIN);
    write_literal(out, "\n");
}

static void write_share(struct writer *out, const struct tally *tally, uint64_t samples) {
    write_format(out, "%7.1f%% %9" PRIu64 "  ", 100.0 * (double)samples / (double)tally->samples,
                 samples);
}

static void write_main_kind(struct writer *out, const struct row *row) {
    static const enum style STYLES[PROFILE_KIND_COUNT] = {
        STYLE_INTERPRETED, STYLE_COMPILED, STYLE_INLINED, STYLE_STUB,
        STYLE_NATIVE,      STYLE_NATIVE,   STYLE_ALERT};
    enum profile_kind main = PROFILE_INTERPRETED;
    for (enum profile_kind kind = main; kind < PROFILE_KIND_COUNT; kind++)
        main = row->by_kind[kind] > row->by_kind[main] ? kind : main;
    if (!row->by_kind[main])
        return;
    write_style(out, STYLES[main]);
    write_format(out, "%-12s", profile_kind_name(main));
    write_style(out, STYLE_PLAIN);
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    return (a->samples < b->samples) - (a->samples > b->samples) ?: (int)(a->first_node - b->first_node)
               ?: strcmp(a->name ?: "", b->name ?: "");
}

static void write_rows(struct writer *out, const struct tally *tally, struct row *rows,
                       size_t count, size_t shown) {
    qsort(rows, count, sizeof *rows, compare_rows);
    while (count && !rows[count - 1].samples)
        count--;
    for (size_t i = 0; i < MIN(count, shown); i++) {
        write_share(out, tally, rows[i].samples);
        write_main_kind(out, &rows[i]);
        write_line(out, "%s", rows[i].name);
    }
    if (count > shown)
        write_line(out, "%20s(%zu more)", "", count - shown);
}

static void write_tables(struct writer *out, struct tally *tally) {
    const struct profile *profile = tally->profile;
    write_heading(out, "By kind of code");
    for (enum profile_kind kind = 0; kind < PROFILE_KIND_COUNT; kind++) {
        if (kind == PROFILE_INLINED || (kind == PROFILE_UNKNOWN && !tally->by_kind[kind]))
            continue;
        write_share(out, tally, tally->by_kind[kind]);
        write_line(out, "%s", profile_kind_name(kind));
    }
    write_heading(out, "By thread");
    write_rows(out, tally, tally->threads, profile->threads.count, THREADS_SHOWN);
    write_heading(out, "By self: in the frame itself");
    write_rows(out, tally, tally->self, profile->frames.count, FRAMES_SHOWN);
    write_heading(out, "By total: in the frame and what it calls");
    write_rows(out, tally, tally->total, profile->frames.count, FRAMES_SHOWN);
}

void write_profile_text(struct writer *out, const struct profile *profile) {
    for (unsigned line = 0; line < SUMMARY_LINES; line++) {
        write_summary_line(out, profile, line);
        write_literal(out, "\n");
    }
    struct arena arena = {0};
    struct tally tally = {.profile = profile};
    bool has_rows = assign_rows(&tally, &arena);
    out->out_of_memory |= !has_rows;
    for (uint32_t node = 1; has_rows && node < profile->nodes.count; node++)
        add_stack(&tally, node);
    if (tally.samples)
        write_tables(out, &tally);
    arena_clear(&arena);
}
