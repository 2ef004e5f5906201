#include "arch/x86_64/x86_64.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <sys/syscall.h>

#define REGISTER_COUNT 16

/* Loads registers from words in which `slots` gives the place of each. */
static void load(const uint64_t *words, const uint8_t *slots, size_t pc_slot,
                 struct registers *registers) {
    *registers = (struct registers){.pc = words[pc_slot]};
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        register_set(registers, i, words[slots[i]]);
}

/* The words are a user_regs_struct (sys/user.h). */
static void load_user_registers(const uint64_t *words, struct registers *registers,
                                uint64_t *thread_pointer) {
    static const uint8_t SLOTS[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
    load(words, SLOTS, 16, registers);
    *thread_pointer = words[21]; /* fs_base */
}

/* The words are in the order of asm/perf_regs.h. */
static void load_sampled_registers(const uint64_t *words, struct registers *registers) {
    static const uint8_t SLOTS[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16};
    load(words, SLOTS, 8, registers);
}

/* mov rax, 15; syscall, as in glibc's __restore_rt */
static const uint8_t SIGRETURN[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};

static bool is_sigreturn(struct reader code, uint64_t pc) {
    uint8_t bytes[sizeof SIGRETURN];
    return reader_read(code, pc, bytes, sizeof bytes) &&
           memcmp(bytes, SIGRETURN, sizeof bytes) == 0;
}

static bool leave_signal_frame(struct reader code, struct reader stack,
                               struct registers *registers) {
    static const uint8_t SLOTS[] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7};
    const uint64_t mcontext_offset = 40; /* in the ucontext at sp (Linux's asm/sigframe.h) */
    uint64_t words[17];
    /* A perf sample finds a thread inside that call too. */
    if (!(is_sigreturn(code, registers->pc) ||
          is_sigreturn(code, registers->pc - sizeof SIGRETURN)) ||
        !reader_read(stack, register_get(registers, X86_RSP) + mcontext_offset, words,
                     sizeof words))
        return false;
    load(words, SLOTS, 16, registers);
    return true;
}

static bool leave_at_entry(struct reader stack, struct registers *registers) {
    uint64_t sp = register_get(registers, X86_RSP);
    register_set(registers, X86_RSP, sp + WORD);
    return sp && reader_word(stack, sp, &registers->pc);
}

bool x86_decode_at(struct reader code, uint64_t pc, struct x86_instruction *instruction) {
    uint8_t bytes[X86_MAX_LENGTH];
    size_t size = sizeof bytes;
    while (size && !reader_read(code, pc, bytes, size)) /* at the end of a mapping */
        size--;
    return x86_decode(bytes, size, instruction);
}

static bool follows_system_call(struct reader code, uint64_t pc) {
    uint16_t previous;
    return reader_read(code, pc - sizeof previous, &previous, sizeof previous) &&
           previous == 0x050f;
}

static bool follows_call(struct reader code, uint64_t pc, uint64_t *target) {
    static const uint8_t LENGTHS[] = {5, 2, 3, 6, 7, 4};
    uint8_t bytes[7];
    if (!reader_read(code, pc - sizeof bytes, bytes, sizeof bytes))
        return false;
    for (size_t i = 0; i < COUNT_OF(LENGTHS); i++) {
        struct x86_instruction in;
        if (!x86_decode(bytes + sizeof bytes - LENGTHS[i], LENGTHS[i], &in) ||
            in.length != LENGTHS[i] || in.map != X86_MAP_PLAIN)
            continue;
        *target = in.opcode == 0xe8 ? pc + (uint64_t)in.immediate : 0;
        if (in.opcode == 0xe8 || (in.opcode == 0xff && in.digit == 2))
            return true;
    }
    return false;
}

static struct frame_push find_frame_push(struct reader memory, struct range code) {
    /* push rbp; mov rbp, rsp, in both of its encodings */
    for (uint64_t pc = code.begin; pc + 4 <= code.end; pc++) {
        uint32_t bytes;
        if (!reader_read(memory, pc, &bytes, sizeof bytes))
            break;
        if (bytes == 0xec8b4855 || bytes == 0xe5894855)
            return (struct frame_push){.code = {pc, pc + 4}};
    }
    return (struct frame_push){0};
}

static const struct register_name REGISTER_NAMES[] = {
    {"r15", REGISTER_GENERAL, 15}, {"r14", REGISTER_GENERAL, 14}, {"r13", REGISTER_GENERAL, 13},
    {"r12", REGISTER_GENERAL, 12}, {"r11", REGISTER_GENERAL, 11}, {"r10", REGISTER_GENERAL, 10},
    {"r9", REGISTER_GENERAL, 9},   {"r8", REGISTER_GENERAL, 8},   {"rdi", REGISTER_GENERAL, 5},
    {"rsi", REGISTER_GENERAL, 4},  {"rbp", REGISTER_GENERAL, 6},  {"rbx", REGISTER_GENERAL, 3},
    {"rdx", REGISTER_GENERAL, 1},  {"rcx", REGISTER_GENERAL, 2},  {"rax", REGISTER_GENERAL, 0},
    {"rip", REGISTER_PC, 0},       {"cs", REGISTER_STATUS, 0},    {"rfl", REGISTER_STATUS, 1},
    {"rsp", REGISTER_GENERAL, 7},  {"ss", REGISTER_STATUS, 3},    {"fs", REGISTER_STATUS, 8},
    {"gs", REGISTER_STATUS, 9},    {"es", REGISTER_STATUS, 7},    {"ds", REGISTER_STATUS, 6},
    {"fsbase", REGISTER_BASE, 4},  {"gsbase", REGISTER_BASE, 5},  {0},
};

static const struct io_call IO_CALLS[] = {
    {0, SYS_read},
    {1, SYS_write},
    {7, SYS_ppoll},
    {17, SYS_pread64},
    {18, SYS_pwrite64},
    {19, SYS_readv},
    {20, SYS_writev},
    {40, SYS_sendfile},
    {42, SYS_connect},
    {43, SYS_accept},
    {44, SYS_sendto},
    {45, SYS_recvfrom},
    {46, SYS_sendmsg},
    {47, SYS_recvmsg},
    {72, SYS_fcntl},
    {73, SYS_flock},
    {219, SYS_restart_syscall},
    {271, SYS_ppoll},
    {288, SYS_accept4},
    {295, SYS_preadv},
    {296, SYS_pwritev},
    {299, SYS_recvmmsg},
    {307, SYS_sendmmsg},
    {-1, -1},
};

const struct arch ARCH_X86_64 = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .relative_relocation = R_X86_64_RELATIVE,
    .register_count = REGISTER_COUNT,
    .sp = X86_RSP,
    .fp = X86_RBP,
    .result_register = X86_RAX,
    .return_column = 16,
    .callee_saved = 1U << X86_RBX | 1U << X86_RBP | 0xf000,
    .red_zone = 128,
    .siginfo_offset = 304, /* after the ucontext, in Linux's rt_sigframe */
    /* As in templateInterpreterGenerator_x86.cpp, frame_x86.hpp and c1_Runtime1_x86.cpp. */
    .method_register = X86_RBX,
    .bcp_register = 13,
    .exception_pc_register = X86_RDX,
    .port = {.mirror_slots = 1,
             .call_wrapper_slot = -6,
             .thaw_result_words = 4,
             .early_sender_sp_register = 13,
             .sender_sp_register = 13,
             .fp_encoding = 5,
             .zgc_forwarding_bytes = 184,
             .zgc_shift_follows_colour = true},
    .user_register_count = 27,
    .load_user_registers = load_user_registers,
    .first_status_register = 17,
    .register_names = REGISTER_NAMES,
    .call_number_word = 15, /* orig_rax */
    .call_argument_registers = {X86_RDI, X86_RSI, X86_RDX, 10, 8, 9},
    .io_calls = IO_CALLS,
    .futex_call = 202,
    .restart_call = 219,
    .pthread_mutex_size = 40,
    .sampled_registers = 0xff01ff, /* all but the flags and the segments */
    .load_sampled_registers = load_sampled_registers,
    .follows_call = follows_call,
    .follows_system_call = follows_system_call,
    .leave_at_entry = leave_at_entry,
    .leave_signal_frame = leave_signal_frame,
    .find_frame_push = find_frame_push,
    .simulate = x86_simulate,
    .replay = x86_replay,
    .capstone = {CS_ARCH_X86, CS_MODE_64, CS_OPT_SYNTAX_ATT},
    .read_operands = x86_read_operands,
    .outline = x86_outline,
    .leftover = x86_leftover,
};
