#include "native/function_bounds.h"

/* Version 1; a 32-bit pointer to the rules; a 32-bit count; offsets of 32 bits from the header. */
static const uint8_t USUAL_ENCODINGS[] = {1, 0x1b, 0x03, 0x3b};

struct index_header {
    uint8_t encodings[sizeof USUAL_ENCODINGS];
    int32_t rules;
    uint32_t count;
};

struct index_entry {
    int32_t function, rule;
};

struct rule_header {
    uint32_t length, common_part;
    int32_t function; /* from this field */
    uint32_t function_size;
};

static uint64_t index_address(const struct module *module) {
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&module->head, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            return module->bias + segment.p_vaddr;
    return 0;
}

bool module_rule_index(const struct module *module, struct reader memory,
                       struct rule_index *index) {
    uint64_t address = index_address(module);
    struct index_header header;
    if (!reader_read(memory, address, &header, sizeof header) ||
        memcmp(header.encodings, USUAL_ENCODINGS, sizeof USUAL_ENCODINGS) != 0)
        return false;
    *index = (struct rule_index){address, address + sizeof header, header.count};
    return true;
}

struct range module_function_bounds(const struct module *module, struct memory *memory,
                                    uint64_t address) {
    struct rule_index index;
    if (!module_rule_index(module, memory_reader(memory), &index))
        return (struct range){0};

    struct index_entry entry, found = {0};
    for (uint64_t low = 0, high = index.count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (!memory_read(memory, index.entries + middle * sizeof entry, &entry, sizeof entry))
            return (struct range){0};
        if (index.address + (uint64_t)entry.function <= address) {
            found = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    uint64_t start = index.address + (uint64_t)found.function,
             place = index.address + (uint64_t)found.rule;
    struct rule_header rule;
    bool covers =
        found.rule && memory_read(memory, place, &rule, sizeof rule) &&
        place + offsetof(struct rule_header, function) + (uint64_t)rule.function == start &&
        address - start < rule.function_size;
    return covers ? (struct range){start, start + rule.function_size} : (struct range){0};
}
