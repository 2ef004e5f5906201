/* The input is a few options, and then bytes that serve as both the code and the stack. */
#include "arch/lookahead.h"
#include "fuzz.h"

#define MAX_STEPS 400

struct client {
    const struct arch *arch;
    unsigned accepted_exits, offers;
    uint64_t frame_bytes;
    bool has_accepted;
};

static uint64_t frame_bytes_at(void *context, uint64_t pc) {
    const struct client *client = context;
    return pc % 2 ? client->frame_bytes : 0;
}

static bool accept(void *context, enum lookahead_exit exit, struct registers *caller) {
    struct client *client = context;
    assert(!client->has_accepted && ++client->offers <= 4 * MAX_STEPS);
    assert(register_known(caller, client->arch->sp));
    client->has_accepted = client->accepted_exits & exit;
    return client->has_accepted;
}

static void read_around(const struct arch *arch, struct fuzz_memory *code,
                        struct fuzz_memory *stack, struct registers registers) {
    uint64_t target;
    struct range bounds = fuzz_range(code);
    arch->follows_call(fuzz_reader(code), registers.pc, &target);
    arch->leave_signal_frame(fuzz_reader(code), fuzz_reader(stack), &registers);
    struct range push = arch->find_frame_push(fuzz_reader(code), bounds).code;
    assert(!range_size(push) || (push.begin >= bounds.begin && push.end <= bounds.end));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor input = cursor_over(data, size);
    struct fuzz_memory code = {.address = 0x400000}, stack = {.address = 0x7ffd0000};
    uint8_t options = cursor_byte(&input);
    struct client client = {.arch = options & 1 ? &ARCH_AARCH64 : &ARCH_X86_64,
                            .accepted_exits = cursor_byte(&input)};
    client.frame_bytes = cursor_byte(&input) * WORD;
    struct registers start = fuzz_registers(&input, &stack), caller;
    start.pc = code.address + cursor_byte(&input);
    code.bytes = stack.bytes = input;

    struct lookahead query = {.arch = client.arch,
                              .code = fuzz_reader(&code),
                              .stack = fuzz_reader(&stack),
                              .bounds = fuzz_range(&code),
                              .max_steps = MAX_STEPS,
                              .exits = ~0U,
                              .anchor_slot = options & 16 ? stack.address : 0,
                              .anchored_frame_bytes = client.frame_bytes,
                              .stop_at_calls = options & 2,
                              .entry = options & 4 ? code.address : 0,
                              .frame_bytes_at = options & 8 ? frame_bytes_at : NULL,
                              .accept = accept,
                              .context = &client};
    bool found = lookahead_find_caller(&query, &start, &caller);
    assert(found == client.has_accepted);
    read_around(client.arch, &code, &stack, start);
    return 0;
}
