#include "session/thread_list.h"

#include "base/parallel.h"
#include "session/crash.h"
#include "target/process/process.h"
#include "target/process/procfs.h"
#include "target/snapshot/snapshot.h"

#define KERNEL_NAME_LENGTH 15
/* How far down from the top of a stack to look for the VM's record of its thread. */
#define MAX_SEARCHED_BYTES (8 * KIB)
#define MAX_CANDIDATES 48
#define LEAST_TIMES_TO_SHARE 48

static int rank(const struct captured_thread *thread, const struct target *target) {
    if (target_crashed(target) && thread->os.id == target->last_signal.thread_id)
        return 0;
    return thread->java ? 1 : 2;
}

static int compare_for_listing(const void *left, const void *right, void *target) {
    const struct captured_thread *a = left, *b = right;
    if (rank(a, target) != rank(b, target))
        return rank(a, target) - rank(b, target);
    return (a->os.id > b->os.id) - (a->os.id < b->os.id);
}

/* With guard regions (MADV_GUARD_INSTALL), one mapping holds many stacks, and a hole ends each. */
static uint64_t readable_end(struct view *view, struct range stack) {
    const uint64_t page = 4 * KIB;
    uint64_t end = align_up(stack.begin + 1, page);
    while (end < stack.end && memory_read(&view->memory, end, &(char){0}, 1))
        end += page;
    return MIN(end, stack.end);
}

/* vmStructs has no list of the VM's own threads, but each has its record near its stack's top. */
static const char *search_vm_name(struct view *view, const struct captured_thread *thread,
                                  uint64_t *record) {
    struct range stack = {thread->used_stack.begin, readable_end(view, thread->used_stack)};
    size_t candidates = 0;
    for (uint64_t depth = WORD;
         depth <= MIN(range_size(stack), MAX_SEARCHED_BYTES) && candidates < MAX_CANDIDATES;
         depth += WORD) {
        uint64_t word = memory_pointer(&view->memory, align_down(stack.end, WORD) - depth);
        const struct mapping *mapping = target_mapping_at(view->memory.target, word);
        if (word % WORD || !mapping || !mapping->writable ||
            range_contains(mapping->range, stack.begin) ||
            (mapping->path && mapping->path[0] == '/'))
            continue;
        candidates++;
        if (!is_vm_thread(view, word, register_get(&thread->os.registers, view->arch->sp)))
            continue;
        const char *name = vm_thread_name(view, word);
        *record = name || !*record ? word : *record;
        if (name)
            return name;
    }
    return NULL;
}

/* The kernel's name is cut short, and old releases leave every thread with the program's. */
static const char *name_other_thread(struct view *view, const struct captured_thread *thread,
                                     const char *program) {
    struct target *target = view->memory.target;
    const char *name = target->operations->thread_name(target, thread->os.id, view->arena);
    bool is_program = name && program && strcmp(name, program) == 0;
    if (!thread->java && thread->os.id != target->pid &&
        (!name || is_program || strlen(name) == KERNEL_NAME_LENGTH))
        name = search_vm_name(view, thread, &(uint64_t){0}) ?: name;
    return name ? name : arena_printf(view->arena, "thread %d", thread->os.id);
}

static struct thread_stack describe(struct view *view, const struct captured_thread *thread,
                                    const char *program) {
    struct target *target = view->memory.target;
    const struct java_thread *java = thread->java;
    const SavedThread *saved = saved_thread(target, thread->os.id);
    int own_id = java ? java->os_id : target->operations->own_thread_id(target, thread->os.id);
    return (struct thread_stack){
        .name = java && java->name ? java->name : name_other_thread(view, thread, program),
        .nid = thread->os.id,
        .namespace_nid = own_id == thread->os.id ? 0 : own_id,
        .java = java,
        .has_ended = thread->has_ended,
        .did_not_stop = saved ? saved->capture == SAVED_THREAD__CAPTURE__CAPTURE_UNSTOPPABLE
                              : target->can.run && !thread->has_ended && !thread->os.stopped &&
                                    !is_left_alone(&thread->os),
    };
}

static const char *program_name(struct view *view) {
    struct target *target = view->memory.target;
    return target->operations->thread_name(target, target->pid, view->arena);
}

void add_thread_details(struct view *view, const struct captured_thread *thread,
                        struct thread_stack *stack) {
    struct target *target = view->memory.target;
    const SavedThread *saved = saved_thread(target, thread->os.id);
    struct thread_times times;
    if (saved)
        times = (struct thread_times){saved->cpu_ns, saved->age_seconds, saved->nice};
    if (saved ? saved->age_seconds > 0
              : target->can.use_procfs &&
                    procfs_thread_times(process_directory(target), thread->os.id, &times))
        stack->times = arena_copy(view->arena, &times, sizeof times);
    if (!thread->java)
        search_vm_name(view, thread, &stack->vm_record);
    if (stack->vm_record)
        stack->vm_os_state = vm_thread_os_state(view, stack->vm_record);
}

struct cpu_job {
    int process;
    struct thread_stack **threads;
};

static void read_cpu_times(void *context, size_t begin, size_t end) {
    const struct cpu_job *job = context;
    for (size_t i = begin; i < end; i++)
        job->threads[i]->cpu_ns = procfs_cpu_ns(job->process, job->threads[i]->nid);
}

/* For the main thread, the kernel records the time of the whole process. */
static void add_recorded_cpu_times(const struct target *target, struct thread_stack *threads,
                                   size_t count) {
    struct address_map by_id = {0};
    for (size_t i = 0; i < target->threads.count; i++)
        if (target->threads.items[i].id != target->pid || target->snapshot)
            address_map_put(&by_id, (uint64_t)target->threads.items[i].id,
                            &target->threads.items[i].cpu_ns);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *recorded = address_map_get(&by_id, (uint64_t)threads[i].nid);
        threads[i].cpu_ns = recorded ? *recorded : 0;
    }
    address_map_clear(&by_id);
}

void add_cpu_times(struct target *target, struct thread_stack *threads, size_t count) {
    if (!target->can.use_procfs) {
        add_recorded_cpu_times(target, threads, count);
        return;
    }
    AUTO_FREE struct thread_stack **unread = calloc(count + 1, sizeof(void *));
    size_t unread_count = 0;
    for (size_t i = 0; unread && i < count; i++) {
        threads[i].cpu_ns = process_known_cpu_ns(target, threads[i].nid);
        if (threads[i].nid && !threads[i].cpu_ns)
            unread[unread_count++] = &threads[i];
    }
    share_work(unread_count, LEAST_TIMES_TO_SHARE, read_cpu_times,
               &(struct cpu_job){process_directory(target), unread});
}

struct thread_stack describe_thread(struct view *view, const struct captured_thread *thread) {
    return describe(view, thread, thread->java ? NULL : program_name(view));
}

struct thread_stack *describe_threads(struct capture *capture, struct view *view) {
    struct target *target = view->memory.target;
    size_t count = capture->threads.count;
    if (count)
        qsort_r(capture->threads.items, count, sizeof(struct captured_thread), compare_for_listing,
                target);
    const char *program = program_name(view);
    struct thread_stack *stacks = arena_array(view->arena, count, sizeof *stacks);
    for (size_t i = 0; stacks && i < count; i++)
        stacks[i] = describe(view, &capture->threads.items[i], program);
    return stacks;
}
