#include "hotspot/threads/threads.h"

#include <ctype.h>

#include "native/symbols.h"

#define BATCH_SIZE 2048
#define MAX_RECORD_SIZE (16 * KIB)

bool anchor_read(const struct view *view, struct reader memory, uint64_t address,
                 struct anchor *anchor) {
    const typeof(view->layout->field) *field = &view->layout->field;
    return reader_word(memory, address + field->anchor_sp.place, &anchor->sp) &&
           reader_word(memory, address + field->anchor_fp.place, &anchor->fp) &&
           reader_word(memory, address + field->anchor_pc.place, &anchor->pc);
}

/* 0, which stands for an unknown state, if it is none of them. */
static unsigned state_among(const int64_t *states, unsigned last, uint64_t value) {
    while (last && (states[last] < 0 || (uint64_t)states[last] != value))
        last--;
    return last;
}

enum vm_state vm_state_of(const struct layout *layout, uint64_t value) {
    return state_among(layout->constant.vm_states, VM_BLOCKED_TRANS, value);
}

static enum os_state os_state_of(const struct layout *layout, uint64_t value) {
    return state_among(layout->constant.os_states, OS_ZOMBIE, value);
}

/*
 * vmStructs does not describe a frame. It begins with its sp and pc (frame.hpp). Further on come
 * its fp and its unextended sp (frame_x86.hpp), which for a compiled frame's caller repeats the sp.
 */
static struct deoptimization read_deoptimization(struct view *view, uint64_t notes) {
    enum { SP, PC, MOST_WORDS = 12 };
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t words[MOST_WORDS], size = field->unpacked_caller.place - field->unpacked_frame.place;
    if (!notes || !size || size > sizeof words ||
        !memory_read(&view->memory, notes + field->unpacked_caller.place, words, size))
        return (struct deoptimization){0};
    for (size_t i = size / WORD; i-- > PC + 2;)
        if (words[i] == words[SP])
            return (struct deoptimization){
                memory_pointer(&view->memory, notes + field->unpacked_frame.place + PC * WORD),
                words[PC], words[SP], words[i - 1]};
    return (struct deoptimization){0};
}

/*
 * Records are read in batches, past the page cache: each lies on a page of its own, of which we
 * want a small part.
 */
struct batch {
    struct range java_part, os_part; /* the offsets that hold the fields we read */
    size_t count;
    uint64_t addresses[BATCH_SIZE];
    struct span java[BATCH_SIZE], os[BATCH_SIZE];
    uint8_t bytes[];
};

static struct range part_with(const struct vm_field *fields, size_t count) {
    struct range part = {MAX_RECORD_SIZE, 0};
    for (size_t i = 0; i < count; i++)
        if (fields[i].size && fields[i].place < MAX_RECORD_SIZE)
            part = (struct range){MIN(part.begin, fields[i].place),
                                  MAX(part.end, fields[i].place + fields[i].size)};
    return part;
}

static struct vm_field in_anchor(const struct layout *layout, struct vm_field field) {
    field.place += layout->field.thread_anchor.place;
    return field;
}

static struct batch *create_batch(const struct layout *layout) {
    const typeof(layout->field) *field = &layout->field;
    const struct vm_field java[] = {field->thread_os,
                                    field->thread_state,
                                    field->thread_stack_base,
                                    field->thread_stack_size,
                                    field->thread_object,
                                    field->thread_vthread,
                                    field->thread_unpacking,
                                    field->thread_exception_pc,
                                    field->thread_pending_monitor,
                                    field->thread_waiting_monitor,
                                    in_anchor(layout, field->anchor_sp),
                                    in_anchor(layout, field->anchor_fp),
                                    in_anchor(layout, field->anchor_pc)};
    const struct vm_field os[] = {field->os_thread_id, layout->quirks.os_thread_state};
    struct range java_part = part_with(java, COUNT_OF(java)), os_part = part_with(os, COUNT_OF(os));
    struct batch *batch =
        malloc(sizeof *batch + BATCH_SIZE * (range_size(java_part) + range_size(os_part)));
    if (batch) {
        batch->java_part = java_part;
        batch->os_part = os_part;
        batch->count = 0;
    }
    return batch;
}

static bool decode_thread(struct view *view, struct record record, struct record os,
                          struct java_thread *thread) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t base = record_get(&record, field->thread_stack_base);
    uint64_t unpacking =
        field->thread_unpacking.size ? record_get(&record, field->thread_unpacking) : 0;
    *thread = (struct java_thread){
        .address = record.address,
        .object_root = field->thread_object.size ? record_get(&record, field->thread_object) : 0,
        .os_id = (int)record_get(&os, field->os_thread_id),
        .vm_state = vm_state_of(view->layout, record_get(&record, field->thread_state)),
        .os_state =
            os_state_of(view->layout, record_get(&os, view->layout->quirks.os_thread_state)),
        .stack = {base - record_get(&record, field->thread_stack_size), base},
        .is_deoptimizing = unpacking != 0,
        .deoptimization = read_deoptimization(view, unpacking),
        .last_java_sp = record_get(&record, in_anchor(view->layout, field->anchor_sp)),
        .last_java_fp = record_get(&record, in_anchor(view->layout, field->anchor_fp)),
        .last_java_pc = record_get(&record, in_anchor(view->layout, field->anchor_pc)),
    };
    if (view->layout->has[NEED_LOCKS]) {
        uint64_t pending = record_get(&record, field->thread_pending_monitor);
        thread->awaited.monitor = pending ?: record_get(&record, field->thread_waiting_monitor);
        thread->awaited.kind = pending                   ? WAITS_TO_ENTER
                               : thread->awaited.monitor ? WAITS_FOR_NOTIFY
                                                         : WAITS_FOR_NOTHING;
    }
    if (field->thread_vthread.size)
        thread->current_root = record_get(&record, field->thread_vthread);
    if (field->thread_exception_pc.size)
        thread->exception_pc = record_get(&record, field->thread_exception_pc);
    return !record.failed && !os.failed;
}

static struct span take_room(uint8_t **room, uint64_t record, struct range part) {
    struct span span = {record + part.begin, *room, range_size(part), 0};
    *room += span.size;
    return span;
}

static void read_batch(struct view *view, struct batch *batch, struct java_threads *threads) {
    struct target *target = view->memory.target;
    uint8_t *room = batch->bytes;
    for (size_t i = 0; i < batch->count; i++)
        batch->java[i] = take_room(&room, batch->addresses[i], batch->java_part);
    target->operations->read(target, batch->java, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        struct record java = {.copy = &batch->java[i], .address = batch->addresses[i]};
        batch->os[i] =
            take_room(&room, record_get(&java, view->layout->field.thread_os), batch->os_part);
    }
    target->operations->read(target, batch->os, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        struct record java = {.copy = &batch->java[i], .address = batch->addresses[i]};
        struct record os = {.copy = &batch->os[i],
                            .address = batch->os[i].address - batch->os_part.begin};
        struct java_thread thread;
        struct java_thread *slot =
            decode_thread(view, java, os, &thread) ? ARRAY_PUSH(&threads->list) : NULL;
        if (slot)
            *slot = thread;
        threads->damaged |= !slot;
    }
    batch->count = 0;
}

static bool visit_linked(struct view *view, uint64_t head, thread_visitor *visit, void *context) {
    struct vm_field next = view->layout->field.thread_next;
    /* A second pointer at half the speed meets the first if the list loops. */
    uint64_t slow = head;
    for (size_t count = 1; head && count <= MAX_THREADS; count++) {
        if (!visit(context, head))
            return true;
        head = view_pointer(view, head, next);
        slow = count % 2 ? slow : view_pointer(view, slow, next);
        if (head == slow)
            break;
    }
    return !head;
}

static bool visit_listed(struct view *view, uint64_t list, thread_visitor *visit, void *context) {
    struct record array = view_record(view, list);
    uint64_t count = record_get(&array, view->layout->field.thread_array_length);
    uint64_t items = record_get(&array, view->layout->field.thread_array_items);
    for (uint64_t i = 0; i < count && count <= MAX_THREADS; i++)
        visit(context, memory_pointer(&view->memory, items + i * WORD));
    return !array.failed && count <= MAX_THREADS;
}

bool java_threads_visit(struct view *view, thread_visitor *visit, void *context) {
    struct word list = view_read(view, 0, view->layout->field.thread_array);
    return is_read(list) && (view->layout->field.thread_next.size ? visit_linked : visit_listed)(
                                view, list.value, visit, context);
}

struct listing {
    struct view *view;
    struct batch *batch;
    struct java_threads *threads;
};

static bool add_thread(void *context, uint64_t address) {
    const struct listing *listing = context;
    struct batch *batch = listing->batch;
    batch->addresses[batch->count++] = address;
    if (batch->count == BATCH_SIZE)
        read_batch(listing->view, batch, listing->threads);
    return true;
}

void java_threads_read(struct view *view, struct java_threads *threads) {
    threads->list.count = 0;
    threads->damaged = false;
    if (!view->layout->has[NEED_THREADS])
        return;
    AUTO_FREE struct batch *batch = create_batch(view->layout);
    if (!batch || !java_threads_visit(view, add_thread, &(struct listing){view, batch, threads}))
        threads->damaged = true;
    if (batch)
        read_batch(view, batch, threads);
}

bool java_thread_read(struct view *view, uint64_t address, struct java_thread *thread) {
    struct record java = view_record(view, address);
    struct record os = view_record(view, record_get(&java, view->layout->field.thread_os));
    return decode_thread(view, java, os, thread);
}

bool is_vm_thread(struct view *view, uint64_t candidate, uint64_t sp) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t base = view_pointer(view, candidate, field->thread_stack_base);
    uint64_t size = view_pointer(view, candidate, field->thread_stack_size);
    return view->jvm->libjvm && size <= base &&
           range_contains((struct range){base - size, base}, sp) &&
           range_contains(view->jvm->libjvm->range, memory_pointer(&view->memory, candidate));
}

const char *vm_thread_name(struct view *view, uint64_t record) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t vtable = memory_pointer(&view->memory, record);
    struct symbol symbol;
    if (module_symbol_at(view->jvm->libjvm, vtable, &symbol) &&
        strcmp(symbol.name, "vtable for WatcherThread") == 0)
        return "VM Periodic Task Thread";
    /* Only a NamedThread has this field (nonJavaThread.hpp), so check that it holds text. */
    const char *name =
        view_string(view, view_pointer(view, record, field->named_thread_name), view->arena);
    for (const char *letter = name; letter && *letter; letter++)
        if (!isascii(*letter) || !isprint(*letter))
            return NULL;
    return name && strlen(name) > 2 ? name : NULL;
}

enum os_state vm_thread_os_state(struct view *view, uint64_t record) {
    uint64_t os_thread = view_pointer(view, record, view->layout->field.thread_os);
    struct word state = view_read(view, os_thread, view->layout->quirks.os_thread_state);
    return is_read(state) ? os_state_of(view->layout, state.value) : OS_STATE_UNKNOWN;
}
