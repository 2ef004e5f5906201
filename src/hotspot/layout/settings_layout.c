#include "hotspot/layout/settings_layout.h"

/* From JDK 16 a flag's type is an index in this order, and no longer a name (jvmFlag.hpp). */
static const struct flag_type TYPES[] = {
    {"bool", FLAG_BOOLEAN, 1},    {"int", FLAG_SIGNED, 4},     {"uint", FLAG_UNSIGNED, 4},
    {"intx", FLAG_SIGNED, 8},     {"uintx", FLAG_UNSIGNED, 8}, {"uint64_t", FLAG_UNSIGNED, 8},
    {"size_t", FLAG_UNSIGNED, 8}, {"double", FLAG_REAL, 8},    {"ccstr", FLAG_TEXT, 8},
    {"ccstrlist", FLAG_TEXT, 8},
};

struct flag_type flag_type_of(const struct layout *layout, struct memory *memory,
                              const struct vm_flag *flag) {
    struct vm_field field = flag_layout_of(layout)->type;
    struct word type = vm_field_read(memory, flag->record, field);
    char name[16];
    bool is_named = field.size == WORD;
    if (is_read(type) && (!is_named || memory_string(memory, type.value, name, sizeof name)))
        for (size_t i = 0; i < COUNT_OF(TYPES); i++)
            if (is_named ? strcmp(TYPES[i].name, name) == 0 : i == type.value)
                return TYPES[i];
    return (struct flag_type){0};
}

uint64_t flag_command_line_bit(const struct layout *layout, struct memory *memory) {
    uint64_t exported = (uint64_t)layout_constant(layout, "JVMFlag::WAS_SET_ON_COMMAND_LINE", 0);
    if (exported)
        return exported;
    /* Its place varies. It lies above the KIND bits (jvmFlag.hpp), and no default flag has it. */
    const uint64_t candidates = 0x7fff0000;
    uint64_t of_defaults = 0, of_all = 0;
    for (size_t i = 0; i < layout->flags.count; i++) {
        uint64_t bits =
            vm_field_or_zero(memory, layout->flags.items[i].record, flag_layout_of(layout)->bits);
        of_defaults |= (bits & ORIGIN_MASK) == ORIGIN_DEFAULT ? bits : 0;
        of_all |= bits;
    }
    uint64_t left = of_all & ~of_defaults & candidates;
    return left ? (uint64_t)1 << (63 - __builtin_clzll(left)) : 0;
}
