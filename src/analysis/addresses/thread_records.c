#include "analysis/addresses/thread_records.h"

struct thread_records thread_records_of(const struct inspection *inspection) {
    struct thread_records records = {0};
    for (size_t i = 0; i < inspection->thread_count; i++) {
        const struct captured_thread *thread = &inspection->capture->threads.items[i];
        struct thread_record *record = thread->java ? ARRAY_PUSH(&records.java) : NULL;
        uint64_t *stack = thread->java ? NULL : ARRAY_PUSH(&records.other_stacks);
        if (record)
            *record = (struct thread_record){{thread->java->address, UINT64_MAX}, thread->java};
        if (stack)
            *stack = thread->used_stack.end - WORD;
    }
    sort_by_address(records.java.items, records.java.count, sizeof *records.java.items);
    for (size_t i = 1; i < records.java.count; i++)
        records.java.items[i - 1].range.end = records.java.items[i].range.begin;
    return records;
}

void thread_records_clear(struct thread_records *records) {
    free(records->java.items);
    free(records->other_stacks.items);
    address_map_clear(&records->os_threads);
}

const struct java_thread *java_thread_before(const struct thread_records *records,
                                             uint64_t address) {
    const struct thread_record *found =
        find_containing(records->java.items, records->java.count, sizeof *found, address);
    return found ? found->java : NULL;
}

bool is_os_thread(struct thread_records *records, struct view *view, uint64_t address) {
    /* This reads a page for each thread, which most questions never need. */
    for (size_t i = 0; !records->has_os_threads && i < records->java.count; i++) {
        const struct java_thread *java = records->java.items[i].java;
        address_map_put(&records->os_threads,
                        view_pointer(view, java->address, view->layout->field.thread_os), java);
    }
    records->has_os_threads = true;
    return address_map_get(&records->os_threads, address);
}
