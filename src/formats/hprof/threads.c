/* Stack traces and roots. */
#include "formats/hprof/parts.h"

enum { LINE_UNKNOWN = -1, LINE_NATIVE = -3 };

struct root_writer {
    struct hprof_dump *dump;
    size_t frame, depth; /* how many Java frames lie before that one, in the thread in hand */
};

static const struct listed_class *class_of_site(const struct hprof_dump *dump,
                                                const struct site *site) {
    return site->method ? listed_class_at(&dump->inventory, site->method->class_address) : NULL;
}

static uint64_t source_of(struct hprof_dump *dump, const struct site *site) {
    return hprof_text(dump, site->method->source_file ?: "Unknown Source");
}

static void gather_frames(void *context, uint32_t number, const struct thread_stack *thread) {
    struct hprof_dump *dump = context;
    (void)number;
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

void hprof_write_frame_texts(struct hprof_dump *dump) {
    visit_listed_stacks(&dump->threads, gather_frames, dump);
}

static void write_trace(void *context, uint32_t number, const struct thread_stack *thread) {
    struct hprof_dump *dump = context;
    struct hprof_buffer *out = dump->buffer;
    uint32_t count = 0;
    for (size_t i = 0; i < thread->frame_count; i++)
        count += class_of_site(dump, thread->frames[i].site) != NULL;
    hprof_begin_record(out, RECORD_TRACE, 3 * 4 + count * HPROF_ID_BYTES);
    hprof_put(out, EMPTY_TRACE + number, 4);
    hprof_put(out, number, 4);
    hprof_put(out, count, 4);
    for (size_t i = 0; i < thread->frame_count; i++)
        if (class_of_site(dump, thread->frames[i].site))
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
        hprof_put(out, class_of_site(dump, site)->number, 4);
        hprof_put(out, (uint32_t)line, 4);
    }
    write_trace(dump, 0, &(struct thread_stack){0});
    visit_listed_stacks(&dump->threads, write_trace, dump);
}

/* A thread's roots mostly come in the order of its frames. */
static uint32_t depth_of(struct root_writer *writer, const struct heap_root *root) {
    if (root->frame == SIZE_MAX)
        return UINT32_MAX;
    if (root->frame < writer->frame)
        writer->frame = writer->depth = 0;
    for (; writer->frame < root->frame; writer->frame++)
        writer->depth +=
            class_of_site(writer->dump, root->thread->frames[writer->frame].site) != NULL;
    return (uint32_t)writer->depth;
}

static void write_root(void *context, uint32_t number, const struct heap_root *root) {
    static const uint8_t TAGS[] = {
        [ROOT_THREAD] = ENTRY_THREAD,       [ROOT_JAVA_FRAME] = ENTRY_JAVA_FRAME,
        [ROOT_JNI_LOCAL] = ENTRY_JNI_LOCAL, [ROOT_JNI_GLOBAL] = ENTRY_JNI_GLOBAL,
        [ROOT_CLASS] = ENTRY_STICKY_CLASS,  [ROOT_VM] = ENTRY_UNKNOWN_ROOT};
    struct root_writer *writer = context;
    struct hprof_buffer *out = writer->dump->buffer;
    if (root->kind == ROOT_THREAD)
        writer->frame = writer->depth = 0;
    hprof_begin_entry(out, 1 + HPROF_ID_BYTES + (root->kind <= ROOT_JNI_GLOBAL ? 8 : 0));
    hprof_put(out, TAGS[root->kind], 1);
    hprof_put_id(out, root->object);
    if (root->thread) {
        hprof_put(out, number, 4);
        hprof_put(out, root->kind == ROOT_THREAD ? EMPTY_TRACE + number : depth_of(writer, root),
                  4);
    } else if (root->kind == ROOT_JNI_GLOBAL) {
        hprof_put_id(out, 0);
    }
}

void hprof_write_roots(struct hprof_dump *dump) {
    struct root_writer writer = {.dump = dump};
    for (size_t i = 0; i < dump->inventory.roots.count; i++)
        write_root(&writer, 0,
                   &(struct heap_root){dump->inventory.roots.items[i], .kind = ROOT_CLASS});
    visit_listed_roots(&dump->threads, write_root, &writer);
}
