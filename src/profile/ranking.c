#include "profile/ranking.h"

#include "analysis/threads/idle.h"
#include "profile/landmarks.h"

/* A frame only passes a call on if it shares this much with one caller, and with one callee. */
#define PASSING_PERCENT 95

/* A first pass elects the only row that can have a majority, and a second counts its samples. */
struct majority {
    const struct row *row;
    uint64_t votes, samples;
};

/* Frames of one name share a row. */
struct row {
    struct rank rank;
    uint64_t by_kind[PROFILE_KIND_COUNT];
    uint32_t first_node;            /* among equals, it puts callers before their callees */
    uint64_t last_visit;            /* in which it was counted, since a recursion counts once */
    struct majority caller, callee; /* of its innermost call in each stack */
};

struct tables {
    struct row *threads, *methods, *self, *total;
};

struct tally {
    const struct profile *profile;
    bool hides_idle, is_second_pass;
    uint64_t visit;
    uint32_t *row_of_frame;
    ARRAY_OF(struct named_frame) stack;
    struct tables application, view;
    struct profile_rankings *result;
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
    if (!sorted || !tally->row_of_frame)
        return false;
    qsort(sorted, count, sizeof(void *), compare_frame_names);
    for (uint32_t i = 0, row = 0; i < count; i++) {
        row += i && compare_frame_names(&sorted[i - 1], &sorted[i]) != 0;
        tally->row_of_frame[sorted[i]->index] = row;
    }
    return true;
}

static bool make_tables(const struct profile *profile, struct arena *arena, struct tables *tables) {
    tables->threads = arena_array(arena, profile->threads.count, sizeof(struct row));
    tables->methods = arena_array(arena, profile->frames.count, sizeof(struct row));
    tables->self = arena_array(arena, profile->frames.count, sizeof(struct row));
    tables->total = arena_array(arena, profile->frames.count, sizeof(struct row));
    return tables->threads && tables->methods && tables->self && tables->total;
}

/* What the C library does for the VM is the VM's work. */
static enum profile_kind kind_of_work(const struct profile *profile, uint32_t node) {
    enum profile_kind kind = profile_frame_at(profile, node)->kind;
    while (node && is_system_library(profile_frame_at(profile, node)->module))
        node = profile->nodes.items[node].parent;
    if (node && profile_frame_at(profile, node)->kind == PROFILE_VM)
        return PROFILE_VM;
    return kind == PROFILE_INLINED ? PROFILE_COMPILED : kind;
}

/* The VM thread does the work of the Serial collector, and some of that of the others. */
static bool is_collection(const struct profile *profile, uint32_t leaf) {
    FOR_EACH_OUTWARDS (node, profile, leaf) {
        const char *name = profile_frame_at(profile, node)->name;
        if (starts_with(name, "VM_") && strstr(name, "::doit(") &&
            (strstr(name, "Collect") || strstr(name, "GC")))
            return true;
    }
    return false;
}

static struct row *row_of(const struct tally *tally, struct row *rows, uint32_t node) {
    const struct profile_frame *frame = profile_frame_at(tally->profile, node);
    struct row *row = &rows[tally->row_of_frame[frame->index]];
    row->rank.name = frame->name;
    return row;
}

/* Boyer and Moore's majority vote, with weights. */
static void vote(const struct tally *tally, struct majority *majority, struct row *rows,
                 uint32_t node, uint64_t samples) {
    const struct row *row = node ? row_of(tally, rows, node) : NULL;
    if (tally->is_second_pass) {
        majority->samples += row && row == majority->row ? samples : 0;
    } else if (majority->row == row) {
        majority->votes += samples;
    } else if (majority->votes >= samples) {
        majority->votes -= samples;
    } else {
        majority->votes = samples - majority->votes;
        majority->row = row;
    }
}

/* `caller` and `callee` may be 0. */
static void add_frame(const struct tally *tally, struct row *rows, uint32_t caller, uint32_t node,
                      uint32_t callee, uint64_t samples) {
    struct row *row = row_of(tally, rows, node);
    if (row->last_visit == tally->visit)
        return;
    row->last_visit = tally->visit;
    vote(tally, &row->caller, rows, caller, samples);
    vote(tally, &row->callee, rows, callee, samples);
    if (tally->is_second_pass)
        return;
    row->first_node = row->first_node ?: node;
    row->rank.samples += samples;
    row->by_kind[profile_frame_at(tally->profile, node)->kind] += samples;
}

static void add_frames(struct tally *tally, struct tables *tables, uint32_t leaf,
                       uint64_t samples) {
    if (!samples)
        return;
    struct landmarks marks = find_landmarks(tally->profile, leaf);
    tally->visit++;
    add_frame(tally, tables->self, 0, marks.self, 0, samples);
    add_frame(tally, tables->methods, 0, marks.method, marks.method_callee, samples);
    uint32_t callee = 0;
    FOR_EACH_OUTWARDS (node, tally->profile, marks.self) {
        uint32_t caller = tally->profile->nodes.items[node].parent;
        if (node > marks.start_up ||
            profile_frame_at(tally->profile, node)->kind == PROFILE_UNKNOWN)
            add_frame(tally, tables->total, caller > marks.start_up ? caller : 0, node, callee,
                      samples);
        callee = node;
    }
}

static void add_thread(struct tally *tally, struct tables *tables,
                       const struct profile_count *count, uint32_t leaf) {
    const struct profile_thread *thread = tally->profile->threads.items[count->thread];
    struct rank *rank = &tables->threads[count->thread].rank;
    *rank = (struct rank){thread->name, rank->samples + count->samples, .role = thread->role};
    bool collects = thread->role == ROLE_VM && is_collection(tally->profile, leaf);
    tally->result->samples += count->samples;
    tally->result->by_role[collects ? ROLE_GC : thread->role] += count->samples;
    tally->result->by_kind[kind_of_work(tally->profile, leaf)] += count->samples;
}

static bool name_frames(struct tally *tally, uint32_t leaf) {
    tally->stack.count = 0;
    FOR_EACH_OUTWARDS (node, tally->profile, leaf) {
        const struct profile_frame *frame = profile_frame_at(tally->profile, node);
        struct named_frame *named = ARRAY_PUSH(&tally->stack);
        if (!named)
            return false;
        *named = (struct named_frame){frame->name, frame->module, is_java_frame(frame)};
    }
    return true;
}

static bool is_idle(const struct tally *tally, enum thread_role role) {
    const struct named_frame *frames = tally->stack.items;
    size_t count = tally->stack.count;
    return count &&
           is_idle_stack(frames, count, strcmp(frames[count - 1].name, INCOMPLETE_MARK) != 0, role);
}

static bool add_stack(struct tally *tally, uint32_t leaf) {
    const struct profile *profile = tally->profile;
    if (!profile_samples_at(profile, leaf))
        return true;
    if (tally->hides_idle && !name_frames(tally, leaf))
        return false;
    uint64_t of_application = 0, of_jvm = 0;
    FOR_EACH_COUNT (count, profile, leaf) {
        enum thread_role role = profile->threads.items[count->thread]->role;
        if (tally->hides_idle && is_idle(tally, role)) {
            tally->result->idle_samples += tally->is_second_pass ? 0 : count->samples;
            continue;
        }
        *(is_jvm_role(role) ? &of_jvm : &of_application) += count->samples;
        if (!tally->is_second_pass)
            add_thread(tally, is_jvm_role(role) ? &tally->view : &tally->application, count, leaf);
    }
    add_frames(tally, &tally->application, leaf, of_application);
    add_frames(tally, &tally->view, leaf, of_jvm);
    return true;
}

static bool shares_nearly_all(const struct row *row, const struct majority *other) {
    return other->samples && other->samples * 100 >=
                                 MAX(row->rank.samples, other->row->rank.samples) * PASSING_PERCENT;
}

/* The length of "com.acme." in a method's name, or of as much of that as it has. */
static size_t vendor_length(const char *method) {
    const char *end = method;
    for (int parts = 0; parts < 2; parts++) {
        const char *dot = strchr(end, '.'), *next = dot ? strchr(dot + 1, '.') : NULL;
        if (next) /* so a class and a method follow */
            end = dot + 1;
    }
    return (size_t)(end - method);
}

/* Where the application calls other code, even a library that we do not know. */
static bool leaves_application(const struct row *row) {
    const char *name = row->rank.name, *callee = row->callee.row->rank.name;
    size_t length = vendor_length(name);
    return row->rank.kind <= PROFILE_INLINED && java_code_origin(name) == ORIGIN_APPLICATION &&
           (length != vendor_length(callee) || strncmp(name, callee, length) != 0);
}

static bool only_passes_on(const struct row *row) {
    return shares_nearly_all(row, &row->caller) && shares_nearly_all(row, &row->callee) &&
           !leaves_application(row);
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;
    return (a->rank.samples < b->rank.samples) - (a->rank.samples > b->rank.samples)
               ?: (int)(a->first_node - b->first_node) ?: strcmp(a->rank.name, b->rank.name);
}

static void conclude(struct row *row) {
    for (enum profile_kind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        row->rank.kind = row->by_kind[kind] > row->by_kind[row->rank.kind] ? kind : row->rank.kind;
    if (2 * row->callee.samples > row->rank.samples)
        row->rank.callee = row->callee.row->rank.name;
}

/* With `shortens_chains`, of frames that pass a call from one to the next only the ends remain. */
static bool rank_rows(struct row *rows, size_t count, bool shortens_chains, struct arena *arena,
                      struct ranking *ranking) {
    const struct row **kept = arena_array(arena, count, sizeof(void *));
    ranking->ranks = arena_array(arena, count, sizeof *ranking->ranks);
    if (!kept || !ranking->ranks)
        return false;
    for (size_t i = 0; i < count; i++)
        conclude(&rows[i]);
    for (const struct row *row = rows; row < rows + count; row++) {
        if (shortens_chains && only_passes_on(row))
            ranking->passing++;
        else if (row->rank.samples)
            kept[ranking->count++] = row;
    }
    qsort(kept, ranking->count, sizeof(void *), compare_rows);
    for (size_t i = 0; i < ranking->count; i++)
        ranking->ranks[i] = kept[i]->rank;
    return true;
}

static bool rank_tables(const struct profile *profile, struct tables *tables, struct arena *arena,
                        struct thread_rankings *rankings) {
    size_t frames = profile->frames.count;
    return rank_rows(tables->threads, profile->threads.count, false, arena, &rankings->threads) &&
           rank_rows(tables->methods, frames, false, arena, &rankings->methods) &&
           rank_rows(tables->self, frames, false, arena, &rankings->self) &&
           rank_rows(tables->total, frames, true, arena, &rankings->total);
}

bool rank_profile(const struct profile *profile, bool hides_idle, struct arena *arena,
                  struct profile_rankings *rankings) {
    *rankings = (struct profile_rankings){0};
    struct tally tally = {.profile = profile, .hides_idle = hides_idle, .result = rankings};
    bool has_memory = assign_rows(&tally, arena) &&
                      make_tables(profile, arena, &tally.application) &&
                      make_tables(profile, arena, &tally.view);
    for (int pass = 0; pass < 2; pass++, tally.is_second_pass = true)
        for (uint32_t node = 1; has_memory && node < profile->nodes.count; node++)
            has_memory = add_stack(&tally, node);
    free(tally.stack.items);
    return has_memory && rank_tables(profile, &tally.application, arena, &rankings->application) &&
           rank_tables(profile, &tally.view, arena, &rankings->view);
}
