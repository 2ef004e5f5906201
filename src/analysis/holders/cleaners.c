/* What the JDK has noted that it must free: zlib's streams, buffers, and the segments of arenas. */
#include "analysis/holders/reading.h"
#include "base/chain.h"

#define MAX_LINKS 10000000

/* What zlib allocates for the parameters that the JDK gives it (zconf.h), with the z_stream. */
#define INFLATE_STATE_BYTES 7272
#define INFLATE_WINDOW_BYTES (32 * KIB)
#define DEFLATE_BYTES (6064 + 256 * KIB)

/* In a z_stream, and in an inflate_state that from zlib 1.2.9 begins with its stream (inflate.h).
 */
#define STREAM_STATE 56
#define STATE_WINDOW 64

static uint64_t optional_field(struct holder_reader *reader, uint64_t object, const char *name) {
    return has_field(&reader->heap, object, name) ? follow_field(&reader->heap, object, name) : 0;
}

/* It gets its window with its first output. A walk has only the heap, so it is told which had. */
static bool has_window(struct holder_reader *reader, uint64_t stream) {
    struct holders *holders = reader->holders;
    struct memory *memory = &reader->view->memory;
    if (reader->is_walking) {
        const uint64_t *known = find_at_or_before(holders->windowless.items,
                                                  holders->windowless.count, sizeof *known, stream);
        return !known || *known != stream;
    }
    uint64_t state = memory_pointer(memory, stream + STREAM_STATE), window;
    uint64_t place = STATE_WINDOW + (memory_pointer(memory, state) == stream ? WORD : 0);
    if (!memory_read(memory, state + place, &window, sizeof window) || window)
        return true;
    holders->out_of_memory |= !ARENA_APPEND(holders->arena, &holders->windowless, stream);
    return false;
}

static void visit_stream(struct holder_reader *reader, uint64_t reference, bool inflates,
                         uint64_t keeper, block_visitor *visit, void *context) {
    uint64_t stream = follow_field(&reader->heap, reference, "address");
    if (!stream)
        return;
    struct native_block block = {HOLDER_DEFLATERS, .bytes = DEFLATE_BYTES, .keeper = keeper};
    if (inflates) {
        block.kind = HOLDER_INFLATERS;
        block.bytes = INFLATE_STATE_BYTES + (has_window(reader, stream) ? INFLATE_WINDOW_BYTES : 0);
    }
    visit(context, &block);
}

/* An anonymous class in SegmentFactories.java, whose fields are the variables that it uses. */
static void visit_cleanup(struct holder_reader *reader, uint64_t cleanup, struct native_block block,
                          block_visitor *visit, void *context) {
    uint64_t unmapper = optional_field(reader, cleanup, "val$unmapper");
    if (unmapper) {
        block = (struct native_block){HOLDER_MAPPED_BUFFERS, .keeper = block.keeper,
                                      .bytes = follow_field(&reader->heap, unmapper, "cap")};
    } else {
        block.bytes = optional_field(reader, cleanup, "val$byteSize")
                          ?: optional_field(reader, cleanup, "val$cleanupByteSize")
                                 ?: optional_field(reader, cleanup, "val$bytesSize");
        block.is_counted = !has_field(&reader->heap, cleanup, "val$shouldReserve") ||
                           follow_field(&reader->heap, cleanup, "val$shouldReserve");
    }
    if (block.bytes)
        visit(context, &block);
}

static void visit_resources(struct holder_reader *reader, uint64_t list, struct native_block block,
                            block_visitor *visit, void *context) {
    struct chain chain = {0};
    uint64_t cleanup = follow_field(&reader->heap, list, "fst");
    /* A closed list ends in a constant of ResourceCleanup's, and may keep its cache. */
    if (ends_with(class_name_of(reader, cleanup), "$ResourceCleanup$1"))
        return;
    visit_cleanup(reader, optional_field(reader, list, "cache"), block, visit, context);
    for (; cleanup && chain_goes_on(&chain, cleanup, MAX_LINKS);
         cleanup = follow_field(&reader->heap, cleanup, "next"))
        visit_cleanup(reader, cleanup, block, visit, context);
}

void visit_session(struct holder_reader *reader, uint64_t session, block_visitor *visit,
                   void *context) {
    const char *name = strstr(class_name_of(reader, session), "Confined") ? "confined" : "shared";
    if ((int64_t)optional_field(reader, session, "state") < 0) /* it is closed */
        return;

    visit_resources(reader, follow_field(&reader->heap, session, "resourceList"),
                    (struct native_block){HOLDER_FFM_ARENAS, name, .keeper = session}, visit,
                    context);
}

bool is_cleaner_class(const char *name) {
    static const char *const NAMES[] = {
        "sun/misc/Cleaner", "jdk/internal/ref/Cleaner", "java/nio/BufferCleaner$PhantomCleaner",
        "jdk/internal/ref/CleanerImpl$PhantomCleanableRef", "java/lang/ref/Finalizer"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(name, NAMES[i]) == 0)
            return true;
    return false;
}

/* One that has left a linked list points at itself, and one that has left an array has no place. */
static bool has_run(struct holder_reader *reader, uint64_t cleaner) {
    struct heap_reader *heap = &reader->heap;
    if (!has_field(heap, cleaner, "node"))
        return follow_field(heap, cleaner, "prev") == cleaner;
    struct heap_array slots =
        open_array(heap, follow_field(heap, follow_field(heap, cleaner, "node"), "arr"));
    uint64_t index = follow_field(heap, cleaner, "index");
    return index >= slots.length || follow_element(heap, slots, index) != cleaner;
}

/* Before JDK 10 a stream is ended by its finalize(), as is one of a subclass up to JDK 11. */
static void visit_finalizable(struct holder_reader *reader, uint64_t object, block_visitor *visit,
                              void *context) {
    uint64_t reference = optional_field(reader, object, "zsRef");
    if (reference && !optional_field(reader, reference, "cleanable"))
        visit_stream(reader, reference, has_field(&reader->heap, object, "needDict"), object, visit,
                     context);
    else if (ends_with(class_name_of(reader, object), "$FinalizableZStreamRef"))
        visit_stream(reader, object, strstr(class_name_of(reader, object), "Inflater"),
                     follow_field(&reader->heap, object, "owner"), visit, context);
}

void visit_cleaner(struct holder_reader *reader, uint64_t cleaner, block_visitor *visit,
                   void *context) {
    struct heap_reader *heap = &reader->heap;
    if (has_run(reader, cleaner))
        return;
    uint64_t action =
        optional_field(reader, cleaner, "action") ?: optional_field(reader, cleaner, "thunk");
    const char *name = class_name_of(reader, action);
    /* Unlike the others, a referent may be dead, and under ZGC then cannot be followed. */
    struct native_block block = {.keeper = object_at(reader->view, cleaner, "referent")};
    if (!action) {
        visit_finalizable(reader, block.keeper, visit, context);
    } else if (starts_with(name, "java/util/zip/") && ends_with(name, "ZStreamRef")) {
        visit_stream(reader, action, strstr(name, "Inflater"), block.keeper, visit, context);
    } else if (starts_with(name, "jdk/internal/foreign/") && ends_with(name, "ResourceList")) {
        block.kind = HOLDER_FFM_ARENAS;
        block.name = "auto";
        visit_resources(reader, action, block, visit, context);
    } else if (strcmp(name, "java/nio/DirectByteBuffer$Deallocator") == 0) {
        block.kind = HOLDER_DIRECT_BUFFERS;
        block.bytes = follow_field(heap, action, "capacity");
        visit(context, &block);
    } else if (starts_with(name, "sun/nio/ch/FileChannelImpl$") && ends_with(name, "Unmapper")) {
        block.kind = HOLDER_MAPPED_BUFFERS;
        block.bytes = follow_field(heap, action, "cap");
        visit(context, &block);
    }
}

/* Buffers have counters. */
static void count_block(void *context, const struct native_block *block) {
    if (block->kind != HOLDER_DIRECT_BUFFERS && block->kind != HOLDER_MAPPED_BUFFERS)
        holder_count_block(context, block);
}

static void count_linked(struct holder_reader *reader, uint64_t first, uint64_t end,
                         const char *link) {
    struct chain chain = {0};
    uint64_t at = first;
    for (; at && at != end && chain_goes_on(&chain, at, MAX_LINKS);
         at = follow_field(&reader->heap, at, link))
        visit_cleaner(reader, at, count_block, reader->holders);
    reader->is_torn |= at != end;
}

/* From JDK 24 the list is one of arrays (CleanerImpl.java). */
static void count_arrays(struct holder_reader *reader, uint64_t list) {
    struct heap_reader *heap = &reader->heap;
    struct chain chain = {0};
    for (uint64_t node = follow_field(heap, list, "head");
         node && chain_goes_on(&chain, node, MAX_LINKS); node = follow_field(heap, node, "next")) {
        struct heap_array slots = open_array(heap, follow_field(heap, node, "arr"));
        uint64_t size = follow_field(heap, node, "size");
        for (uint64_t i = 0; i < MIN(size, slots.length) && reader_is_sound(heap); i++)
            visit_cleaner(reader, follow_element(heap, slots, i), count_block, reader->holders);
    }
}

void read_cleaners(struct holder_reader *reader) {
    struct heap_reader *heap = &reader->heap;
    struct holders *holders = reader->holders;
    holders->windowless = (typeof(holders->windowless)){0};
    uint64_t cleaner = follow_field(
        heap, static_value(reader, holders->classes[JDK_CLEANER_FACTORY], "commonCleaner"), "impl");
    /* The oldest come first, since the newest are the likeliest to leave meanwhile. */
    uint64_t ring = optional_field(reader, cleaner, "phantomCleanableList");
    count_linked(reader, follow_field(heap, ring, "prev"), ring, "prev");
    count_arrays(reader, optional_field(reader, cleaner, "activeList"));
    count_linked(reader, static_value(reader, holders->classes[JDK_FINALIZER], "unfinalized"), 0,
                 "next");
    if (holders->windowless.count)
        sort_by_address(holders->windowless.items, holders->windowless.count, sizeof(uint64_t));
    if (holders->classes[JDK_ARENA_CLEANUP]) {
        struct holder *others = holder_add(holders, HOLDER_FFM_ARENAS, NULL);
        others->is_unknown = true;
        others->missing = "confined, shared and global arenas, " NEEDS_WALK;
    }
}
