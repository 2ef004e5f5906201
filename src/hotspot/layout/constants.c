#include "hotspot/layout/constants.h"

#include <inttypes.h>

#include "hotspot/layout/root_layout.h"
#include "target/initial_image.h"

#define MAX_NAMES 2

struct wanted_constant {
    int64_t usual;
    const char *names[MAX_NAMES];
};

static int64_t value_of(const struct layout *layout, const struct wanted_constant *wanted) {
    for (size_t i = 0; i < MAX_NAMES && wanted->names[i]; i++) {
        const struct vm_constant_entry *entry =
            vmstructs_constant(&layout->tables, wanted->names[i]);
        if (entry)
            return entry->value;
    }
    return wanted->usual;
}

static void resolve_all(const struct layout *layout, const struct wanted_constant *wanted,
                        size_t count, int64_t *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = value_of(layout, &wanted[i]);
}

#define STATUS(name)                                                                               \
    { "JavaThreadStatus::" name, "java_lang_Thread::" name }

static void resolve_states(struct layout *layout) {
    /* JDK 8 exports none of these. */
    static const struct wanted_constant OS_STATES[] = {
        [OS_ALLOCATED] = {0, {"ALLOCATED"}},
        [OS_INITIALIZED] = {1, {"INITIALIZED"}},
        [OS_RUNNABLE] = {2, {"RUNNABLE"}},
        [OS_MONITOR_WAIT] = {3, {"MONITOR_WAIT"}},
        [OS_CONDVAR_WAIT] = {4, {"CONDVAR_WAIT"}},
        [OS_OBJECT_WAIT] = {5, {"OBJECT_WAIT"}},
        [OS_BREAKPOINTED] = {6, {"BREAKPOINTED"}},
        [OS_SLEEPING] = {7, {"SLEEPING"}},
        [OS_ZOMBIE] = {8, {"ZOMBIE"}},
    };
    /* The usual values are made of JVMTI's bits. */
    static const struct wanted_constant STATUSES[STATUS_COUNT] = {
        [STATUS_NEW] = {0x000, STATUS("NEW")},
        [STATUS_RUNNABLE] = {0x005, STATUS("RUNNABLE")},
        [STATUS_SLEEPING] = {0x0e1, STATUS("SLEEPING")},
        [STATUS_WAITING] = {0x191, STATUS("IN_OBJECT_WAIT")},
        [STATUS_TIMED_WAITING] = {0x1a1, STATUS("IN_OBJECT_WAIT_TIMED")},
        [STATUS_PARKED] = {0x291, STATUS("PARKED")},
        [STATUS_TIMED_PARKED] = {0x2a1, STATUS("PARKED_TIMED")},
        [STATUS_BLOCKED] = {0x401, STATUS("BLOCKED_ON_MONITOR_ENTER")},
        [STATUS_TERMINATED] = {0x002, STATUS("TERMINATED")},
    };
    resolve_all(layout, OS_STATES, COUNT_OF(OS_STATES), layout->constant.os_states);
    resolve_all(layout, STATUSES, STATUS_COUNT, layout->constant.statuses);
    for (enum vm_state state = VM_UNINITIALIZED; state <= VM_BLOCKED_TRANS; state++)
        layout->constant.vm_states[state] = layout_constant(layout, vm_state_name(state), -1);
}

static void require(struct layout *layout, struct warnings *warnings, enum vm_need need,
                    const char *name) {
    if (!vmstructs_constant(&layout->tables, name))
        layout_refuse(layout, need, warnings,
                      arena_printf(&layout->arena, "this JVM's vmStructs lack %s", name));
}

/* These have had more than one value, so no usual one can stand in. */
static void require_changeable(struct layout *layout, struct warnings *warnings) {
    static const enum vm_state STATES[] = {VM_IN_NATIVE, VM_IN_VM, VM_IN_JAVA, VM_BLOCKED};
    static const char *const FIELD_FLAGS[] = {"FieldInfo::FieldFlags::_ff_initialized",
                                              "FieldInfo::FieldFlags::_ff_generic",
                                              "FieldInfo::FieldFlags::_ff_contended"};
    for (size_t i = 0; i < COUNT_OF(STATES); i++)
        require(layout, warnings, NEED_THREADS, vm_state_name(STATES[i]));
    for (size_t i = 0; layout->field.class_field_stream.size && i < COUNT_OF(FIELD_FLAGS); i++)
        require(layout, warnings, NEED_OBJECTS, FIELD_FLAGS[i]);
    require(layout, warnings, NEED_OBJECTS, "Klass::_lh_array_tag_shift");
    require(layout, warnings, NEED_OBJECTS, "Klass::_lh_array_tag_type_value");
}

/* Our own code is built around these: they size its arrays, or lie in the heap's inner loops. */
static void compare_built_in(struct layout *layout, struct warnings *warnings) {
    static const struct {
        enum vm_need need;
        struct wanted_constant constant;
    } BUILT_IN[] = {
        {NEED_OBJECTS, {3, {MARK_PART("lock_mask_in_place")}}},
        {NEED_OBJECTS, {1, {"markWord::lock_neutral_value", "markWord::unlocked_value"}}},
        {NEED_OBJECTS, {3, {MARK_PART("marked_value")}}},
        {NEED_OBJECTS, {HANDLES_PER_BLOCK, {"JNIHandleBlock::block_size_in_oops"}}},
        {NEED_OBJECTS, {21, {"ZGranuleSizeShift"}}},
        {NEED_LOCKS, {2, {MARK_PART("monitor_value")}}},
        {NEED_COMPILED, {4, {"VMRegImpl::stack_slot_size"}}},
    };
    for (size_t i = 0; i < COUNT_OF(BUILT_IN); i++) {
        const struct wanted_constant *constant = &BUILT_IN[i].constant;
        int64_t value = value_of(layout, constant);
        /* Tables rebuilt from libjvm's file lack what the VM computes as it starts. */
        bool is_known = value && (uint32_t)value != UNKNOWN_HALF_WORD;
        if (is_known && value != constant->usual)
            layout_refuse(layout, BUILT_IN[i].need, warnings,
                          arena_printf(&layout->arena,
                                       "this JVM's %s is %" PRId64 " and not %" PRId64,
                                       constant->names[0], value, constant->usual));
    }
}

#define RESOLVE(name, usual, ...)                                                                  \
    layout->constant.name = value_of(layout, &(struct wanted_constant){usual, {__VA_ARGS__}});

void constants_resolve(struct layout *layout, struct warnings *warnings) {
    VM_CONSTANTS(RESOLVE)
    resolve_states(layout);
    require_changeable(layout, warnings);
    compare_built_in(layout, warnings);
}
