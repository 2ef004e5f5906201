#include "hotspot/virtual_threads.h"

#include "hotspot/objects.h"
#include "native/symbols.h"

#define NORMAL_PRIORITY 5
enum { STATE_NEW = 0, STATE_TERMINATED = 99, STATE_SUSPENDED = 256 };

/* The values of these constants differ between releases, so they are read from the class. */
static const struct {
    const char *constant, *state, *detail;
} UNMOUNTED_STATES[] = {
    {"STARTED", "RUNNABLE", NULL},
    {"RUNNABLE", "RUNNABLE", NULL},
    {"UNPARKED", "RUNNABLE", NULL},
    {"YIELDED", "RUNNABLE", NULL},
    {"UNBLOCKED", "RUNNABLE", NULL},
    {"RUNNING", "RUNNABLE", NULL},
    {"PARKING", "RUNNABLE", NULL},
    {"TIMED_PARKING", "RUNNABLE", NULL},
    {"YIELDING", "RUNNABLE", NULL},
    {"BLOCKING", "RUNNABLE", NULL},
    {"WAITING", "RUNNABLE", NULL},
    {"TIMED_WAITING", "RUNNABLE", NULL},
    {"PINNED", "RUNNABLE", NULL},
    {"TIMED_PINNED", "RUNNABLE", NULL},
    {"PARKED", "WAITING", "parking"},
    {"TIMED_PARKED", "TIMED_WAITING", "parking"},
    {"BLOCKED", "BLOCKED", "on object monitor"},
    {"WAIT", "WAITING", "on object monitor"},
    {"TIMED_WAIT", "TIMED_WAITING", "on object monitor"},
};
/* Those that wait for a carrier come first. The next are on their way to or from one. */
#define READY_STATES 5

struct virtual_classes {
    uint64_t return_pc_address;
    int64_t states[COUNT_OF(UNMOUNTED_STATES)]; /* -1 for one that this release lacks */
};

/* It is kept, since the search passes every subclass of Thread and each thread of a stop asks. */
static uint64_t loaded_virtual_class(struct jvm *jvm) {
    if (!jvm->virtual_thread_class) {
        uint64_t thread = jvm_pointer(jvm, 0, jvm->layout.field.thread_class);
        uint64_t base = class_subclass_named(jvm, thread, "java/lang/BaseVirtualThread");
        jvm->virtual_thread_class = class_subclass_named(jvm, base, "java/lang/VirtualThread");
    }
    return jvm->virtual_thread_class;
}

/* NULL until the class is initialised. That can happen at any time, so a no is never kept. */
static struct virtual_classes *find_classes(struct jvm *jvm) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    if (jvm->virtual_classes || !field->thread_vthread.size || !jvm->layout.has[NEED_OBJECTS])
        return jvm->virtual_classes;
    if (!class_is_in_state(jvm, loaded_virtual_class(jvm), jvm->layout.fully_initialized))
        return NULL;
    struct virtual_classes classes = {
        .return_pc_address =
            field->continuation_return_pc.size
                ? field->continuation_return_pc.place
                : module_find_pointer(jvm->libjvm, "_ZN17ContinuationEntry10_return_pcE")};
    return jvm->virtual_classes = arena_copy(&jvm->lasting, &classes, sizeof classes);
}

uint64_t virtual_thread_class(struct jvm *jvm) {
    return find_classes(jvm) ? jvm->virtual_thread_class : 0;
}

uint64_t continuation_return_pc(struct jvm *jvm) {
    return find_classes(jvm) ? memory_pointer(&jvm->memory, jvm->virtual_classes->return_pc_address)
                             : 0;
}

bool jvm_has_virtual_threads(struct jvm *jvm) {
    return virtual_thread_class(jvm) != 0;
}

/* The class's mirror can move, so this waits until there is a thread to read, in a stop. */
static size_t index_of_state(struct jvm *jvm, int64_t state) {
    struct virtual_classes *classes = jvm->virtual_classes;
    bool are_known = classes->states[0] == 1;
    for (size_t i = 0; !are_known && i < COUNT_OF(UNMOUNTED_STATES); i++)
        if (!object_number(
                jvm, class_mirror(jvm, jvm->virtual_thread_class),
                class_field(jvm, jvm->virtual_thread_class, UNMOUNTED_STATES[i].constant),
                &classes->states[i]))
            classes->states[i] = -1;
    size_t index = 0;
    while (index < COUNT_OF(UNMOUNTED_STATES) && classes->states[index] != state)
        index++;
    return index;
}

static struct java_thread describe(struct jvm *jvm, uint64_t object) {
    return (struct java_thread){.object = object,
                                .java_id = number_at(jvm, object, "tid"),
                                .priority = NORMAL_PRIORITY,
                                .daemon = true,
                                .is_virtual = true};
}

static const char *name_of(struct jvm *jvm, uint64_t object) {
    return string_text(jvm, object_at(jvm, object, "name"));
}

static bool is_virtual(struct jvm *jvm, uint64_t object) {
    return object && find_classes(jvm) && object_class(jvm, object) == jvm->virtual_thread_class;
}

uint64_t frozen_frames_read(struct jvm *jvm, struct java_thread *carrier, struct arena *arena) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    if (!carrier->current_root || jvm->is_collecting || !jvm_has_virtual_threads(jvm))
        return 0;
    uint64_t current = object_of_root(jvm, carrier->current_root, field->thread_vthread);
    /* At times JDK 21 runs a virtual thread's frames under its carrier's identity. */
    uint64_t carried =
        is_virtual(jvm, current)
            ? current
            : object_at(jvm, object_at(jvm, object_at(jvm, current, "cont"), "target"),
                        "val$vthread");
    if (!is_virtual(jvm, carried))
        return 0;
    struct frozen_stack frozen = frozen_stack_read(jvm, carried, arena);
    carrier->frozen = arena_copy(arena, &frozen, sizeof frozen);
    return carried;
}

void mounted_thread_read(struct jvm *jvm, struct java_thread *carrier) {
    uint64_t current = frozen_frames_read(jvm, carrier, &jvm->arena);
    if (!current)
        return;
    struct java_thread mounted = describe(jvm, current);
    mounted.name = name_of(jvm, current);
    mounted.state = carrier->state;
    mounted.state_detail = carrier->state_detail;
    carrier->mounted = arena_copy(&jvm->arena, &mounted, sizeof mounted);
}

enum virtual_reading virtual_thread_read_state(struct jvm *jvm, uint64_t object,
                                               struct java_thread *thread) {
    if (!is_virtual(jvm, object))
        return number_at(jvm, object, "tid") ? NOT_A_LIVE_VIRTUAL_THREAD : THREAD_UNREADABLE;
    int64_t state = number_at(jvm, object, "state") & ~STATE_SUSPENDED;
    *thread = describe(jvm, object);
    if (thread->java_id && (state == STATE_NEW || state == STATE_TERMINATED))
        return NOT_A_LIVE_VIRTUAL_THREAD;
    size_t index = index_of_state(jvm, state);
    if (!thread->java_id || index == COUNT_OF(UNMOUNTED_STATES))
        return THREAD_UNREADABLE;
    thread->state = UNMOUNTED_STATES[index].state;
    thread->state_detail = UNMOUNTED_STATES[index].detail;
    thread->awaits_carrier = index < READY_STATES;
    return THREAD_READ;
}

enum virtual_reading virtual_thread_read(struct jvm *jvm, uint64_t object,
                                         struct java_thread *thread) {
    enum virtual_reading reading = virtual_thread_read_state(jvm, object, thread);
    if (reading != THREAD_READ)
        return reading;
    thread->name = name_of(jvm, object);
    thread->is_in_transit = number_at(jvm, object_at(jvm, object, "cont"), "mounted");
    if (thread->is_in_transit) {
        thread->state = "RUNNABLE";
        thread->state_detail = NULL;
    }
    return THREAD_READ;
}

bool thread_has_ended(struct jvm *jvm, uint64_t object) {
    int64_t value;
    bool is_of_heap = is_virtual(jvm, object);
    struct java_field field =
        class_field_inherited(jvm, object_class(jvm, object), is_of_heap ? "state" : "eetop");
    return object_number(jvm, object, field, &value) &&
           value == (is_of_heap ? STATE_TERMINATED : 0);
}

bool is_carrier(struct jvm *jvm, const struct java_thread *thread) {
    return thread->object && class_is_named(jvm, object_class(jvm, thread->object),
                                            "jdk/internal/misc/CarrierThread");
}

int64_t carrier_parallelism(struct jvm *jvm, const struct java_thread *carrier) {
    return number_at(jvm, object_at(jvm, carrier->object, "pool"), "parallelism");
}
