/*
 * Thread objects say it all, and mostly lie close together. Each reference is followed anew only
 * when its bits have changed. That serves a concurrent collector too, as a thread mends the
 * references through which it changes its own state.
 */
#include "analysis/waits/blockers.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/thread_objects.h"
#include "hotspot/threads/virtual_threads.h"
#include "session/request.h"
#include "target/scattered.h"

/* In a linked list, so many known threads in a row are taken to be followed by no new one. */
#define KNOWN_IN_A_ROW 4
#define MOST_FIELD_BYTES 256

struct link {
    uint64_t bits, object;
};

struct polled_thread {
    uint64_t address;
    uint64_t root; /* where the reference to its Thread object is */
    uint64_t root_bits, status_bits;
    struct link object, holder, blocker;
    enum blocker_kind blocker_kind;
    bool is_lost; /* it has ended, or is not yet what its Thread object belongs to */
    uint8_t fields[MOST_FIELD_BYTES];
};

struct blocked_counter {
    struct jvm *jvm;
    struct poller poller;
    ARRAY_OF(struct polled_thread) threads;
    struct address_map known; /* by address: the index in `threads`, from 1 */
    struct gathering roots, objects;
    uint64_t collections;
    uint64_t virtual_count, next_virtual_us;

    /* Of the present reading */
    struct view *view;
    const struct thread_fields *fields;
    struct range part; /* the offsets of a Thread object that are read */
    size_t known_in_a_row;
    bool out_of_memory;
};

struct blocked_counter *blocked_counter_open(struct debuggee *debuggee) {
    struct blocked_counter *counter = calloc(1, sizeof *counter);
    if (counter)
        counter->jvm = &debuggee->jvm;
    return counter;
}

void blocked_counter_close(struct blocked_counter *counter) {
    if (!counter)
        return;
    poller_clear(&counter->poller);
    free(counter->threads.items);
    address_map_clear(&counter->known);
    gathering_clear(&counter->roots);
    gathering_clear(&counter->objects);
    free(counter);
}

static bool note_thread(void *context, uint64_t address) {
    struct blocked_counter *counter = context;
    if (address_map_get(&counter->known, address))
        return ++counter->known_in_a_row < KNOWN_IN_A_ROW;
    counter->known_in_a_row = 0;
    struct vm_field field = counter->view->layout->field.thread_object;
    uint64_t root =
        field.is_handle ? view_pointer(counter->view, address, field) : address + field.place;
    struct polled_thread *thread = root ? ARRAY_PUSH(&counter->threads) : NULL;
    if (thread)
        *thread = (struct polled_thread){address, .root = root};
    counter->out_of_memory |=
        root && !(thread &&
                  address_map_put(&counter->known, address, (const void *)counter->threads.count));
    return true;
}

/* One that is still listed is then found again, perhaps as a new thread at the same address. */
static void drop_lost_threads(struct blocked_counter *counter) {
    struct polled_thread *threads = counter->threads.items;
    size_t before = counter->threads.count;
    for (size_t i = before; i-- > 0;)
        if (threads[i].is_lost)
            threads[i] = threads[--counter->threads.count];
    if (counter->threads.count == before)
        return;
    address_map_clear(&counter->known);
    for (size_t i = 0; i < counter->threads.count; i++)
        counter->out_of_memory |=
            !address_map_put(&counter->known, threads[i].address, (const void *)(i + 1));
}

static void want(struct blocked_counter *counter, struct gathering *gathering, uint64_t address,
                 void *buffer, size_t size) {
    memset(buffer, 0, size);
    struct span *span = address ? ARRAY_PUSH(&gathering->spans) : NULL;
    if (span)
        *span = (struct span){address, buffer, size, 0};
    counter->out_of_memory |= address && !span;
}

static void gather(struct blocked_counter *counter, struct gathering *gathering) {
    counter->out_of_memory |= !gathering_read(gathering, counter->jvm->target);
    gathering->spans.count = 0;
}

/* Handles lie together. Without them each root takes a page, so those wait for a collection. */
static void find_objects(struct blocked_counter *counter, bool may_have_moved) {
    bool reads_all = may_have_moved || counter->view->layout->field.thread_object.is_handle;
    struct polled_thread *threads = counter->threads.items;
    for (struct polled_thread *thread = threads; thread < threads + counter->threads.count;
         thread++)
        if (reads_all || !thread->object.object)
            want(counter, &counter->roots, thread->root, &thread->root_bits, WORD);
    gather(counter, &counter->roots);
    for (struct polled_thread *thread = threads; thread < threads + counter->threads.count;
         thread++)
        if (thread->root_bits != thread->object.bits)
            thread->object =
                (struct link){thread->root_bits, object_now(counter->view, thread->root_bits)};
}

static size_t size_of(const struct view *view, struct java_field field) {
    return field.type != 'L'               ? primitive_size(field.type)
           : view->layout->compressed_oops ? sizeof(uint32_t)
                                           : WORD;
}

static uint64_t bits_of(const struct blocked_counter *counter, const struct polled_thread *thread,
                        struct java_field field) {
    uint64_t bits = 0;
    memcpy(&bits, thread->fields + field.offset - counter->part.begin,
           size_of(counter->view, field));
    return bits;
}

/* Returns whether it has changed. */
static bool follow(struct view *view, struct link *link, uint64_t bits) {
    if (bits == link->bits)
        return false;
    *link = (struct link){bits, object_now(view, view->layout->compressed_oops
                                                     ? widen_reference(view, (uint32_t)bits)
                                                     : bits)};
    return true;
}

static bool choose_part(struct blocked_counter *counter) {
    const struct thread_fields *fields = counter->fields;
    const struct java_field wanted[] = {fields->native_thread, fields->blocker,
                                        fields->holder_class ? fields->holder : fields->status};
    counter->part = (struct range){UINT64_MAX, 0};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        counter->part = (struct range){
            MIN(counter->part.begin, wanted[i].offset),
            MAX(counter->part.end, wanted[i].offset + size_of(counter->view, wanted[i]))};
    return counter->part.begin && range_size(counter->part) <= MOST_FIELD_BYTES;
}

static void want_status(struct blocked_counter *counter, struct gathering *gathering,
                        struct polled_thread *thread) {
    if (thread->holder.object)
        want(counter, gathering, thread->holder.object + counter->fields->status.offset,
             &thread->status_bits, sizeof(uint32_t));
}

static void read_objects(struct blocked_counter *counter) {
    const struct thread_fields *fields = counter->fields;
    struct polled_thread *threads = counter->threads.items, *end = threads + counter->threads.count;
    for (struct polled_thread *thread = threads; thread < end; thread++) {
        uint64_t object = thread->object.object;
        want(counter, &counter->objects, object ? object + counter->part.begin : 0, thread->fields,
             range_size(counter->part));
        want_status(counter, &counter->objects, thread);
    }
    gather(counter, &counter->objects);
    struct gathering moved = {0};
    for (struct polled_thread *thread = threads; thread < end; thread++) {
        thread->is_lost = bits_of(counter, thread, fields->native_thread) != thread->address;
        if (!fields->holder_class)
            thread->status_bits = bits_of(counter, thread, fields->status);
        else if (!thread->is_lost &&
                 follow(counter->view, &thread->holder, bits_of(counter, thread, fields->holder)))
            want_status(counter, &moved, thread);
    }
    gather(counter, &moved);
    gathering_clear(&moved);
}

static bool is_blocked(struct blocked_counter *counter, struct polled_thread *thread,
                       bool rechecks) {
    struct java_thread said = {0};
    if (thread->is_lost)
        return false;
    thread_set_status(counter->view->layout, (int64_t)thread->status_bits, &said);
    uint64_t bits = bits_of(counter, thread, counter->fields->blocker);
    if (said.state_detail != DETAIL_PARKING || is_null_reference(counter->view, bits))
        return said.state == JAVA_BLOCKED;
    /* After a collection, another object may have the address of what was a lock. */
    if (follow(counter->view, &thread->blocker, bits) ||
        (rechecks && thread->blocker_kind != BLOCKER_OTHER))
        thread->blocker_kind =
            blocker_kind_of(&counter->poller, counter->view, thread->blocker.object);
    return is_held_as_lock(counter->view, thread->blocker.object, thread->blocker_kind);
}

static void count_virtual(void *context, struct view *view, const struct java_thread *thread) {
    struct blocked_counter *counter = context;
    uint64_t blocker = thread->awaited.object;
    counter->virtual_count +=
        thread->state == JAVA_BLOCKED ||
        is_held_as_lock(view, blocker, blocker_kind_of(&counter->poller, view, blocker));
}

static void renew_virtual_count(struct blocked_counter *counter) {
    if (monotonic_us() < counter->next_virtual_us)
        return;
    uint64_t began_us = own_cpu_us();
    counter->virtual_count = 0;
    visit_waiting_virtual(counter->view, &(struct java_threads){0}, count_virtual, counter);
    counter->next_virtual_us = next_affordable_us(began_us);
}

bool count_blocked(struct blocked_counter *counter, uint64_t *count) {
    AUTO_VIEW struct view view;
    if (poller_open_view(&counter->poller, counter->jvm, &view) || counter->out_of_memory) {
        counter->threads.count = 0;
        counter->out_of_memory = false;
        address_map_clear(&counter->known);
    }
    counter->view = &view;
    struct heap_activity before = {0}, after = {0};
    bool is_counted = heap_activity_now(&view, &before);
    if (before.collecting || !view.layout->has[NEED_THREADS] ||
        !(counter->fields = thread_fields_find(&view)) || !choose_part(counter))
        return false;
    bool may_have_moved = !is_counted || uses_zgc(&view) || !heap_counts_collections(&view) ||
                          before.collections != counter->collections;
    counter->collections = before.collections;
    drop_lost_threads(counter);
    counter->known_in_a_row = 0;
    java_threads_visit(&view, note_thread, counter);
    find_objects(counter, may_have_moved);
    read_objects(counter);
    *count = 0;
    for (size_t i = 0; i < counter->threads.count; i++)
        *count += is_blocked(counter, &counter->threads.items[i], may_have_moved);
    if (heap_activity_now(&view, &after) && after.collections != before.collections) {
        for (size_t i = 0; i < counter->threads.count; i++)
            counter->threads.items[i].is_lost = false;
        return false;
    }
    renew_virtual_count(counter);
    *count += counter->virtual_count;
    return !counter->out_of_memory;
}
