#include "formats/classfile/class_file.h"

#define MAGIC 0xcafebabe

struct class_writer {
    const struct constant_pool *pool;
    struct writer body, added; /* what follows the pool, and the pool's new entries */
    size_t pool_count;
    struct address_map texts, classes; /* indices, by the address of a symbol or of a literal */
    const char *damaged;               /* an attribute that refers to the wrong kind of entry */
    const char *attribute;             /* the latest */
};

static void put_number(struct writer *out, uint64_t value, unsigned size) {
    uint64_t bytes = __builtin_bswap64(value << (64 - 8 * size));
    write_bytes(out, &bytes, size);
}

static void put_short(struct class_writer *file, uint64_t value) {
    put_number(&file->body, value, 2);
}

static void put_index(struct class_writer *file, size_t index, enum pool_tag tag) {
    if (pool_tag_at(file->pool, index) != tag && !file->damaged)
        file->damaged = file->attribute;
    put_short(file, index);
}

static void put_optional_index(struct class_writer *file, size_t index, enum pool_tag tag) {
    put_index(file, index, index ? tag : TAG_UNUSED);
}

static void put_utf8(struct writer *out, byte_array bytes) {
    put_number(out, TAG_UTF8, 1);
    put_number(out, bytes.count, 2);
    write_bytes(out, bytes.items, bytes.count);
}

static size_t index_in(const struct address_map *map, uint64_t key) {
    return (size_t)address_map_get(map, key);
}

static size_t remember(struct class_writer *file, struct address_map *map, uint64_t key,
                       size_t index) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (!index_in(map, key) && !address_map_put(map, key, (const void *)index))
        file->body.out_of_memory = true;
    return index;
}

static size_t text_index(struct class_writer *file, const struct vm_symbol *symbol) {
    size_t index = index_in(&file->texts, symbol->address);
    if (index)
        return index;
    put_utf8(&file->added, symbol->bytes);
    return remember(file, &file->texts, symbol->address, file->pool_count++);
}

static size_t literal_index(struct class_writer *file, const char *text) {
    /* An odd address is no symbol's. */
    struct vm_symbol symbol = {
        (uintptr_t)text << 1 | 1, {(const uint8_t *)text, strlen(text)}, text};
    for (size_t i = 1; i < file->pool->count && !index_in(&file->texts, symbol.address); i++)
        if (pool_tag_at(file->pool, i) == TAG_UTF8 && strcmp(pool_string(file->pool, i), text) == 0)
            return remember(file, &file->texts, symbol.address, i);
    return text_index(file, &symbol);
}

static size_t class_index(struct class_writer *file, const struct class_title *class) {
    size_t index = index_in(&file->classes, class->name->address);
    if (index)
        return index;
    size_t name = text_index(file, class->name);
    put_number(&file->added, TAG_CLASS << 16 | (name & UINT16_MAX), 3);
    return remember(file, &file->classes, class->name->address, file->pool_count++);
}

static void put_entry(struct class_writer *file, struct writer *out,
                      const struct pool_entry *entry) {
    if (entry->tag == TAG_UTF8 || entry->tag == TAG_UNUSED) { /* a class file has no gaps */
        put_utf8(out, entry->symbol ? entry->symbol->bytes : (byte_array){0});
        return;
    }
    put_number(out, entry->tag, 1);
    if (entry->tag <= TAG_DOUBLE) {
        put_number(out, entry->bits, entry->tag < TAG_LONG ? 4 : 8);
    } else if (entry->tag <= TAG_STRING) {
        put_number(out,
                   entry->symbol ? text_index(file, entry->symbol)
                                 : literal_index(file, "CONSTANT_PLACEHOLDER"),
                   2);
    } else {
        put_number(out, entry->first, entry->tag == TAG_METHOD_HANDLE ? 1 : 2);
        if (entry->tag != TAG_METHOD_TYPE)
            put_number(out, entry->second, 2);
    }
}

/* A count or a length that is known only once what it measures has been written. */
static size_t leave_room(struct class_writer *file, unsigned size) {
    put_number(&file->body, 0, size);
    return file->body.size;
}

static void fill_room(struct class_writer *file, size_t end, unsigned size, size_t value) {
    for (unsigned i = 1; i <= size && !file->body.out_of_memory; i++, value >>= 8)
        file->body.bytes[end - i] = (char)value;
}

/* Each attribute lasts until the next is begun, or the list is ended. */
struct attributes {
    struct class_writer *file;
    size_t start, count, latest_start;
};

static struct attributes begin_attributes(struct class_writer *file) {
    return (struct attributes){.file = file, .start = leave_room(file, 2)};
}

static void end_attributes(const struct attributes *list) {
    if (list->count)
        fill_room(list->file, list->latest_start, 4, list->file->body.size - list->latest_start);
    fill_room(list->file, list->start, 2, list->count);
}

static void begin_attribute(struct attributes *list, const char *name) {
    end_attributes(list);
    list->file->attribute = name;
    put_short(list->file, literal_index(list->file, name));
    list->latest_start = leave_room(list->file, 4);
    list->count++;
}

/* False if there are no rows, and so no attribute. */
static bool begin_table(struct attributes *list, const char *name, size_t rows) {
    if (rows) {
        begin_attribute(list, name);
        put_short(list->file, rows);
    }
    return rows;
}

static void add_bytes(struct attributes *list, const char *name, byte_array bytes) {
    if (!bytes.items)
        return;
    begin_attribute(list, name);
    write_bytes(&list->file->body, bytes.items, bytes.count);
}

static void add_index(struct attributes *list, const char *name, size_t index, enum pool_tag tag) {
    if (!index)
        return;
    begin_attribute(list, name);
    put_index(list->file, index, tag);
}

static void add_classes(struct attributes *list, const char *name, short_array classes) {
    begin_table(list, name, classes.count);
    for (size_t i = 0; i < classes.count; i++)
        put_index(list->file, classes.items[i], TAG_CLASS);
}

static void add_annotations(struct attributes *list, byte_array plain, byte_array on_types) {
    add_bytes(list, "RuntimeVisibleAnnotations", plain);
    add_bytes(list, "RuntimeVisibleTypeAnnotations", on_types);
}

static void put_variable(struct class_writer *file, const struct variable_details *variable) {
    const struct field_record *record = &variable->record;
    put_index(file, record->name_index, TAG_UTF8);
    put_index(file, record->signature_index, TAG_UTF8);
    struct attributes list = begin_attributes(file);
    add_index(&list, "ConstantValue", record->constant_index,
              pool_tag_at(file->pool, record->constant_index) ?: TAG_STRING);
    add_index(&list, "Signature", record->generic_index, TAG_UTF8);
    add_annotations(&list, variable->annotations, variable->type_annotations);
    end_attributes(&list);
}

static void add_locals(struct attributes *list, const struct method_tables *tables, bool generic) {
    size_t count = 0;
    for (size_t i = 0; i < tables->local_count; i++)
        count += !generic || tables->locals[i].generic_index;
    begin_table(list, generic ? "LocalVariableTypeTable" : "LocalVariableTable", count);
    for (size_t i = 0; i < tables->local_count; i++) {
        const struct local_variable_row *row = &tables->locals[i];
        if (generic && !row->generic_index)
            continue;
        put_short(list->file, row->start_bci);
        put_short(list->file, row->length);
        put_index(list->file, row->name_index, TAG_UTF8);
        put_index(list->file, generic ? row->generic_index : row->signature_index, TAG_UTF8);
        put_short(list->file, row->slot);
    }
}

static void put_code(struct class_writer *file, const struct method_details *method) {
    const struct method_tables *tables = &method->tables;
    put_short(file, tables->max_stack);
    put_short(file, tables->max_locals);
    put_number(&file->body, method->code.bytes.count, 4);
    write_bytes(&file->body, method->code.bytes.items, method->code.bytes.count);
    put_short(file, tables->handler_count);
    for (size_t i = 0; i < tables->handler_count; i++) {
        put_short(file, tables->handlers[i].start_bci);
        put_short(file, tables->handlers[i].end_bci);
        put_short(file, tables->handlers[i].handler_bci);
        put_short(file, tables->handlers[i].class_index);
    }
    struct attributes list = begin_attributes(file);
    size_t line_count = MIN(method->lines.count, UINT16_MAX);
    begin_table(&list, "LineNumberTable", line_count);
    for (size_t i = 0; i < line_count; i++) {
        put_short(file, method->lines.items[i].bci);
        put_short(file, method->lines.items[i].line);
    }
    add_locals(&list, tables, false);
    add_locals(&list, tables, true);
    add_bytes(&list, "StackMapTable", method->stack_map);
    end_attributes(&list);
}

static void put_method(struct class_writer *file, const struct method_details *method) {
    const struct method_tables *tables = &method->tables;
    put_short(file, method->method->access_flags & METHOD_FILE_FLAGS);
    put_short(file, method->method->name_index);
    put_short(file, method->signature_index);
    struct attributes list = begin_attributes(file);
    if (method->code.bytes.count) {
        begin_attribute(&list, "Code");
        put_code(file, method);
    }
    add_classes(&list, "Exceptions", (short_array){tables->thrown, tables->thrown_count});
    if (tables->parameters) {
        begin_attribute(&list, "MethodParameters");
        put_number(&file->body, tables->parameter_count, 1);
        for (size_t i = 0; i < tables->parameter_count; i++) {
            put_optional_index(file, tables->parameters[i].name_index, TAG_UTF8);
            put_short(file, tables->parameters[i].access_flags);
        }
    }
    add_bytes(&list, "AnnotationDefault", method->annotations[DEFAULT_VALUE]);
    add_index(&list, "Signature", tables->generic_index, TAG_UTF8);
    add_annotations(&list, method->annotations[ON_METHOD], method->annotations[ON_TYPES]);
    add_bytes(&list, "RuntimeVisibleParameterAnnotations", method->annotations[ON_PARAMETERS]);
    end_attributes(&list);
}

static void add_bootstrap_methods(struct attributes *list) {
    const struct constant_pool *pool = list->file->pool;
    begin_table(list, "BootstrapMethods", pool->bootstrap_count);
    for (size_t i = 0; i < pool->bootstrap_count; i++) {
        short_array arguments = pool->bootstraps[i].arguments;
        put_index(list->file, pool->bootstraps[i].handle, TAG_METHOD_HANDLE);
        put_short(list->file, arguments.count);
        for (size_t k = 0; k < arguments.count; k++)
            put_short(list->file, arguments.items[k]);
    }
}

/* JDK 28 adds ACC_IDENTITY to what the class file had. */
#define INNER_CLASS_FLAGS 0x761f

static void add_inner_classes(struct attributes *list, short_array inner) {
    begin_table(list, "InnerClasses", inner.count / 4);
    for (size_t i = 0; i + 4 <= inner.count; i += 4) {
        put_index(list->file, inner.items[i], TAG_CLASS);
        put_optional_index(list->file, inner.items[i + 1], TAG_CLASS);
        put_optional_index(list->file, inner.items[i + 2], TAG_UTF8);
        put_short(list->file, inner.items[i + 3] & INNER_CLASS_FLAGS);
    }
}

static void put_class_attributes(struct class_writer *file, const struct class_details *class) {
    const struct class_attributes *has = &class->attributes;
    struct attributes list = begin_attributes(file);
    add_index(&list, "Signature", class->title->generic_index, TAG_UTF8);
    add_index(&list, "SourceFile", has->source_file, TAG_UTF8);
    add_bytes(&list, "SourceDebugExtension", has->debug_extension);
    add_annotations(&list, has->annotations, has->type_annotations);
    if (has->enclosing_method.count && has->enclosing_method.items[0]) {
        add_index(&list, "EnclosingMethod", has->enclosing_method.items[0], TAG_CLASS);
        put_optional_index(file, has->enclosing_method.items[1], TAG_NAME_AND_TYPE);
    }
    add_index(&list, "NestHost", has->nest_host, TAG_CLASS);
    add_classes(&list, "NestMembers", has->nest_members);
    add_classes(&list, "PermittedSubclasses", has->permitted_subclasses);
    if (has->components.items) {
        begin_attribute(&list, "Record");
        put_short(file, has->components.count);
        for (size_t i = 0; i < has->components.count; i++)
            put_variable(file, &has->components.items[i]);
    }
    add_bootstrap_methods(&list);
    add_inner_classes(&list, has->inner_classes);
    end_attributes(&list);
}

static void put_body(struct class_writer *file, const struct class_details *class) {
    put_short(file, class->title->access_flags);
    put_short(file, class_index(file, class->title));
    put_short(file, class->super ? class_index(file, class->super) : 0);
    put_short(file, class->interface_count);
    for (size_t i = 0; i < class->interface_count; i++)
        put_short(file, class_index(file, class->interfaces[i]));
    put_short(file, class->field_count);
    for (size_t i = 0; i < class->field_count; i++) {
        put_short(file, class->fields[i].record.access_flags);
        put_variable(file, &class->fields[i]);
    }
    put_short(file, class->method_count);
    for (size_t i = 0; i < class->method_count; i++)
        put_method(file, &class->methods[i]);
    put_class_attributes(file, class);
}

static void class_writer_deinit(struct class_writer *file) {
    writer_deinit(&file->body);
    writer_deinit(&file->added);
    address_map_clear(&file->texts);
    address_map_clear(&file->classes);
}

bool write_class_file(struct writer *out, const struct class_details *class, struct error *error) {
    const struct constant_pool *pool = class->pool;
    __attribute__((cleanup(class_writer_deinit))) struct class_writer file = {
        .pool = pool, .pool_count = pool->count};
    for (size_t i = 1; i < pool->count; i++) {
        const struct pool_entry *entry = &pool->entries[i];
        if (entry->tag == TAG_UTF8 || entry->tag == TAG_CLASS)
            remember(&file, entry->tag == TAG_UTF8 ? &file.texts : &file.classes,
                     entry->symbol->address, i);
    }
    AUTO_WRITER struct writer entries = {0};
    for (size_t i = 1; i < pool->count; i++) {
        put_entry(&file, &entries, &pool->entries[i]);
        i += pool->entries[i].tag == TAG_LONG || pool->entries[i].tag == TAG_DOUBLE;
    }
    put_body(&file, class);
    if (file.damaged)
        return error_set(error, ERROR_BAD_DATA,
                         "the %s attribute of %s does not fit its constant pool", file.damaged,
                         class->title->name->text);
    if (file.pool_count > UINT16_MAX)
        return error_set(error, ERROR_UNSUPPORTED,
                         "the constants of %s are too many for a class file",
                         class->title->name->text);
    put_number(out, MAGIC, 4);
    put_number(out, class->attributes.minor_version, 2);
    put_number(out, class->attributes.major_version, 2);
    put_number(out, file.pool_count, 2);
    const struct writer *parts[] = {&entries, &file.added, &file.body};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        write_bytes(out, parts[i]->bytes, parts[i]->size);
        out->out_of_memory |= parts[i]->out_of_memory;
    }
    return !out->out_of_memory || error_no_memory(error);
}
