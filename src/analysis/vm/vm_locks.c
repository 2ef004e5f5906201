/* Threads that wait for the VM's own locks. */
#include "analysis/vm/vm_waits.h"
#include "hotspot/threads/vm_mutexes.h"

#define RELATION "owned by"
#define MOST_FRAMES 8
#define MOST_SEARCHED_BYTES (2 * KIB)
#define MOST_REPORTED 4

/* How a Monitor begins until JDK 12 (mutex.hpp). The low byte of `word` says that it is locked. */
struct queued_monitor {
    uint64_t word, owner, entry_list, on_deck;
};

/* Any JVM has threads that queue for these, so they are no pile-up. */
static void describe(struct wait_graph *graph, struct resource *resource, const char *name) {
    resource->kind = RESOURCE_OTHER;
    resource->next = "Only a restart ends this. Look for an agent or native code that blocks while "
                     "the VM holds this lock.";
    if (!name)
        return;
    resource->name = graph_text(graph, "the VM's lock %s", name);
    resource->relation = RELATION;
}

/* The owner's Thread comes just before the pthread mutex (mutex.hpp). */
void describe_vm_mutex(struct wait_graph *graph, struct resource *resource, uint64_t mutex) {
    struct view *view = graph->view;
    uint64_t owner = memory_pointer(&view->memory, mutex - WORD);
    uint64_t stack_base = view_pointer(view, owner, view->layout->field.thread_stack_base);
    describe(graph, resource,
             owner && is_vm_thread(view, owner, stack_base - WORD)
                 ? vm_mutex_name(view, mutex - WORD)
                 : NULL);
}

static const char *contended_monitor_at(struct wait_graph *graph, uint64_t address,
                                        struct queued_monitor *monitor) {
    const uint64_t lock_byte = 0xff;
    if (address % WORD || !target_mapping_at(graph->view->memory.target, address) ||
        !memory_read(&graph->view->memory, address, monitor, sizeof *monitor) ||
        (monitor->word & lock_byte) != 1 || !monitor->owner ||
        !(monitor->word > lock_byte || monitor->entry_list || monitor->on_deck))
        return NULL;
    return queued_monitor_name(graph->view, address);
}

static const struct thread_stack *thread_of_record(struct wait_graph *graph, uint64_t record) {
    struct view *view = graph->view;
    uint64_t os_thread = view_pointer(view, record, view->layout->field.thread_os);
    return thread_with_tid(graph,
                           (int)view_pointer(view, os_thread, view->layout->field.os_thread_id));
}

/* The frames that wait have saved the lock's address. Of two such locks, one would be stale. */
bool resolve_queued_vm_lock(struct wait_graph *graph, struct thread_stack *thread) {
    const struct frame *locking = native_frame_named(thread, "Monitor::ILock", MOST_FRAMES);
    const struct captured_thread *captured = captured_of(graph, thread);
    if (!locking || !captured || locking + 1 == thread->frames + thread->frame_count ||
        !native_frame_named(thread, "os::PlatformEvent::park", MOST_FRAMES) ||
        native_frame_named(thread, PREFIX_SAFEPOINT_FUNCTION, MOST_FRAMES))
        return false;
    uint64_t sp = register_get(&captured->os.registers, graph->view->arch->sp), found = 0, word;
    const struct thread_stack *owner = NULL;
    const char *name = NULL;
    for (uint64_t at = sp; at < MIN(locking[1].sp, sp + MOST_SEARCHED_BYTES); at += WORD) {
        struct queued_monitor monitor;
        if (!span_read(&captured->copy, at, &word, WORD))
            word = memory_pointer(&graph->view->memory, at);
        const char *its_name = word == found ? NULL : contended_monitor_at(graph, word, &monitor);
        const struct thread_stack *its_owner =
            its_name ? thread_of_record(graph, monitor.owner) : NULL;
        if (!its_owner || its_owner == thread)
            continue;
        if (found) {
            note_search_gap(graph, "it cannot be told which of the VM's locks a thread waits for");
            return false;
        }
        found = word;
        name = its_name;
        owner = its_owner;
    }
    struct resource *resource = found ? wait_for(graph, thread, found, 0) : NULL;
    if (resource && !resource->name) {
        describe(graph, resource, name);
        add_holder(graph, resource, owner);
    }
    return found;
}

void report_vm_locks(struct wait_graph *graph) {
    for (size_t i = 0, reported = 0; i < graph->resources.count && reported < MOST_REPORTED; i++) {
        struct resource *resource = graph->resources.items[i];
        if (resource->finding || !resource->holders.count || !resource->relation ||
            strcmp(resource->relation, RELATION) != 0)
            continue;
        const struct thread_stack *owner = resource->holders.items[0];
        size_t count = resource->waiters.count;
        struct finding *finding = resource->finding = finding_add(
            graph->findings, FINDING_CONTENTION, SEVERITY_NOTE, "%zu %s for %s, " RELATION " %s",
            count, plural(count, "thread waits", "threads wait"), resource->name,
            thread_phrase(graph, owner));
        finding_add_threads(finding, resource->holders);
        finding_add_threads(finding, resource->waiters);
        finding_add_evidence(finding, "%s", wait_phrase(graph, owner));
        finding_add_evidence(finding, "%s: %s", plural(count, "the waiter is", "the waiters are"),
                             threads_phrase(graph, resource->waiters));
        finding->next = "The VM takes its locks all the time. If another dump shows the same "
                        "owner, look at that thread's native frames.";
        reported++;
    }
}
