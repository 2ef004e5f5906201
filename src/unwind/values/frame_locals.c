#include "unwind/values/frame_locals.h"

#include "hotspot/classes/methods.h"
#include "hotspot/code/oop_maps.h"
#include "hotspot/code/stubs.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/objects/objects.h"
#include "unwind/values/variable_values.h"

/* A limit on all that a request reads, since long strings can make that a lot. */
#define MAX_RESULT_BYTES (1024 * MIB)
#define MAX_HANDLES 257

#define BETWEEN_SAFEPOINTS                                                                         \
    "compiled code records its variables only at safepoints, and this pc is between two"
#define IN_TRANSITION "the frame is being entered, left or replaced"

static const char MAY_BE_OPTIMIZED_AWAY[] = "or optimized away";

/* The variables of one frame, while they are being read. */
struct reading {
    struct walk *walk;
    const struct frame *frame;
    const struct declared_variables *declared;
    struct variable_value *values;
    struct frame_locals *result;
};

/* Frames that no step has given their locals get an entry all the same. */
static bool pad_locals(struct walk *walk) {
    struct walker *walker = walk->walker;
    while (walker->locals.count < walker->frames.count) {
        const struct java_method *method = walker->frames.items[walker->locals.count].site->method;
        struct frame_locals *locals = ARRAY_PUSH(&walker->locals);
        if (!locals)
            return walk_no_memory(walk);
        if (method)
            locals->unknown =
                method->is_native ? "the VM has no record of them here" : IN_TRANSITION;
    }
    return true;
}

/* False, with the reason in the result, if the frame's variables cannot even be listed. */
static bool begin_reading(struct walk *walk, size_t index, const char *obstacle,
                          struct reading *reading) {
    struct view *view = walk->view;
    const struct frame *frame = &walk->walker->frames.items[index];
    struct frame_locals *result = &walk->walker->locals.items[index];
    if (!frame->site->method)
        return false;
    result->unknown = obstacle         ? obstacle
                      : frame->guessed ? "the frame was found by a guess"
                      : frame->site->bci < 0 && !frame->site->method->is_native ? IN_TRANSITION
                      : view->arena->size > MAX_RESULT_BYTES
                          ? "the limit is 1 GiB of values in a dump"
                          : NULL;
    if (result->unknown)
        return false;
    const struct declared_variables *declared = sites_variables(walk->view, frame->site);
    struct variable_value *values =
        declared ? arena_array(view->arena, declared->count + 1, sizeof *values) : NULL;
    *result = values ? (struct frame_locals){values, declared->count, declared->unknown}
                     : (struct frame_locals){.unknown = "out of memory"};
    *reading = (struct reading){walk, frame, declared, values, result};
    return !result->unknown;
}

/* JNI's DeleteLocalRef clears an argument where the frame keeps it (JNIHandles::destroy_local). */
static struct variable_value
native_argument(struct walk *walk, const struct java_variable *variable, struct frame_word word) {
    struct variable_value found = value_of_word(walk, variable, word);
    if (found.state == VARIABLE_KNOWN && found.value.type == 'L' && !found.value.bits)
        found.note = "or released by the native code";
    return found;
}

static struct variable_value interpreted_value(const struct reading *reading,
                                               const struct declared_variable *declared,
                                               uint64_t first) {
    struct walk *walk = reading->walk;
    const struct java_variable *variable = &declared->variable;
    if (!declared->is_sure)
        return unknown_value(variable, "its slot may hold a stale value, or one of another type");
    if (declared->is_being_set && is_running(walk))
        return unknown_value(variable, "it may be being assigned");
    struct frame_word word = {.is_narrow = walk->has_narrow_oops};
    uint64_t slot = variable->index + takes_two_slots(*variable->signature);
    if (!reader_word(walk->stack, first - slot * WORD, &word.bits))
        return unknown_value(variable, "its slot cannot be read");
    if (reading->frame->site->method->is_native)
        return native_argument(walk, variable, word);
    /* Deoptimisation puts zeros in the dead variables (runtime/vframeArray.cpp). */
    struct variable_value found = value_of_word(walk, variable, word);
    bool is_zero =
        found.state == VARIABLE_KNOWN && (found.value.type == 'L' ? !found.value.bits : !word.bits);
    if (is_zero && variable->role == ROLE_THIS)
        found.state = VARIABLE_OPTIMIZED_AWAY;
    else if (is_zero && declared->may_be_dead && walk->view->layout->is_compiling)
        found.note = MAY_BE_OPTIMIZED_AWAY;
    return found;
}

/* Only within a bytecode does the register say which one a running frame is at. */
static bool has_sure_bci(struct walk *walk) {
    if (!is_running(walk))
        return true;
    const struct named_code *codelet = codelet_at(walk->view, walk->registers.pc);
    return codelet && codelet->bytecode >= 0 &&
           register_known(&walk->registers, walk->arch->bcp_register);
}

bool add_interpreted_locals(struct walk *walk) {
    struct reading reading;
    if (!pad_locals(walk))
        return false;
    uint64_t first = first_interpreted_local(walk);
    bool is_sound = first && has_sure_bci(walk);
    if (begin_reading(walk, walk->walker->frames.count - 1, is_sound ? NULL : IN_TRANSITION,
                      &reading))
        for (size_t i = 0; i < reading.declared->count; i++)
            reading.values[i] = interpreted_value(&reading, &reading.declared->items[i], first);
    return true;
}

/*
 * A wrapper keeps the references that came in registers in their order, then the mirror for a
 * static method (SharedRuntime::generate_native_wrapper). The others stay in its caller's frame,
 * further up. False if the map is not like that.
 */
static bool find_handles(const struct reading *reading, const struct blob *blob,
                         uint64_t offsets[MAX_HANDLES]) {
    const struct java_method *method = reading->frame->site->method;
    size_t wanted = 0, own = 0;
    for (size_t i = 0; i < reading->declared->count; i++)
        wanted += slot_type(*reading->declared->items[i].variable.signature) == 'L';
    bool is_static = method->access_flags & ACCESS_STATIC;
    /* Continuation's wrappers have layouts of their own (gen_continuation_enter). */
    if (strcmp(method->class_name, NAME_CONTINUATION_CLASS) == 0 ||
        oop_map_references(reading->walk->view, blob, reading->frame->pc, offsets, MAX_HANDLES) !=
            wanted + is_static)
        return false;
    if (!is_static)
        return true;
    while (own <= wanted && offsets[own] < blob->info.frame_bytes)
        own++;
    if (own)
        memmove(&offsets[own - 1], &offsets[own], (wanted + 1 - own) * sizeof *offsets);
    return own;
}

static void read_wrapper(const struct reading *reading, const struct blob *blob) {
    struct walk *walk = reading->walk;
    uint64_t offsets[MAX_HANDLES];
    bool has_handles = !is_running(walk) && find_handles(reading, blob, offsets);
    for (size_t i = 0, handle = 0; i < reading->declared->count; i++) {
        const struct java_variable *variable = &reading->declared->items[i].variable;
        struct frame_word word;
        if (slot_type(*variable->signature) != 'L')
            reading->values[i] = unknown_value(variable, "only the native code has it");
        else if (has_handles &&
                 read_scope_value(
                     walk, (struct scope_value){VALUE_IN_FRAME, FORM_REFERENCE, offsets[handle++]},
                     &word))
            reading->values[i] = native_argument(walk, variable, word);
        else
            reading->values[i] = unknown_value(variable, "the wrapper has no record of it here");
    }
}

static void read_scope(const struct reading *reading, const struct blob *blob,
                       const struct scope *scope) {
    struct scope_values values = scope_values_open(reading->walk->view, blob, scope->locals);
    if (reading->declared->count && values.count != reading->declared->slot_count) {
        *reading->result =
            (struct frame_locals){.unknown = "the compiler has recorded no variables at this pc"};
        return;
    }
    unsigned slot = 0;
    for (size_t i = 0; i < reading->declared->count; i++) {
        const struct declared_variable *declared = &reading->declared->items[i];
        const struct java_variable *variable = &declared->variable;
        for (; slot < variable->index; slot++)
            scope_values_next(&values);
        slot += 1 + takes_two_slots(*variable->signature);
        reading->values[i] = value_on_record(reading->walk, variable, &values, reading->frame->pc);
        if (slot > values.count ||
            (!declared->is_sure && reading->values[i].state != VARIABLE_OPTIMIZED_AWAY))
            reading->values[i] =
                unknown_value(variable, "its slot may hold a value of another type");
    }
}

bool add_compiled_locals(struct walk *walk, const struct place *place) {
    if (!pad_locals(walk))
        return false;
    const struct blob *blob = place->blob;
    size_t first = walk->walker->frames.count - place->count;
    const struct frame *frame = &walk->walker->frames.items[first];
    struct reading reading;
    if (blob->nmethod.is_native_wrapper) {
        if (begin_reading(walk, first, NULL, &reading))
            read_wrapper(&reading, blob);
        return true;
    }
    /* A thread may also come to a call's return address by a jump, with other values. */
    bool is_at_safepoint = place->on_record && (walk->callee != CALLEE_NONE || frame->deoptimized);
    struct scope scopes[MAX_INLINING];
    const char *obstacle =
        !is_at_safepoint ? BETWEEN_SAFEPOINTS
        : place->lost_scopes || nmethod_decode_scopes(walk->view, blob,
                                                      nmethod_scope_at(walk->view, blob, frame->pc),
                                                      scopes) != place->count
            ? "the compiler's records cannot be read"
            : NULL;
    for (size_t i = 0; i < place->count; i++)
        if (begin_reading(walk, first + i, obstacle, &reading))
            read_scope(&reading, blob, &scopes[i]);
    return true;
}

/*
 * A frame has no mark of having been deoptimised. But then its method was compiled, or inlined
 * into a caller that was deoptimised with it. So this goes from the outermost frame inwards.
 */
static void trust_frames_never_compiled(struct walk *walk, const struct thread_stack *stack) {
    bool may_have_been_compiled = walk->stop_reason != STOP_ROOT; /* its callers are unknown */
    for (size_t depth = stack->frame_count; depth--;) {
        const struct site *site = stack->frames[depth].site;
        const struct frame_locals *locals = &walk->walker->locals.items[depth];
        if (site->kind == FRAME_INTERPRETED && site->method)
            may_have_been_compiled =
                may_have_been_compiled || method_may_have_been_compiled(walk->view, site->method);
        else if (site->kind != FRAME_STUB)
            may_have_been_compiled = site->kind == FRAME_UNKNOWN || site->kind == FRAME_INTERPRETED;
        for (size_t i = 0; !may_have_been_compiled && i < locals->count; i++)
            if (locals->items[i].note == MAY_BE_OPTIMIZED_AWAY)
                locals->items[i].note = NULL;
    }
}

void finish_locals(struct walk *walk, struct thread_stack *stack) {
    if (!stack->frame_count || !pad_locals(walk))
        return;
    trust_frames_never_compiled(walk, stack);
    stack->locals = arena_copy(walk->view->arena, walk->walker->locals.items,
                               stack->frame_count * sizeof *stack->locals);
}
