#include "session/thread_role.h"

#include "hotspot/objects/objects.h"
#include "hotspot/threads/thread_objects.h"
#include "session/thread_list.h"

/* No longer than the 15 letters that the kernel keeps of a name. */
static const struct {
    const char *prefix;
    enum thread_role role;
} NAMES[] = {
    {"GC ", ROLE_GC},
    {"G1 ", ROLE_GC},
    {"ParGC ", ROLE_GC},
    {"Gang worker#", ROLE_GC},
    {"CMS ", ROLE_GC},
    {"Concurrent Mark", ROLE_GC},
    {"Surrogate Locke", ROLE_GC},
    {"Shen", ROLE_GC},
    {"ZWorker", ROLE_GC},
    {"ZDriver", ROLE_GC},
    {"ZDirector", ROLE_GC},
    {"ZStat", ROLE_GC},
    {"ZUn", ROLE_GC},
    {"XWorker", ROLE_GC},
    {"XDriver", ROLE_GC},
    {"XDirector", ROLE_GC},
    {"XStat", ROLE_GC},
    {"XUn", ROLE_GC},
    {"StrDedup", ROLE_GC},
    {"StringDedup", ROLE_GC},
    {"String Deduplic", ROLE_GC},
    {"C1 CompilerThre", ROLE_JIT},
    {"C2 CompilerThre", ROLE_JIT},
    {"JVMCI", ROLE_JIT},
    {"Sweeper thread", ROLE_JIT},
    {"VM ", ROLE_VM},
    {"RuntimeWorker#", ROLE_VM},
    {"Reference Handl", ROLE_VM},
    {"Finalizer", ROLE_VM},
    {"Signal Dispatch", ROLE_VM},
    {"Attach Listener", ROLE_VM},
    {"Service Thread", ROLE_VM},
    {"Monitor Deflati", ROLE_VM},
    {"Notification Th", ROLE_VM},
    {"JFR ", ROLE_VM},
    {"JDWP ", ROLE_VM},
};

enum thread_role role_by_name(const char *name, enum thread_role otherwise) {
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (starts_with(name, NAMES[i].prefix))
            return NAMES[i].role;
    return otherwise;
}

static uint64_t follow(struct view *view, uint64_t object, uint64_t klass, const char *field) {
    return object ? object_in_field(view, object, class_field_inherited(view, klass, field)) : 0;
}

/* The JVM starts its own threads in the root group. Also true if the group cannot be read. */
static bool is_in_system_group(struct view *view, uint64_t thread) {
    uint64_t thread_class = view_pointer(view, 0, view->layout->field.thread_class);
    uint64_t holder_class = view_pointer(view, 0, view->layout->field.thread_holder_class);
    uint64_t holder = holder_class ? follow(view, thread, thread_class, "holder") : thread;
    uint64_t group = follow(view, holder, holder_class ?: thread_class, "group");
    return !group || !follow(view, group, object_class(view, group), "parent");
}

/* The launcher attaches this one to the application's group, and it never calls Java code. */
static bool awaits_shutdown(const struct java_thread *java, const char *name) {
    return strcmp(name, "DestroyJavaVM") == 0 && !java->last_java_sp &&
           java->vm_state != VM_IN_JAVA;
}

static enum thread_role role_of_java(struct view *view, const struct java_thread *java,
                                     const char *name) {
    if (awaits_shutdown(java, name))
        return ROLE_VM;
    enum thread_role role = role_by_name(name, ROLE_APPLICATION);
    return role != ROLE_APPLICATION && is_in_system_group(view, java->object) ? role
                                                                              : ROLE_APPLICATION;
}

enum thread_role thread_role(struct view *view, const struct captured_thread *thread,
                             const char *name) {
    if (thread->java)
        return role_of_java(view, thread->java, name);
    if (!range_size(thread->used_stack))
        return role_by_name(name, ROLE_APPLICATION);
    struct thread_stack details = {0};
    add_thread_details(view, thread, &details);
    if (!details.vm_record)
        return ROLE_APPLICATION;
    /* It may be a Java thread that has only just started or attached. */
    struct java_thread java = {0};
    if (java_thread_read(view, details.vm_record, &java))
        thread_object_read(view, &java);
    return java.object ? role_of_java(view, &java, name) : role_by_name(name, ROLE_VM);
}
