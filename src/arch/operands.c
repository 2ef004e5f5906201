#include "arch/operands.h"

#include "base/util.h"

void operands_add_register(struct operands *operands, const char *name, unsigned number) {
    for (unsigned i = 0; i < operands->register_count; i++)
        if (operands->registers[i].number == number)
            return;
    if (operands->register_count == MOST_OPERAND_REGISTERS)
        return;
    typeof(*operands->registers) *added = &operands->registers[operands->register_count++];
    (void)snprintf(added->name, sizeof added->name, "%s", name);
    added->number = number;
}

void operands_add_pointer(struct operands *operands, uint64_t pointer) {
    if (operands->pointer_count < COUNT_OF(operands->pointers))
        operands->pointers[operands->pointer_count++] = pointer;
}
