/* Memory is [BASE], [BASE, #OFFSET] or [BASE, INDEX, EXTENSION #SHIFT]. */
#include <ctype.h>

#include "arch/aarch64/aarch64.h"

/* False unless the word names a general register. It lists that. */
static bool take_register(const char *word, size_t length, const struct registers *registers,
                          struct operands *operands, uint64_t *value) {
    char name[4] = "sp", *end = NULL;
    unsigned number = A64_SP;
    if (length == 2 && (starts_with(word, "fp") || starts_with(word, "lr")))
        number = *word == 'f' ? A64_FP : A64_LR;
    else if ((*word == 'x' || *word == 'w') && isdigit((unsigned char)word[1]))
        number = (unsigned)strtoul(word + 1, &end, 10) % A64_SP;
    else if (length != 2 || !starts_with(word, "sp"))
        return false;
    if (number != A64_SP)
        (void)snprintf(name, sizeof name, "x%u", number);
    operands_add_register(operands, name, number);
    *value = register_get(registers, number);
    *value = *word == 'w' ? (uint32_t)*value : *value;
    return register_known(registers, number);
}

/* From after the opening bracket. */
static void take_address(const char *text, const struct registers *registers,
                         struct operands *operands) {
    uint64_t parts[2] = {0};
    size_t count = 0;
    bool is_known = true;
    for (size_t length; (length = strcspn(text, ", ]")) > 0; text += strspn(text, ", ")) {
        if (*text == '#' && count == 2)
            parts[1] <<= strtoul(text + 1, NULL, 0) % 64;
        else if (*text == '#')
            parts[count++] = strtoull(text + 1, NULL, 0);
        else if (starts_with(text, "sxtw"))
            parts[1] = (uint64_t)sign_extend(parts[1], 32);
        else if (count < 2)
            is_known &= take_register(text, length, registers, operands, &parts[count++]);
        else /* an offset in vector lengths is not known */
            is_known &= !starts_with(text, "mul");
        text += length;
    }
    if (is_known)
        operands_add_pointer(operands, parts[0] + parts[1]);
}

void a64_read_operands(struct spelling instruction, const struct registers *registers,
                       struct operands *operands) {
    for (const char *text = instruction.operands; *text; text += strspn(text, ", ")) {
        size_t length = strcspn(text, *text == '[' ? "]" : ", ");
        uint64_t value;
        if (*text == '[')
            take_address(text + 1, registers, operands);
        else
            take_register(text, length, registers, operands, &value);
        text += length;
    }
}
