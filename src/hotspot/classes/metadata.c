#include "hotspot/classes/metadata.h"

#include <inttypes.h>

#include "base/text.h"
#include "hotspot/layout/class_layout.h"

#define MAX_ALLOCATED (256 * MIB)

static const struct vm_symbol NO_SYMBOL = {.text = ""};

void metadata_reader_deinit(struct metadata_reader *reader) {
    address_map_clear(&reader->titles);
    address_map_clear(&reader->symbols);
}

bool metadata_check(struct metadata_reader *reader, bool holds, const char *what,
                    uint64_t address) {
    if (!holds && !reader->failed)
        reader->failed = !error_set(reader->error, ERROR_BAD_DATA,
                                    "%s at 0x%016" PRIx64 " cannot be read", what, address);
    return !reader->failed;
}

bool metadata_require(struct metadata_reader *reader, const char *missing) {
    reader->failed = reader->failed || !layout_lacks_nothing(missing, "classes", reader->error);
    return !reader->failed;
}

void *metadata_allocate(struct metadata_reader *reader, size_t count, size_t size) {
    if (reader->failed)
        return NULL;
    if (count > (MAX_ALLOCATED - reader->allocated) / size) {
        reader->failed = !error_set(reader->error, ERROR_BAD_DATA,
                                    "the class is damaged, or takes more than %" PRIu64 " MiB",
                                    MAX_ALLOCATED / MIB);
        return NULL;
    }
    reader->allocated += count * size;
    void *items = arena_array(reader->view->arena, count, size);
    reader->failed = !items && !error_no_memory(reader->error);
    return items;
}

void *metadata_copy(struct metadata_reader *reader, uint64_t address, size_t count, size_t size) {
    void *items = metadata_allocate(reader, count, size);
    bool is_read = items && memory_read(&reader->view->memory, address, items, count * size);
    return metadata_check(reader, is_read, "the metadata", address) ? items : NULL;
}

uint64_t metadata_field(struct metadata_reader *reader, uint64_t base, struct vm_field field) {
    struct word word = view_read(reader->view, base, field);
    return metadata_check(reader, is_read(word) || !field.size, "the metadata", base) ? word.value
                                                                                      : 0;
}

static const void *copy_array(struct metadata_reader *reader, uint64_t array, size_t item_size,
                              size_t *count) {
    const typeof(reader->view->layout->field) *field = &reader->view->layout->field;
    if (!array)
        return NULL;
    uint64_t length = metadata_field(reader, array, field->array_length);
    struct vm_field data = item_size == WORD ? field->pointer_array_data : field->byte_array_data;
    const void *items = metadata_copy(reader, array + data.place, length, item_size);
    *count = items ? length : 0;
    return items;
}

#define DEFINE_COPY(function, type)                                                                \
    type function(struct metadata_reader *reader, uint64_t array) {                                \
        type copy = {0};                                                                           \
        copy.items = copy_array(reader, array, sizeof *copy.items, &copy.count);                   \
        return copy;                                                                               \
    }
DEFINE_COPY(metadata_bytes, byte_array)
DEFINE_COPY(metadata_shorts, short_array)
DEFINE_COPY(metadata_ints, int_array)
DEFINE_COPY(metadata_pointers, pointer_array)

const struct vm_symbol *metadata_symbol(struct metadata_reader *reader, uint64_t address) {
    struct view *view = reader->view;
    struct vm_symbol *symbol = address_map_get(&reader->symbols, address);
    if (symbol)
        return symbol;
    size_t length = metadata_field(reader, address, view->layout->quirks.symbol_length);
    const uint8_t *bytes =
        metadata_copy(reader, address + view->layout->field.symbol_body.place, length, 1);
    metadata_check(reader, bytes && !memchr(bytes, 0, length), "the symbol", address);
    if (!(symbol = metadata_allocate(reader, 1, sizeof *symbol)))
        return &NO_SYMBOL;
    *symbol = (struct vm_symbol){
        address, {bytes, length}, text_from_modified_utf8(view->arena, bytes, length)};
    address_map_put(&reader->symbols, address, symbol);
    return symbol;
}

const struct class_title *metadata_class(struct metadata_reader *reader, uint64_t klass) {
    static const struct class_title NO_CLASS = {.name = &NO_SYMBOL};
    struct view *view = reader->view;
    struct class_title *title = address_map_get(&reader->titles, klass);
    if (title)
        return title;
    const struct class_layout *layout = class_layout_of(view->layout);
    metadata_require(reader, layout->missing);
    metadata_check(reader, is_class(view, klass), "the class", klass);
    if (!(title = metadata_allocate(reader, 1, sizeof *title)))
        return &NO_CLASS;
    title->address = klass;
    title->name =
        metadata_symbol(reader, metadata_field(reader, klass, view->layout->field.class_name));
    title->is_array = class_is_array(view, klass);
    address_map_put(&reader->titles, klass, title);
    if (title->is_array)
        return title;
    uint64_t pool = metadata_field(reader, klass, view->layout->field.class_pool);
    title->access_flags = metadata_field(reader, klass, layout->access_flags) & CLASS_FILE_FLAGS;
    title->generic_index =
        (uint16_t)(metadata_field(reader, klass, layout->generic_index) |
                   metadata_field(reader, pool, pool_layout_of(view->layout)->generic_index));
    title->generic = pool_text(view, pool, title->generic_index);
    return title;
}
