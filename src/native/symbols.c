#include "native/symbols.h"

#include <libiberty/demangle.h>

#include "base/address_map.h"
#include "base/text.h"
#include "native/debug_files.h"
#include "native/saved_modules.h"
#include "native/symbol_table.h"

#define MAX_NAME (8 * KIB)
#define MAX_BUCKETS (256 * KIB)
/* How many aliases may, on average, span the border between two buckets. */
#define MAX_OVERLAP 32
#define MAX_LINKS (8 * MIB)

struct link {
    uint32_t symbol; /* counted through all tables */
    uint32_t next;   /* counted from 1 */
};

/* Each bucket lists the symbols that overlap a slice of the module. That is quicker than a sort. */
struct symbol_index {
    struct symbol_table tables[3]; /* exported, full, and those that a snapshot has */
    struct elf_image mini_debug_info;
    uint32_t *buckets;
    unsigned bucket_shift;
    struct link *links;
    uint32_t link_count, link_capacity;
    struct address_map names; /* demangled, by symbol */
    struct arena arena;
};

const char *demangle(struct arena *arena, const char *linker_name) {
    AUTO_FREE char *plain = strndup(linker_name, MIN(strcspn(linker_name, "@"), MAX_NAME));
    AUTO_FREE char *readable = plain ? cplus_demangle_v3(plain, DMGL_PARAMS | DMGL_ANSI) : NULL;
    const char *name = readable ? readable : plain ? plain : "";
    return text_from_utf8(arena, name, strnlen(name, MAX_NAME));
}

static struct symbol_index *open_index(struct module *module) {
    if (module->symbols)
        return module->symbols;
    struct symbol_index *index = module->symbols = calloc(1, sizeof *index);
    if (!index)
        return NULL;
    struct symbol_table full = symbol_table_full(module_image(module));
    if (!full.count)
        full = symbol_table_full(module_debug_image(module));
    if (!full.count && debug_file_unpack_mini(module_image(module), &index->mini_debug_info))
        full = symbol_table_full(&index->mini_debug_info);
    index->tables[0] = symbol_table_exported(module_image(module), module->bias);
    index->tables[1] = full;
    index->tables[2] = saved_symbols(module);
    return index;
}

static size_t symbol_count(const struct symbol_index *index) {
    return index ? index->tables[0].count + index->tables[1].count + index->tables[2].count : 0;
}

/* Returns its linker name, or NULL if it is not a symbol of ours. */
static const char *get(const struct symbol_index *index, size_t number, Elf64_Sym *symbol) {
    const struct symbol_table *table = index->tables;
    while (number >= table->count)
        number -= table++->count;
    return symbol_table_get(table, number, symbol) ? table->strings + symbol->st_name : NULL;
}

/* A symbol without a size covers only its own address. */
static struct range extent(const struct module *module, const Elf64_Sym *symbol) {
    uint64_t begin = module->bias + symbol->st_value;
    return (struct range){begin, begin + MAX(symbol->st_size, 1)};
}

static size_t bucket_of(const struct module *module, uint64_t address) {
    return (address - module->range.begin) >> module->symbols->bucket_shift;
}

/* This runs for every symbol of libjvm, so what a symbol is gets checked only when it is met. */
static void link_table(const struct module *module, struct symbol_index *index,
                       const struct symbol_table *table, size_t first_number) {
    const uint64_t begin = module->range.begin - module->bias, size = range_size(module->range);
    const unsigned shift = index->bucket_shift;
    uint32_t *buckets = index->buckets, used = index->link_count, capacity = index->link_capacity;
    struct link *links = index->links;
    for (size_t i = 0; i < table->count; i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, table->symbols + i * sizeof symbol, sizeof symbol);
        uint64_t first = symbol.st_value - begin, last = first + MAX(symbol.st_size, 1) - 1;
        if (first > last || last >= size)
            continue;
        for (size_t bucket = first >> shift; bucket <= last >> shift && used < capacity; bucket++) {
            links[used++] = (struct link){(uint32_t)(first_number + i), buckets[bucket]};
            buckets[bucket] = used;
        }
    }
    index->link_count = used;
}

static bool fill_buckets(struct module *module, struct symbol_index *index) {
    index->bucket_shift = 10;
    while (bucket_of(module, module->range.end) >= MAX_BUCKETS)
        index->bucket_shift++;
    size_t bucket_count = bucket_of(module, module->range.end) + 1;
    index->link_capacity =
        (uint32_t)MIN(symbol_count(index) + MAX_OVERLAP * bucket_count, MAX_LINKS);
    index->links = index->links ?: malloc(index->link_capacity * sizeof *index->links);
    index->buckets = index->links ? calloc(bucket_count, sizeof *index->buckets) : NULL;
    if (!index->buckets)
        return false;
    for (size_t i = 0, first = 0; i < COUNT_OF(index->tables); first += index->tables[i++].count)
        link_table(module, index, &index->tables[i], first);
    return true;
}

/* Of aliases, people know the exported one, and the one with the fewest leading underscores. */
static size_t obscurity(const char *name, const Elf64_Sym *symbol) {
    return (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? 2 * MAX_NAME : 0) +
           strspn(name, "_") * 64 + MIN(strcspn(name, "@"), 63);
}

static bool is_better(const char *name, const Elf64_Sym *symbol, const char *best_name,
                      const Elf64_Sym *best) {
    if (!symbol->st_size != !best->st_size)
        return symbol->st_size;
    if (symbol->st_value != best->st_value)
        return symbol->st_value > best->st_value;
    return obscurity(name, symbol) < obscurity(best_name, best);
}

bool module_index_symbols(struct module *module) {
    struct symbol_index *index = open_index(module);
    return index && (index->buckets || fill_buckets(module, index));
}

bool module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol) {
    if (!range_contains(module->range, address) || !module_index_symbols(module))
        return false;
    struct symbol_index *index = module->symbols;
    Elf64_Sym best = {0}, candidate;
    const char *best_name = NULL;
    for (uint32_t at = index->buckets[bucket_of(module, address)]; at;) {
        const struct link *link = &index->links[at - 1];
        const char *name = get(index, link->symbol, &candidate);
        if (name && range_contains(extent(module, &candidate), address) &&
            (!best_name || is_better(name, &candidate, best_name, &best))) {
            best = candidate;
            best_name = name;
        }
        at = link->next;
    }
    if (!best_name)
        return false;
    save_symbol(module, best_name, &best);
    symbol->address = module->bias + best.st_value;
    symbol->name = address_map_get(&index->names, (uintptr_t)best_name);
    if (!symbol->name) {
        symbol->name = demangle(&index->arena, best_name);
        address_map_put(&index->names, (uintptr_t)best_name, symbol->name);
    }
    return true;
}

/* A `size` of 0 is any. */
static struct range find_in(struct module *module, struct symbol_table table,
                            const char *linker_name, uint64_t size) {
    for (size_t i = 0; i < table.count; i++) {
        Elf64_Sym symbol;
        if (symbol_table_get(&table, i, &symbol) && (!size || symbol.st_size == size) &&
            strcmp(table.strings + symbol.st_name, linker_name) == 0) {
            save_symbol(module, table.strings + symbol.st_name, &symbol);
            return extent(module, &symbol);
        }
    }
    return (struct range){0};
}

uint64_t module_find_export(struct module *module, const char *linker_name) {
    return find_in(module, saved_symbols(module), linker_name, 0).begin
               ?: find_in(module, symbol_table_exported(module_image(module), module->bias),
                          linker_name, 0)
                      .begin;
}

static struct range find_sized(struct module *module, const char *linker_name, uint64_t size) {
    const struct symbol_index *index = open_index(module);
    struct range found = {0};
    for (size_t i = 0; index && !found.begin && i < COUNT_OF(index->tables); i++)
        found = find_in(module, index->tables[i], linker_name, size);
    return found;
}

struct range module_find_extent(struct module *module, const char *linker_name) {
    return find_sized(module, linker_name, 0);
}

uint64_t module_find_symbol(struct module *module, const char *linker_name) {
    return find_sized(module, linker_name, 0).begin;
}

uint64_t module_find_pointer(struct module *module, const char *linker_name) {
    return find_sized(module, linker_name, WORD).begin;
}

uint64_t module_find_demangled(struct module *module, const char *name) {
    const struct symbol_index *index = open_index(module);
    int options = DMGL_ANSI | (strchr(name, '(') ? DMGL_PARAMS : 0);
    for (size_t i = 0; i < symbol_count(index); i++) {
        Elf64_Sym symbol;
        const char *linker_name = get(index, i, &symbol);
        AUTO_FREE char *readable = linker_name ? cplus_demangle_v3(linker_name, options) : NULL;
        if (readable && strcmp(readable, name) == 0)
            return module->bias + symbol.st_value;
    }
    return 0;
}

void symbol_index_destroy(struct symbol_index *index) {
    if (!index)
        return;
    elf_image_close(&index->mini_debug_info);
    free(index->buckets);
    free(index->links);
    address_map_clear(&index->names);
    arena_clear(&index->arena);
    free(index);
}
