#include "profile/profile.h"

#include <search.h>

bool profile_init(struct profile *profile, enum profile_detail detail) {
    *profile = (struct profile){.detail = detail};
    return ARRAY_PUSH(&profile->nodes) && ARRAY_PUSH(&profile->counts);
}

static void leave_to_the_arena(void *item) {
    (void)item;
}

void profile_deinit(struct profile *profile) {
    tdestroy(profile->frame_tree, leave_to_the_arena);
    tdestroy(profile->thread_tree, leave_to_the_arena);
    free(profile->frames.items);
    free(profile->threads.items);
    free(profile->nodes.items);
    free(profile->counts.items);
    arena_clear(&profile->arena);
}

static int compare_frames(const void *left, const void *right) {
    const struct profile_frame *a = left, *b = right;
    return strcmp(a->name, b->name)
               ?: (int)a->kind - (int)b->kind
                  ?: a->line - b->line
                     ?: strcmp(a->module ?: "", b->module ?: "")
                            ?: strcmp(a->file ?: "", b->file ?: "");
}

static const char *keep(struct profile *profile, const char *text) {
    return text ? arena_string(&profile->arena, text) : NULL;
}

uint32_t profile_frame(struct profile *profile, struct profile_frame frame) {
    if (profile->detail == DETAIL_NAMES)
        frame = (struct profile_frame){.name = frame.name, .kind = PROFILE_UNKNOWN};
    if (profile->detail == DETAIL_KINDS)
        frame = (struct profile_frame){frame.name, frame.kind, .module = frame.module};
    const struct profile_frame **known = tfind(&frame, &profile->frame_tree, compare_frames);
    if (known)
        return (*known)->index;
    frame.name = keep(profile, frame.name);
    frame.module = keep(profile, frame.module);
    frame.file = keep(profile, frame.file);
    frame.origin = java_code_origin(frame.name);
    frame.index = (uint32_t)profile->frames.count;
    const struct profile_frame *added = arena_copy(&profile->arena, &frame, sizeof frame);
    const struct profile_frame **slot = added ? ARRAY_PUSH(&profile->frames) : NULL;
    if (slot)
        *slot = added;
    return slot && tsearch(added, &profile->frame_tree, compare_frames) ? frame.index
                                                                        : NOT_IN_PROFILE;
}

static int compare_threads(const void *left, const void *right) {
    const struct profile_thread *a = left, *b = right;
    return strcmp(a->name, b->name) ?: (int)a->role - (int)b->role;
}

uint32_t profile_thread_in_role(struct profile *profile, const char *name, enum thread_role role) {
    struct profile_thread thread = {name, role, (uint32_t)profile->threads.count};
    const struct profile_thread **known = tfind(&thread, &profile->thread_tree, compare_threads);
    if (!known && thread.index >= MAX_PROFILE_THREADS) {
        thread.name = OTHER_THREADS;
        known = tfind(&thread, &profile->thread_tree, compare_threads);
    }
    if (known)
        return (*known)->index;
    thread.name = keep(profile, thread.name);
    const struct profile_thread *added = arena_copy(&profile->arena, &thread, sizeof thread);
    const struct profile_thread **slot = added ? ARRAY_PUSH(&profile->threads) : NULL;
    if (slot)
        *slot = added;
    return slot && tsearch(added, &profile->thread_tree, compare_threads) ? thread.index
                                                                          : NOT_IN_PROFILE;
}

uint32_t profile_thread(struct profile *profile, const char *name) {
    return profile_thread_in_role(profile, name, ROLE_UNKNOWN);
}

/* What is found moves to the front of its list, so that common paths are found at once. */
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t frame) {
    if (parent == NOT_IN_PROFILE || frame == NOT_IN_PROFILE)
        return NOT_IN_PROFILE;
    uint32_t *link = &profile->nodes.items[parent].first_child;
    while (*link && profile->nodes.items[*link].frame != frame)
        link = &profile->nodes.items[*link].next_sibling;
    uint32_t child = *link ?: (uint32_t)profile->nodes.count;
    if (*link)
        *link = profile->nodes.items[child].next_sibling;
    else if (child >= MAX_PROFILE_NODES || !ARRAY_PUSH(&profile->nodes))
        return NOT_IN_PROFILE;
    struct profile_node *nodes = profile->nodes.items;
    nodes[child].parent = parent;
    nodes[child].frame = frame;
    nodes[child].next_sibling = nodes[parent].first_child;
    return nodes[parent].first_child = child;
}

uint32_t profile_count(struct profile *profile, uint32_t node, uint32_t thread) {
    if (node == NOT_IN_PROFILE || thread == NOT_IN_PROFILE)
        return NOT_IN_PROFILE;
    FOR_EACH_COUNT (count, profile, node)
        if (count->thread == thread)
            return (uint32_t)(count - profile->counts.items);
    uint32_t index = (uint32_t)profile->counts.count;
    struct profile_count *added = index < MAX_PROFILE_NODES ? ARRAY_PUSH(&profile->counts) : NULL;
    if (!added)
        return NOT_IN_PROFILE;
    *added = (struct profile_count){thread, profile->nodes.items[node].first_count, 0};
    return profile->nodes.items[node].first_count = index;
}

uint64_t profile_samples_at(const struct profile *profile, uint32_t node) {
    uint64_t samples = 0;
    FOR_EACH_COUNT (count, profile, node)
        samples += count->samples;
    return samples;
}
