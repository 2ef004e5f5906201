#include "session/kernel_frames.h"

#include "base/text.h"
#include "target/process/process.h"
#include "target/process/procfs.h"

#define MAX_KERNEL_FRAMES 64

struct kernel_stack {
    struct blocked_call call;
    struct place place;
};

void kernel_stacks_clear(struct kernel_stacks *stacks) {
    address_map_clear(&stacks->by_thread);
    arena_clear(&stacks->arena);
}

/* Each line is "[<ADDRESS>] NAME+OFFSET/SIZE", and perhaps " [MODULE]". */
static struct place parse_frames(char *text, struct arena *arena) {
    struct site sites[MAX_KERNEL_FRAMES];
    size_t count = 0;
    for (char *line; count < MAX_KERNEL_FRAMES && (line = strsep(&text, "\n"));) {
        const char *name = strstr(line, "] ");
        if (name)
            sites[count++] =
                (struct site){.kind = FRAME_KERNEL,
                              .bci = -1,
                              .name = text_from_utf8(arena, name + 2, strcspn(name + 2, "+"))};
    }
    const struct site *kept = arena_copy(arena, sites, count * sizeof *sites);
    return (struct place){.sites = kept, .count = kept ? count : 0};
}

/* False if it is not permitted. */
static bool read_thread(struct kernel_stacks *stacks, int process, int id) {
    char text[MAX_KERNEL_FRAMES * 128];
    struct kernel_stack stack;
    struct blocked_call after;
    bool is_blocked = procfs_blocked_call(process, id, &stack.call);
    if (procfs_read(process, id, "stack", text, sizeof text) < 0)
        return procfs_thread_gone(process, id);
    if (!is_blocked || !procfs_blocked_call(process, id, &after) ||
        memcmp(&after, &stack.call, sizeof after) != 0)
        return true;
    stack.place = parse_frames(text, &stacks->arena);
    address_map_put(&stacks->by_thread, (uint64_t)id,
                    arena_copy(&stacks->arena, &stack, sizeof stack));
    return true;
}

void kernel_stacks_read(struct kernel_stacks *stacks, struct target *target,
                        struct warnings *warnings) {
    thread_ids ids = {0};
    bool is_permitted = true;
    procfs_list_threads(process_directory(target), &ids);
    for (size_t i = 0; is_permitted && i < ids.count; i++)
        is_permitted = read_thread(stacks, process_directory(target), ids.items[i]);
    free(ids.items);
    if (!is_permitted)
        warnings_add(warnings, "the kernel's frames are left out: they need CAP_SYS_ADMIN, as root "
                               "has, and a kernel that has /proc/PID/stack");
}

const struct place *kernel_frames_of(const struct kernel_stacks *stacks, const struct arch *arch,
                                     const struct target_thread *thread) {
    const struct kernel_stack *stack = address_map_get(&stacks->by_thread, (uint64_t)thread->id);
    return stack && is_at_blocked_call(arch, &thread->registers, &stack->call) ? &stack->place
                                                                               : NULL;
}
