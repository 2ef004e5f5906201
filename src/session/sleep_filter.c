#include "session/sleep_filter.h"

#include "native/cfi.h"

#define EXAMINED_BYTES 512
#define MAX_STEPS 8
/* With some C libraries no thread can be left asleep, and asking about each would waste time. */
#define MAX_FAILURES_IN_A_ROW 8

struct filter {
    struct view *view;
    unsigned failures;
    uint64_t saving_pc; /* where the top frame itself has saved the frame pointer */
    size_t stack_count;
    struct range stacks[]; /* of Java threads, sorted. Others need their thread pointer read. */
};

/* Frames further up are found through the frame pointer, so one of the first must have saved it. */
static bool recovers_frame_pointer(struct filter *filter, uint64_t pc, uint64_t sp) {
    if (pc == filter->saving_pc)
        return true;
    struct view *view = filter->view;
    struct target *target = view->memory.target;
    uint8_t bytes[EXAMINED_BYTES];
    struct span top = target_read_span(target, sp, bytes, sizeof bytes);
    struct registers registers = {.pc = pc}, caller;
    register_set(&registers, target->arch->sp, sp);
    struct step step = {.arch = target->arch, .registers = &registers, .memory = span_reader(&top)};
    for (unsigned i = 0; i < MAX_STEPS; i++, step.at_return_address = true) {
        if (cfi_step(view->jvm->modules, &step, &caller) != STEP_CALLER)
            return false;
        if (register_known(&caller, target->arch->fp)) {
            filter->saving_pc = i ? filter->saving_pc : pc;
            return true;
        }
        registers = caller;
    }
    return false;
}

static enum sleep_verdict decide(void *context, uint64_t pc, uint64_t sp) {
    struct filter *filter = context;
    if (!find_containing(filter->stacks, filter->stack_count, sizeof(struct range), sp))
        return STOP_THIS_THREAD;
    if (!recovers_frame_pointer(filter, pc, sp))
        return ++filter->failures < MAX_FAILURES_IN_A_ROW ? STOP_THIS_THREAD : STOP_ALL_THE_REST;
    filter->failures = 0;
    return LEAVE_ASLEEP;
}

struct sleep_filter sleep_filter_for(struct view *view, const struct capture *prepared) {
    size_t count = prepared->java.list.count;
    struct filter *filter = arena_alloc(view->arena, sizeof *filter + count * sizeof(struct range));
    if (!filter)
        return (struct sleep_filter){0};
    filter->view = view;
    filter->stack_count = count;
    for (size_t i = 0; i < count; i++)
        filter->stacks[i] = prepared->java.list.items[i].stack;
    sort_by_address(filter->stacks, count, sizeof(struct range));
    return (struct sleep_filter){decide, filter};
}
