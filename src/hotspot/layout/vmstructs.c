#include "hotspot/layout/vmstructs.h"

#include "native/symbols.h"

#define MAX_ENTRIES 20000
#define MAX_COLUMNS 6
#define MAX_CELL_TEXT 256

bool vm_not_ready(const struct target *target, struct error *error) {
    return error_set(error, ERROR_NOT_READY,
                     target->can.run ? "the JVM in process %d is still starting: try again shortly"
                                     : "the JVM in process %d was still starting",
                     target->pid);
}

struct module *vmstructs_find_module(struct modules *modules, struct error *error) {
    const struct module *other_jvm = NULL;
    bool has_launcher = false;
    for (size_t i = 0; i < modules->loaded.count; i++) {
        struct module *module = modules->loaded.items[i].module;
        bool is_jvm = starts_with(module->name, "libjvm.so");
        /* Without its file, a core's libjvm may have no symbols at all. */
        if (is_jvm &&
            (module_find_export(module, "gHotSpotVMStructs") ||
             (!modules->target->can.run && !module_find_export(module, "JNI_CreateJavaVM"))))
            return module;
        if (is_jvm || starts_with(module->name, "libj9vm"))
            other_jvm = module;
        has_launcher |= starts_with(module->name, "libjli.so");
    }
    int pid = modules->target->pid;
    if (other_jvm)
        error_set(error, ERROR_NOT_HOTSPOT,
                  "process %d is not a HotSpot JVM: %s has no vmStructs tables", pid,
                  other_jvm->path);
    else if (has_launcher && !modules->target->is_truncated)
        vm_not_ready(modules->target, error);
    else if (modules->target->is_truncated)
        error_set(error, ERROR_BAD_DATA, "no libjvm.so is found in what is left of the core");
    else
        error_set(error, ERROR_NOT_HOTSPOT, "%sprocess %d is not a JVM: it has no libjvm.so loaded",
                  modules->target->can.run ? "" : "the core's ", pid);
    return NULL;
}

/* Each table exports its address, its stride and the offset of each column (vmStructs.cpp). */
struct table {
    struct memory *memory;
    struct arena *arena;
    uint64_t row, stride, columns[MAX_COLUMNS];
    size_t rows_left;
};

struct source {
    struct module *libjvm;
    struct memory *memory;
    struct arena *arena;
};

static uint64_t exported_word(const struct source *source, const char *kind, const char *middle,
                              const char *suffix) {
    char name[96];
    (void)snprintf(name, sizeof name, "gHotSpotVM%s%s%s", kind, middle, suffix);
    return memory_pointer(source->memory, module_find_export(source->libjvm, name));
}

/* `columns` ends with NULL. The first is a name, which is null in the row that ends the table. */
static struct table open_table(const struct source *source, const char *kind,
                               const char *const *columns) {
    struct table table = {.memory = source->memory, .arena = source->arena};
    table.stride = exported_word(source, kind, "Entry", "ArrayStride");
    table.row = exported_word(source, kind, "s", "") - table.stride;
    table.rows_left = table.stride ? MAX_ENTRIES : 0;
    for (size_t i = 0; columns[i]; i++)
        table.columns[i] = exported_word(source, kind, "Entry", columns[i]);
    return table;
}

static uint64_t word_cell(const struct table *table, size_t column) {
    return memory_pointer(table->memory, table->row + table->columns[column]);
}

static int32_t int_cell(const struct table *table, size_t column) {
    return (int32_t)word_cell(table, column);
}

static const char *string_cell(const struct table *table, size_t column) {
    char text[MAX_CELL_TEXT];
    return memory_string(table->memory, word_cell(table, column), text, sizeof text)
               ? arena_string(table->arena, text)
               : "";
}

static bool next_row(struct table *table) {
    table->row += table->stride;
    return table->rows_left-- && word_cell(table, 0);
}

/* The rows of one owner are adjacent, and share its name. */
static void name_field(const struct table *table, const char *previous_owner,
                       struct vm_field_entry *field) {
    char text[2 * MAX_CELL_TEXT + 2];
    if (!memory_string(table->memory, word_cell(table, 0), text, MAX_CELL_TEXT))
        *text = 0;
    field->owner =
        strcmp(text, previous_owner) == 0 ? previous_owner : arena_string(table->arena, text);
    char *name = stpcpy(text + strlen(text), "::");
    if (!memory_string(table->memory, word_cell(table, 1), name, MAX_CELL_TEXT))
        *name = 0;
    field->full_name = arena_string(table->arena, text);
    field->name = field->full_name + strnlen(field->full_name, (size_t)(name - text));
}

static bool read_fields(const struct source *source, struct vmstructs *tables) {
    static const char *const COLUMNS[] = {"TypeNameOffset",
                                          "FieldNameOffset",
                                          "TypeStringOffset",
                                          "IsStaticOffset",
                                          "OffsetOffset",
                                          "AddressOffset",
                                          NULL};
    const char *owner = "";
    for (struct table table = open_table(source, "Struct", COLUMNS); next_row(&table);) {
        struct vm_field_entry *field = ARRAY_PUSH(&tables->fields);
        if (!field)
            return false;
        name_field(&table, owner, field);
        owner = field->owner;
        field->type = string_cell(&table, 2);
        field->is_static = int_cell(&table, 3);
        field->place = word_cell(&table, field->is_static ? 5 : 4);
    }
    return true;
}

static bool read_types(const struct source *source, struct vmstructs *tables) {
    static const char *const COLUMNS[] = {
        "TypeNameOffset",   "SuperclassNameOffset", "SizeOffset", "IsIntegerTypeOffset",
        "IsUnsignedOffset", "IsOopTypeOffset",      NULL};
    for (struct table table = open_table(source, "Type", COLUMNS); next_row(&table);) {
        struct vm_type_entry *type = ARRAY_PUSH(&tables->types);
        if (!type)
            return false;
        *type = (struct vm_type_entry){string_cell(&table, 0), string_cell(&table, 1),
                                       word_cell(&table, 2),   int_cell(&table, 3),
                                       int_cell(&table, 4),    int_cell(&table, 5)};
    }
    return true;
}

static bool read_constants(const struct source *source, bool is_long, struct vmstructs *tables) {
    static const char *const COLUMNS[] = {"NameOffset", "ValueOffset", NULL};
    for (struct table table = open_table(source, is_long ? "LongConstant" : "IntConstant", COLUMNS);
         next_row(&table);) {
        struct vm_constant_entry *constant = ARRAY_PUSH(&tables->constants);
        if (!constant)
            return false;
        constant->name = string_cell(&table, 0);
        constant->is_long = is_long;
        constant->value = is_long ? (int64_t)word_cell(&table, 1) : int_cell(&table, 1);
    }
    return true;
}

bool vmstructs_read(struct vmstructs *tables, struct module *libjvm, struct memory *memory,
                    struct error *error) {
    *tables = (struct vmstructs){0};
    struct source source = {libjvm, memory, &tables->arena};
    if (!read_fields(&source, tables) || !read_types(&source, tables) ||
        !read_constants(&source, false, tables) || !read_constants(&source, true, tables))
        return error_no_memory(error);
    if (tables->fields.count && tables->types.count && *tables->fields.items[0].owner)
        return true;
    /* The library's constructors fill the tables. */
    return memory->target->can.run
               ? vm_not_ready(memory->target, error)
               : error_set(
                     error, ERROR_BAD_DATA,
                     "the vmStructs of %s are not dumped, or its file is missing or does not match",
                     libjvm->path);
}

void vmstructs_clear(struct vmstructs *tables) {
    free(tables->fields.items);
    free(tables->types.items);
    free(tables->constants.items);
    arena_clear(&tables->arena);
    *tables = (struct vmstructs){0};
}

const struct vm_field_entry *vmstructs_field(const struct vmstructs *tables, const char *name) {
    for (size_t i = 0; i < tables->fields.count; i++) {
        const struct vm_field_entry *field = &tables->fields.items[i];
        if (field->owner[0] == name[0] && strcmp(field->full_name, name) == 0)
            return field;
    }
    return NULL;
}

const struct vm_type_entry *vmstructs_type(const struct vmstructs *tables, const char *name) {
    for (size_t i = 0; i < tables->types.count; i++)
        if (strcmp(tables->types.items[i].name, name) == 0)
            return &tables->types.items[i];
    return NULL;
}

const struct vm_constant_entry *vmstructs_constant(const struct vmstructs *tables,
                                                   const char *name) {
    for (size_t i = 0; i < tables->constants.count; i++)
        if (strcmp(tables->constants.items[i].name, name) == 0)
            return &tables->constants.items[i];
    return NULL;
}
