/* The fields are in glibc's nptl/descr.h, and the lists in allocatestack.c and nptl-stack.c. */
#include "native/thread_stacks.h"

#include "base/chain.h"

#define PTHREAD_WORDS 288
#define HEAD_DISTANCE (8 * WORD) /* the most between the heads of two lists */

struct walk {
    struct memory *memory;
    const struct residency *residency;
    const struct modules *modules;
    uint64_t link_offset, block_offset; /* in a struct pthread; its tid follows its links */
    stack_block_list *blocks;
    bool out_of_memory;
};

static bool read_words(const struct walk *walk, uint64_t address, uint64_t *words, size_t count) {
    return read_resident_words(walk->residency, walk->memory, address, words, count) == count;
}

static bool is_link(const struct walk *walk, uint64_t address) {
    uint64_t link[2], next[2];
    return read_words(walk, address, link, 2) && link[0] != address &&
           read_words(walk, link[0], next, 2) && next[1] == address;
}

static bool find_offsets(struct walk *walk, uint64_t pthread, struct range stack) {
    uint64_t words[PTHREAD_WORDS];
    size_t count =
        read_resident_words(walk->residency, walk->memory, pthread, words, PTHREAD_WORDS);
    bool has_link = false;
    for (size_t i = 0; i + 1 < count; i++) {
        if (!has_link && (has_link = is_link(walk, pthread + i * WORD)))
            walk->link_offset = i * WORD;
        if (has_link && words[i] && words[i] <= stack.begin && words[i + 1] &&
            words[i] + words[i + 1] == stack.end) {
            walk->block_offset = i * WORD;
            return true;
        }
    }
    return false;
}

/* Adds the block of the thread that has that link, and returns the next link, or 0. */
static uint64_t add_block(struct walk *walk, uint64_t link, bool is_cached) {
    uint64_t pthread = link - walk->link_offset, head[3], block[2];
    if (!read_words(walk, link, head, 3) ||
        !read_words(walk, pthread + walk->block_offset, block, 2))
        return 0;
    struct stack_block found = {{block[0], block[0] + block[1]}, (int)head[2], is_cached};
    if (!range_contains(found.range, pthread) ||
        !is_anonymous_range(walk->residency, found.range) || (is_cached && found.thread_id > 0))
        return 0;
    walk->out_of_memory |= !ARRAY_APPEND(walk->blocks, &found, 1);
    return head[0];
}

/* Goes round to the list's head, which is a variable of a library. Returns that, or 0. */
static uint64_t walk_to_head(struct walk *walk, uint64_t link, bool is_cached) {
    for (struct chain chain = {0}; link && chain_goes_on(&chain, link, MAX_THREADS);) {
        if (modules_at(walk->modules, link))
            return link;
        link = add_block(walk, link, is_cached);
    }
    return 0;
}

bool list_stack_blocks(struct memory *memory, const struct residency *residency,
                       const struct modules *modules, uint64_t pthread, struct range stack,
                       stack_block_list *blocks) {
    struct walk walk = {memory, residency, modules, .blocks = blocks};
    uint64_t used = find_offsets(&walk, pthread, stack)
                        ? walk_to_head(&walk, pthread + walk.link_offset, false)
                        : 0;
    if (!used)
        return !walk.out_of_memory;
    blocks->count = 0;
    for (uint64_t head = used - HEAD_DISTANCE; head <= used + HEAD_DISTANCE; head += WORD)
        if (is_link(&walk, head))
            walk_to_head(&walk, memory_pointer(memory, head), head != used);
    return !walk.out_of_memory;
}
