#include "arch/lookahead.h"

#include "base/address_map.h"

#define MAX_OPEN_BRANCHES 48

struct known_value machine_get(const struct lookahead_machine *machine, unsigned number) {
    return (struct known_value){register_get(&machine->registers, number),
                                register_known(&machine->registers, number)};
}

void machine_set(struct lookahead_machine *machine, unsigned number, struct known_value value) {
    if (value.known)
        register_set(&machine->registers, number, value.bits);
    else
        register_forget(&machine->registers, number);
}

struct known_value machine_load(const struct lookahead_machine *machine,
                                struct known_value address) {
    struct known_value value = {0};
    if (!address.known)
        return value;
    for (unsigned i = 0; i < machine->store_count; i++)
        if (machine->stores[i].address == address.bits)
            return machine->stores[i].value;
    value.known = reader_word(machine->query->stack, address.bits, &value.bits);
    return value;
}

void machine_store(struct lookahead_machine *machine, struct known_value address,
                   struct known_value value) {
    if (!address.known)
        return;
    unsigned i = 0;
    while (i < machine->store_count && machine->stores[i].address != address.bits)
        i++;
    if (i == MAX_PENDING_STORES) {
        machine->flow = FLOW_DEAD_END;
        return;
    }
    machine->stores[i].address = address.bits;
    machine->stores[i].value = value;
    machine->store_count = MAX(machine->store_count, i + 1);
}

void machine_store_elsewhere(struct lookahead_machine *machine, struct known_value address,
                             struct known_value value) {
    if (!address.known || !address.bits) /* a slot that is not given is 0 */
        return;
    if (address.bits == machine->query->anchor_slot)
        machine->anchored_sp = value.known ? value.bits : 0;
    if (address.bits == machine->query->exception_pc_slot)
        machine_store(machine, address, value);
}

struct search {
    const struct lookahead *query;
    struct address_map visited;
    struct lookahead_machine *open; /* the untried sides of branches */
    unsigned open_count, steps;
    struct registers *caller;
    bool found;
};

static bool read_simulated_word(void *context, uint64_t address, void *buffer, size_t size) {
    struct known_value value = machine_load(context, known(address));
    memcpy(buffer, &value.bits, MIN(size, sizeof value.bits));
    return value.known && size == WORD;
}

static void offer(struct search *search, enum lookahead_exit exit, struct registers caller) {
    const struct lookahead *query = search->query;
    caller.pc &= ~query->signature_mask;
    if (!search->found && register_known(&caller, query->arch->sp) && (query->exits & exit) &&
        query->accept(query->context, exit, &caller)) {
        *search->caller = caller;
        search->found = true;
    }
}

static void offer_as_entry(struct search *search, struct lookahead_machine *machine,
                           enum lookahead_exit exit) {
    struct registers caller = machine->registers;
    if (search->query->arch->leave_at_entry((struct reader){read_simulated_word, machine}, &caller))
        offer(search, exit, caller);
}

static void offer_as_return(struct search *search, const struct lookahead_machine *machine) {
    struct registers caller = machine->registers;
    caller.pc = machine->target.bits;
    if (!machine->target.known)
        return;
    offer(search, machine->flow == FLOW_RETURN ? EXIT_RETURN : EXIT_JUMP_BACK, caller);
    if (!machine->has_called)
        offer(search, EXIT_RESUME, caller);
}

static void offer_as_throw(struct search *search, const struct lookahead_machine *machine) {
    struct registers caller = machine->registers;
    caller.pc = register_get(&caller, search->query->arch->exception_pc_register);
    if (caller.pc)
        offer(search, EXIT_THROW, caller);
}

/* HotSpot's frames end in the saved fp and return address (frame::sender_for_compiled_frame). */
static void offer_above_frame(struct search *search, struct lookahead_machine machine,
                              struct known_value sp) {
    const struct arch *arch = search->query->arch;
    struct known_value pc = machine_load(&machine, known_plus(sp, -8));
    machine_set(&machine, arch->fp, machine_load(&machine, known_plus(sp, -16)));
    machine_set(&machine, arch->sp, sp);
    machine.registers.pc = pc.bits;
    if (pc.known)
        offer(search, EXIT_KNOWN_PLACE, machine.registers);
}

/* Returns whether the path goes on after the call. */
static bool pass_call(struct search *search, struct lookahead_machine *machine) {
    const struct lookahead *query = search->query;
    uint64_t frame_bytes =
        query->frame_bytes_at ? query->frame_bytes_at(query->context, machine->registers.pc) : 0;
    struct known_value sp = machine_get(machine, query->arch->sp);
    if (!frame_bytes && machine->anchored_sp) {
        frame_bytes = query->anchored_frame_bytes;
        sp = known(machine->anchored_sp);
    }
    if (frame_bytes)
        offer_above_frame(search, *machine, known_plus(sp, (int64_t)frame_bytes));
    machine->has_called = true;
    machine->registers.known &= query->arch->callee_saved | 1U << query->arch->sp;
    return !frame_bytes && !query->stop_at_calls;
}

/* Paths may meet with different stacks. A loop that pushes must still end, so two are let by. */
static bool visit(struct search *search, uint64_t pc, uint64_t sp) {
    const uint64_t *first_sp = address_map_get(&search->visited, pc);
    uint64_t key = first_sp ? ~pc : pc;
    if (first_sp && (*first_sp == sp || address_map_get(&search->visited, key)))
        return false;
    const uint64_t *kept = arena_copy(&search->visited.arena, &sp, sizeof sp);
    return kept && address_map_put(&search->visited, key, kept);
}

/* Returns whether the path goes on. */
static bool step(struct search *search, struct lookahead_machine *machine) {
    const struct lookahead *query = search->query;
    uint64_t pc = machine->registers.pc;
    if (query->goal && pc == query->goal) {
        offer(search, EXIT_GOAL, machine->registers);
        return false;
    }
    if (pc == query->entry || !range_contains(query->bounds, pc)) {
        offer_as_entry(search, machine, pc == query->entry ? EXIT_KNOWN_PLACE : EXIT_DIRECT_JUMP);
        return false;
    }
    if (!visit(search, pc, register_get(&machine->registers, query->arch->sp)))
        return false;

    machine->flow = FLOW_NEXT;
    query->arch->simulate(machine);
    switch (machine->flow) {
    case FLOW_NEXT:
        return range_contains(query->bounds, machine->registers.pc);
    case FLOW_BRANCH:
        if (search->open_count < MAX_OPEN_BRANCHES) {
            search->open[search->open_count] = *machine;
            search->open[search->open_count++].registers.pc = machine->target.bits;
        }
        return true;
    case FLOW_JUMP:
        machine->registers.pc = machine->target.bits;
        return true;
    case FLOW_CALL:
        return pass_call(search, machine) && range_contains(query->bounds, machine->registers.pc);
    case FLOW_INDIRECT_JUMP:
        offer_as_return(search, machine);
        offer_as_entry(search, machine, EXIT_INDIRECT_JUMP);
        offer_as_throw(search, machine);
        return false;
    case FLOW_RETURN:
        offer_as_return(search, machine);
        return false;
    case FLOW_DEAD_END:
        return false;
    }
    return false;
}

bool lookahead_is_frameless(const struct lookahead *query, struct range code) {
    const uint64_t any_sp = 1 << 20;
    struct lookahead_machine machine = {.query = query, .registers.pc = code.begin};
    register_set(&machine.registers, query->arch->sp, any_sp);
    for (unsigned steps = 0; machine.registers.pc < code.end; steps++) {
        machine.flow = FLOW_NEXT;
        query->arch->simulate(&machine);
        if (machine.flow == FLOW_RETURN)
            register_set(&machine.registers, query->arch->sp, any_sp);
        if (steps == query->max_steps || machine.flow == FLOW_CALL ||
            machine.flow == FLOW_DEAD_END ||
            register_get(&machine.registers, query->arch->sp) != any_sp)
            return false;
    }
    return machine.registers.pc == code.end;
}

bool lookahead_find_caller(const struct lookahead *query, const struct registers *start,
                           struct registers *caller) {
    AUTO_FREE struct lookahead_machine *open = reallocarray(NULL, MAX_OPEN_BRANCHES, sizeof *open);
    if (!open)
        return false;
    struct search search = {.query = query, .open = open, .open_count = 1, .caller = caller};
    open[0] = (struct lookahead_machine){.query = query, .registers = *start};
    while (search.open_count && !search.found) {
        struct lookahead_machine machine = open[--search.open_count];
        while (search.steps++ < query->max_steps && step(&search, &machine))
            ;
    }
    address_map_clear(&search.visited);
    return search.found;
}
