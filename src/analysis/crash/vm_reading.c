#include "analysis/crash/damaged_object.h"
#include "base/log.h"
#include "hotspot/gc/heap_summary.h"

#define EVENTS_FOR_EVIDENCE 250
#define JNI_MESSAGE_REACH (32 * KIB)
#define MOST_JNI_FRAMES 8
#define NO_LIMIT (1ULL << 56) /* the default is the greatest size_t, rounded down */

static uint64_t size_flag(struct view *view, const char *name) {
    uint64_t size = memory_pointer(&view->memory, layout_flag_address(view->layout, name));
    return size < NO_LIMIT ? size : 0;
}

static uint64_t heap_used(struct view *view) {
    struct heap_summary heap;
    struct error ignored;
    if (!heap_summary_read(view, &heap, &ignored))
        return 0;
    return heap.whole.capacity ? heap.whole.used
                               : space_usage(heap.eden).used + space_usage(heap.from).used +
                                     (heap.old_free ? range_size(heap.old.range) - heap.old_free
                                                    : space_usage(heap.old).used);
}

static void read_limits(struct crash_reader *reader) {
    struct view *view = reader->view;
    struct vm_facts *vm = &reader->facts.vm;
    vm->has_heap = true;
    vm->heap_used = heap_used(view);
    vm->heap_limit = size_flag(view, "MaxHeapSize");
    vm->metaspace_limit = size_flag(view, "MaxMetaspaceSize");
    vm->class_space_limit = size_flag(view, "CompressedClassSpaceSize");
    vm->direct_memory_limit = size_flag(view, "MaxDirectMemorySize");
    vm->thread_count = view->memory.target->threads.count;
}

/* These print a line and abort, without VMError (jni.cpp and jniCheck.hpp). */
static void read_jni_error(struct crash_reader *reader) {
    struct crash_facts *facts = &reader->facts;
    const struct module *libjvm = reader->view->jvm->libjvm;
    bool is_named = false;
    size_t depth = 0;
    for (; depth < MIN(facts->frame_count, MOST_JNI_FRAMES) &&
           range_contains(libjvm->range, facts->frames[depth].pc);
         depth++) {
        const char *name = facts->frames[depth].site->name ?: "";
        is_named |= starts_with(name, "jni_FatalError") || starts_with(name, "checked_jni_");
    }
    if (!depth || depth == facts->frame_count || !reader->crash.thread->java)
        return;
    uint64_t caller = facts->frames[depth].sp;
    const char *message = jni_error_message(
        reader->view,
        (struct range){MAX(caller - JNI_MESSAGE_REACH, reader->crash.thread->java->stack.begin),
                       caller});
    if (!message && !is_named)
        return;
    facts->vm.error = (struct vm_error){VM_ERROR_JNI, .message = message};
    /* The caller of JNI is what failed. */
    facts->frames += depth;
    facts->frame_count -= depth;
    if (!message)
        note_unread(reader, "its message has been overwritten on the stack; the JVM's standard "
                            "output has it, after \"FATAL ERROR in native method\"");
}

static void read_error(struct crash_reader *reader) {
    struct vm_error *error = &reader->facts.vm.error;
    bool is_known = vm_error_read(reader->view, error);
    if (!error->kind && !reader->facts.handler_state)
        read_jni_error(reader);
    if (!error->kind && !is_known)
        note_unread(reader, "the VM's own message cannot be read, as libjvm has no symbols; "
                            "install the JDK's debug symbols");
}

void read_vm_facts(struct crash_reader *reader) {
    struct view *view = reader->view;
    struct crash_facts *facts = &reader->facts;
    struct error error;
    if (!view->jvm->libjvm || reader->crash.is_from_outside)
        return;
    if (!facts->signal.number)
        read_error(reader);
    if (facts->vm.error.kind)
        read_limits(reader);
    facts->vm.compilation = compilation_of(view, reader->crash.thread->java);
    if (signal_is_fault(&facts->signal) && !facts->overflow.has_happened)
        facts->vm.damage = find_damaged_object(reader);
    if (!event_logs_read(view, EVENTS_FOR_EVIDENCE, &facts->vm.events, &error))
        log_debug("no events for the crash: %s", error.message);
}
