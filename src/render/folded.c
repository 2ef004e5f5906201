#include "render/folded.h"

#include <search.h>

#include "render/frame_cache.h"
#include "render/names.h"
#include "render/profile_formats.h"

struct folded_stack {
    const char *frames;
    uint64_t count;
};

/* The size of the blank that ends the text, or 0. Controls have been escaped. */
static size_t final_blank(const char *text, size_t size) {
    static const char *const BLANKS[] = {" ",      "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002",
                                         "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
                                         "\u2009", "\u200a", "\u202f", "\u205f", "\u3000"};
    for (size_t i = 0; i < COUNT_OF(BLANKS); i++) {
        size_t length = strlen(BLANKS[i]);
        if (length <= size && memcmp(text + size - length, BLANKS[i], length) == 0)
            return length;
    }
    return 0;
}

/* Perl knows the digits of every script. */
static bool may_be_in_number(char byte) {
    return (byte >= '0' && byte <= '9') || byte == '.' || byte & 0x80;
}

/* Respells the name that was just written, from `start` on, so that no reader takes it apart. */
static void protect_folded_name(struct writer *out, size_t start) {
    if (out->size == start)
        return;
    char *name = out->bytes + start;
    size_t size = out->size - start;
    for (size_t i = 0; i < size; i++)
        if (name[i] == ';')
            name[i] = ':';
    /* flamegraph.pl strips a suffix such as _[j], and takes it for the kind of frame. */
    if (size >= 4 && memcmp(name + size - 4, "_[", 2) == 0 && name[size - 1] == ']')
        name[size - 4] = '-';
    /* It takes a last word that is a number for the first count of a differential profile. */
    size_t word = size;
    while (word && !final_blank(name, word) && may_be_in_number(name[word - 1]))
        word--;
    size_t blank = final_blank(name, word);
    if (!blank)
        return;
    name[word - blank] = '_';
    memmove(name + word - blank + 1, name + word, size - word);
    out->size -= blank - 1;
}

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

static void add_name(struct writer *line, const char *name) {
    size_t start = line->size;
    write_escaped(line, name);
    protect_folded_name(line, start);
}

static void write_stack(struct writer *out, const struct writer *stack, uint64_t samples) {
    write_bytes(out, stack->bytes + 1, stack->size - 1);
    write_line(out, " %" PRIu64, samples);
}

static void write_profile_node(struct writer *out, const struct profile *profile, uint32_t node,
                               const struct writer *stack, bool by_thread) {
    uint64_t samples = profile_samples_at(profile, node);
    if (samples && !by_thread)
        write_stack(out, stack, samples);
    FOR_EACH_COUNT (count, profile, node) {
        if (!by_thread || !count->samples)
            continue;
        AUTO_WRITER struct writer name = {0};
        write_format(&name, "[%s]", profile->threads.items[count->thread]->name);
        protect_folded_name(&name, 0);
        write_bytes(out, name.bytes, name.size);
        write_literal(out, ";");
        write_stack(out, stack, count->samples);
    }
}

/* Depth first, keeping the text of the path so far, with a separator before each name. */
void render_profile_folded(struct writer *out, const void *result) {
    const struct profile_report *options = result;
    const struct profile *profile = options->profile;
    const struct profile_node *nodes = profile->nodes.items;
    AUTO_WRITER struct writer stack = {0};
    for (uint32_t node = nodes[0].first_child; node && !out->out_of_memory;) {
        write_literal(&stack, ";");
        add_name(&stack, profile_frame_at(profile, node)->name);
        out->out_of_memory |= stack.out_of_memory;
        if (stack.out_of_memory)
            return;
        write_profile_node(out, profile, node, &stack, options->by_thread);
        uint32_t next = nodes[node].first_child;
        for (; node && !next; node = nodes[node].parent) {
            stack.size = (size_t)((char *)memrchr(stack.bytes, ';', stack.size) - stack.bytes);
            next = nodes[node].next_sibling;
        }
        node = next;
    }
}
