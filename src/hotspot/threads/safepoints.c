#include "hotspot/threads/safepoints.h"

#include "native/symbols.h"

#define MAX_RECORD_WORDS 1024
#define LARGEST_PAGE (64 * KIB)
#define MAX_VIRTUAL_FUNCTIONS 24

struct safepoint_places {
    uint64_t poll_offset; /* in a JavaThread; 0 if all threads poll one page, as until JDK 9 */
    uint64_t open_page;   /* where a thread's poll points while it may run on */
    uint64_t operation;   /* the VM's variable */
};

/* The VM maps an unreadable polling page, and then a read-only one (safepointMechanism.cpp). */
static uint64_t open_page_near(const struct target *target, uint64_t word) {
    const uint64_t poll_bit = 8;
    word &= ~poll_bit;
    for (uint64_t distance = 0; word % (4 * KIB) == 0 && distance <= LARGEST_PAGE;
         distance = MAX(4 * distance, 4 * KIB)) {
        const struct mapping *page = target_mapping_at(target, word + distance);
        if (page && page->range.begin == word + distance && page->readable && !page->writable &&
            !page->executable && !page->path && range_size(page->range) <= LARGEST_PAGE &&
            (!distance || distance == range_size(page->range)))
            return page->range.begin;
    }
    return 0;
}

void safepoints_prepare(struct view *view, const struct java_threads *threads) {
    struct safepoint_places places = {0};
    if (view->jvm->safepoint_places || !view->jvm->libjvm || !threads->list.count)
        return;
    uint64_t thread = threads->list.items[0].address;
    for (uint64_t at = WORD;
         !places.open_page && at < MIN(view->layout->size.java_thread, MAX_RECORD_WORDS * WORD);
         at += WORD) {
        places.open_page =
            open_page_near(view->memory.target, memory_pointer(&view->memory, thread + at));
        places.poll_offset = places.open_page ? at : 0;
    }
    places.operation = module_find_pointer(view->jvm->libjvm, "_ZN8VMThread17_cur_vm_operationE");
    view->jvm->safepoint_places = arena_copy(&view->jvm->lasting, &places, sizeof places);
}

static bool is_asked_to_stop(struct view *view, const struct java_thread *thread) {
    const struct safepoint_places *places = view->jvm->safepoint_places;
    struct target *target = view->memory.target;
    uint64_t poll;
    if (places->poll_offset)
        return target_read(target, thread->address + places->poll_offset, &poll, sizeof poll) &&
               poll < places->open_page && places->open_page - poll <= LARGEST_PAGE;
    uint64_t page = view_pointer(view, 0, view->layout->field.polling_page);
    const struct mapping *mapping = target_mapping_at(target, page);
    if (!view->layout->quirks.polls_one_page || !mapping)
        return false;
    return target->can.run ? !target_read(target, page, &poll, sizeof poll) : !mapping->readable;
}

/* One that has changed its state since the stop is on its way to stopping. */
bool thread_is_overdue(struct view *view, const struct java_thread *thread) {
    uint32_t state;
    return view->jvm->safepoint_places && is_asked_to_stop(view, thread) &&
           target_read(view->memory.target,
                       thread->address + view->layout->field.thread_state.place, &state,
                       sizeof state) &&
           vm_state_of(view->layout, state) == thread->vm_state;
}

/* The operation itself lies on a stack, so its vtable stands for it. */
uint64_t vm_operation_now(struct view *view) {
    uint64_t operation, table;
    return view->jvm->safepoint_places && view->jvm->safepoint_places->operation &&
                   target_read(view->memory.target, view->jvm->safepoint_places->operation,
                               &operation, WORD) &&
                   operation && target_read(view->memory.target, operation, &table, WORD)
               ? table
               : 0;
}

/* Many builds have no symbols for vtables, but each class overrides type() (vmOperation.hpp). */
const char *vm_operation_name(struct view *view, uint64_t operation) {
    for (uint64_t i = 0; operation && i < MAX_VIRTUAL_FUNCTIONS; i++) {
        struct symbol symbol;
        uint64_t function = memory_pointer(&view->memory, operation + i * WORD);
        const char *end = module_symbol_at(view->jvm->libjvm, function, &symbol)
                              ? strstr(symbol.name, "::type() const")
                              : NULL;
        if (!end)
            continue;
        const char *name = symbol.name + (starts_with(symbol.name, "VM_") ? strlen("VM_") : 0);
        return arena_printf(view->arena, "%.*s", (int)(end - name), name);
    }
    return NULL;
}
