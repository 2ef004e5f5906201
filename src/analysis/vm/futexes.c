/* The futex on which a thread waits, and the thread that a lock's tid means. */
#include <linux/futex.h>

#include "analysis/vm/vm_waits.h"

/* struct pthread lies on one side of the thread pointer or the other, and is smaller than this. */
#define DESCRIPTOR_REACH 2560

/* A call that is to be restarted has had its pc set back. */
static bool is_at_system_call(struct view *view, uint64_t pc) {
    const struct arch *arch = view->arch;
    struct reader code = memory_reader(&view->memory);
    return arch->follows_system_call(code, pc) ||
           arch->follows_system_call(code, pc + (arch->instruction_size ?: 2));
}

static bool read_call(struct view *view, const struct target_thread *thread,
                      struct call_summary *call) {
    *call = thread->blocked_in;
    if (!thread->stopped)
        return call->is_known;
    call->number = thread->call_number;
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        call->arguments[i] =
            register_get(&thread->registers, view->arch->call_argument_registers[i]);
    return is_at_system_call(view, thread->registers.pc);
}

bool futex_wait_of(struct wait_graph *graph, const struct thread_stack *thread,
                   struct futex_wait *wait) {
    enum { ADDRESS, OPERATION, VALUE, TIMEOUT };
    enum { LOCK_PI2 = 13 }; /* which older headers lack */
    const struct captured_thread *captured = captured_of(graph, thread);
    const struct arch *arch = graph->view->arch;
    struct call_summary call;
    if (!captured || !read_call(graph->view, &captured->os, &call) ||
        (call.number != arch->futex_call && call.number != arch->restart_call))
        return false;
    int command = (int)call.arguments[OPERATION] & FUTEX_CMD_MASK;
    *wait = (struct futex_wait){call.arguments[ADDRESS], (uint32_t)call.arguments[VALUE],
                                command == FUTEX_LOCK_PI || command == LOCK_PI2,
                                call.arguments[TIMEOUT] != 0};
    return wait->inherits_priority || command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
}

/* No object lies at such an address. That of tid 0 leads to whether every tid is known. */
static uint64_t key_of_tid(int tid) {
    return (uint64_t)1 << 63 | (uint64_t)(uint32_t)tid << 3;
}

static int tid_in_descriptor(struct wait_graph *graph, const struct thread_stack *thread,
                             int offset) {
    uint64_t pointer = captured_of(graph, thread)->os.thread_pointer;
    int tid;
    return pointer && memory_read(&graph->view->memory, pointer + (uint64_t)(int64_t)offset, &tid,
                                  sizeof tid)
               ? tid
               : 0;
}

/* Where glibc keeps a thread's own tid, as two Java threads show it. 0 if they do not. */
static int find_tid_offset(struct wait_graph *graph, const struct thread_stack *two) {
    for (int offset = -DESCRIPTOR_REACH; offset < DESCRIPTOR_REACH; offset += (int)sizeof(int))
        if (tid_in_descriptor(graph, &two[0], offset) == two[0].java->os_id &&
            tid_in_descriptor(graph, &two[1], offset) == two[1].java->os_id)
            return offset;
    return 0;
}

/* A core that gcore took from outside a PID namespace has the outer ids. */
static const bool *index_tids(struct wait_graph *graph) {
    static const bool ANSWERS[] = {false, true};
    const struct target *target = graph->view->memory.target;
    const struct thread_stack *threads = graph->threads;
    bool has_outer_ids = !target->can.tell_own_ids && graph->kernel_count > 1 && threads[0].java &&
                         threads[1].java && threads[0].namespace_nid;
    int offset = has_outer_ids ? find_tid_offset(graph, threads) : 0;
    bool knows_all = !target->is_truncated;
    for (const struct thread_stack *thread = threads; thread < threads + graph->kernel_count;
         thread++) {
        int tid = thread->namespace_nid ?: thread->nid;
        if (has_outer_ids && !thread->java)
            tid = offset ? tid_in_descriptor(graph, thread, offset) : 0;
        knows_all &= tid > 0;
        if (tid > 0 && !thread->has_ended)
            graph->out_of_memory |= !address_map_put(&graph->memo, key_of_tid(tid), thread);
    }
    graph->out_of_memory |= !address_map_put(&graph->memo, key_of_tid(0), &ANSWERS[knows_all]);
    return &ANSWERS[knows_all];
}

bool knows_every_tid(struct wait_graph *graph) {
    const bool *known = address_map_get(&graph->memo, key_of_tid(0));
    return *(known ?: index_tids(graph));
}

const struct thread_stack *thread_with_tid(struct wait_graph *graph, int tid) {
    knows_every_tid(graph);
    return tid > 0 ? address_map_get(&graph->memo, key_of_tid(tid)) : NULL;
}
