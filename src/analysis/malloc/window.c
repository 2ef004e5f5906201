#include "analysis/malloc/window.h"

#include "target/direct.h"

#define LEAST_REACH 256
#define LONGEST_RUN (16 * MIB)

void window_close(struct window *window) {
    free(window->buffer);
}

bool window_move(struct window *window, uint64_t address, size_t size) {
    /* Copying a page costs about as much as a system call. */
    struct span old = window->held;
    bool is_near =
        address + LEAST_PAGE >= old.address && address < old.address + old.done + LEAST_PAGE;
    window_forget(window);
    if (window->residency->is_of_file) {
        window->held = target_direct_span(window->target, address);
    } else {
        if (!range_contains(window->run, address) || address + size > window->run.end)
            window->run = first_resident_run(window->residency,
                                             (struct range){address, address + LONGEST_RUN});
        if (!range_contains(window->run, address) ||
            !(window->buffer = window->buffer ?: malloc(WINDOW_SIZE)))
            return false;
        window->reach = MIN(MAX(is_near ? 2 * window->reach : LEAST_REACH, size), WINDOW_SIZE);
        /* Lists are often followed downwards. */
        uint64_t begin = address;
        if (is_near && address < old.address && window->reach > size)
            begin -= MIN(address - window->run.begin, (window->reach - size) / 2);
        window->held = target_read_span(window->target, begin, window->buffer,
                                        MIN(window->reach, window->run.end - begin));
        window->reads++;
    }
    return address + size <= window->held.address + window->held.done && address + size > address;
}
