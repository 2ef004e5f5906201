#include <elf.h>

#include "arch/arch.h"

enum { FP = 29, LR = 30, SP = 31, REGISTER_COUNT = 32, INSTRUCTION_SIZE = 4 };

/* Both NT_PRSTATUS and a sigcontext hold x0 to x30, sp and pc in that order. */
static void load(const uint64_t *words, struct registers *registers) {
    *registers = (struct registers){.pc = words[REGISTER_COUNT], .known = UINT32_MAX};
    memcpy(registers->value, words, REGISTER_COUNT * WORD);
}

static void load_user_registers(const uint64_t *words, struct registers *registers,
                                uint64_t *thread_pointer) {
    load(words, registers);
    *thread_pointer = 0;
}

static bool leave_signal_frame(struct reader code, struct reader stack,
                               struct registers *registers) {
    const uint64_t sigreturn = 0xd4000001d2801168; /* mov x8, #139; svc 0 */
    const uint64_t x0_offset = 312;                /* in the rt_sigframe at sp */
    uint64_t instructions, words[REGISTER_COUNT + 1];
    if (!reader_word(code, registers->pc, &instructions) || instructions != sigreturn ||
        !reader_read(stack, register_get(registers, SP) + x0_offset, words, sizeof words))
        return false;
    load(words, registers);
    return true;
}

static bool leave_at_entry(struct reader stack, struct registers *registers) {
    (void)stack;
    registers->pc = register_get(registers, LR);
    register_forget(registers, LR);
    return registers->pc != 0;
}

static bool follows_call(struct reader code, uint64_t pc, uint64_t *target) {
    uint32_t instruction;
    if (pc % INSTRUCTION_SIZE ||
        !reader_read(code, pc - INSTRUCTION_SIZE, &instruction, sizeof instruction))
        return false;
    bool is_bl = instruction >> 26 == 0x25;
    bool is_blr = (instruction & 0xfefff000) == 0xd63f0000; /* also with authentication */
    *target = is_bl ? pc + (uint64_t)((sign_extend(instruction, 26) - 1) * INSTRUCTION_SIZE) : 0;
    return is_bl || is_blr;
}

static struct range find_frame_push(struct reader memory, struct range code) {
    const uint32_t stp_fp_lr = 0xa8007bfd, stp_mask = 0xfe407fff;
    const uint32_t add_fp_sp = 0x910003fd, add_mask = 0xffc003ff;
    uint32_t pair[2];
    for (uint64_t pc = code.begin;
         pc + sizeof pair <= code.end && reader_read(memory, pc, pair, sizeof pair);
         pc += INSTRUCTION_SIZE)
        if ((pair[0] & stp_mask) == stp_fp_lr && (pair[1] & add_mask) == add_fp_sp)
            return (struct range){pc, pc + sizeof pair};
    return (struct range){0};
}

const struct arch ARCH_AARCH64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .register_count = REGISTER_COUNT,
    .sp = SP,
    .fp = FP,
    .return_column = LR,
    .callee_saved = 0x3ff80000, /* x19 to x29 */
    .method_register = 12,
    .bcp_register = 22,
    .sender_sp_register = 19,
    .user_register_count = 34,
    .load_user_registers = load_user_registers,
    .follows_call = follows_call,
    .leave_at_entry = leave_at_entry,
    .leave_signal_frame = leave_signal_frame,
    .find_frame_push = find_frame_push,
};
