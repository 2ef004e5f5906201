/* What differs between processors, as tables chosen by the target's ELF machine. */
#pragma once

#include "arch/operands.h"
#include "arch/outline.h"
#include "arch/registers.h"
#include "base/reader.h"
#include "base/util.h"

/* The largest NT_PRSTATUS register set, in words. */
#define MAX_USER_REGISTERS 34

/* Those that follow the pc in that set: flags and the like, which no walk needs. */
#define MAX_STATUS_REGISTERS 10

enum register_group {
    REGISTER_GENERAL,
    REGISTER_PC,
    REGISTER_STATUS,
    REGISTER_BASE, /* numbered among the status registers, but it holds an address */
};

struct register_name {
    const char *name;
    enum register_group group;
    unsigned number; /* in its group */
};

struct lookahead_machine;
struct replay;

/* Instructions that store a frame record and point fp at it. */
struct frame_push {
    struct range code;      /* empty if there are none */
    uint64_t record_offset; /* from sp, once the first of them has run */
};

/* Choices of HotSpot's port that vmStructs omits. hotspot/layout/quirks.c picks a release's. */
struct hotspot_port {
    int mirror_slots;      /* that an interpreted frame has for the class mirror, with padding */
    int call_wrapper_slot; /* entry_frame_call_wrapper_offset, in words from fp */
    unsigned early_sender_sp_register, sender_sp_register; /* on the way into the interpreter */
    unsigned fp_encoding;          /* its number in instructions, which need not be DWARF's */
    unsigned leaf_call_words;      /* that call_VM_leaf pushes on an aligned stack */
    unsigned thaw_result_words;    /* in which a return barrier keeps a result, with padding */
    unsigned zgc_forwarding_bytes; /* sizeof(ZForwarding) from JDK 21; it embeds a lock */
    bool zgc_shift_follows_colour; /* else it is fixed, and the remap bits are inverted */
};

/* A system call in which a thread may wait for I/O. poll counts as ppoll, which every host has. */
struct io_call {
    long number, host_number;
};

struct arch {
    const char *name;
    uint16_t elf_machine;
    uint32_t relative_relocation; /* the type that only adds the load address */

    unsigned register_count;
    unsigned sp, fp;
    unsigned result_register;        /* of a system call */
    unsigned return_column;          /* where call frame information keeps the return address */
    unsigned vector_granules_column; /* the vector length in words, or 0 if it is fixed */
    uint32_t callee_saved;           /* in native code */
    uint64_t red_zone;               /* bytes below sp that code may use */

    uint64_t siginfo_offset; /* from sp, at the signal trampoline */

    /* Where HotSpot's interpreter keeps things. */
    unsigned method_register, bcp_register;
    unsigned exception_pc_register; /* on a jump to a handler: where the exception left the frame */
    struct hotspot_port port;

    /* `thread_pointer` becomes 0 if the set lacks it. */
    size_t user_register_count;
    void (*load_user_registers)(const uint64_t *words, struct registers *registers,
                                uint64_t *thread_pointer);
    size_t first_status_register;               /* its place in the set */
    const struct register_name *register_names; /* as jhsdb lists them; the last name is NULL */

    size_t call_number_word; /* in that set, after a system call */
    uint8_t call_argument_registers[6];
    const struct io_call *io_calls; /* up to a negative number */
    long futex_call, restart_call;  /* their numbers */
    unsigned pthread_mutex_size;    /* in glibc */

    /* The kernel's numbers for the registers that a perf event is to copy, as a mask. */
    uint64_t sampled_registers;
    void (*load_sampled_registers)(const uint64_t *words, struct registers *registers);

    /* The note types of further register sets, or 0. Only some processors have the last two. */
    uint32_t thread_pointer_set, signature_mask_set, vector_length_set;
    uint64_t signing_capability; /* the AT_HWCAP bit of a processor that signs return addresses */
    uint64_t signable_bits;      /* a signature takes those of them that no address needs */

    /* Whether a call ends at `pc`. Its target is given for a direct call, else 0. */
    bool (*follows_call)(struct reader code, uint64_t pc, uint64_t *target);
    /* Where a PLT entry leads; any other address stays. Only for those with a link register. */
    uint64_t (*beyond_linker_stub)(struct reader code, uint64_t address);

    /* Whether a system call ends at `pc`. */
    bool (*follows_system_call)(struct reader code, uint64_t pc);

    /* At a function's first instruction, turns its registers into the caller's. */
    bool (*leave_at_entry)(struct reader stack, struct registers *registers);

    /* Optional. The same anywhere in a linker's stub without unwind rules; false elsewhere. */
    bool (*leave_linker_stub)(struct reader code, struct registers *registers);

    /* At the kernel's signal trampoline, loads the interrupted registers. False anywhere else. */
    bool (*leave_signal_frame)(struct reader code, struct reader stack,
                               struct registers *registers);

    /* Where an entry of the interpreter first builds a frame. */
    struct frame_push (*find_frame_push)(struct reader memory, struct range code);

    /* Carries out one instruction for arch/lookahead.h. */
    void (*simulate)(struct lookahead_machine *machine);
    /* The same for arch/replay.h. */
    void (*replay)(struct replay *replay);

    struct {
        unsigned arch, mode, syntax; /* the last is 0 for its default */
    } capstone;
    void (*read_operands)(struct spelling instruction, const struct registers *registers,
                          struct operands *operands);
    unsigned instruction_size; /* 0 if it varies */
    void (*outline)(const uint8_t *bytes, size_t size, uint64_t pc, struct outline *outline);
    /* How many bytes of the longer instruction still follow the one at `site`. May be NULL. */
    unsigned (*leftover)(struct reader memory, struct patch_site site);
};

extern const struct arch ARCH_X86_64, ARCH_AARCH64;

/* NULL if unsupported. */
const struct arch *arch_for_machine(unsigned elf_machine);

/* The one this program runs on. */
const struct arch *arch_host(void);
