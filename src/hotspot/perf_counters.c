#include "hotspot/perf_counters.h"

#include <inttypes.h>

#include "base/text.h"

#define MAX_CAPACITY (16 * MIB)

/* It ends at a zero or with its room. */
static const char *text_in(struct view *view, const struct span *copy, uint64_t begin,
                           uint64_t end) {
    const char *text = (const char *)copy->buffer + (begin - copy->address);
    return text_from_utf8(view->arena, text, strnlen(text, end - begin));
}

/* Returns its size, or 0 if it is damaged. */
static uint64_t read_counter(struct view *view, const struct span *copy, uint64_t address,
                             struct perf_counter *counter) {
    const struct counter_layout *fields = counter_layout_of(view->layout);
    struct record entry = {.address = address, .copy = copy};
    uint64_t size = record_get(&entry, fields->size),
             name = record_get(&entry, fields->name_offset),
             data = record_get(&entry, fields->data_offset),
             length = record_get(&entry, fields->length), type = record_get(&entry, fields->type);
    counter->units = (enum counter_units)record_get(&entry, fields->units);
    counter->is_supported = record_get(&entry, fields->flags) & COUNTER_IS_SUPPORTED;
    counter->is_number = type == 'J' && !length;
    if (entry.failed || size > copy->address + copy->done - address || !name || name >= data ||
        data > size || (counter->is_number ? WORD : length) > size - data)
        return 0;
    counter->name = text_in(view, copy, address + name, address + data);
    counter->address = address + data;
    if (counter->is_number)
        span_read(copy, address + data, &counter->number, WORD);
    else if (type == 'B' && length)
        counter->text = text_in(view, copy, address + data, address + data + length);
    return size;
}

static bool read_list(struct view *view, const struct span *copy, uint64_t address, uint64_t count,
                      struct perf_counters *counters, struct error *error) {
    for (uint64_t size; count--; address += size) {
        struct perf_counter counter = {0};
        if (!(size = read_counter(view, copy, address, &counter)))
            return error_set(error, ERROR_BAD_DATA,
                             "the counters from 0x%016" PRIx64 " on cannot be read", address);
        struct perf_counter *slot = ARRAY_PUSH(&counters->list);
        if (!slot)
            return error_no_memory(error);
        *slot = counter;
    }
    return true;
}

static bool unreadable(const struct view *view, uint64_t address, struct error *error) {
    struct target *target = view->memory.target;
    if (target_omits(target, address))
        return error_set(error, ERROR_BAD_DATA,
                         "the counters were not dumped: a core has them if its coredump_filter "
                         "includes 0x8, or if the JVM ran with -XX:+PerfDisableSharedMem");
    return target->operations->check_alive(target, error) &&
           error_set(error, ERROR_BAD_DATA, "the counters cannot be read");
}

bool perf_counters_read(struct view *view, struct perf_counters *counters, struct error *error) {
    const struct counter_layout *fields = counter_layout_of(view->layout);
    *counters = (struct perf_counters){0};
    if (!layout_lacks_nothing(fields->missing, "the counters", error))
        return false;
    struct record statics = view_record(view, 0),
                  prologue = view_record(view, record_get(&statics, fields->prologue));
    uint64_t capacity = record_get(&statics, fields->capacity);
    if (!record_get(&statics, fields->is_initialized) && !statics.failed) {
        counters->state = COUNTERS_OFF;
        return true;
    }
    uint64_t first = prologue.address + record_get(&prologue, fields->first_offset),
             count = record_get(&prologue, fields->count);
    counters->overflow = record_get(&prologue, fields->overflow);
    counters->state =
        record_get(&prologue, fields->is_accessible) ? COUNTERS_READY : COUNTERS_NOT_YET;
    if (statics.failed || prologue.failed || capacity > MAX_CAPACITY) {
        *counters = (struct perf_counters){0};
        return unreadable(view, prologue.address, error);
    }
    if (counters->state != COUNTERS_READY)
        return true;
    AUTO_FREE void *bytes = malloc(capacity + 1);
    if (!bytes)
        return error_no_memory(error);
    struct span copy = {prologue.address, bytes, capacity, 0};
    view->memory.target->operations->read(view->memory.target, &copy, 1);
    return read_list(view, &copy, first, count, counters, error);
}
