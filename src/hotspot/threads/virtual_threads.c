#include "hotspot/threads/virtual_threads.h"

#include "hotspot/objects/objects.h"
#include "native/symbols.h"

#define NORMAL_PRIORITY 5
/* These are fixed in java_lang_VirtualThread (javaClasses.hpp). */
enum { STATE_NEW = 0, STATE_TERMINATED = 99, STATE_SUSPENDED = 256 };

/* The values of these constants differ between releases, so they are read from the class. */
static const struct {
    const char *constant;
    enum java_state state;
    enum state_detail detail;
} UNMOUNTED_STATES[] = {
    {"STARTED", JAVA_RUNNABLE, DETAIL_NONE},
    {"RUNNABLE", JAVA_RUNNABLE, DETAIL_NONE},
    {"UNPARKED", JAVA_RUNNABLE, DETAIL_NONE},
    {"YIELDED", JAVA_RUNNABLE, DETAIL_NONE},
    {"UNBLOCKED", JAVA_RUNNABLE, DETAIL_NONE},
    {"RUNNING", JAVA_RUNNABLE, DETAIL_NONE},
    {"PARKING", JAVA_RUNNABLE, DETAIL_NONE},
    {"TIMED_PARKING", JAVA_RUNNABLE, DETAIL_NONE},
    {"YIELDING", JAVA_RUNNABLE, DETAIL_NONE},
    {"BLOCKING", JAVA_RUNNABLE, DETAIL_NONE},
    {"WAITING", JAVA_RUNNABLE, DETAIL_NONE},
    {"TIMED_WAITING", JAVA_RUNNABLE, DETAIL_NONE},
    {"PINNED", JAVA_RUNNABLE, DETAIL_NONE},
    {"TIMED_PINNED", JAVA_RUNNABLE, DETAIL_NONE},
    {"PARKED", JAVA_WAITING, DETAIL_PARKING},
    {"TIMED_PARKED", JAVA_TIMED_WAITING, DETAIL_PARKING},
    {"BLOCKED", JAVA_BLOCKED, DETAIL_ON_MONITOR},
    {"WAIT", JAVA_WAITING, DETAIL_ON_MONITOR},
    {"TIMED_WAIT", JAVA_TIMED_WAITING, DETAIL_ON_MONITOR},
};
/* Those that wait for a carrier come first. The next are on their way to or from one. */
#define READY_STATES 5

struct virtual_classes {
    uint64_t return_pc_address;
    int64_t states[COUNT_OF(UNMOUNTED_STATES)]; /* -1 for one that this release lacks */
};

/* Cached, since the search passes every subclass of Thread and is made for each thread. */
static uint64_t loaded_virtual_class(struct view *view) {
    if (!view->jvm->virtual_thread_class) {
        uint64_t thread = view_pointer(view, 0, view->layout->field.thread_class);
        uint64_t base = class_subclass_named(view, thread, "java/lang/BaseVirtualThread");
        view->jvm->virtual_thread_class =
            class_subclass_named(view, base, "java/lang/VirtualThread");
    }
    return view->jvm->virtual_thread_class;
}

/* NULL until the class is initialised. That can happen at any time, so NULL is never cached. */
static struct virtual_classes *find_classes(struct view *view) {
    const typeof(view->layout->field) *field = &view->layout->field;
    if (view->jvm->virtual_classes || !field->thread_vthread.size ||
        !view->layout->has[NEED_OBJECTS])
        return view->jvm->virtual_classes;
    if (!class_is_in_state(view, loaded_virtual_class(view), view->layout->fully_initialized))
        return NULL;
    struct virtual_classes classes = {
        .return_pc_address =
            field->continuation_return_pc.size
                ? field->continuation_return_pc.place
                : module_find_pointer(view->jvm->libjvm, "_ZN17ContinuationEntry10_return_pcE")};
    return view->jvm->virtual_classes = arena_copy(&view->jvm->lasting, &classes, sizeof classes);
}

uint64_t virtual_thread_class(struct view *view) {
    return find_classes(view) ? view->jvm->virtual_thread_class : 0;
}

uint64_t continuation_return_pc(struct view *view) {
    return find_classes(view)
               ? memory_pointer(&view->memory, view->jvm->virtual_classes->return_pc_address)
               : 0;
}

bool jvm_has_virtual_threads(struct view *view) {
    return virtual_thread_class(view) != 0;
}

/* The class's mirror can move, so this waits until there is a thread to read, in a stop. */
static size_t index_of_state(struct view *view, int64_t state) {
    struct virtual_classes *classes = view->jvm->virtual_classes;
    bool are_known = classes->states[0] == 1;
    uint64_t klass = view->jvm->virtual_thread_class;
    for (size_t i = 0; !are_known && i < COUNT_OF(UNMOUNTED_STATES); i++) {
        struct java_field constant = class_field(view, klass, UNMOUNTED_STATES[i].constant);
        classes->states[i] =
            (int64_t)word_or(object_field(view, class_mirror(view, klass), constant), UINT64_MAX);
    }
    size_t index = 0;
    while (index < COUNT_OF(UNMOUNTED_STATES) && classes->states[index] != state)
        index++;
    return index;
}

static struct java_thread describe(struct view *view, uint64_t object) {
    return (struct java_thread){.object = object,
                                .java_id = number_at(view, object, "tid"),
                                .priority = NORMAL_PRIORITY,
                                .daemon = true,
                                .is_virtual = true};
}

static const char *name_of(struct view *view, uint64_t object) {
    return string_text(view, object_at(view, object, "name"));
}

static bool is_virtual(struct view *view, uint64_t object) {
    return object && find_classes(view) &&
           object_class(view, object) == view->jvm->virtual_thread_class;
}

static uint64_t follow(struct view *view, uint64_t object, const char *field) {
    return object_with_class(view, object_at(view, object, field));
}

/* While a collection compacts the heap, a reference may lead to another thread. */
static bool is_carried_by(struct view *view, uint64_t object, const struct java_thread *carrier) {
    return (uint64_t)number_at(view, follow(view, object, "carrierThread"), "eetop") ==
           carrier->address;
}

uint64_t frozen_frames_read(struct view *view, struct java_thread *carrier, struct arena *arena) {
    const typeof(view->layout->field) *field = &view->layout->field;
    if (!carrier->current_root || !jvm_has_virtual_threads(view))
        return 0;
    uint64_t current =
        object_with_class(view, object_of_root(view, carrier->current_root, field->thread_vthread));
    /* At times JDK 21 runs a virtual thread's frames under its carrier's identity. */
    bool has_own_identity = is_virtual(view, current);
    uint64_t carried =
        has_own_identity
            ? current
            : follow(view, follow(view, follow(view, current, "cont"), "target"), "val$vthread");
    if (!is_virtual(view, carried))
        return 0;
    if (view->is_collecting &&
        !(has_own_identity ? is_carried_by(view, carried, carrier)
                           : (uint64_t)number_at(view, current, "eetop") == carrier->address))
        return 0;
    struct frozen_stack frozen = mounted_stack_read(view, carrier, carried, arena);
    carrier->frozen = arena_copy(arena, &frozen, sizeof frozen);
    return carried;
}

void mounted_thread_read(struct view *view, struct java_thread *carrier) {
    uint64_t current = frozen_frames_read(view, carrier, view->arena);
    if (!current || view->is_collecting)
        return;
    struct java_thread mounted = describe(view, current);
    mounted.name = name_of(view, current);
    mounted.state = carrier->state;
    mounted.state_detail = carrier->state_detail;
    carrier->mounted = arena_copy(view->arena, &mounted, sizeof mounted);
}

enum virtual_reading virtual_thread_read_state(struct view *view, uint64_t object,
                                               struct java_thread *thread) {
    if (!is_virtual(view, object))
        return number_at(view, object, "tid") ? NOT_A_LIVE_VIRTUAL_THREAD : THREAD_UNREADABLE;
    struct word word = object_get(view, word_of(object), "state");
    int64_t state = (int64_t)word.value & ~STATE_SUSPENDED;
    if (!is_read(word))
        return THREAD_UNREADABLE;
    *thread = describe(view, object);
    if (thread->java_id && (state == STATE_NEW || state == STATE_TERMINATED))
        return NOT_A_LIVE_VIRTUAL_THREAD;
    size_t index = index_of_state(view, state);
    if (!thread->java_id || index == COUNT_OF(UNMOUNTED_STATES))
        return THREAD_UNREADABLE;
    thread->state = UNMOUNTED_STATES[index].state;
    thread->state_detail = UNMOUNTED_STATES[index].detail;
    thread->awaits_carrier = index < READY_STATES;
    return THREAD_READ;
}

enum virtual_reading virtual_thread_read(struct view *view, uint64_t object,
                                         struct java_thread *thread) {
    enum virtual_reading reading = virtual_thread_read_state(view, object, thread);
    if (reading != THREAD_READ)
        return reading;
    thread->name = name_of(view, object);
    thread->is_in_transit = number_at(view, object_at(view, object, "cont"), "mounted");
    if (thread->is_in_transit) {
        thread->state = JAVA_RUNNABLE;
        thread->state_detail = DETAIL_NONE;
    }
    return THREAD_READ;
}

bool thread_has_ended(struct view *view, uint64_t object) {
    return is_virtual(view, object) ? number_at(view, object, "state") == STATE_TERMINATED
                                    : is_null(object_get(view, word_of(object), "eetop"));
}

bool is_carrier(struct view *view, const struct java_thread *thread) {
    return thread->object && class_is_named(view, object_class(view, thread->object),
                                            "jdk/internal/misc/CarrierThread");
}

int64_t carrier_parallelism(struct view *view, const struct java_thread *carrier) {
    return number_at(view, object_at(view, carrier->object, "pool"), "parallelism");
}
