/* AT&T syntax, in which memory is DISPLACEMENT(BASE, INDEX, SCALE). */
#include <ctype.h>

#include "arch/x86_64/x86_64.h"

/* In DWARF's order, with the names of their parts. */
static const char *const PARTS[] = {
    "rax eax ax al ah",   "rdx edx dx dl dh",   "rcx ecx cx cl ch",   "rbx ebx bx bl bh",
    "rsi esi si sil",     "rdi edi di dil",     "rbp ebp bp bpl",     "rsp esp sp spl",
    "r8 r8d r8w r8b",     "r9 r9d r9w r9b",     "r10 r10d r10w r10b", "r11 r11d r11w r11b",
    "r12 r12d r12w r12b", "r13 r13d r13w r13b", "r14 r14d r14w r14b", "r15 r15d r15w r15b"};

struct parser {
    const char *next;
    const struct registers *registers;
    struct operands *operands;
    uint64_t next_pc;
    bool is_known; /* the operand so far */
};

/* At a percent sign. Only a whole register gives a known value. */
static uint64_t take_register(struct parser *parser) {
    const char *name = ++parser->next;
    while (isalnum((unsigned char)*parser->next))
        parser->next++;
    size_t length = (size_t)(parser->next - name);
    if (length == 3 && starts_with(name, "rip"))
        return parser->next_pc;
    for (unsigned number = 0; number < COUNT_OF(PARTS); number++) {
        for (const char *part = PARTS[number]; part; part = strchr(part, ' ')) {
            part += *part == ' ';
            if (strcspn(part, " ") != length || strncmp(part, name, length) != 0)
                continue;
            char whole[4] = {0};
            memcpy(whole, PARTS[number], strcspn(PARTS[number], " "));
            operands_add_register(parser->operands, whole, number);
            parser->is_known &= part == PARTS[number] && register_known(parser->registers, number);
            return register_get(parser->registers, number);
        }
    }
    /* These segments begin at 0, but where fs and gs do is not among the registers. */
    parser->is_known &= starts_with(name, "es:") || starts_with(name, "ds:");
    return 0;
}

/* After the opening parenthesis. */
static uint64_t take_address(struct parser *parser) {
    uint64_t base = *parser->next == '%' ? take_register(parser) : 0, index = 0, scale = 1;
    parser->next += strspn(parser->next, ", ");
    if (*parser->next == '%')
        index = take_register(parser);
    parser->next += strspn(parser->next, ", ");
    if (isdigit((unsigned char)*parser->next))
        scale = (uint64_t)(*parser->next++ - '0');
    return base + index * scale;
}

static void take_operand(struct parser *parser) {
    bool is_jump = *parser->next == '*', is_memory = false;
    uint64_t value = 0;
    parser->is_known = true;
    while (*parser->next && *parser->next != ',') {
        char first = *parser->next;
        if (first == '%') {
            value += take_register(parser);
        } else if (isdigit((unsigned char)first) ||
                   (first == '-' && isdigit((unsigned char)parser->next[1]))) {
            value += strtoull(parser->next, (char **)&parser->next, 0);
        } else if (first == '{') { /* a mask or a broadcast */
            parser->next += strcspn(parser->next, "}");
        } else if (*parser->next++ == '(') {
            is_memory = true;
            value += take_address(parser);
        }
    }
    if ((is_memory || is_jump) && parser->is_known)
        operands_add_pointer(parser->operands, value);
}

void x86_read_operands(struct spelling instruction, const struct registers *registers,
                       struct operands *operands) {
    struct parser parser = {instruction.operands, registers, operands,
                            .next_pc = registers->pc + instruction.length};
    for (; *parser.next; parser.next += strspn(parser.next, ", "))
        take_operand(&parser);
    if (starts_with(instruction.mnemonic, "ret") && register_known(registers, X86_RSP)) {
        operands->returns_by_stack = true;
        operands_add_register(operands, "rsp", X86_RSP);
        operands_add_pointer(operands, register_get(registers, X86_RSP));
    }
}
