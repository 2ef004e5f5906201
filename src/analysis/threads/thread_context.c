#include "analysis/threads/thread_context.h"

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

static void add_context(struct inspection *inspection, const struct thread_stack *thread,
                        struct thread_contexts *contexts) {
    struct thread_context *context = &contexts->items[contexts->count++];
    context->thread = thread;
    const struct target_thread *os =
        &inspection->capture->threads.items[thread - inspection->threads].os;
    for (const struct register_name *name = inspection->view->arch->register_names; name->name;
         name++) {
        struct register_value *slot = &context->registers[context->count++];
        *slot = read_register(os, name);
        if (!slot->is_known || !slot->value || name->group == REGISTER_STATUS)
            continue;
        struct location *location = &contexts->locations[contexts->location_count++];
        *location = classify(&inspection->classifier, slot->value);
        slot->location = location;
    }
}

bool read_thread_contexts(struct inspection *inspection,
                          bool (*select)(const struct thread_stack *thread, void *context),
                          void *context, struct thread_contexts *contexts) {
    size_t room = 1;
    for (size_t i = 0; i < inspection->thread_count; i++)
        room += select(&inspection->threads[i], context);
    struct arena *arena = inspection->view->arena;
    *contexts = (struct thread_contexts){
        .items = arena_array(arena, room, sizeof *contexts->items),
        .locations = arena_array(arena, room * MAX_USER_REGISTERS, sizeof *contexts->locations)};
    if (!contexts->items || !contexts->locations)
        return false;
    for (size_t i = 0; i < inspection->thread_count; i++)
        if (select(&inspection->threads[i], context))
            add_context(inspection, &inspection->threads[i], contexts);
    return true;
}
