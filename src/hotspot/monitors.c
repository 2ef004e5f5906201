#include "hotspot/monitors.h"

#include "hotspot/objects.h"
#include "hotspot/virtual_threads.h"

#define ANONYMOUS 1
#define DEFLATING 2
#define MAX_MONITORS 10000000
#define MAX_LOCK_STACK 32

static struct lock_owner monitor_owner(struct jvm *jvm, uint64_t monitor) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t owner, stack_locker = jvm_pointer(jvm, monitor, field->monitor_stack_locker);
    if (!vm_field_read(&jvm->memory, monitor, field->monitor_owner, &owner))
        return (struct lock_owner){OWNER_UNKNOWN, 0};
    if (!owner || owner == DEFLATING || owner == UINT64_MAX) /* that mark, until JDK 20 */
        return (struct lock_owner){OWNER_NONE, 0};
    if (owner == ANONYMOUS)
        return (struct lock_owner){stack_locker ? OWNER_BY_ADDRESS : OWNER_ANONYMOUS, stack_locker};
    return (struct lock_owner){field->thread_owner_id.size ? OWNER_BY_ID : OWNER_BY_ADDRESS, owner};
}

uint64_t monitor_object(struct jvm *jvm, uint64_t monitor) {
    struct vm_field field = jvm->layout.field.monitor_object;
    field.is_handle = jvm->layout.quirks.monitor_object_is_handle;
    return jvm->is_collecting ? 0 : object_in_root(jvm, monitor, field);
}

static void read_monitor(struct jvm *jvm, struct awaited *awaited) {
    awaited->is_lock = true;
    awaited->object = monitor_object(jvm, awaited->monitor);
    awaited->klass = awaited->object ? object_class(jvm, awaited->object) : 0;
    awaited->owner = monitor_owner(jvm, awaited->monitor);
}

static void read_blocker(struct jvm *jvm, const struct java_thread *thread,
                         struct awaited *awaited) {
    if (jvm->is_collecting || !thread->object) {
        *awaited =
            (struct awaited){.kind = WAITS_PARKED, .is_lock = true, .owner.kind = OWNER_UNKNOWN};
        return;
    }
    uint64_t blocker = object_at(jvm, thread->object, "parkBlocker");
    if (!blocker)
        return;
    *awaited = (struct awaited){
        .kind = WAITS_PARKED, .object = blocker, .klass = object_class(jvm, blocker)};
    awaited->is_lock = class_field_inherited(jvm, awaited->klass, SYNCHRONIZER_OWNER).offset &&
                       class_ancestor_named(jvm, awaited->klass, OWNABLE_SYNCHRONIZER);
    uint64_t owner = awaited->is_lock ? object_at(jvm, blocker, SYNCHRONIZER_OWNER) : 0;
    uint64_t id = (uint64_t)number_at(jvm, owner, "tid");
    if (owner || !is_class(jvm, awaited->klass)) {
        awaited->is_lock = true;
        awaited->owner = (struct lock_owner){id ? OWNER_BY_ID : OWNER_UNKNOWN, id};
        if (id && thread_has_ended(jvm, owner))
            awaited->owner.kind = OWNER_EXITED;
    } else if (awaited->is_lock && jvm_has_virtual_threads(jvm)) {
        uint64_t first = object_at(jvm, object_at(jvm, blocker, "head"), "next");
        awaited->next_taker = number_at(jvm, object_at(jvm, first, "waiter"), "tid");
    }
}

void awaited_read(struct jvm *jvm, struct java_thread *thread) {
    bool is_parked = thread->state_detail && strcmp(thread->state_detail, "parking") == 0;
    if (thread->awaited.monitor)
        read_monitor(jvm, &thread->awaited);
    else if (is_parked && jvm->layout.has[NEED_LOCKS])
        read_blocker(jvm, thread->mounted ?: thread, &thread->awaited);
}

static void note_lock_stack(struct jvm *jvm, const struct java_thread *thread,
                            const struct span *copy, struct address_map *holders) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    struct record stack = {.copy = copy, .address = copy->address};
    uint64_t top = thread->address + record_get(&stack, field->lock_stack_top), word;
    for (uint64_t slot = copy->address + field->lock_stack_base.place;
         slot < top && span_read(copy, slot, &word, sizeof word); slot += WORD) {
        uint64_t object = locked_object_of(jvm, word, false);
        if (object && !address_map_get(holders, object))
            address_map_put(holders, object, thread);
    }
}

void name_anonymous_owners(struct jvm *jvm, struct java_threads *threads) {
    struct java_thread *all = threads->list.items;
    size_t count = threads->list.count, first = 0;
    while (first < count && all[first].awaited.owner.kind != OWNER_ANONYMOUS)
        first++;
    if (first == count || jvm->is_collecting)
        return;
    const size_t size = MAX_LOCK_STACK * WORD;
    AUTO_FREE uint8_t *bytes = calloc(count, size);
    AUTO_FREE struct span *copies = calloc(count, sizeof *copies);
    if (!bytes || !copies)
        return;
    for (size_t i = 0; i < count; i++)
        copies[i] = (struct span){all[i].address + jvm->layout.field.thread_lock_stack.place,
                                  bytes + i * size, size, 0};
    jvm->memory.target->operations->read(jvm->memory.target, copies, count);
    struct address_map holders = {0};
    for (size_t i = 0; i < count; i++)
        note_lock_stack(jvm, &all[i], &copies[i], &holders);
    for (size_t i = first; i < count; i++) {
        const struct java_thread *holder = address_map_get(&holders, all[i].awaited.object);
        if (holder && all[i].awaited.owner.kind == OWNER_ANONYMOUS)
            all[i].awaited.owner = (struct lock_owner){OWNER_BY_ADDRESS, holder->address};
    }
    address_map_clear(&holders);
}

/* vmStructs does not describe the table, but every monitor is also in a list. */
static void list_monitors(struct jvm *jvm) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t monitor = jvm_pointer(jvm, field->monitor_list.place, field->monitor_list_head);
    for (size_t i = 0; monitor && i < MAX_MONITORS; i++) {
        uint64_t object = monitor_object(jvm, monitor);
        if (object && !address_map_get(&jvm->monitors, object))
            address_map_put(&jvm->monitors, object, arena_copy(&jvm->arena, &monitor, WORD));
        monitor = jvm_pointer(jvm, monitor, field->monitor_next);
    }
    jvm->monitors_listed = true;
}

struct awaited awaited_monitor_of(struct jvm *jvm, uint64_t object, enum wait_kind kind) {
    struct awaited awaited = {.kind = kind};
    uint64_t mark = memory_pointer(&jvm->memory, object);
    if ((mark & MARK_STATE_MASK) != MARK_INFLATED)
        return awaited;
    if (jvm->layout.uses_monitor_table && !jvm->monitors_listed)
        list_monitors(jvm);
    const uint64_t *listed = address_map_get(&jvm->monitors, object);
    awaited.monitor = !jvm->layout.uses_monitor_table ? mark - MARK_INFLATED : listed ? *listed : 0;
    if (awaited.monitor)
        read_monitor(jvm, &awaited);
    return awaited.object == object ? awaited : (struct awaited){.kind = kind};
}

uint64_t class_initializer(struct jvm *jvm, uint64_t klass) {
    bool is_initializing = klass % WORD == 0 &&
                           class_is_in_state(jvm, klass, jvm->layout.being_initialized) &&
                           is_class(jvm, klass) && class_layout_helper(jvm, klass) > 0;
    return is_initializing ? jvm_pointer(jvm, klass, jvm->layout.field.class_init_thread) : 0;
}
