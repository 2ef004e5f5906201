#include "unwind/pairing.h"

#include "target/process/process.h"
#include "target/process/procfs.h"
#include "target/snapshot/snapshot.h"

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

/* A native thread that ends without detaching stays listed, and its stack goes to another. */
static bool may_have_ended(const struct java_thread *thread) {
    return thread->vm_state == VM_IN_NATIVE && !thread->last_java_sp;
}

static bool has_ended(struct target *target, const struct java_thread *unmatched) {
    const SavedThread *saved = saved_thread(target, unmatched->os_id);
    if (target->snapshot)
        return saved && saved->capture == SAVED_THREAD__CAPTURE__CAPTURE_ENDED;
    if (!target->can.use_procfs)
        return may_have_ended(unmatched) && !target->is_truncated;
    return unmatched->vm_state == VM_IN_NATIVE &&
           procfs_thread_gone(process_directory(target), unmatched->os_id);
}

/* Returns whether the kernel's ids turn out to differ from the JVM's own. */
static bool match_by_stack(struct capture *capture, struct view *view, struct java_stacks stacks,
                           bool checks_id) {
    struct target *target = view->memory.target;
    bool has_other_ids = false;
    sort_by_address(stacks.items, stacks.count, sizeof *stacks.items);
    for (size_t i = 0; i < capture->threads.count; i++) {
        struct captured_thread *thread = &capture->threads.items[i];
        struct java_stack *stack =
            find_containing(stacks.items, stacks.count, sizeof *stack,
                            register_get(&thread->os.registers, view->arch->sp));
        if (thread->java || !stack || stack->matched ||
            (checks_id &&
             stack->thread->os_id != target->operations->own_thread_id(target, thread->os.id)))
            continue;
        match(thread, stack);
        has_other_ids |= stack->thread->os_id != thread->os.id;
    }
    return has_other_ids;
}

/* By stack first, which holds across PID namespaces and needs no system call. */
bool pair_threads(struct capture *capture, struct view *view) {
    struct target *target = view->memory.target;
    AUTO_FREE struct java_stack *items = calloc(capture->java.list.count + 1, sizeof *items);
    struct java_stacks stacks = {items, capture->java.list.count};
    if (!items)
        return false;
    size_t alive = 0, doubtful = 0;
    for (size_t i = 0; i < stacks.count; i++) {
        struct java_thread *java = &capture->java.list.items[i];
        items[may_have_ended(java) ? stacks.count - ++doubtful : alive++] =
            (struct java_stack){java->stack, java, false};
    }

    capture->threads.count = 0;
    capture->all_stopped = true;
    for (size_t i = 0; i < target->threads.count; i++) {
        struct captured_thread *thread = ARRAY_PUSH(&capture->threads);
        if (!thread)
            return false;
        thread->os = target->threads.items[i];
        capture->all_stopped &= thread->os.stopped || is_left_alone(&thread->os);
    }
    bool has_other_ids = match_by_stack(capture, view, (struct java_stacks){items, alive}, false);
    match_by_stack(capture, view, (struct java_stacks){items + alive, doubtful},
                   target->can.tell_own_ids || !has_other_ids);
    match_by_id(capture, target, &stacks);

    /* A damaged core may lack a thread's registers, yet hold its anchor and its stack. */
    for (size_t i = 0; i < stacks.count; i++) {
        struct java_thread *java = items[i].thread;
        bool is_gone = !items[i].matched && has_ended(target, java);
        if (items[i].matched || (target->can.tell_own_ids && !is_gone))
            continue;
        struct captured_thread *thread = ARRAY_PUSH(&capture->threads);
        if (!thread)
            return false;
        *thread =
            (struct captured_thread){.os.id = java->os_id, .java = java, .has_ended = is_gone};
    }
    return true;
}
