/* Stack traces and roots. Threads are numbered from 1, the unmounted virtual ones last. */
#include "heap/roots.h"
#include "hotspot/objects.h"
#include "output/hprof_parts.h"

enum { LINE_UNKNOWN = -1, LINE_NATIVE = -3 };

struct pass {
    struct hprof_dump *dump;
    void (*take_thread)(struct pass *pass, const struct thread_stack *thread);
    uint32_t serial;     /* of the thread in hand */
    size_t frame, depth; /* how many Java frames lie before that one */
};

static const struct hprof_class *class_of_site(const struct hprof_dump *dump,
                                               const struct site *site) {
    return site->method ? address_map_get(&dump->classes_by_klass, site->method->class_address)
                        : NULL;
}

static void visit_unmounted(struct pass *pass, root_visitor *visit) {
    struct hprof_dump *dump = pass->dump;
    struct inspection *inspection = dump->scan->inspection;
    struct error error;
    for (size_t i = 0; i < dump->virtual_threads.count && inspection_goes_on(inspection, &error);
         i++) {
        uint64_t object = dump->virtual_threads.items[i].address;
        struct arena arena = {0};
        memory_make_room(&dump->jvm->memory);
        if (thread_has_ended(dump->jvm, object) || object_at(dump->jvm, object, "carrierThread"))
            continue;
        struct frozen_stack frozen = frozen_stack_read(dump->jvm, object, &arena);
        pass->serial = (uint32_t)(inspection->thread_count + i + 1);
        if ((frozen.newest || frozen.is_damaged) &&
            !visit_frozen_roots(inspection, &frozen, object, visit, pass))
            dump->scan->coverage.missing_roots = "the stacks of some virtual threads";
        arena_clear(&arena);
    }
}

static bool take_thread_alone(void *context, const struct heap_root *root) {
    struct pass *pass = context;
    pass->take_thread(pass, root->thread);
    return false;
}

static void visit_threads(struct pass pass) {
    struct inspection *inspection = pass.dump->scan->inspection;
    for (size_t i = 0; i < inspection->thread_count; i++) {
        pass.serial = (uint32_t)i + 1;
        memory_make_room(&inspection->jvm->memory);
        if (inspection->threads[i].java)
            pass.take_thread(&pass, inspection_walk(inspection, &inspection->threads[i]));
    }
    visit_unmounted(&pass, take_thread_alone);
}

static uint64_t source_of(struct hprof_dump *dump, const struct site *site) {
    return hprof_text(dump, site->method->source_file ?: "Unknown Source");
}

static void gather_frames(struct pass *pass, const struct thread_stack *thread) {
    struct hprof_dump *dump = pass->dump;
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->frames[i].site;
        if (!class_of_site(dump, site) || address_map_get(&dump->frames_by_site, (uintptr_t)site))
            continue;
        dump->out_of_memory |= !address_map_put(&dump->frames_by_site, (uintptr_t)site, site) ||
                               !ARRAY_APPEND(&dump->frames, &site, 1);
        hprof_text(dump, site->method->method_name);
        hprof_text(dump, site->method->signature);
        source_of(dump, site);
    }
}

bool hprof_gather_frames(struct hprof_dump *dump, struct error *error) {
    static const struct object_query QUERY = {.type = "java/lang/VirtualThread",
                                              .is_unlimited = true};
    if (jvm_has_virtual_threads(dump->jvm) &&
        !search_objects(dump->scan, &QUERY, &dump->virtual_threads, error))
        return false;
    visit_threads((struct pass){dump, .take_thread = gather_frames});
    return true;
}

static void write_trace(struct pass *pass, const struct thread_stack *thread) {
    struct hprof_buffer *out = pass->dump->buffer;
    uint32_t count = 0;
    for (size_t i = 0; i < thread->frame_count; i++)
        count += class_of_site(pass->dump, thread->frames[i].site) != NULL;
    hprof_begin_record(out, RECORD_TRACE, 3 * 4 + count * HPROF_ID_BYTES);
    hprof_put(out, EMPTY_TRACE + pass->serial, 4);
    hprof_put(out, pass->serial, 4);
    hprof_put(out, count, 4);
    for (size_t i = 0; i < thread->frame_count; i++)
        if (class_of_site(pass->dump, thread->frames[i].site))
            hprof_put_id(out, (uintptr_t)thread->frames[i].site);
}

void hprof_write_traces(struct hprof_dump *dump) {
    struct hprof_buffer *out = dump->buffer;
    for (size_t i = 0; i < dump->frames.count; i++) {
        const struct site *site = dump->frames.items[i];
        int line = site->method->is_native ? LINE_NATIVE
                   : site->line > 0        ? site->line
                                           : LINE_UNKNOWN;
        hprof_begin_record(out, RECORD_FRAME, 4 * HPROF_ID_BYTES + 2 * 4);
        hprof_put_id(out, (uintptr_t)site);
        hprof_put_id(out, hprof_text(dump, site->method->method_name));
        hprof_put_id(out, hprof_text(dump, site->method->signature));
        hprof_put_id(out, source_of(dump, site));
        hprof_put(out, class_of_site(dump, site)->serial, 4);
        hprof_put(out, (uint32_t)line, 4);
    }
    struct pass pass = {dump, .take_thread = write_trace};
    write_trace(&pass, &(struct thread_stack){0});
    visit_threads(pass);
}

/* A thread's roots mostly come in the order of its frames. */
static uint32_t depth_of(struct pass *pass, const struct heap_root *root) {
    if (root->frame == SIZE_MAX)
        return UINT32_MAX;
    if (root->frame < pass->frame)
        pass->frame = pass->depth = 0;
    for (; pass->frame < root->frame; pass->frame++)
        pass->depth += class_of_site(pass->dump, root->thread->frames[pass->frame].site) != NULL;
    return (uint32_t)pass->depth;
}

/* As in HotSpot's dumps, only the boot loader's classes are roots. */
static bool write_root(void *context, const struct heap_root *root) {
    static const uint8_t TAGS[] = {
        [ROOT_THREAD] = ENTRY_THREAD,       [ROOT_JAVA_FRAME] = ENTRY_JAVA_FRAME,
        [ROOT_JNI_LOCAL] = ENTRY_JNI_LOCAL, [ROOT_JNI_GLOBAL] = ENTRY_JNI_GLOBAL,
        [ROOT_CLASS] = ENTRY_STICKY_CLASS,  [ROOT_VM] = ENTRY_UNKNOWN_ROOT};
    struct pass *pass = context;
    struct hprof_dump *dump = pass->dump;
    struct hprof_buffer *out = dump->buffer;
    if (root->kind == ROOT_WEAK ||
        (root->kind == ROOT_CLASS && object_at(dump->jvm, root->object, "classLoader")))
        return true;
    if (root->thread && root->thread->java)
        pass->serial = (uint32_t)(root->thread - dump->scan->inspection->threads) + 1;
    if (root->kind == ROOT_THREAD)
        pass->frame = pass->depth = 0;
    hprof_begin_entry(out, 1 + HPROF_ID_BYTES + (root->kind <= ROOT_JNI_GLOBAL ? 8 : 0));
    hprof_put(out, TAGS[root->kind], 1);
    hprof_put_id(out, hprof_id(dump, root->object));
    if (root->thread) {
        hprof_put(out, pass->serial, 4);
        hprof_put(out,
                  root->kind == ROOT_THREAD ? EMPTY_TRACE + pass->serial : depth_of(pass, root), 4);
    } else if (root->kind == ROOT_JNI_GLOBAL) {
        hprof_put_id(out, 0);
    }
    return true;
}

void hprof_write_roots(struct hprof_dump *dump) {
    struct pass pass = {.dump = dump};
    const char *missing = visit_roots(dump->scan->inspection, write_root, &pass);
    dump->scan->coverage.missing_roots = dump->scan->coverage.missing_roots ?: missing;
    visit_unmounted(&pass, write_root);
}
