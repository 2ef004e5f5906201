#include "hotspot/threads/monitors.h"

#include "hotspot/objects/objects.h"
#include "hotspot/threads/virtual_threads.h"

#define MAX_MONITORS 10000000
#define MAX_LOCK_STACK 32

static struct lock_owner monitor_owner(struct view *view, uint64_t monitor) {
    const typeof(view->layout->field) *field = &view->layout->field;
    struct word word = view_read(view, monitor, field->monitor_owner);
    const typeof(view->layout->constant) *mark = &view->layout->constant;
    int64_t owner = (int64_t)word.value;
    uint64_t stack_locker = view_pointer(view, monitor, field->monitor_stack_locker);
    if (!is_read(word))
        return (struct lock_owner){OWNER_UNKNOWN, 0};
    if (owner == mark->no_owner || owner == mark->deflating_owner || owner == -1) /* until JDK 20 */
        return (struct lock_owner){OWNER_NONE, 0};
    if (owner == mark->anonymous_owner)
        return (struct lock_owner){stack_locker ? OWNER_BY_ADDRESS : OWNER_ANONYMOUS, stack_locker};
    return (struct lock_owner){field->thread_owner_id.size ? OWNER_BY_ID : OWNER_BY_ADDRESS,
                               word.value};
}

uint64_t monitor_object(struct view *view, uint64_t monitor) {
    struct vm_field field = view->layout->field.monitor_object;
    field.is_handle = view->layout->quirks.monitor_object_is_handle;
    return view->is_collecting ? 0 : object_in_root(view, monitor, field);
}

static void read_monitor(struct view *view, struct awaited *awaited) {
    awaited->is_lock = true;
    awaited->object = monitor_object(view, awaited->monitor);
    awaited->klass = awaited->object ? object_class(view, awaited->object) : 0;
    awaited->owner = monitor_owner(view, awaited->monitor);
}

static void read_blocker(struct view *view, const struct java_thread *thread,
                         struct awaited *awaited) {
    struct word blocker = view->is_collecting
                              ? (struct word){0, READ_UNREADABLE}
                              : object_get(view, word_of(thread->object), "parkBlocker");
    if (is_null(blocker))
        return;
    *awaited = (struct awaited){.kind = WAITS_PARKED,
                                .object = blocker.value,
                                .klass = blocker.value ? object_class(view, blocker.value) : 0};
    struct word owner = object_get(view, blocker, SYNCHRONIZER_OWNER);
    if (blocker.value && owner.status != READ_UNREADABLE &&
        (owner.status == READ_ABSENT ||
         !class_ancestor_named(view, awaited->klass, OWNABLE_SYNCHRONIZER)))
        return;
    awaited->is_lock = true;
    if (!is_null(owner)) {
        uint64_t id = object_get(view, owner, "tid").value;
        awaited->owner = (struct lock_owner){id ? OWNER_BY_ID : OWNER_UNKNOWN, id};
        if (id && thread_has_ended(view, owner.value))
            awaited->owner.kind = OWNER_EXITED;
    } else if (jvm_has_virtual_threads(view)) {
        uint64_t first = object_at(view, object_at(view, blocker.value, "head"), "next");
        awaited->next_taker = number_at(view, object_at(view, first, "waiter"), "tid");
    }
}

void awaited_read(struct view *view, struct java_thread *thread) {
    bool is_parked = thread->state_detail == DETAIL_PARKING;
    if (thread->awaited.monitor)
        read_monitor(view, &thread->awaited);
    else if (is_parked && view->layout->has[NEED_LOCKS])
        read_blocker(view, thread->mounted ?: thread, &thread->awaited);
}

static void note_lock_stack(struct view *view, const struct java_thread *thread,
                            const struct span *copy, struct address_map *holders) {
    const typeof(view->layout->field) *field = &view->layout->field;
    struct record stack = {.copy = copy, .address = copy->address};
    uint64_t top = thread->address + record_get(&stack, field->lock_stack_top), word;
    for (uint64_t slot = copy->address + field->lock_stack_base.place;
         slot < top && span_read(copy, slot, &word, sizeof word); slot += WORD) {
        uint64_t object = locked_object_of(view, word, false);
        if (object && !address_map_get(holders, object))
            address_map_put(holders, object, thread);
    }
}

void name_anonymous_owners(struct view *view, struct java_threads *threads) {
    struct java_thread *all = threads->list.items;
    size_t count = threads->list.count, first = 0;
    while (first < count && all[first].awaited.owner.kind != OWNER_ANONYMOUS)
        first++;
    if (first == count || view->is_collecting)
        return;
    const size_t size = MAX_LOCK_STACK * WORD;
    AUTO_FREE uint8_t *bytes = calloc(count, size);
    AUTO_FREE struct span *copies = calloc(count, sizeof *copies);
    if (!bytes || !copies)
        return;
    for (size_t i = 0; i < count; i++)
        copies[i] = (struct span){all[i].address + view->layout->field.thread_lock_stack.place,
                                  bytes + i * size, size, 0};
    view->memory.target->operations->read(view->memory.target, copies, count);
    struct address_map holders = {0};
    for (size_t i = 0; i < count; i++)
        note_lock_stack(view, &all[i], &copies[i], &holders);
    for (size_t i = first; i < count; i++) {
        const struct java_thread *holder = address_map_get(&holders, all[i].awaited.object);
        if (holder && all[i].awaited.owner.kind == OWNER_ANONYMOUS)
            all[i].awaited.owner = (struct lock_owner){OWNER_BY_ADDRESS, holder->address};
    }
    address_map_clear(&holders);
}

/* vmStructs omits the ObjectMonitorTable, but _in_use_list has every monitor (synchronizer.cpp). */
static void list_monitors(struct view *view) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t monitor = view_pointer(view, field->monitor_list.place, field->monitor_list_head);
    for (size_t i = 0; monitor && i < MAX_MONITORS; i++) {
        uint64_t object = monitor_object(view, monitor);
        if (object && !address_map_get(&view->monitors, object))
            address_map_put(&view->monitors, object, arena_copy(view->arena, &monitor, WORD));
        monitor = view_pointer(view, monitor, field->monitor_next);
    }
    view->monitors_listed = true;
}

struct awaited awaited_monitor_of(struct view *view, uint64_t object, enum wait_kind kind) {
    struct awaited awaited = {.kind = kind};
    uint64_t mark = memory_pointer(&view->memory, object);
    if ((mark & MARK_STATE_MASK) != MARK_INFLATED)
        return awaited;
    if (view->layout->uses_monitor_table && !view->monitors_listed)
        list_monitors(view);
    const uint64_t *listed = address_map_get(&view->monitors, object);
    awaited.monitor = !view->layout->uses_monitor_table ? mark - MARK_INFLATED
                      : listed                          ? *listed
                                                        : 0;
    if (awaited.monitor)
        read_monitor(view, &awaited);
    return awaited.object == object ? awaited : (struct awaited){.kind = kind};
}

uint64_t class_initializer(struct view *view, uint64_t klass) {
    bool is_initializing = klass % WORD == 0 &&
                           class_is_in_state(view, klass, view->layout->being_initialized) &&
                           is_class(view, klass) && class_layout_helper(view, klass) > 0;
    return is_initializing ? view_pointer(view, klass, view->layout->field.class_init_thread) : 0;
}
