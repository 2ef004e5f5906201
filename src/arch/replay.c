#include "arch/replay.h"

#define MAX_STEPS 20000

void replay_store(struct replay *replay, struct known_value address, size_t size,
                  struct known_value value) {
    for (size_t done = 0; address.known && done < size; done += WORD)
        replay->store(replay->context, address.bits + done, MIN(size, WORD), value);
}

bool replay_function(const struct arch *arch, struct reader code, struct reader memory,
                     uint64_t entry, struct replay *replay) {
    const uint64_t any_sp = UINT64_C(1) << 62;
    const struct lookahead query = {.arch = arch, .code = code, .stack = memory};
    struct lookahead_machine *machine = &replay->machine;
    *machine = (struct lookahead_machine){.query = &query, .registers.pc = entry};
    register_set(&machine->registers, arch->sp, any_sp);
    for (unsigned steps = 0; steps < MAX_STEPS; steps++) {
        machine->flow = FLOW_NEXT;
        arch->replay(replay);
        if (machine->flow == FLOW_CALL)
            machine->registers.known &= arch->callee_saved | 1U << arch->sp;
        else if (machine->flow == FLOW_JUMP)
            machine->registers.pc = machine->target.bits;
        else if (machine->flow != FLOW_NEXT && machine->flow != FLOW_BRANCH)
            break;
    }
    machine->query = NULL;
    return machine->flow == FLOW_RETURN;
}
