/*
 * vmStructs has nothing of these logs, and the symbol of their list is lost to stripping and has
 * been renamed. Their shape is unmistakable, since each record points to its own text.
 */
#include "hotspot/errors/event_logs.h"

#include <math.h>

#include "base/chain.h"
#include "base/text.h"
#include "hotspot/libjvm_data.h"

#define MAX_RING MIB /* the greatest LogEventsBufferEntries */
#define MAX_HEAD_WORDS 64
#define MAX_TEXT (4 * KIB)
#define LEAST_TEXT 256
#define READ_ATTEMPTS 16

/* EventRecord, up to the text of its FormatBuffer. */
struct record_head {
    double time;
    uint64_t thread, text;
};

/* The end of an EventLogBase. Its name, and from JDK 13 its handle, come just before. */
struct ring {
    int32_t length, index, count, padding;
    uint64_t records;
};

static bool is_record(struct view *view, uint64_t address) {
    return memory_pointer(&view->memory, address + offsetof(struct record_head, text)) ==
           address + sizeof(struct record_head);
}

static bool is_in_order(const struct ring *ring) {
    return ring->length > 0 && (uint64_t)ring->length <= MAX_RING && ring->index >= 0 &&
           ring->index <= ring->length && ring->count >= 0 && ring->count <= ring->length;
}

static uint64_t record_size(struct view *view, const struct ring *ring) {
    const uint64_t head = sizeof(struct record_head);
    if (ring->length == 1)
        return head + LEAST_TEXT;
    for (uint64_t size = head + LEAST_TEXT; size <= head + MAX_TEXT; size += WORD)
        if (is_record(view, ring->records + size))
            return size;
    return 0;
}

/* A log begins with its vtable, the next log, and a mutex whose size varies. */
static bool find_ring(struct view *view, uint64_t log, struct log_place *place) {
    struct memory *memory = &view->memory;
    if (!lies_in_libjvm(view, memory_pointer(memory, log)))
        return false;
    for (uint64_t at = log + 3 * WORD; at < log + MAX_HEAD_WORDS * WORD; at += WORD) {
        struct ring ring;
        uint64_t last = memory_pointer(memory, at - WORD);
        if (!lies_in_libjvm(view, last) || !memory_read(memory, at, &ring, sizeof ring) ||
            !is_in_order(&ring) || !is_record(view, ring.records))
            continue;
        /* The mutex has the log's name too, which an old one keeps in its last word. */
        uint64_t before = memory_pointer(memory, at - 2 * WORD);
        bool has_handle = lies_in_libjvm(view, before) && before != last;
        *place = (struct log_place){at, has_handle ? before : last, has_handle ? last : 0,
                                    record_size(view, &ring)};
        return place->record_size != 0;
    }
    return false;
}

static size_t follow_list(struct view *view, uint64_t log,
                          struct log_place places[MAX_EVENT_LOGS]) {
    size_t count = 0;
    for (struct chain chain = {0};
         log && chain_goes_on(&chain, log, MAX_EVENT_LOGS) && find_ring(view, log, &places[count]);
         log = memory_pointer(&view->memory, log + WORD))
        count++;
    return count;
}

/* Several variables lead into the list, and its head leads to the longest part. */
size_t event_logs_find(struct view *view, struct log_place places[MAX_EVENT_LOGS]) {
    struct span data = libjvm_data_read(view);
    AUTO_FREE uint64_t *words = data.buffer;
    uint64_t head = 0;
    size_t longest = 0;
    for (size_t i = 0; i < data.done / WORD; i++) {
        if (!words[i] || words[i] % WORD || lies_in_libjvm(view, words[i]))
            continue;
        const struct mapping *mapping = target_mapping_at(view->memory.target, words[i]);
        size_t count = mapping && mapping->writable && !mapping->executable
                           ? follow_list(view, words[i], places)
                           : 0;
        if (count > longest) {
            longest = count;
            head = words[i];
        }
    }
    return follow_list(view, head, places);
}

static struct vm_event decode(struct arena *arena, const uint8_t *record, uint64_t size) {
    struct record_head head;
    memcpy(&head, record, sizeof head);
    const char *text = (const char *)record + sizeof head;
    size_t capacity = align_down(size - sizeof head, LEAST_TEXT), length = strnlen(text, capacity);
    while (length && (text[length - 1] == '\n' || text[length - 1] == ' '))
        length--;
    struct vm_event event = {isfinite(head.time) ? head.time : 0, head.thread,
                             text_from_utf8(arena, text, length)};
    if (sizeof head + capacity < size) /* GCMessage::is_before, through JDK 24 */
        event.text =
            arena_printf(arena, "GC heap %s\n%s", text[capacity] ? "before" : "after", event.text);
    return event;
}

/* The last `count` records, in the order of time. */
static bool copy_records(struct target *target, const struct ring *ring, uint64_t size,
                         size_t count, uint8_t *copy) {
    size_t after_wrap = MIN(count, (size_t)ring->index), before_wrap = count - after_wrap;
    return (!before_wrap ||
            target_read(target, ring->records + ((size_t)ring->length - before_wrap) * size, copy,
                        before_wrap * size)) &&
           (!after_wrap ||
            target_read(target, ring->records + ((size_t)ring->index - after_wrap) * size,
                        copy + before_wrap * size, after_wrap * size));
}

struct steady_records {
    uint8_t *bytes; /* the caller frees them */
    size_t count, logged;
    bool is_whole;
};

/* A running JVM may write meanwhile, so a record counts only if two reads agree. */
static bool read_steady_records(struct target *target, const struct log_place *place, size_t most,
                                struct steady_records *records) {
    const uint64_t size = place->record_size;
    struct ring ring, later;
    if (!target_read(target, place->ring, &ring, sizeof ring) || !is_in_order(&ring))
        return false;
    size_t count = MIN((size_t)ring.count, most);
    uint8_t *first = records->bytes = malloc(2 * count * size + 1);
    if (!first || !copy_records(target, &ring, size, count, first) ||
        !target_read(target, place->ring, &later, sizeof later) ||
        !copy_records(target, &ring, size, count, first + count * size))
        return false;
    const uint8_t *second = first + count * size;
    for (size_t at = 0; at < count * size; at += size)
        if (memcmp(first + at, second + at, size) == 0)
            memmove(first + records->count++ * size, first + at, size);
    records->logged = (size_t)ring.count;
    records->is_whole = records->count == count && later.index == ring.index;
    return true;
}

/* In a storm of events no read is whole, and one that was held up has nothing. The best counts. */
bool event_log_read(struct target *target, const struct log_place *place, size_t most,
                    struct arena *arena, struct event_log *log) {
    struct steady_records best = {0};
    bool is_read = true;
    for (int attempt = 0; attempt < READ_ATTEMPTS && is_read && !best.is_whole; attempt++) {
        struct steady_records records = {0};
        is_read = read_steady_records(target, place, most, &records);
        bool is_better = records.is_whole || records.count >= best.count;
        free(is_better ? best.bytes : records.bytes);
        if (is_better)
            best = records;
    }
    for (size_t i = 0; is_read && i < best.count; i++)
        is_read =
            ARENA_APPEND(arena, &log->events,
                         decode(arena, best.bytes + i * place->record_size, place->record_size));
    log->left_out = best.logged - best.count;
    free(best.bytes);
    return is_read;
}

bool event_logs_read(struct view *view, size_t most, event_logs *logs, struct error *error) {
    struct log_place places[MAX_EVENT_LOGS];
    size_t count = event_logs_find(view, places);
    if (!count && view->jvm->libjvm &&
        !layout_flag_is_on(view->layout, &view->memory, "LogEvents", true))
        return error_set(error, ERROR_BAD_DATA,
                         "this JVM keeps no event logs, because of -XX:-LogEvents");
    if (!count)
        return error_set(error, ERROR_BAD_DATA, "the JVM's event logs cannot be found");
    bool is_complete = true;
    for (const struct log_place *place = places; place < places + count; place++) {
        struct event_log log = {
            .name = view_string(view, place->name, view->arena) ?: "?",
            .handle = place->handle ? view_string(view, place->handle, view->arena) : NULL};
        if (!event_log_read(view->memory.target, place, most, view->arena, &log))
            is_complete =
                error_set(error, ERROR_BAD_DATA, "the log \"%s\" cannot be read", log.name);
        else if (!ARENA_APPEND(view->arena, logs, log))
            return error_no_memory(error);
    }
    return is_complete;
}
