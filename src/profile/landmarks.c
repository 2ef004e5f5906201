#include "profile/landmarks.h"

struct landmarks find_landmarks(const struct profile *profile, uint32_t leaf) {
    struct landmarks found = {.self = leaf, .method = leaf};
    enum code_origin best = ORIGIN_JDK;
    uint32_t callee = 0;
    FOR_EACH_OUTWARDS (node, profile, leaf) {
        const struct profile_frame *frame = profile_frame_at(profile, node);
        if (!is_java_frame(frame))
            continue;
        if (!callee && profile->summary.mode == SAMPLE_WALL)
            found.self = node;
        if (!callee || frame->origin > best) {
            best = frame->origin;
            found.method = node;
            found.method_callee = callee;
        }
        found.start_up = profile->nodes.items[node].parent;
        callee = node;
    }
    return found;
}

struct hit {
    uint32_t thread;
    struct focus focus;
};

typedef ARRAY_OF(struct hit) hit_list;

static bool is_loading(const struct profile *profile, uint32_t leaf) {
    FOR_EACH_OUTWARDS (node, profile, leaf) {
        const char *name = profile_frame_at(profile, node)->name;
        if (ends_with(name, ".loadClass") || ends_with(name, ".<clinit>"))
            return true;
    }
    return false;
}

static int compare_methods(const struct hit *a, const struct hit *b) {
    return (a->thread > b->thread) - (a->thread < b->thread)
               ?: strcmp(a->focus.frame->name, b->focus.frame->name);
}

static int compare_lines(const void *left, const void *right) {
    const struct hit *a = left, *b = right;
    return compare_methods(a, b) ?: a->focus.frame->line - b->focus.frame->line;
}

static void offer(struct focus best[MOST_FOCUSED], struct focus focus) {
    for (size_t i = 0; i < MOST_FOCUSED; i++) {
        if (focus.samples > best[i].samples) {
            struct focus displaced = best[i];
            best[i] = focus;
            focus = displaced;
        }
    }
}

/* Adds up the hits of the method that `*at` begins, and moves past them. */
static struct focus add_up_method(const hit_list *hits, size_t *at) {
    const struct hit *first = &hits->items[*at], *end = hits->items + hits->count, *hit = first;
    struct focus method = {0};
    for (uint64_t most = 0; hit < end && !compare_methods(first, hit);) {
        const struct hit *line = hit;
        uint64_t samples = 0;
        for (; hit < end && !compare_lines(line, hit); hit++)
            samples += hit->focus.samples;
        method.frame = samples >= most ? line->focus.frame : method.frame;
        most = MAX(most, samples);
        method.samples += samples;
    }
    *at = (size_t)(hit - hits->items);
    return method;
}

static void choose_best(hit_list *hits, struct thread_focus *threads, bool is_self) {
    if (hits->count)
        qsort(hits->items, hits->count, sizeof *hits->items, compare_lines);
    for (size_t at = 0; at < hits->count;) {
        struct thread_focus *thread = &threads[hits->items[at].thread];
        offer(is_self ? thread->self : thread->methods, add_up_method(hits, &at));
    }
    free(hits->items);
}

const struct thread_focus *focus_threads(const struct profile *profile, struct arena *arena) {
    struct thread_focus *threads = arena_array(arena, profile->threads.count + 1, sizeof *threads);
    hit_list methods = {0}, selves = {0};
    bool has_memory = threads;
    for (uint32_t leaf = 1; has_memory && leaf < profile->nodes.count; leaf++) {
        if (!profile_samples_at(profile, leaf))
            continue;
        struct landmarks marks = find_landmarks(profile, leaf);
        bool loads = is_loading(profile, leaf);
        FOR_EACH_COUNT (count, profile, leaf) {
            struct hit method = {count->thread,
                                 {profile_frame_at(profile, marks.method), count->samples}};
            struct hit self = {count->thread,
                               {profile_frame_at(profile, marks.self), count->samples}};
            threads[count->thread].samples += count->samples;
            threads[count->thread].loading_samples += loads ? count->samples : 0;
            has_memory &= ARRAY_APPEND(&methods, &method, 1) && ARRAY_APPEND(&selves, &self, 1);
        }
    }
    choose_best(&methods, threads, false);
    choose_best(&selves, threads, true);
    return has_memory ? threads : NULL;
}
