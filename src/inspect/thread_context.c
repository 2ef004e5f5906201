#include "inspect/thread_context.h"

static struct register_value read_register(const struct target_thread *thread,
                                           const struct register_name *name) {
    struct register_value found = {.name = name->name};
    switch (name->group) {
    case REGISTER_GENERAL:
        found.is_known = register_known(&thread->registers, name->number);
        found.value = register_get(&thread->registers, name->number);
        break;
    case REGISTER_PC:
        found.is_known = thread->stopped || thread->registers.pc;
        found.value = thread->registers.pc;
        break;
    case REGISTER_STATUS:
    case REGISTER_BASE:
        found.is_known = thread->stopped;
        found.value = thread->status_registers[name->number];
        break;
    }
    return found;
}

const struct thread_context *read_thread_context(struct inspection *inspection,
                                                 const struct thread_stack *thread) {
    struct thread_context *context = arena_alloc(&inspection->jvm->arena, sizeof *context);
    if (!context)
        return NULL;
    context->thread = thread;
    const struct target_thread *os =
        &inspection->snapshot->threads.items[thread - inspection->threads].os;
    for (const struct register_name *name = inspection->jvm->arch->register_names; name->name;
         name++) {
        struct register_value *slot = &context->registers[context->count++];
        *slot = read_register(os, name);
        if (slot->is_known && slot->value && name->group != REGISTER_STATUS)
            slot->location = classify(&inspection->classifier, slot->value);
    }
    return context;
}
