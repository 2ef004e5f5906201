#include "unwind/pairing.h"

struct java_stack {
    struct range range;
    struct java_thread *thread;
    bool matched;
};

struct java_stacks {
    struct java_stack *items;
    size_t count;
};

static void match(struct captured_thread *thread, struct java_stack *stack) {
    thread->java = stack->thread;
    stack->matched = true;
}

static int compare_own_ids(const void *left, const void *right) {
    const struct java_thread *a = ((const struct java_stack *)left)->thread;
    const struct java_thread *b = ((const struct java_stack *)right)->thread;
    return (a->os_id > b->os_id) - (a->os_id < b->os_id);
}

/* For a thread that is on another stack or gave no registers. */
static void match_by_id(struct capture *capture, struct target *target,
                        struct java_stacks *stacks) {
    size_t count = 0;
    for (size_t i = 0; i < stacks->count; i++)
        if (!stacks->items[i].matched)
            stacks->items[count++] = stacks->items[i];
    stacks->count = count;
    qsort(stacks->items, count, sizeof *stacks->items, compare_own_ids);
    for (size_t i = 0; count && i < capture->threads.count; i++) {
        struct captured_thread *thread = &capture->threads.items[i];
        if (thread->java)
            continue;
        struct java_thread wanted = {.os_id =
                                         target->operations->own_thread_id(target, thread->os.id)};
        struct java_stack key = {.thread = &wanted};
        struct java_stack *found = bsearch(&key, stacks->items, count, sizeof key, compare_own_ids);
        if (found && !found->matched)
            match(thread, found);
    }
}

/* By stack first, which holds across PID namespaces and needs no system call. */
bool pair_threads(struct capture *capture, struct view *view) {
    struct target *target = view->memory.target;
    AUTO_FREE struct java_stack *items = calloc(capture->java.list.count + 1, sizeof *items);
    struct java_stacks stacks = {items, capture->java.list.count};
    if (!items)
        return false;
    for (size_t i = 0; i < stacks.count; i++)
        items[i] = (struct java_stack){capture->java.list.items[i].stack,
                                       &capture->java.list.items[i], false};
    sort_by_address(items, stacks.count, sizeof *items);

    capture->threads.count = 0;
    capture->all_stopped = true;
    for (size_t i = 0; i < target->threads.count; i++) {
        struct captured_thread *thread = ARRAY_PUSH(&capture->threads);
        if (!thread)
            return false;
        thread->os = target->threads.items[i];
        capture->all_stopped &= thread->os.stopped || is_left_alone(&thread->os);
        struct java_stack *stack =
            find_containing(items, stacks.count, sizeof *items,
                            register_get(&thread->os.registers, view->arch->sp));
        if (stack && !stack->matched)
            match(thread, stack);
    }
    match_by_id(capture, target, &stacks);

    /* A damaged core may lack a thread's registers, yet hold its anchor and its stack. */
    for (size_t i = 0; !target->can.use_procfs && i < stacks.count; i++) {
        if (items[i].matched)
            continue;
        struct captured_thread *thread = ARRAY_PUSH(&capture->threads);
        if (!thread)
            return false;
        *thread =
            (struct captured_thread){.os.id = items[i].thread->os_id, .java = items[i].thread};
    }
    return true;
}
