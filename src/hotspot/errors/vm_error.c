#include "hotspot/errors/vm_error.h"

#include "base/text.h"
#include "hotspot/libjvm_data.h"
#include "native/symbols.h"

/* VMErrorType in debug.hpp. Any other id is a signal. */
#define FIRST_ID 0xe0000000
#define ID_COUNT 16

#define DETAIL_SIZE 1024
#define MAX_PADDING 64
#define MAX_STACK_SIZE (1024 * MIB)
#define MAX_STACK_SEARCH (256 * KIB)

/* Where VMError's fields are. `detail` is the text itself, and the others hold values. */
struct error_places {
    uint64_t id, message, detail, file, line, size;
};

static uint32_t read_int(struct view *view, uint64_t address) {
    uint32_t value;
    return memory_read(&view->memory, address, &value, sizeof value) ? value : 0;
}

static bool is_error_id(uint32_t id) {
    return id - FIRST_ID < ID_COUNT;
}

/* JDK 8 keeps them in an object on the thread's stack (its vmError.hpp). */
static struct error_places places_in_object(struct view *view, uint64_t object) {
    return (struct error_places){.id = object,
                                 .message = object + WORD,
                                 .detail = memory_pointer(&view->memory, object + 2 * WORD),
                                 .file = object + 7 * WORD,
                                 .line = object + 8 * WORD,
                                 .size = object + 11 * WORD};
}

static bool find_by_symbols(struct view *view, struct error_places *places) {
    struct module *libjvm = view->jvm->libjvm;
    uint64_t id = module_find_symbol(libjvm, "_ZN7VMError3_idE");
    if (!id) {
        uint64_t first = module_find_pointer(libjvm, "_ZN7VMError11first_errorE");
        *places = places_in_object(view, memory_pointer(&view->memory, first));
        return first != 0;
    }
    *places = (struct error_places){.id = id};
    if (is_error_id(read_int(view, id)))
        *places = (struct error_places){id,
                                        module_find_pointer(libjvm, "_ZN7VMError8_messageE"),
                                        module_find_symbol(libjvm, "_ZN7VMError11_detail_msgE"),
                                        module_find_pointer(libjvm, "_ZN7VMError9_filenameE"),
                                        module_find_symbol(libjvm, "_ZN7VMError7_linenoE"),
                                        module_find_pointer(libjvm, "_ZN7VMError5_sizeE")};
    return true;
}

static const char *text_at(struct view *view, uint64_t address) {
    char text[DETAIL_SIZE + 1];
    return memory_string(&view->memory, address, text, sizeof text) && *text
               ? text_from_utf8(view->arena, text, strlen(text))
               : NULL;
}

static bool names_source_line(struct view *view, const struct error_places *places) {
    uint64_t name = memory_pointer(&view->memory, places->file);
    const char *file = lies_in_libjvm(view, name) ? text_at(view, name) : NULL;
    return file && (ends_with(file, ".cpp") || ends_with(file, ".hpp") || ends_with(file, ".ad")) &&
           (int32_t)read_int(view, places->line) > 0;
}

/*
 * A compiler lays the statics out in the order of their definitions, or in the reverse: the id,
 * the message, the detail, four pointers, the file, the line and the size.
 */
static bool find_beside_id(struct view *view, uint64_t id, struct error_places *places) {
    const uint64_t least = 6 * WORD + DETAIL_SIZE;
    for (uint64_t distance = least; distance <= least + MAX_PADDING; distance += WORD) {
        uint64_t above = id + distance, below = id - distance;
        const struct error_places orders[] = {
            {id, id + WORD, above - 4 * WORD - DETAIL_SIZE, above, above + WORD, above + 2 * WORD},
            {id, id - WORD, id - WORD - DETAIL_SIZE, below, below - WORD, below - 2 * WORD}};
        for (size_t i = 0; i < COUNT_OF(orders); i++) {
            *places = orders[i];
            if (names_source_line(view, places))
                return true;
        }
    }
    return false;
}

/*
 * With section anchors, as on AArch64, GCC orders them by their first use: the id, the pc, the
 * file, the line, the message, the detail, and then the size after a few that differ between
 * releases.
 */
static bool find_in_order_of_use(struct view *view, uint64_t id, struct error_places *places) {
    uint64_t detail = align_up(id + 5 * WORD, 2 * WORD), size = detail + DETAIL_SIZE + 3 * WORD;
    size -= memory_pointer(&view->memory, size) ? 0 : WORD; /* JDK 21 has padding there */
    *places = (struct error_places){id, id + 4 * WORD, detail, id + 2 * WORD, id + 3 * WORD, size};
    return names_source_line(view, places);
}

static bool find_by_shape(struct view *view, const struct span *data, struct error_places *places) {
    const uint64_t *words = data->buffer;
    for (size_t i = 0; i < data->done / WORD; i++)
        if (is_error_id((uint32_t)words[i]) &&
            (find_beside_id(view, data->address + i * WORD, places) ||
             find_in_order_of_use(view, data->address + i * WORD, places)))
            return true;
    for (size_t i = 0; i < data->done / WORD; i++) {
        if (!words[i] || words[i] % WORD || lies_in_libjvm(view, words[i]) ||
            !is_error_id(read_int(view, words[i])))
            continue;
        *places = places_in_object(view, words[i]);
        if (names_source_line(view, places))
            return true;
    }
    return false;
}

static enum vm_error_kind kind_of(uint32_t id) {
    static const enum vm_error_kind KINDS[ID_COUNT] = {
        [1] = VM_ERROR_MALLOC, [2] = VM_ERROR_MMAP, [3] = VM_ERROR_MPROTECT};
    return KINDS[id - FIRST_ID] ?: VM_ERROR_INTERNAL;
}

static void read_fields(struct view *view, const struct error_places *places,
                        struct vm_error *error) {
    struct memory *memory = &view->memory;
    uint32_t id = read_int(view, places->id);
    if (!is_error_id(id))
        return;
    const char *message = text_at(view, memory_pointer(memory, places->message)),
               *detail = text_at(view, places->detail),
               *path = text_at(view, memory_pointer(memory, places->file));
    *error = (struct vm_error){
        .kind = kind_of(id),
        .message = message && detail ? arena_printf(view->arena, "%s: %s", message, detail)
                                     : message ?: detail,
        .file = path && strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
        .line = (int)read_int(view, places->line)};
    if (error->kind != VM_ERROR_INTERNAL)
        error->size = memory_pointer(memory, places->size);
}

/* Among libjvm's variables, only VMError's buffer can hold this. */
static const char *find_out_of_memory_text(struct view *view, const struct span *data) {
    static const char BEGINNING[] = "OutOfMemory encountered: ";
    const char *text =
        data->done ? memmem(data->buffer, data->done, BEGINNING, strlen(BEGINNING)) : NULL;
    return text ? text_at(view, data->address + (uint64_t)(text - (const char *)data->buffer))
                : NULL;
}

bool vm_error_read(struct view *view, struct vm_error *error) {
    struct error_places places;
    *error = (struct vm_error){0};
    if (!view->jvm->libjvm)
        return false;
    if (find_by_symbols(view, &places)) {
        read_fields(view, &places, error);
        return true;
    }
    struct span data = libjvm_data_read(view);
    if (find_by_shape(view, &data, &places))
        read_fields(view, &places, error);
    else if ((error->message = find_out_of_memory_text(view, &data)))
        error->kind = VM_ERROR_INTERNAL;
    free(data.buffer);
    return error->kind != VM_ERROR_NONE;
}

static bool leads_to_thread_of(struct view *view, uint64_t slot, uint64_t sp) {
    uint64_t thread = memory_pointer(&view->memory, slot);
    uint64_t base = view_pointer(view, thread, view->layout->field.thread_stack_base),
             size = view_pointer(view, thread, view->layout->field.thread_stack_size);
    return size <= MAX_STACK_SIZE && range_contains((struct range){base - size, base}, sp);
}

bool is_reporting_vm_error(struct view *view, uint64_t sp) {
    struct error_places places = {0};
    struct span data = libjvm_data_read(view);
    bool is_found = find_by_shape(view, &data, &places);
    free(data.buffer);
    /* _thread is near the file's name, or in the order of use beyond the detail and one buffer. */
    for (uint64_t at = places.file - 7 * WORD; is_found && at < places.file + 4 * KIB; at += WORD)
        if (leads_to_thread_of(view, at, sp))
            return true;
    return false;
}

/* outputStream formats it on the stack, where deeper calls have since come and gone. */
const char *jni_error_message(struct view *view, struct range stack) {
    static const char BEGINNING[] = "FATAL ERROR in native method: ";
    size_t size = MIN(range_size(stack), MAX_STACK_SEARCH);
    AUTO_FREE char *copy = malloc(size + 1);
    if (!copy)
        return NULL;
    struct span span = target_read_span(view->memory.target, stack.end - size, copy, size);
    copy[span.done] = '\0';
    const char *line = memmem(copy, span.done, BEGINNING, strlen(BEGINNING));
    /* Without its newline, it has been overwritten in part. */
    if (!line || !ends_with(line, "\n"))
        return NULL;
    line += strlen(BEGINNING);
    return text_from_utf8(view->arena, line, strlen(line) - 1);
}
