/*
 * A collector that cannot pin an object waits for every JNI critical section to end. One that can
 * pin never enters the functions that are looked for here.
 */
#include "analysis/vm/vm_waits.h"
#include "hotspot/layout/layout_part.h"
#include "native/symbols.h"

#define MOST_FRAMES 10
#define MOST_EVIDENCE 8
#define PROMPT_US 100000
#define WATCH_INTERVAL_US 1000

#define CRITICAL_FIELDS(X) X(last_flag, OPTIONAL, "JavaThread::_is_method_handle_return")
LAYOUT_PART(critical_layout, CRITICAL_FIELDS)

struct gc_locker {
    thread_list inside;     /* the threads in critical sections */
    uint64_t flag, z_count; /* the VM's variables that say that a collection waits; or 0 */
    bool is_pending;
    struct resource *resource;
    struct finding *finding; /* if it is to be watched */
};

/* _jni_active_critical is not exported. It follows the fields for exceptions (javaThread.hpp). */
static uint64_t depth_offset(const struct layout *layout) {
    struct vm_field flag = critical_layout_of(layout)->last_flag;
    struct vm_field exception_pc = layout->field.thread_exception_pc;
    return flag.size           ? flag.place + sizeof(int32_t)
           : exception_pc.size ? exception_pc.place + 2 * WORD
                               : 0;
}

static void find_threads_inside(struct wait_graph *graph, thread_list *inside) {
    struct target *target = graph->view->memory.target;
    uint64_t offset = depth_offset(graph->view->layout);
    AUTO_FREE struct span *spans = calloc(graph->kernel_count + 1, sizeof *spans);
    AUTO_FREE int32_t *depths = calloc(graph->kernel_count + 1, sizeof *depths);
    size_t count = 0;
    graph->out_of_memory |= !spans || !depths;
    if (!spans || !depths || !offset)
        return;
    for (size_t i = 0; i < graph->kernel_count; i++)
        if (graph->threads[i].java)
            spans[count++] = (struct span){graph->threads[i].java->address + offset, &depths[i],
                                           sizeof *depths, 0};
    target->operations->read(target, spans, count);
    for (size_t i = 0; i < graph->kernel_count; i++)
        if (depths[i] > 0)
            add_to_list(graph, inside, &graph->threads[i]);
}

/* ZGC's count is -1 less the threads inside while a pause waits for them (zJNICritical.cpp). */
static bool is_pending_now(struct target *target, const struct gc_locker *locker) {
    uint8_t flag;
    int64_t count;
    if (locker->z_count)
        return target_read(target, locker->z_count, &count, sizeof count) && count < -1;
    return locker->flag && target_read(target, locker->flag, &flag, sizeof flag) && flag;
}

static struct gc_locker *read_gc_locker(struct wait_graph *graph) {
    static const char *const FLAGS[] = {"_ZN8GCLocker9_needs_gcE", "_ZN9GC_locker9_needs_gcE",
                                        "_ZN8GCLocker22_is_gc_request_pendingE"};
    struct view *view = graph->view;
    if (graph->gc_locker)
        return graph->gc_locker;
    struct gc_locker *locker = graph->gc_locker = arena_alloc(view->arena, sizeof *locker);
    graph->out_of_memory |= !locker;
    if (!locker)
        return NULL;
    find_threads_inside(graph, &locker->inside);
    if (!locker->inside.count)
        return locker;
    if (view->layout->collector == COLLECTOR_GENERATIONAL_Z)
        locker->z_count = module_find_pointer(view->jvm->libjvm, "_ZN12ZJNICritical6_countE");
    else
        for (size_t i = 0; i < COUNT_OF(FLAGS) && !locker->flag; i++)
            locker->flag = module_find_symbol(view->jvm->libjvm, FLAGS[i]);
    locker->is_pending = is_pending_now(view->memory.target, locker);
    /* One generation's collection may still free memory while the other's waits. */
    for (size_t i = 0; locker->z_count && i < graph->kernel_count; i++) {
        const struct thread_stack *thread = &graph->threads[i];
        if (!thread->java && has_frame_named(thread, "ZWorkers::run"))
            locker->is_pending = false;
    }
    return locker;
}

static bool is_held_in_vm(const struct thread_stack *thread) {
    const struct java_thread *java = thread->java;
    return java && java->last_java_sp && !java->state_detail && !thread->wait &&
           (java->vm_state == VM_BLOCKED || java->vm_state == VM_IN_VM);
}

static bool needs_collection(const struct thread_stack *thread) {
    static const char *const FUNCTIONS[] = {"GCLocker::stall_until_clear",
                                            "GC_locker::stall_until_clear",
                                            "GCLocker::jni_lock",
                                            "GC_locker::jni_lock",
                                            "GCLocker::block",
                                            "GCLocker::enter_slow",
                                            "ZJNICritical::enter",
                                            "ZPageAllocator::alloc_page_stall",
                                            "XPageAllocator::alloc_page_stall",
                                            "ZPageAllocator::alloc_page_blocking",
                                            "ZDriver::collect",
                                            "XDriver::collect",
                                            "ZDriverPort::send_sync",
                                            "ZCollectedHeap::collect(",
                                            "XCollectedHeap::collect("};
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (native_frame_named(thread, FUNCTIONS[i], MOST_FRAMES))
            return true;
    return false;
}

bool resolve_collection(struct wait_graph *graph, struct thread_stack *thread) {
    struct gc_locker *locker =
        is_held_in_vm(thread) && needs_collection(thread) ? read_gc_locker(graph) : NULL;
    if (!locker || !locker->is_pending)
        return false;
    struct resource *resource = locker->resource =
        wait_for(graph, thread, graph->view->jvm->libjvm->range.begin, 0);
    if (resource->name)
        return true;
    resource->kind = RESOURCE_OTHER;
    resource->name = "a garbage collection";
    resource->relation = "held up by the JNI critical section of";
    resource->next =
        "Between GetPrimitiveArrayCritical or GetStringCritical and its release, native "
        "code must not block or call Java. Release first, or copy with GetByteArrayRegion.";
    resource->holders = locker->inside;
    return true;
}

/* Without symbols, all that shows is that a bytecode has led a thread to wait in the VM. */
static thread_list find_unexplained_waiters(struct wait_graph *graph) {
    thread_list waiters = {0};
    for (size_t i = 0; i < graph->kernel_count; i++) {
        const struct thread_stack *thread = &graph->threads[i];
        size_t depth = is_held_in_vm(thread) ? native_depth(thread, thread->frame_count) : 0;
        if (!depth || depth == thread->frame_count || thread->java->vm_state != VM_BLOCKED ||
            thread->frames[depth].site->method->is_native)
            continue;
        bool has_symbols = false;
        for (size_t j = 0; j < depth; j++)
            has_symbols |= thread->frames[j].site->name && is_in_libjvm(graph, &thread->frames[j]);
        if (!has_symbols || needs_collection(thread))
            add_to_list(graph, &waiters, thread);
    }
    return waiters;
}

static bool is_waiting(const struct thread_stack *thread) {
    return thread->resource || acting_thread(thread)->state_detail || thread->has_ended;
}

void report_blocked_collection(struct wait_graph *graph) {
    struct resource *resource = graph->gc_locker ? graph->gc_locker->resource : NULL;
    thread_list waiters = resource ? resource->waiters : find_unexplained_waiters(graph);
    struct gc_locker *locker = waiters.count ? read_gc_locker(graph) : NULL;
    if (!locker || !locker->inside.count || (!resource && (locker->flag || locker->z_count)))
        return;
    thread_list inside = locker->inside;
    bool one_waits = false, is_proved = resource && resource->is_stuck;
    for (size_t i = 0; i < inside.count; i++)
        one_waits |= is_waiting(inside.items[i]);
    if (!resource && !one_waits)
        return;
    struct finding *finding =
        finding_add(graph->findings, FINDING_GC_BLOCKED,
                    is_proved   ? proof_of(graph)
                    : one_waits ? SEVERITY_SUSPECT
                                : SEVERITY_NOTE,
                    "%s %s in a JNI critical section, which %s up the collection that %s %s",
                    threads_phrase(graph, inside), plural(inside.count, "is", "are"),
                    resource ? "holds" : "may hold", threads_phrase(graph, waiters),
                    resource ? plural(waiters.count, "needs", "need") : "may need");
    finding_add_threads(finding, inside);
    finding_add_threads(finding, waiters);
    for (size_t i = 0; i < MIN(inside.count, MOST_EVIDENCE); i++)
        finding_add_evidence(finding, "%s", wait_phrase(graph, inside.items[i]));
    finding_add_evidence(finding, "%s", wait_phrase(graph, waiters.items[0]));
    if (!resource) {
        finding_add_evidence(
            finding,
            "libjvm lacks its symbols, so it cannot be read whether a collection is waiting");
        note_search_gap(
            graph,
            "without libjvm's symbols, a wait for a JNI critical section cannot be followed");
    } else if (!is_proved) {
        finding_add_evidence(finding, "it is not known whether the critical section will end");
    }
    finding->next =
        "Between GetPrimitiveArrayCritical or GetStringCritical and its release, native "
        "code must be brief, and must not block or call Java. Shenandoah, and G1 from JDK 22, do "
        "not wait for it.";
    locker->finding = resource && !is_proved ? finding : NULL;
}

void confirm_blocked_collection(struct wait_graph *graph) {
    const struct gc_locker *locker = graph->gc_locker;
    if (!locker || !locker->finding || !debuggee_runs(graph->debuggee))
        return;
    bool lasts = true;
    for (uint64_t until_us = monotonic_us() + PROMPT_US; lasts && monotonic_us() < until_us;) {
        usleep(WATCH_INTERVAL_US);
        lasts = is_pending_now(graph->view->memory.target, locker) &&
                no_collection_since(graph->view, graph->debuggee->capture.heap.collections);
    }
    locker->finding->severity = lasts ? SEVERITY_SUSPECT : SEVERITY_NOTE;
    finding_add_evidence(locker->finding, "%s",
                         lasts ? "the collection still waited 100 ms after the dump"
                               : "the collection began within moments of the dump");
}
