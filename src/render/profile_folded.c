#include "render/folded_name.h"
#include "render/profile_formats.h"

static void add_name(struct writer *line, const char *name) {
    size_t start = line->size;
    write_escaped(line, name);
    protect_folded_name(line, start);
}

static void write_stack(struct writer *out, const struct writer *stack, uint64_t samples) {
    write_bytes(out, stack->bytes + 1, stack->size - 1);
    write_line(out, " %" PRIu64, samples);
}

static void write_node(struct writer *out, const struct profile *profile, uint32_t node,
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
void write_profile_folded(struct writer *out, const struct profile *profile, bool by_thread) {
    const struct profile_node *nodes = profile->nodes.items;
    AUTO_WRITER struct writer stack = {0};
    for (uint32_t node = nodes[0].first_child; node && !out->out_of_memory;) {
        write_literal(&stack, ";");
        add_name(&stack, profile_frame_at(profile, node)->name);
        out->out_of_memory |= stack.out_of_memory;
        if (stack.out_of_memory)
            return;
        write_node(out, profile, node, &stack, by_thread);
        uint32_t next = nodes[node].first_child;
        for (; node && !next; node = nodes[node].parent) {
            stack.size = (size_t)((char *)memrchr(stack.bytes, ';', stack.size) - stack.bytes);
            next = nodes[node].next_sibling;
        }
        node = next;
    }
}
