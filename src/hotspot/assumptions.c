#include "hotspot/assumptions.h"

#include <unistd.h>

#include "base/log.h"
#include "hotspot/classes/method_tables.h"
#include "hotspot/classes/methods.h"
#include "hotspot/code/blob_cursor.h"
#include "hotspot/code/nmethods.h"
#include "hotspot/code/scope_values.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/objects/object_fields.h"
#include "hotspot/objects/object_size.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/thread_objects.h"
#include "hotspot/threads/threads.h"

#define NEWEST_KNOWN_RELEASE 28
#define ATTEMPTS 5 /* objects move, and threads wake, while the JVM runs */
#define ATTEMPT_INTERVAL_US 20000
#define MOST_THREADS 16 /* the VM starts its own first */
#define MOST_NMETHODS 32
#define MOST_BLOBS 4000
#define MOST_FRAME_WORDS 256

struct trial {
    struct view view;
    uint64_t thread_class;
    struct java_thread threads[MOST_THREADS];
    size_t count;
};

static bool add_thread(void *context, uint64_t address) {
    struct trial *trial = context;
    if (trial->count < MOST_THREADS &&
        java_thread_read(&trial->view, address, &trial->threads[trial->count]))
        thread_object_read(&trial->view, &trial->threads[trial->count++]);
    return true;
}

/* Those that serve the VM, such as the Service Thread, have no frames and nearly always wait. */
static bool thread_states_hold(struct trial *trial) {
    bool some_wait = false;
    for (const struct java_thread *each = trial->threads; each < trial->threads + trial->count;
         each++) {
        if (!each->vm_state ||
            (each->last_java_sp && !range_contains(each->stack, each->last_java_sp)))
            return false;
        some_wait |= each->vm_state == VM_BLOCKED && !each->last_java_sp;
    }
    return some_wait;
}

static bool lines_hold(struct view *view, const struct java_method *method) {
    struct stream table = jvm_stream(view, method->line_table);
    for (struct line_entry entry = {0}; range_size(table.left) && line_table_next(&table, &entry);)
        if ((uint64_t)entry.bci >= range_size(method->bytecodes) ||
            (uint64_t)entry.line > UINT16_MAX)
            return false;
    return !table.failed;
}

static bool methods_hold(struct trial *trial) {
    struct view *view = &trial->view;
    struct class_members all =
        class_members(view, trial->thread_class, view->layout->field.class_methods);
    bool has_run = false;
    for (uint64_t i = 0; i < all.count; i++) {
        const struct java_method *method = method_at(view, class_member(view, all, i));
        if (!method || !lines_hold(view, method) ||
            (method->is_native && range_size(method->bytecodes)))
            return false;
        has_run |=
            strcmp(method->name, "java.lang.Thread.run") == 0 && range_size(method->bytecodes);
    }
    return has_run;
}

/* The slot has an address, or from JDK 21 a distance in words. */
static bool locals_lie_above(struct view *view, uint64_t fp) {
    uint64_t slot =
        memory_pointer(&view->memory, fp + (uint64_t)view->layout->quirks.slots.locals * WORD);
    return slot && (slot < MOST_FRAME_WORDS || slot - fp < MOST_FRAME_WORDS * WORD);
}

/* A waiting thread's newest frame is often interpreted, as its caller is. */
static bool interpreted_frames_hold(struct trial *trial) {
    struct view *view = &trial->view;
    const struct interpreter_slots *slots = &view->layout->quirks.slots;
    for (const struct java_thread *each = trial->threads; each < trial->threads + trial->count;
         each++) {
        uint64_t fp = each->last_java_fp;
        if (each->vm_state != VM_BLOCKED || !each->last_java_sp ||
            !range_contains(view->jvm->interpreter, each->last_java_pc))
            continue;
        if (!method_at(view, memory_pointer(&view->memory, fp + (uint64_t)slots->method * WORD)))
            return false;
        uint64_t pc = memory_pointer(&view->memory, fp + WORD);
        if (!range_contains(view->jvm->interpreter, pc))
            continue;
        fp = memory_pointer(&view->memory, fp);
        const struct java_method *caller =
            method_at(view, memory_pointer(&view->memory, fp + (uint64_t)slots->method * WORD));
        if (!caller || !locals_lie_above(view, fp) ||
            !range_contains(caller->bytecodes,
                            memory_pointer(&view->memory, fp + (uint64_t)slots->bcp * WORD)))
            return false;
    }
    return true;
}

/* The outermost scope is the nmethod's own method, and lists all of its variables or none. */
static bool first_scope_holds(struct view *view, struct blob *blob) {
    struct scope scopes[MAX_INLINING];
    uint64_t pc = nmethod_next_record(view, blob, blob->info.code.begin);
    if (!pc)
        return true;
    size_t count = nmethod_decode_scopes(view, blob, nmethod_scope_at(view, blob, pc), scopes);
    if (!count || !same_method(scopes[count - 1].method, nmethod_method(view, blob)))
        return false;
    struct method_tables tables;
    struct scope_values locals = scope_values_open(view, blob, scopes[0].locals);
    if (locals.count && method_tables_read(view, scopes[0].method, &tables) &&
        locals.count != tables.max_locals)
        return false;
    for (uint32_t left = locals.count; left && !locals.stream.failed; left--)
        scope_values_next(&locals);
    return !locals.stream.failed;
}

static bool scopes_hold(struct trial *trial) {
    struct blob_cursor cursor = {0};
    size_t tried = 0;
    for (struct blob *blob; tried < MOST_NMETHODS && cursor.found < MOST_BLOBS &&
                            (blob = next_blob(&trial->view, &cursor));) {
        if (!blob->info.nmethod || blob->nmethod.is_native_wrapper ||
            blob->nmethod.state != NMETHOD_IN_USE)
            continue;
        tried++;
        if (!first_scope_holds(&trial->view, blob))
            return false;
    }
    return true;
}

static bool fields_fit(struct view *view, uint64_t klass) {
    struct object_fields fields;
    bool do_fit = static_fields(view, klass, &fields) && instance_fields(view, klass, &fields) &&
                  fields.count;
    for (size_t i = 0; do_fit && i < fields.count; i++)
        do_fit = strchr("ZBCSIJFDL[", fields.items[i].signature[0]) && fields.items[i].offset &&
                 fields.items[i].offset < class_instance_size(view, klass);
    return do_fit;
}

static bool fields_hold(struct trial *trial) {
    struct view *view = &trial->view;
    uint64_t string = view_pointer(view, 0, view->layout->field.string_class);
    return fields_fit(view, string) && fields_fit(view, trial->thread_class) &&
           class_field(view, string, "value").type == '[' &&
           class_field(view, trial->thread_class, "tid").type == 'J';
}

/* To find it by name takes a handle, headers, references, a string and an array. */
static bool objects_hold(struct trial *trial) {
    struct view *view = &trial->view;
    for (const struct java_thread *each = trial->threads; each < trial->threads + trial->count;
         each++) {
        if (strcmp(each->name ?: "", NAME_PLAIN_JAVA_THREAD) != 0)
            continue;
        uint64_t letters = object_at(view, object_at(view, each->object, "name"), "value");
        return each->daemon && each->state > JAVA_NEW && each->state < JAVA_TERMINATED &&
               class_is_primitive_array(view, object_class(view, letters)) &&
               object_size(view, letters) > strlen(NAME_PLAIN_JAVA_THREAD);
    }
    return false;
}

/* The Finalizer, among others, waits on a monitor, to which its object's header must lead back. */
static bool monitors_hold(struct trial *trial) {
    struct view *view = &trial->view;
    for (const struct java_thread *each = trial->threads; each < trial->threads + trial->count;
         each++) {
        if (each->awaited.kind != WAITS_FOR_NOTIFY)
            continue;
        uint64_t object = monitor_object(view, each->awaited.monitor);
        if (!is_class(view, object_class(view, object)) ||
            awaited_monitor_of(view, object, WAITS_FOR_NOTIFY).monitor != each->awaited.monitor)
            return false;
    }
    return class_of_mirror(view, class_mirror(view, trial->thread_class)) == trial->thread_class;
}

static const struct assumption {
    enum vm_need need;
    enum vm_need given; /* without which it cannot be tried */
    const char *subject;
    bool (*holds)(struct trial *trial);
} ASSUMPTIONS[] = {
    {NEED_THREADS, NEED_NOTHING, "the states of threads", thread_states_hold},
    {NEED_CODE, NEED_NOTHING, "methods", methods_hold},
    {NEED_CODE, NEED_THREADS, "interpreted frames", interpreted_frames_hold},
    {NEED_COMPILED, NEED_CODE, "the scopes of compiled code", scopes_hold},
    {NEED_OBJECTS, NEED_NOTHING, "the fields of classes", fields_hold},
    {NEED_OBJECTS, NEED_THREADS, "objects", objects_hold},
    {NEED_LOCKS, NEED_OBJECTS, "monitors", monitors_hold},
};

static bool holds_now(struct jvm *jvm, const struct assumption *assumption) {
    struct trial trial = {0};
    view_open(&trial.view, jvm, NULL);
    trial.thread_class = view_pointer(&trial.view, 0, jvm->layout.field.thread_class);
    if (jvm->layout.has[NEED_THREADS])
        java_threads_visit(&trial.view, add_thread, &trial);
    bool holds = assumption->holds(&trial);
    view_close(&trial.view);
    return holds;
}

static bool holds(struct jvm *jvm, const struct assumption *assumption) {
    for (unsigned attempt = 1; !holds_now(jvm, assumption); attempt++) {
        if (attempt == ATTEMPTS || !jvm->target->can.run)
            return false;
        usleep(ATTEMPT_INTERVAL_US);
    }
    return true;
}

/* Only its number can tell that a release is later than any that we have seen. */
void assumptions_check(struct jvm *jvm) {
    struct layout *layout = &jvm->layout;
    long release = strtol(layout->version, NULL, 10);
    if (release <= NEWEST_KNOWN_RELEASE)
        return;
    for (const struct assumption *each = ASSUMPTIONS; each < ASSUMPTIONS + COUNT_OF(ASSUMPTIONS);
         each++) {
        if (!layout->has[each->need] || !layout->has[each->given])
            continue;
        if (holds(jvm, each))
            log_debug("layout: JDK %ld keeps %s as we assume", release, each->subject);
        else
            layout_refuse(layout, each->need, jvm->modules->warnings,
                          arena_printf(&layout->arena,
                                       "JDK %ld does not seem to keep %s as JDK %d does", release,
                                       each->subject, NEWEST_KNOWN_RELEASE));
    }
    /* What was learnt on the way may rest on what has just been refused. */
    jvm->thread_fields = NULL;
    layout->has[NEED_LOCKS] &= layout->has[NEED_OBJECTS];
    if (!layout->has[NEED_CODE]) {
        jvm->code_heap_count = 0;
        jvm->interpreter = (struct range){0};
    }
}
