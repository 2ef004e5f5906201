#include "hotspot/threads/thread_objects.h"
#include "profile/sampling.h"
#include "session/thread_list.h"

/* Not for Java threads, which pools rename for each task. */
#define NAME_LIFE_US 100000
/* For a thread that becomes a JavaThread and runs no Java code, as a compiler's does. */
#define IDENTITY_LIFE_US 1000000

static int compare_ids(const void *left, const void *right) {
    int a = ((const struct java_thread *)left)->os_id;
    int b = ((const struct java_thread *)right)->os_id;
    return (a > b) - (a < b);
}

static void set_java_thread(struct sampled_thread *thread, uint64_t record) {
    if (record == thread->java_thread)
        return;
    thread->java_thread = record;
    thread->named_us = 0;
    thread->interrupt.code.owner = CODE_UNIDENTIFIED;
}

void identify_threads(struct sampler *sampler) {
    AUTO_VIEW struct view now;
    struct view *view = &now;
    view_open_later(view, &sampler->walker.kept);
    typeof(sampler->java_threads.list) *list = &sampler->java_threads.list;
    java_threads_read(view, &sampler->java_threads);
    running_code_learn(&sampler->debuggee->stop.running_code, view, &sampler->java_threads);
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_ids);
    for (size_t i = 0; i < sampler->table.threads.count; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        if (!thread->own_id)
            thread->own_id =
                sampler->target->operations->own_thread_id(sampler->target, thread->id);
        struct java_thread key = {.os_id = thread->own_id};
        const struct java_thread *java =
            list->count ? bsearch(&key, list->items, list->count, sizeof key, compare_ids) : NULL;
        /* The list was read while it could change, so a thread's absence proves nothing. */
        if (java)
            set_java_thread(thread, java->address);
    }
    sampler->identified_us = monotonic_us();
}

/* Reading the whole list for each thread that is born would take time in proportion to both. */
static void identify_thread(struct sampler *sampler, struct sampled_thread *thread) {
    struct code_tracker tracker = running_code_tracker(&sampler->debuggee->stop.running_code);
    struct thread_code code = tracker.identify(tracker.context, thread->id);
    if (code.owner != CODE_OF_BOTH)
        return identify_threads(sampler);
    thread->own_id = sampler->target->operations->own_thread_id(sampler->target, thread->id);
    set_java_thread(thread,
                    code.state_address - sampler->debuggee->jvm.layout.field.thread_state.place);
}

/* False while a collection may be moving its name. */
static bool read_thread_object(struct view *view, struct java_thread *java) {
    struct heap_activity before;
    bool knows_heap = heap_activity_now(view, &before);
    thread_object_read(view, java);
    return java->name &&
           (!knows_heap || (!before.collecting && no_collection_since(view, before.collections)));
}

static bool has_fresh_name(const struct sampled_thread *thread) {
    return !thread->java_thread && thread->named_us &&
           monotonic_us() - thread->named_us < NAME_LIFE_US;
}

/* The full name of one of the VM's own threads is found through its stack. */
static struct target_thread find_position(const struct sampler *sampler,
                                          const struct sampled_thread *thread) {
    struct target_thread position = {.id = thread->id};
    struct blocked_call call;
    if (!thread->java_thread && procfs_blocked_call(sampler->table.process, thread->id, &call))
        target_set_position(sampler->target, &position, call.pc, call.sp);
    return position;
}

void name_thread(struct sampler *sampler, struct sampled_thread *thread,
                 const struct target_thread *position) {
    AUTO_VIEW struct view now;
    struct view *view = &now;
    view_open_later(view, &sampler->walker.kept);
    struct java_thread java;
    if (has_fresh_name(thread))
        return;
    struct captured_thread captured = {.os = position ? *position : find_position(sampler, thread)};
    if (thread->java_thread && java_thread_read(view, thread->java_thread, &java) &&
        java.os_id == thread->own_id)
        captured.java = &java;
    bool is_sure = captured.java ? read_thread_object(view, &java) : captured.os.registers.pc != 0;
    if (!is_sure && thread->named_us)
        return;
    if (!is_sure && captured.java)
        java.name = NULL; /* the kernel's will do for now */
    captured.used_stack = used_stack(view, &captured);
    struct thread_stack described = describe_thread(view, &captured);
    if (!captured.java && sampler->history.vm_schedule_file < 0 &&
        strcmp(described.name, "VM Thread") == 0)
        sampler->history.vm_schedule_file =
            procfs_open_schedule(sampler->table.process, thread->id);
    thread->is_selected = !sampler->options.select ||
                          sampler->options.select(&described, sampler->options.select_context);
    if (thread->is_selected)
        thread->name = profile_thread_in_role(&sampler->profile, described.name,
                                              thread_role(view, &captured, described.name));
    thread->named_us = is_sure ? monotonic_us() : OUT_OF_DATE;
}

bool is_wanted(struct sampler *sampler, struct sampled_thread *thread) {
    if (!thread->own_id)
        identify_thread(sampler, thread);
    else if (!thread->java_thread && monotonic_us() - sampler->identified_us > IDENTITY_LIFE_US)
        identify_threads(sampler);
    if (!sampler->options.select)
        return true;
    name_thread(sampler, thread, NULL);
    return thread->is_selected;
}

static bool is_java(const struct frame *frame) {
    return frame->site->method != NULL;
}

bool has_become_java(struct sampler *sampler, struct sampled_thread *thread,
                     const struct thread_sample *capture, const struct thread_stack *stack) {
    if (capture->thread.java || !has_frame(stack, is_java))
        return false;
    uint64_t before = thread->java_thread;
    identify_thread(sampler, thread);
    return thread->java_thread != before;
}
