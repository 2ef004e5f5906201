#include "hotspot/classes/class_details.h"

#include "hotspot/layout/class_layout.h"

#define MAX_DEBUG_EXTENSION (16 * MIB)

/* A class file counts everything in two bytes. */
static pointer_array read_members(struct metadata_reader *reader, uint64_t base,
                                  struct vm_field field) {
    uint64_t array = metadata_field(reader, base, field);
    pointer_array members = metadata_pointers(reader, array);
    return metadata_check(reader, members.count <= UINT16_MAX, "the array", array)
               ? members
               : (pointer_array){0};
}

/* An injected field is named from the VM's own table of symbols. NULL if that is not exported. */
static const char *field_text(struct metadata_reader *reader, const struct class_details *details,
                              bool is_injected, size_t index) {
    if (!is_injected)
        return metadata_check(reader, pool_tag_at(details->pool, index) == TAG_UTF8,
                              "the fields of the class", details->title->address)
                   ? pool_string(details->pool, index)
                   : NULL;
    struct view *view = reader->view;
    struct vm_field table = class_layout_of(view->layout)->vm_symbols;
    return table.size ? symbol_text(view, memory_pointer(&view->memory, table.place + index * WORD))
                      : NULL;
}

static void read_fields(struct metadata_reader *reader, struct class_details *details) {
    struct field_reader fields = fields_open(reader->view, details->title->address);
    details->fields = metadata_allocate(reader, fields.count, sizeof *details->fields);
    for (struct field_record field; details->fields && fields_next(&fields, &field);) {
        details->fields[details->field_count++] = (struct variable_details){
            .record = field,
            .name = field_text(reader, details, field.is_injected, field.name_index),
            .signature = field_text(reader, details, field.is_injected, field.signature_index),
        };
        if (field.generic_index)
            field_text(reader, details, false, field.generic_index);
    }
    metadata_check(reader, !fields.stream.failed && details->field_count >= fields.declared,
                   "the fields of the class", details->title->address);
}

bool class_details_read(struct metadata_reader *reader, uint64_t klass,
                        struct class_details *details) {
    const struct layout *vm = reader->view->layout;
    uint64_t super = metadata_field(reader, klass, vm->field.class_super);
    *details = (struct class_details){
        .title = metadata_class(reader, klass),
        .super = super ? metadata_class(reader, super) : NULL,
        .pool = constant_pool_read(reader, metadata_field(reader, klass, vm->field.class_pool)),
    };
    pointer_array interfaces = read_members(reader, klass, class_layout_of(vm)->interfaces);
    pointer_array methods = read_members(reader, klass, vm->field.class_methods);
    const struct class_title **titles = metadata_allocate(reader, interfaces.count, sizeof(void *));
    details->methods = metadata_allocate(reader, methods.count, sizeof *details->methods);
    if (reader->failed)
        return false;
    details->interfaces = titles;
    details->interface_count = interfaces.count;
    details->method_count = methods.count;
    for (size_t i = 0; i < interfaces.count; i++)
        titles[i] = metadata_class(reader, interfaces.items[i]);
    for (size_t i = 0; i < methods.count; i++)
        method_details_read(reader, methods.items[i], details->pool, &details->methods[i]);
    read_fields(reader, details);
    return !reader->failed;
}

/*
 * The VM notes the methods' order only for an agent or for CDS (sort_methods in
 * classFileParser.cpp). Otherwise their order in memory is close to it.
 */
static void restore_methods(struct metadata_reader *reader, struct class_details *details) {
    struct ranked_method {
        uint64_t rank;
        struct method_details details;
    } *ranked = metadata_allocate(reader, details->method_count, sizeof *ranked);
    int_array order =
        metadata_ints(reader, metadata_field(reader, details->title->address,
                                             class_layout_of(reader->view->layout)->method_order));
    if (!ranked)
        return;
    size_t count = 0;
    for (size_t i = 0; i < details->method_count; i++) {
        const struct method_details *method = &details->methods[i];
        if (!method->is_overpass)
            ranked[count++] = (struct ranked_method){
                order.count == details->method_count ? order.items[i] : method->method->address,
                *method};
    }
    sort_by_address(ranked, count, sizeof *ranked);
    details->method_count = count;
    for (size_t i = 0; i < count; i++) {
        details->methods[i] = ranked[i].details;
        method_details_read_body(reader, &details->methods[i]);
    }
}

static byte_array bytes_at(struct metadata_reader *reader, uint64_t base, struct vm_field field) {
    return metadata_bytes(reader, metadata_field(reader, base, field));
}

static void read_annotations(struct metadata_reader *reader, const struct attribute_layout *layout,
                             struct class_details *details) {
    uint64_t all = metadata_field(reader, details->title->address,
                                  class_layout_of(reader->view->layout)->annotations);
    if (!all)
        return;
    details->attributes.annotations = bytes_at(reader, all, layout->on_class);
    details->attributes.type_annotations = bytes_at(reader, all, layout->on_class_types);
    pointer_array plain = read_members(reader, all, layout->on_fields);
    pointer_array typed = read_members(reader, all, layout->on_field_types);
    for (size_t i = 0; i < MIN(plain.count, details->field_count); i++)
        details->fields[i].annotations = metadata_bytes(reader, plain.items[i]);
    for (size_t i = 0; i < MIN(typed.count, details->field_count); i++)
        details->fields[i].type_annotations = metadata_bytes(reader, typed.items[i]);
}

static void read_components(struct metadata_reader *reader, const struct attribute_layout *layout,
                            struct class_details *details) {
    pointer_array all = read_members(reader, details->title->address, layout->record_components);
    struct variable_details *components = metadata_allocate(reader, all.count, sizeof *components);
    if (!all.items || !components)
        return;
    for (size_t i = 0; i < all.count; i++) {
        uint64_t address = all.items[i];
        components[i] = (struct variable_details){
            .record = {.name_index =
                           (uint16_t)metadata_field(reader, address, layout->component_name),
                       .signature_index =
                           (uint16_t)metadata_field(reader, address, layout->component_signature),
                       .generic_index =
                           (uint16_t)metadata_field(reader, address, layout->component_generic)},
            .annotations = bytes_at(reader, address, layout->on_component),
            .type_annotations = bytes_at(reader, address, layout->on_component_types),
        };
    }
    details->attributes.components.items = components;
    details->attributes.components.count = all.count;
}

static byte_array read_debug_extension(struct metadata_reader *reader, uint64_t address) {
    AUTO_FREE char *text = address ? malloc(MAX_DEBUG_EXTENSION) : NULL;
    bool is_read = text && memory_string(&reader->view->memory, address, text, MAX_DEBUG_EXTENSION);
    metadata_check(reader, is_read || !address, "the SourceDebugExtension", address);
    size_t size = is_read ? strlen(text) : 0;
    return (byte_array){is_read ? metadata_copy(reader, address, size, 1) : NULL, size};
}

/* Classes that lack the attribute share Universe::the_empty_short_array (classFileParser.cpp). */
static short_array read_indices(struct metadata_reader *reader, uint64_t klass,
                                struct vm_field field) {
    short_array indices = metadata_shorts(reader, metadata_field(reader, klass, field));
    return indices.count ? indices : (short_array){0};
}

static void read_attributes(struct metadata_reader *reader, const struct attribute_layout *hidden,
                            struct class_details *details) {
    const struct layout *vm = reader->view->layout;
    const struct class_layout *layout = class_layout_of(vm);
    uint64_t klass = details->title->address, pool = details->pool->address;
    /* JDK 15 moved three of these from the class to its pool. */
    struct class_attributes found = {
        .are_complete = hidden->is_known,
        .major_version =
            (uint16_t)(metadata_field(reader, klass, layout->major_version) |
                       metadata_field(reader, pool, pool_layout_of(vm)->major_version)),
        .minor_version =
            (uint16_t)(metadata_field(reader, klass, vm->field.class_minor_version) |
                       metadata_field(reader, pool, pool_layout_of(vm)->minor_version)),
        .source_file = (uint16_t)(metadata_field(reader, klass, vm->field.class_source_file) |
                                  metadata_field(reader, pool, vm->field.pool_source_file)),
        .nest_host = (uint16_t)metadata_field(reader, klass, hidden->nest_host),
        .inner_classes = read_indices(reader, klass, layout->inner_classes),
        .nest_members = read_indices(reader, klass, hidden->nest_members),
        .permitted_subclasses = read_indices(reader, klass, hidden->permitted_subclasses),
        .debug_extension =
            read_debug_extension(reader, metadata_field(reader, klass, layout->debug_extension)),
    };
    metadata_require(reader, found.major_version ? NULL : "ConstantPool::_major_version");
    /* EnclosingMethod follows the inner classes in the same array (instanceKlass.hpp). */
    if (found.inner_classes.count % 4 == 2) {
        found.inner_classes.count -= 2;
        found.enclosing_method =
            (short_array){found.inner_classes.items + found.inner_classes.count, 2};
    }
    details->attributes = found;
}

bool class_details_read_file(struct metadata_reader *reader, uint64_t klass,
                             struct class_details *details) {
    if (!class_details_read(reader, klass, details))
        return false;
    struct attribute_layout layout = attribute_layout_of(reader->view->layout);
    while (details->field_count && details->fields[details->field_count - 1].record.is_injected)
        details->field_count--;
    restore_methods(reader, details);
    read_attributes(reader, &layout, details);
    read_annotations(reader, &layout, details);
    read_components(reader, &layout, details);
    return !reader->failed;
}
