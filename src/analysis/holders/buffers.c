/* The JDK's direct and mapped buffers, and the temporary ones that it keeps for each thread. */
#include "analysis/holders/reading.h"
#include "hotspot/threads/thread_objects.h"
#include "hotspot/threads/threads.h"
#include "target/process/procfs.h"

static uint64_t bits_counter(struct holder_reader *reader, const char *name, const char *old_name) {
    uint64_t bits = reader->holders->classes[JDK_BITS];
    return counter_value(reader,
                         static_value(reader, bits, name) ?: static_value(reader, bits, old_name));
}

static void read_mapping_limit(struct holders *holders, const struct target *target) {
    holders->mappings = target->mappings.count;
    holders->mapping_limit = target->can.run ? procfs_mapping_limit() : 0;
}

/* These are what BufferPoolMXBean reports. */
void read_buffer_counters(struct holder_reader *reader) {
    struct holders *holders = reader->holders;
    struct holder *direct = holder_add(holders, HOLDER_DIRECT_BUFFERS, NULL);
    direct->amount =
        (struct holder_amount){bits_counter(reader, "COUNT", "count"),
                               bits_counter(reader, "TOTAL_CAPACITY", "totalCapacity")};
    direct->limit = static_value(reader, holders->classes[JDK_VM], "directMemory");

    struct holder *mapped = holder_add(holders, HOLDER_MAPPED_BUFFERS, NULL);
    for (enum jdk_class class = JDK_UNMAPPER; class <= JDK_SYNC_UNMAPPER; class ++) {
        mapped->amount.count += static_value(reader, holders->classes[class], "count");
        mapped->amount.bytes += static_value(reader, holders->classes[class], "totalCapacity");
    }
    if (!reader->is_walking)
        read_mapping_limit(holders, reader->view->memory.target);
}

void count_buffer_cache(struct holder_reader *reader, uint64_t cache, block_visitor *visit,
                        void *context) {
    struct heap_reader *heap = &reader->heap;
    struct heap_array buffers = open_array(heap, follow_field(heap, cache, "buffers"));
    uint64_t count = follow_field(heap, cache, "count"), start = follow_field(heap, cache, "start");
    struct holder *holder = NULL;
    for (uint64_t i = 0; i < MIN(count, buffers.length) && reader_is_sound(heap); i++) {
        uint64_t buffer = follow_element(heap, buffers, (start + i) % buffers.length);
        if (!buffer)
            continue;
        /* An aligned one is a slice. From JDK 24 they have no cleaner, and escape the limit. */
        buffer = follow_field(heap, buffer, "att") ?: buffer;
        struct native_block block = {
            HOLDER_TEMPORARY_BUFFERS, .bytes = follow_field(heap, buffer, "capacity"),
            .keeper = buffer, .is_counted = follow_field(heap, buffer, "cleaner")};
        holder = holder_count_block(reader->holders, &block);
        holder->largest = MAX(holder->largest, block.bytes);
        if (visit)
            visit(context, &block);
    }
    if (holder)
        holder->threads++;
}

static void search_locals(struct holder_reader *reader, uint64_t owner, const char *field) {
    struct heap_reader *heap = &reader->heap;
    if (!has_field(heap, owner, field))
        return;
    struct heap_array table =
        open_array(heap, follow_field(heap, follow_field(heap, owner, field), "table"));
    for (uint64_t i = 0; i < table.length && reader_is_sound(heap); i++) {
        uint64_t value = follow_field(heap, follow_element(heap, table, i), "value");
        if (value &&
            object_class(reader->view, value) == reader->holders->classes[JDK_BUFFER_CACHE])
            count_buffer_cache(reader, value, NULL, NULL);
    }
}

void read_buffer_caches(struct holder_reader *reader) {
    struct java_threads threads = {0};
    if (!reader->holders->classes[JDK_BUFFER_CACHE])
        return;
    java_threads_read(reader->view, &threads);
    reader->is_torn |= threads.damaged;
    for (size_t i = 0; i < threads.list.count; i++) {
        thread_object_read(reader->view, &threads.list.items[i]);
        uint64_t thread = threads.list.items[i].object;
        search_locals(reader, thread, "threadLocals");
        search_locals(reader, object_at(reader->view, thread, "holder"), "terminatingThreadLocals");
    }
    free(threads.list.items);
}
