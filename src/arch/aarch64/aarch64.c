#include "arch/aarch64/aarch64.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <sys/syscall.h>

#if CS_API_MAJOR >= 6
#define CAPSTONE_AARCH64 CS_ARCH_AARCH64
#else
#define CAPSTONE_AARCH64 CS_ARCH_ARM64
#endif

#define REGISTER_COUNT 32

/* NT_PRSTATUS, a sigcontext and a perf sample all hold x0 to x30, sp and pc in that order. */
static void load(const uint64_t *words, struct registers *registers) {
    *registers = (struct registers){.pc = words[REGISTER_COUNT], .known = UINT32_MAX};
    memcpy(registers->value, words, REGISTER_COUNT * WORD);
}

static void load_user_registers(const uint64_t *words, struct registers *registers,
                                uint64_t *thread_pointer) {
    load(words, registers);
    *thread_pointer = 0;
}

static bool is_sigreturn(struct reader code, uint64_t pc) {
    uint64_t instructions;
    return reader_word(code, pc, &instructions) &&
           instructions == 0xd4000001d2801168; /* mov x8, #139; svc 0 */
}

/* The general registers come first, so vector state of any size does not move them. */
static bool leave_signal_frame(struct reader code, struct reader stack,
                               struct registers *registers) {
    const uint64_t x0_offset = 312; /* in the rt_sigframe at sp (Linux's arm64/kernel/signal.c) */
    uint64_t words[REGISTER_COUNT + 1];
    bool is_in_trampoline = false; /* a perf sample finds a thread inside its call too */
    for (uint64_t done = 0; done <= 2 && !is_in_trampoline; done++)
        is_in_trampoline = is_sigreturn(code, registers->pc - done * A64_INSTRUCTION_SIZE);
    if (!is_in_trampoline ||
        !reader_read(stack, register_get(registers, A64_SP) + x0_offset, words, sizeof words))
        return false;
    load(words, registers);
    return true;
}

static bool follows_system_call(struct reader code, uint64_t pc) {
    const uint32_t svc = 0xd4000001;
    uint32_t previous;
    return a64_fetch(code, pc - A64_INSTRUCTION_SIZE, &previous) && previous == svc;
}

static bool leave_at_entry(struct reader stack, struct registers *registers) {
    (void)stack;
    registers->pc = register_get(registers, A64_LR);
    register_forget(registers, A64_LR);
    return registers->pc != 0;
}

#define BTI_C 0xd503245f

static bool is_adrp_x16(uint32_t in) {
    return (in & 0x9f00001f) == 0x90000010;
}

/* ldr x17, [x16, #n] */
static bool is_load_of_x17(uint32_t in) {
    return (in & 0xffc003ff) == 0xf9400211;
}

static bool is_in_linker_stub(uint32_t in) {
    const uint32_t autia1716 = 0xd503219f;
    return in == BTI_C || in == autia1716 || is_adrp_x16(in) || is_load_of_x17(in) ||
           (in & 0xffc003ff) == 0x91000210; /* add x16, x16, #n */
}

/* A PLT entry or a veneer. The PLT's first entry, which binds lazily, begins with a push. */
static bool leave_linker_stub(struct reader code, struct registers *registers) {
    const uint32_t br_x16 = 0xd61f0200, br_x17 = 0xd61f0220, push_x16_lr = 0xa9bf7bf0;
    const uint64_t longest = 5 * (uint64_t)A64_INSTRUCTION_SIZE;
    uint64_t begin = registers->pc, end = registers->pc;
    uint32_t last = 0, before = 0;
    while (a64_fetch(code, end, &last) && (is_in_linker_stub(last) || last == push_x16_lr) &&
           end - begin < longest)
        end += A64_INSTRUCTION_SIZE;
    while (a64_fetch(code, begin - A64_INSTRUCTION_SIZE, &before) && is_in_linker_stub(before) &&
           end - begin < longest)
        begin -= A64_INSTRUCTION_SIZE;
    if ((last != br_x16 && last != br_x17) || end - begin < 2 * (uint64_t)A64_INSTRUCTION_SIZE)
        return false;
    if (before == push_x16_lr)
        register_set(registers, A64_SP, register_get(registers, A64_SP) + 2 * WORD);
    return leave_at_entry(code, registers);
}

/* A far call goes to a trampoline that holds the address (MacroAssembler::emit_trampoline_stub). */
static uint64_t beyond_trampoline(struct reader code, uint64_t target) {
    const uint64_t load_and_jump = 0xd61f010058000048; /* ldr x8, .+8; br x8 */
    uint64_t words[2];
    return reader_read(code, target, words, sizeof words) && words[0] == load_and_jump ? words[1]
                                                                                       : target;
}

static uint64_t beyond_linker_stub(struct reader code, uint64_t address) {
    uint32_t page, load;
    uint64_t pc = address, function;
    if (a64_fetch(code, pc, &page) && page == BTI_C)
        pc += A64_INSTRUCTION_SIZE;
    if (!a64_fetch(code, pc, &page) || !a64_fetch(code, pc + A64_INSTRUCTION_SIZE, &load) ||
        !is_adrp_x16(page) || !is_load_of_x17(load))
        return address;
    uint64_t pages = a64_relative(page, 0, 5, 19) + (page >> 29 & 3);
    uint64_t slot = align_down(pc, 4 * KIB) + pages * 4 * KIB + (load >> 10 & 0xfff) * WORD;
    return reader_word(code, slot, &function) ? function : address;
}

static bool follows_call(struct reader code, uint64_t pc, uint64_t *target) {
    uint64_t call = pc - A64_INSTRUCTION_SIZE;
    uint32_t in;
    if (!a64_fetch(code, call, &in))
        return false;
    bool is_bl = in >> 26 == 0x25;
    bool is_blr = (in & 0xfefff000) == 0xd63f0000; /* also with authentication */
    *target = is_bl ? beyond_trampoline(code, a64_relative(in, call, 0, 26)) : 0;
    return is_bl || is_blr;
}

static bool is_store_pair_at_sp(uint32_t in, unsigned first) {
    return (in & 0xffc003ff) == (0xa90003e0 | first);
}

/* generate_fixed_frame reserves the whole frame, stores the record, and the sender's sp last. */
static struct frame_push find_frame_push(struct reader memory, struct range code) {
    const unsigned zero = 31;
    struct frame_push push = {0};
    uint32_t in;
    for (uint64_t pc = align_up(code.begin, A64_INSTRUCTION_SIZE);
         pc + A64_INSTRUCTION_SIZE <= code.end && a64_fetch(memory, pc, &in);
         pc += A64_INSTRUCTION_SIZE) {
        uint64_t offset = a64_field(in, 15, 7) * WORD;
        if (is_store_pair_at_sp(in, A64_FP) && a64_field(in, 10, 5) == A64_LR) {
            push = (struct frame_push){.code.begin = pc, .record_offset = offset};
        } else if (is_store_pair_at_sp(in, zero) && offset + 2 * WORD == push.record_offset) {
            push.code.end = pc + A64_INSTRUCTION_SIZE;
            return push;
        }
    }
    return (struct frame_push){0};
}

static const struct register_name REGISTER_NAMES[] = {
    {"r0", REGISTER_GENERAL, 0},
    {"r1", REGISTER_GENERAL, 1},
    {"r2", REGISTER_GENERAL, 2},
    {"r3", REGISTER_GENERAL, 3},
    {"r4", REGISTER_GENERAL, 4},
    {"r5", REGISTER_GENERAL, 5},
    {"r6", REGISTER_GENERAL, 6},
    {"r7", REGISTER_GENERAL, 7},
    {"r8", REGISTER_GENERAL, 8},
    {"r9", REGISTER_GENERAL, 9},
    {"r10", REGISTER_GENERAL, 10},
    {"r11", REGISTER_GENERAL, 11},
    {"r12", REGISTER_GENERAL, 12},
    {"r13", REGISTER_GENERAL, 13},
    {"r14", REGISTER_GENERAL, 14},
    {"r15", REGISTER_GENERAL, 15},
    {"r16", REGISTER_GENERAL, 16},
    {"r17", REGISTER_GENERAL, 17},
    {"r18", REGISTER_GENERAL, 18},
    {"r19", REGISTER_GENERAL, 19},
    {"r20", REGISTER_GENERAL, 20},
    {"r21", REGISTER_GENERAL, 21},
    {"r22", REGISTER_GENERAL, 22},
    {"r23", REGISTER_GENERAL, 23},
    {"r24", REGISTER_GENERAL, 24},
    {"r25", REGISTER_GENERAL, 25},
    {"r26", REGISTER_GENERAL, 26},
    {"r27", REGISTER_GENERAL, 27},
    {"r28", REGISTER_GENERAL, 28},
    {"r29", REGISTER_GENERAL, 29},
    {"lr", REGISTER_GENERAL, 30},
    {"sp", REGISTER_GENERAL, 31},
    {"pc", REGISTER_PC, 0},
    {"pstate", REGISTER_STATUS, 0},
    {0},
};

static const struct io_call IO_CALLS[] = {
    {25, SYS_fcntl},
    {32, SYS_flock},
    {63, SYS_read},
    {64, SYS_write},
    {65, SYS_readv},
    {66, SYS_writev},
    {67, SYS_pread64},
    {68, SYS_pwrite64},
    {69, SYS_preadv},
    {70, SYS_pwritev},
    {71, SYS_sendfile},
    {73, SYS_ppoll},
    {128, SYS_restart_syscall},
    {202, SYS_accept},
    {203, SYS_connect},
    {206, SYS_sendto},
    {207, SYS_recvfrom},
    {211, SYS_sendmsg},
    {212, SYS_recvmsg},
    {242, SYS_accept4},
    {243, SYS_recvmmsg},
    {269, SYS_sendmmsg},
    {-1, -1},
};

const struct arch ARCH_AARCH64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .relative_relocation = R_AARCH64_RELATIVE,
    .register_count = REGISTER_COUNT,
    .sp = A64_SP,
    .fp = A64_FP,
    .result_register = 0,
    .return_column = A64_LR,
    .vector_granules_column = 46,
    .callee_saved = 0x3ff80000, /* x19 to x29 */
    /* As in assembler_aarch64.hpp, frame_aarch64.hpp and c1_Runtime1_aarch64.cpp. */
    .method_register = 12,
    .bcp_register = 22,
    .exception_pc_register = 3,
    .port = {.mirror_slots = 2,
             .zgc_forwarding_bytes = 192,
             .call_wrapper_slot = -8,
             .leaf_call_words = 2,
             .thaw_result_words = 2,
             .early_sender_sp_register = 13,
             .sender_sp_register = 19,
             .fp_encoding = 29},
    .user_register_count = 34,
    .load_user_registers = load_user_registers,
    .first_status_register = 33,
    .register_names = REGISTER_NAMES,
    .call_number_word = 8,
    .call_argument_registers = {0, 1, 2, 3, 4, 5},
    .io_calls = IO_CALLS,
    .futex_call = 98,
    .restart_call = 128,
    .pthread_mutex_size = 48,
    .sampled_registers = ((uint64_t)1 << (REGISTER_COUNT + 1)) - 1,
    .load_sampled_registers = load,
    .thread_pointer_set = NT_ARM_TLS,
    .signature_mask_set = NT_ARM_PAC_MASK,
    .vector_length_set = NT_ARM_SVE,
    .signing_capability = 1U << 30, /* HWCAP_PACA */
    .signable_bits = ((uint64_t)1 << 55) - 1,
    .follows_call = follows_call,
    .beyond_linker_stub = beyond_linker_stub,
    .follows_system_call = follows_system_call,
    .leave_at_entry = leave_at_entry,
    .leave_linker_stub = leave_linker_stub,
    .leave_signal_frame = leave_signal_frame,
    .find_frame_push = find_frame_push,
    .simulate = a64_simulate,
    .replay = a64_replay,
    .instruction_size = A64_INSTRUCTION_SIZE,
    .capstone = {CAPSTONE_AARCH64, CS_MODE_ARM, 0},
    .read_operands = a64_read_operands,
    .outline = a64_outline,
};
