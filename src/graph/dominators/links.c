#include "graph/dominators/tree_builder.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

/* The room that is not used is never touched, but it counts against the allowance. */
bool grow_links(struct tree_builder *builder) {
    builder->link_capacity += builder->link_capacity / 2 + 4096;
    return work_resize(&builder->tree->space, &builder->tree->links, builder->link_capacity,
                       sizeof(node_link), builder->error);
}

/* A radix sort, whose passes also suit arrays that are in files. */
bool sort_links(struct tree_builder *builder, node_link **links, size_t count) {
    struct dominator_tree *tree = builder->tree;
    node_link *from = *links, *to = work_alloc(&tree->space, count, sizeof *to, builder->error);
    for (unsigned shift = 0; to && shift < 32 && tree->count >> shift; shift += DIGIT_BITS) {
        size_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(link_target(from[i]) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[(link_target(from[i]) >> shift) % DIGITS]++] = from[i];
        *links = to;
        to = from;
        from = *links;
    }
    bool succeeded = to != NULL;
    work_free(&tree->space, &to);
    return succeeded && building_goes_on(builder, "Sorting the references", 0, 1);
}

size_t first_link_to(const node_link *links, size_t count, uint32_t target) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (link_target(links[middle]) < target)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
