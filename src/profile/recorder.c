#include "profile/recorder.h"

#include <inttypes.h>
#include <limits.h>

#include "native/function_bounds.h"

void recorder_deinit(struct recorder *recorder) {
    address_map_clear(&recorder->frames);
}

static enum profile_kind kind_of(const struct jvm *jvm, const struct frame *frame) {
    switch (frame->site->kind) {
    case FRAME_INTERPRETED:
        return PROFILE_INTERPRETED;
    case FRAME_COMPILED:
        return PROFILE_COMPILED;
    case FRAME_INLINED:
        return PROFILE_INLINED;
    case FRAME_STUB:
        return PROFILE_STUB;
    case FRAME_NATIVE:
    case FRAME_SIGNAL:
        return range_contains(jvm->libjvm->range, frame->pc) ? PROFILE_VM : PROFILE_NATIVE;
    case FRAME_JAVA:
    case FRAME_KERNEL:
    case FRAME_UNKNOWN:
        break;
    }
    return PROFILE_UNKNOWN;
}

/* So that the samples in a function without a symbol add up, whatever their pcs. */
static uint64_t function_offset(struct debuggee *debuggee, const struct frame *frame,
                                bool at_return_address) {
    uint64_t pc = frame->pc - at_return_address;
    const struct module *module = modules_at(&debuggee->modules, pc);
    AUTO_MEMORY struct memory memory = {.target = debuggee->target};
    uint64_t start = module ? module_function_bounds(module, &memory, pc).begin : 0;
    return start ? start - module->bias : frame->site->module_offset;
}

static uint32_t frame_index(struct recorder *recorder, const struct frame *frame, bool is_caller) {
    struct debuggee *debuggee = recorder->walker->debuggee;
    const struct site *site = frame->site;
    const struct profile_frame *known = address_map_get(&recorder->frames, (uintptr_t)site);
    if (known)
        return known->index;
    char unnamed[NAME_MAX + sizeof "+0x" + 16] = "[unknown]";
    if (!site->name && site->module)
        (void)snprintf(unnamed, sizeof unnamed, "%s+0x%" PRIx64, site->module,
                       function_offset(debuggee, frame, is_caller));
    uint32_t index =
        profile_frame(recorder->profile,
                      (struct profile_frame){site->name ?: unnamed, kind_of(&debuggee->jvm, frame),
                                             site->module, site->file, .line = site->line});
    if (index != NOT_IN_PROFILE)
        address_map_put(&recorder->frames, (uintptr_t)site, recorder->profile->frames.items[index]);
    return index;
}

struct recorded record_stack(struct recorder *recorder, const struct thread_stack *stack) {
    if (recorder->generation != recorder->walker->generation)
        address_map_clear(&recorder->frames);
    recorder->generation = recorder->walker->generation;
    uint32_t node = stack->complete ? 0 : record_mark(recorder, INCOMPLETE_MARK);
    for (size_t depth = stack->frame_count; depth-- > 0;) {
        const struct frame *frame = &stack->frames[depth];
        bool is_caller = depth && frame[-1].site->kind != FRAME_SIGNAL;
        node = profile_child(recorder->profile, node, frame_index(recorder, frame, is_caller));
    }
    return (struct recorded){node, !stack->complete};
}

struct recorded record_below(struct recorder *recorder, const struct thread_stack *stack,
                             const char *top) {
    struct thread_stack callers = *stack;
    if (stack->frame_count) {
        callers.frames++;
        callers.frame_count--;
        callers.complete = stack->stop_reason == STOP_GAP;
    }
    for (size_t i = 0; i < callers.frame_count; i++)
        callers.complete &= callers.frames[i].site->kind != FRAME_UNKNOWN;
    struct recorded recorded = record_stack(recorder, &callers);
    struct profile_frame mark = {.name = top, .kind = PROFILE_NATIVE};
    recorded.node =
        profile_child(recorder->profile, recorded.node, profile_frame(recorder->profile, mark));
    return recorded;
}

uint32_t record_mark(struct recorder *recorder, const char *name) {
    struct profile_frame mark = {.name = name, .kind = PROFILE_UNKNOWN};
    return profile_child(recorder->profile, 0, profile_frame(recorder->profile, mark));
}
