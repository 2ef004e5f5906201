/* The largest groups of like-sized chunks, and hints of whose they are. */
#include <gelf.h>

#include "analysis/malloc/chunks.h"
#include "native/symbols.h"

#define MAX_GROUPS 10
#define LEAST_HINTED_BYTES MIB
#define HINT_WORDS 16

bool is_glibc_memory(const struct malloc_report *report, uint64_t address) {
    const struct malloc_map *map = report->map;
    return segment_at(map, address) || find_containing(map->mapped.items, map->mapped.count,
                                                       sizeof(struct mapped_chunk), address);
}

/* Some linkers, such as AArch64's, put constants in the executable segment. */
static bool is_code(struct module *module, uint64_t pointer) {
    Elf *elf = module_image(module) ? module_image(module)->elf : NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            pointer - module->bias - header.sh_addr < header.sh_size)
            return true;
    return false;
}

/* A pointer to a variable does not count, since it may be a stale link to one of malloc's bins. */
static bool describe_pointer(struct malloc_reading *reading, uint64_t pointer,
                             struct owner_hint *hint) {
    const struct mapping_usage *usage = mapping_usage_at(reading->map->residency, pointer);
    struct module *module = modules_at(reading->request->modules, pointer);
    if (!usage || !module)
        return false;
    struct symbol symbol;
    bool is_named = module_symbol_at(module, pointer, &symbol);
    if (usage->mapping.writable && !(is_named && starts_with(symbol.name, "vtable")))
        return false;
    hint->library = arena_string(reading->arena, module->name);
    hint->library_offset = pointer - module->bias;
    hint->is_function = is_code(module, pointer);
    if (is_named)
        hint->symbol = arena_string(reading->arena, symbol.name);
    return true;
}

static void find_hint(struct malloc_reading *reading, struct chunk_group *group) {
    uint64_t words[MAX_GROUP_SAMPLES][HINT_WORDS] = {0};
    size_t count = MIN(HINT_WORDS, (group->size - WORD) / WORD);
    for (unsigned i = 0; i < group->sample_count; i++)
        window_read(&reading->window, group->samples[i], words[i], count * WORD);
    for (size_t field = 0; field < count; field++)
        for (unsigned i = 0; i < group->sample_count; i++) {
            struct owner_hint hint = {.field_offset = field * WORD};
            for (unsigned j = i; j < group->sample_count; j++)
                hint.matches += words[j][field] == words[i][field];
            if (hint.matches > MAX(group->sample_count / 2, 1) &&
                describe_pointer(reading, words[i][field], &hint)) {
                group->hint = hint;
                return;
            }
        }
}

static const struct chunk_group *group_of(const void *item) {
    return &(*(struct tally *const *)item)->group;
}

static int compare_descending(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
}

static int compare_counts(const void *one, const void *other) {
    return compare_descending(group_of(one)->total.count, group_of(other)->total.count)
               ?: compare_descending(group_of(one)->size, group_of(other)->size);
}

static int compare_resident(const void *one, const void *other) {
    return compare_descending(group_of(one)->total.resident, group_of(other)->total.resident)
               ?: compare_counts(one, other);
}

static void sort_tallies(struct tallies *tallies, int (*compare)(const void *, const void *)) {
    if (tallies->all.count)
        qsort(tallies->all.items, tallies->all.count, sizeof(struct tally *), compare);
}

/* Blocks of one kind, such as strings, often differ in size. */
static struct size_band find_fullest_band(const struct tallies *tallies) {
    struct chunk_total bands[64] = {0};
    unsigned fullest = 0;
    for (size_t i = 0; i < tallies->all.count; i++) {
        const struct chunk_group *group = &tallies->all.items[i]->group;
        unsigned band = 63 - (unsigned)__builtin_clzll(group->size | 1);
        add_total(&bands[band], group->total);
        if (bands[band].resident > bands[fullest].resident)
            fullest = band;
    }
    return (struct size_band){{1ULL << fullest, 2ULL << fullest}, bands[fullest]};
}

void choose_groups(struct malloc_reading *reading) {
    struct malloc_report *report = reading->report;
    struct tallies all = {0};
    for (size_t i = 0; i < reading->map->mapped.count; i++) {
        const struct mapped_chunk *mapped = &reading->map->mapped.items[i];
        struct chunk_total chunk = {1, range_size(mapped->range),
                                    resident_bytes(reading->map->residency, mapped->range)};
        add_total(&report->mapped, chunk);
        reading->out_of_memory |=
            !tally_chunk(&all, mapped->chunk + CHUNK_HEADER, chunk.bytes, chunk.resident);
    }
    for (size_t i = 0; i < report->arenas.count; i++) {
        struct tallies *tallies = &reading->tallies[i];
        reading->out_of_memory |= !tallies_merge(&all, tallies);
        sort_tallies(tallies, compare_counts);
        for (size_t j = 0; j < MIN(tallies->all.count, COMMONEST_SIZES); j++) {
            const struct chunk_group *group = &tallies->all.items[j]->group;
            report->arenas.items[i].commonest[j] =
                (struct size_count){group->size, group->total.count};
        }
    }
    report->fullest_band = find_fullest_band(&all);
    sort_tallies(&all, compare_resident);
    for (size_t i = 0; i < MIN(all.all.count, MAX_GROUPS); i++) {
        struct chunk_group group = all.all.items[i]->group;
        group.total.bytes = group.total.count * group.size;
        if (group.total.bytes >= LEAST_HINTED_BYTES)
            find_hint(reading, &group);
        if (group.total.count)
            (void)READING_APPEND(reading, &report->groups, group);
    }
    tallies_clear(&all);
}
