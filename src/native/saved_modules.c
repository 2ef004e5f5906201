#include "native/saved_modules.h"

#define NUMBERS_PER_OPERATION 4

struct saved_index {
    SavedModule *saved;
    struct address_map rules, sources; /* by address */
    struct address_map symbols;        /* that have been added, by where their names are */
};

static struct snapshot *snapshot_of(const struct module *module) {
    return module->owner->target->snapshot;
}

static SavedModule *find_saved(struct module *module) {
    struct snapshot *snapshot = snapshot_of(module);
    for (size_t i = 0; i < snapshot->saved->n_modules; i++)
        if (snapshot->saved->modules[i]->begin == module->range.begin)
            return snapshot->saved->modules[i];
    SavedModule *saved =
        snapshot->recording ? SAVED_ADD(snapshot, snapshot->saved, modules, saved_module) : NULL;
    if (saved)
        saved->begin = module->range.begin;
    return saved;
}

/* NULL unless the target is a snapshot that has the module, and is, or is not, being made. */
static struct saved_index *index_of(struct module *module, bool to_add) {
    const struct snapshot *snapshot = snapshot_of(module);
    if (!snapshot || to_add != (snapshot->recording != NULL))
        return NULL;
    SavedModule *saved = module->saved ? NULL : find_saved(module);
    if (!saved || !(module->saved = calloc(1, sizeof *module->saved)))
        return module->saved;
    module->saved->saved = saved;
    for (size_t i = 0; i < saved->n_rules; i++)
        address_map_put(&module->saved->rules, saved->rules[i]->address, saved->rules[i]);
    for (size_t i = 0; i < saved->n_sources; i++)
        address_map_put(&module->saved->sources, saved->sources[i]->address, saved->sources[i]);
    return module->saved;
}

void saved_index_destroy(struct saved_index *index) {
    if (!index)
        return;
    address_map_clear(&index->rules);
    address_map_clear(&index->sources);
    address_map_clear(&index->symbols);
    free(index);
}

struct symbol_table saved_symbols(struct module *module) {
    const struct saved_index *index = index_of(module, false);
    ProtobufCBinaryData names = index ? index->saved->names : (ProtobufCBinaryData){0};
    if (!names.len || names.data[names.len - 1])
        return (struct symbol_table){0};
    return (struct symbol_table){index->saved->symbols.data,
                                 index->saved->symbols.len / sizeof(Elf64_Sym),
                                 (const char *)names.data, names.len};
}

static void append_bytes(struct arena *arena, ProtobufCBinaryData *field, const void *bytes,
                         size_t size) {
    for (size_t i = 0; i < size && arena_grow(arena, &field->data, field->len, 1); i++)
        field->data[field->len++] = ((const uint8_t *)bytes)[i];
}

void save_symbol(struct module *module, const char *linker_name, const Elf64_Sym *symbol) {
    struct saved_index *index = index_of(module, true);
    if (!index || address_map_get(&index->symbols, (uintptr_t)linker_name + symbol->st_value))
        return;
    address_map_put(&index->symbols, (uintptr_t)linker_name + symbol->st_value, index);
    struct arena *arena = &snapshot_of(module)->arena;
    SavedModule *saved = index->saved;
    append_bytes(arena, &saved->names, "", !saved->names.len);
    Elf64_Sym copy = *symbol;
    copy.st_name = (Elf64_Word)saved->names.len;
    append_bytes(arena, &saved->names, linker_name, strlen(linker_name) + 1);
    append_bytes(arena, &saved->symbols, &copy, sizeof copy);
}

const SavedRule *saved_rule(struct module *module, uint64_t address) {
    const struct saved_index *index = index_of(module, false);
    return index ? address_map_get(&index->rules, address) : NULL;
}

SavedRule *save_rule(struct module *module, uint64_t address) {
    struct saved_index *index = index_of(module, true);
    SavedRule *rule =
        index ? SAVED_ADD(snapshot_of(module), index->saved, rules, saved_rule) : NULL;
    if (rule)
        rule->address = address;
    return rule;
}

struct expression expression_of_saved(struct arena *arena, const SavedExpression *saved) {
    size_t count = saved ? saved->n_operations / NUMBERS_PER_OPERATION : 0;
    Dwarf_Op *operations = count ? arena_array(arena, count, sizeof *operations) : NULL;
    for (size_t i = 0; operations && i < count; i++) {
        const uint64_t *numbers = saved->operations + i * NUMBERS_PER_OPERATION;
        operations[i] = (Dwarf_Op){(uint8_t)numbers[0], numbers[1], numbers[2], numbers[3]};
    }
    return (struct expression){operations, operations ? count : 0};
}

SavedExpression *save_expression(struct module *module, struct expression expression) {
    struct snapshot *snapshot = snapshot_of(module);
    SavedExpression *saved = saved_message(snapshot, &saved_expression__descriptor);
    for (size_t i = 0; saved && i < expression.count; i++) {
        const Dwarf_Op *operation = &expression.operations[i];
        uint64_t numbers[] = {operation->atom, operation->number, operation->number2,
                              operation->offset};
        for (size_t j = 0; j < NUMBERS_PER_OPERATION; j++)
            (void)SAVED_APPEND(snapshot, saved, operations, numbers[j]);
    }
    return saved;
}

size_t saved_source_places(struct module *module, uint64_t address, struct arena *arena,
                           struct source_place places[MAX_NATIVE_INLINING]) {
    const struct saved_index *index = index_of(module, false);
    const SavedSource *source = index ? address_map_get(&index->sources, address) : NULL;
    size_t count = source ? MIN(source->n_places, MAX_NATIVE_INLINING) : 0;
    for (size_t i = 0; i < count; i++)
        places[i] = (struct source_place){text_of_saved(arena, source->places[i]->inlined_function),
                                          text_of_saved(arena, source->places[i]->file),
                                          source->places[i]->line};
    return count;
}

void save_source_places(struct module *module, uint64_t address, const struct source_place *places,
                        size_t count) {
    struct snapshot *snapshot = snapshot_of(module);
    struct saved_index *index = count ? index_of(module, true) : NULL;
    SavedSource *source = index ? SAVED_ADD(snapshot, index->saved, sources, saved_source) : NULL;
    if (source)
        source->address = address;
    for (size_t i = 0; source && i < count; i++) {
        SavedPlace *place = SAVED_ADD(snapshot, source, places, saved_place);
        if (!place)
            return;
        place->inlined_function = saved_text(snapshot, places[i].inlined_function);
        place->file = saved_text(snapshot, places[i].file);
        place->line = places[i].line;
    }
}
