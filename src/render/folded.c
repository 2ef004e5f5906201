#include "render/folded.h"

#include <search.h>

#include "render/folded_name.h"
#include "render/frame_cache.h"
#include "render/names.h"

struct folded_stack {
    const char *frames;
    uint64_t count;
};

static int by_frames(const void *a, const void *b) {
    return strcmp(((const struct folded_stack *)a)->frames,
                  ((const struct folded_stack *)b)->frames);
}

static void render(struct writer *out, const struct frame *frame) {
    size_t start = out->size;
    write_site_name(out, frame->site);
    protect_folded_name(out, start);
}

static bool count_stack(struct folded_profile *profile, struct writer *line) {
    struct folded_stack key = {.frames = writer_string(line), .count = 1};
    if (line->out_of_memory)
        return false;
    struct folded_stack **known = tfind(&key, &profile->tree, by_frames);
    if (known) {
        (*known)->count++;
        return true;
    }
    key.frames = arena_copy(&profile->arena, key.frames, line->size + 1);
    struct folded_stack *added = arena_copy(&profile->arena, &key, sizeof key);
    return key.frames && added && tsearch(added, &profile->tree, by_frames);
}

bool folded_add(struct folded_profile *profile, const struct dump *dump) {
    AUTO_FRAME_CACHE struct frame_cache cache = {.render = render};
    AUTO_WRITER struct writer line = {0};
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        line.size = 0;
        if (!thread->complete || !thread->frame_count)
            write_literal(&line, "[incomplete]");
        for (size_t depth = thread->frame_count; depth-- > 0;) {
            if (line.size)
                write_literal(&line, ";");
            write_frame(&line, &cache, &thread->frames[depth]);
        }
        if (!count_stack(profile, &line))
            return false;
    }
    return true;
}

static void write_node(const void *node, VISIT visit, void *out) {
    const struct folded_stack *stack = *(const struct folded_stack *const *)node;
    if (visit != postorder && visit != leaf) /* tsearch's "postorder" is between the subtrees */
        return;
    write_literal(out, stack->frames);
    write_line(out, " %" PRIu64, stack->count);
}

void write_folded(struct writer *out, const struct folded_profile *profile) {
    twalk_r(profile->tree, write_node, out);
}

static void leave_to_the_arena(void *stack) {
    (void)stack;
}

void folded_deinit(struct folded_profile *profile) {
    tdestroy(profile->tree, leave_to_the_arena);
    profile->tree = NULL;
    arena_clear(&profile->arena);
}
