#include "hotspot/code/code_cache.h"

#include "hotspot/code/nmethods.h"
#include "hotspot/layout/code_layout.h"

#define MAX_FRAME_BYTES (16 * MIB)

static void add_code_heap(struct jvm *jvm, struct memory *memory, uint64_t address) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    struct record heap = {.memory = memory, .address = address};
    struct record space = {.memory = memory, .address = address + field->code_heap_memory.place};
    struct code_heap found = {
        .reserved = {record_get(&space, field->space_low), record_get(&space, field->space_limit)},
        .address = address,
        .map =
            jvm->rebuilt_segment_maps[jvm->code_heap_count]
                ?: vm_field_or_zero(memory, address + field->code_heap_map.place, field->space_low),
        .segment_shift = record_get(&heap, field->code_heap_shift) & 31,
    };
    if (!heap.failed && !space.failed && range_size(found.reserved) <= 4096 * MIB)
        jvm->code_heaps[jvm->code_heap_count++] = found;
}

void code_cache_locate(struct jvm *jvm) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    AUTO_MEMORY struct memory memory = {.target = jvm->target};
    if (!jvm->layout.has[NEED_CODE])
        return;
    jvm->code_heap_count = 0;
    uint64_t heaps = vm_field_or_zero(&memory, 0, field->code_heaps);
    if (field->single_code_heap.size) {
        add_code_heap(jvm, &memory, heaps);
    } else {
        uint64_t items = vm_field_or_zero(&memory, heaps, field->growable_data);
        uint64_t count = vm_field_or_zero(&memory, heaps, field->growable_length);
        for (uint64_t i = 0; i < MIN(count, MAX_CODE_HEAPS); i++)
            add_code_heap(jvm, &memory, memory_pointer(&memory, items + i * WORD));
    }
    struct record queue = {.memory = &memory,
                           .address = vm_field_or_zero(&memory, 0, field->interpreter_code)};
    uint64_t buffer = record_get(&queue, field->queue_buffer);
    struct range interpreter = {buffer + record_get(&queue, field->queue_begin),
                                buffer + record_get(&queue, field->queue_end)};
    /* A JVM that was starting may have generated more of its interpreter since. */
    if (!queue.failed && range_size(interpreter) <= 16 * MIB &&
        interpreter.end != jvm->interpreter.end) {
        jvm->interpreter = interpreter;
        jvm->codelets.count = 0;
    }
    jvm->call_stub_return = vm_field_or_zero(&memory, 0, field->call_stub_return);
}

static const struct code_heap *heap_at(const struct view *view, uint64_t address) {
    for (size_t i = 0; i < view->jvm->code_heap_count; i++)
        if (range_contains(view->jvm->code_heaps[i].reserved, address))
            return &view->jvm->code_heaps[i];
    return NULL;
}

bool code_cache_contains(const struct view *view, uint64_t address) {
    return heap_at(view, address) != NULL;
}

uint64_t committed_end(struct view *view, const struct code_heap *heap) {
    const typeof(view->layout->field) *field = &view->layout->field;
    return view_pointer(view, heap->address + field->code_heap_memory.place, field->space_high);
}

/* A byte of the segment map tells how far back its block may start (CodeHeap::find_block_for). */
static uint64_t find_used_block(struct view *view, uint64_t address, bool *damaged) {
    const typeof(view->layout->field) *field = &view->layout->field;
    const struct code_heap *heap = heap_at(view, address);
    if (!heap || address >= committed_end(view, heap))
        return 0;
    uint64_t segment = (address - heap->reserved.begin) >> heap->segment_shift;
    for (uint8_t back = 1; back; segment -= back) {
        *damaged = !memory_read(&view->memory, heap->map + segment, &back, 1) ||
                   (back != FREE_SEGMENT && back > segment);
        if (*damaged || back == FREE_SEGMENT)
            return 0;
    }
    uint64_t block = heap->reserved.begin + (segment << heap->segment_shift);
    struct word used = view_read(view, block, field->block_used);
    *damaged = !is_read(used);
    return used.value ? block : 0;
}

/* Not every release exports a blob's kind, so go first by the names that the VM gives them. */
static enum blob_kind kind_of(struct view *view, const struct blob_info *blob) {
    static const struct {
        const char *prefix;
        enum blob_kind kind;
    } NAMES[] = {
        {"nmethod", BLOB_NMETHOD},
        {"native nmethod", BLOB_NMETHOD},
        {"I2C/C2I adapters", BLOB_ADAPTER},
        {"MethodHandles adapters", BLOB_ADAPTER},
        {"DeoptimizationBlob", BLOB_DEOPTIMIZATION},
        {"UncommonTrapBlob", BLOB_DEOPTIMIZATION},
        {"upcall_stub", BLOB_UPCALL},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (starts_with(blob->name, NAMES[i].prefix))
            return NAMES[i].kind;
    const struct layout *layout = view->layout;
    if (starts_with(blob->name, "StubRoutines") && strcasestr(blob->name, "continuation"))
        return BLOB_CONTINUATION;
    int64_t kind = (int64_t)view_pointer(view, blob->whole.begin, layout->field.blob_kind);
    if (kind == layout->deoptimization_kind || kind == layout->uncommon_trap_kind)
        return BLOB_DEOPTIMIZATION;
    return kind == layout->upcall_kind ? BLOB_UPCALL : BLOB_OTHER;
}

static bool read_blob(struct view *view, uint64_t address, struct blob *blob) {
    const typeof(view->layout->field) *field = &view->layout->field;
    struct record record = view_record(view, address);
    struct blob_info *info = &blob->info;
    uint64_t data = blob_place(&record, field->blob_data);
    info->whole = (struct range){address, blob_place(&record, field->blob_size)};
    info->content = (struct range){blob_place(&record, field->blob_content), data};
    info->code = (struct range){blob_place(&record, field->blob_code), data};
    info->data = (struct range){data, info->whole.end};
    blob->name_address = record_get(&record, field->blob_name);
    info->name = view_string(view, blob->name_address, view->arena);
    blob->header_end = blob_place(&record, field->blob_header_size);
    int64_t frame_words = (int64_t)record_get(&record, field->blob_frame_words);
    info->frame_bytes = frame_words > 0 ? (uint64_t)frame_words * WORD : 0;
    int64_t complete = (int64_t)record_get(&record, field->blob_frame_complete);
    blob->frame_complete = complete >= 0 ? info->code.begin + (uint64_t)complete : 0;

    if (record.failed || !info->name || blob->header_end <= address ||
        blob->header_end > info->content.begin || info->content.begin > info->code.begin ||
        info->code.begin > data || data > info->whole.end || info->frame_bytes > MAX_FRAME_BYTES ||
        !code_cache_contains(view, info->whole.end - 1))
        return false;
    blob->kind = kind_of(view, info);
    return true;
}

static struct blob *load_blob(struct view *view, uint64_t address) {
    struct blob found = {.serial = view->decoded->blobs_read++};
    struct blob *blob =
        read_blob(view, address, &found) ? arena_copy(view->arena, &found, sizeof found) : NULL;
    if (blob && blob->kind == BLOB_NMETHOD && view->layout->has[NEED_COMPILED] &&
        !nmethod_read(view, blob))
        return NULL;
    return blob && address_map_put(&view->decoded->blobs, address, blob) ? blob : NULL;
}

bool code_cache_consult(struct view *view, struct blob *blob) {
    if (blob->consulted_by != view->number && !ARRAY_APPEND(&view->consulted, &blob, 1))
        return false;
    blob->consulted_by = view->number;
    return true;
}

struct blob *code_cache_find(struct view *view, uint64_t address, bool *damaged) {
    *damaged = false;
    uint64_t block = find_used_block(view, address, damaged);
    if (!block)
        return NULL;
    uint64_t begin = block + view->layout->size.heap_block;
    struct blob *blob = address_map_get(&view->decoded->blobs, begin) ?: load_blob(view, begin);
    *damaged = !blob || !code_cache_consult(view, blob);
    return *damaged ? NULL : blob;
}

struct blob *blob_at(struct view *view, uint64_t address) {
    bool damaged;
    struct blob *blob = code_cache_find(view, address, &damaged);
    return blob && range_contains(blob->info.whole, address) ? blob : NULL;
}

struct blob *code_cache_next(struct view *view, const struct code_heap *heap, uint64_t *position) {
    struct range used = {heap->reserved.begin, MIN(committed_end(view, heap), heap->reserved.end)};
    for (uint8_t back; *position < range_size(used) >> heap->segment_shift &&
                       memory_read(&view->memory, heap->map + *position, &back, 1);) {
        uint64_t block = used.begin + ((*position)++ << heap->segment_shift);
        struct blob *blob = back ? NULL : blob_at(view, block + view->layout->size.heap_block);
        if (blob)
            return blob;
    }
    return NULL;
}

/* What tells a blob from another that has taken its place. */
struct identity {
    uint64_t mark; /* the compile id of an nmethod, or the name of any other blob */
    uint8_t used;
};

bool code_cache_unchanged(struct view *view) {
    struct target *target = view->memory.target;
    const typeof(view->layout->field) *field = &view->layout->field;
    size_t count = view->consulted.count;
    AUTO_FREE struct identity *now = calloc(count + 1, sizeof *now);
    AUTO_FREE struct span *spans = calloc(count + 1, 2 * sizeof *spans);
    for (size_t i = 0; now && spans && i < count; i++) {
        const struct blob_info *blob = &view->consulted.items[i]->info;
        struct vm_field mark = blob->nmethod ? field->nmethod_id : field->blob_name;
        uint64_t block = blob->whole.begin - view->layout->size.heap_block;
        spans[2 * i] = (struct span){blob->whole.begin + mark.place, &now[i].mark, mark.size, 0};
        spans[2 * i + 1] = (struct span){block + field->block_used.place, &now[i].used, 1, 0};
    }
    if (now && spans)
        target->operations->read(target, spans, 2 * count);
    bool unchanged = true;
    for (size_t i = 0; i < count; i++) {
        struct blob *blob = view->consulted.items[i];
        uint64_t mark =
            blob->info.nmethod ? (uint32_t)blob->nmethod.compile_id : blob->name_address;
        blob->is_stale = !now || !now[i].used || now[i].mark != mark;
        unchanged &= !blob->is_stale;
    }
    return unchanged;
}
