#include "hotspot/classes/rewriting.h"

#include <fnmatch.h>

#include "hotspot/classes/methods.h"
#include "hotspot/code/stubs.h"
#include "hotspot/layout/class_layout.h"

#define MAX_BREAKPOINTS 65536

unsigned opcode_under_breakpoint(struct view *view, const struct java_method *method,
                                 unsigned bci) {
    const struct breakpoint_layout *layout = breakpoint_layout_of(view->layout);
    uint64_t signature_index = view_pointer(view, method_constant_part(view, method),
                                            view->layout->field.constant_method_signature);
    uint64_t next = layout->missing ? 0 : view_pointer(view, method->class_address, layout->first);
    for (size_t i = 0; next && i < MAX_BREAKPOINTS; i++) {
        struct record record = view_record(view, next);
        uint64_t opcode = record_get(&record, layout->opcode);
        if (record_get(&record, layout->bci) == bci &&
            record_get(&record, layout->name_index) == method->name_index &&
            record_get(&record, layout->signature_index) == signature_index && !record.failed)
            return opcode <= UINT8_MAX ? (unsigned)opcode : OP_BREAKPOINT;
        next = record_get(&record, layout->next);
    }
    return OP_BREAKPOINT;
}

/* Releases number the VM's own opcodes differently, but the interpreter names them. */
static const char *name_in_interpreter(struct view *view, unsigned opcode) {
    codelet_at(view, view->jvm->interpreter.begin);
    for (size_t i = view->jvm->codelets.count; i--;)
        if (view->jvm->codelets.items[i].bytecode == (int)opcode)
            return view->jvm->codelets.items[i].name;
    return "";
}

static enum opcode original_of(const char *name) {
    /* An opcode that stands for a pair leaves the second instruction as it was (bytecodes.cpp). */
    static const struct {
        const char *pattern;
        enum opcode original;
    } REWRITTEN[] = {
        {"*fast_*getfield", OP_GETFIELD},
        {"*fast_*putfield", OP_PUTFIELD},
        {"*fast_aload_0", OP_ALOAD_0},
        {"fast_?access_0", OP_ALOAD_0},
        {"*fast_iload*", OP_ILOAD},
        {"fast_icaload", OP_ILOAD},
        {"fast_aldc", OP_LDC},
        {"fast_aldc_w", OP_LDC_W},
        {"fast_*switch", OP_LOOKUPSWITCH},
        {"fast_invokevfinal", OP_INVOKEVIRTUAL},
        {"invokehandle", OP_INVOKEVIRTUAL},
        {"return_register_finalizer", OP_RETURN},
    };
    for (size_t i = 0; i < COUNT_OF(REWRITTEN); i++)
        if (fnmatch(REWRITTEN[i].pattern, name, 0) == 0)
            return REWRITTEN[i].original;
    return OP_BREAKPOINT;
}

unsigned opcode_before_rewriting(struct view *view, uint8_t opcode, const char **name) {
    struct rewritten_opcode *known = &view->jvm->rewritten_opcodes[opcode];
    if (!known->name || !*known->name) {
        known->name = name_in_interpreter(view, opcode);
        known->original = (uint8_t)original_of(known->name);
    }
    *name = known->name;
    return known->original;
}

uint64_t pool_cache(struct metadata_reader *reader, uint64_t pool) {
    metadata_require(reader, cache_layout_of(reader->view->layout)->missing);
    return metadata_field(reader, pool, pool_layout_of(reader->view->layout)->cache);
}

uint32_t pool_index_in_cache(struct view *view, uint64_t cache, enum operand_form form,
                             uint32_t index) {
    const struct cache_layout *layout = cache_layout_of(view->layout);
    struct entries {
        struct vm_field array, size, pool_index;
    } kind = {layout->sites, layout->site_size, layout->site_index};
    if (form == FORM_FIELD)
        kind = (struct entries){layout->fields, layout->field_size, layout->field_index};
    else if (form == FORM_METHOD)
        kind = (struct entries){layout->methods, layout->method_size, layout->method_index};
    uint64_t first = cache + layout->size.place, count = view_pointer(view, cache, layout->length);
    if (kind.array.size) {
        uint64_t array = view_pointer(view, cache, kind.array);
        first = array + view->layout->field.pointer_array_data.place;
        count = view_pointer(view, array, view->layout->field.array_length);
    }
    if (index > INT32_MAX) /* a call site's, until JDK 23 (JDK 21's constantPool.hpp) */
        index = ~index;
    return index < count
               ? (uint16_t)view_pointer(view, first + index * kind.size.place, kind.pool_index)
               : 0;
}

uint32_t pool_index_of_reference(struct view *view, uint64_t pool, uint32_t index) {
    const struct pool_layout *layout = pool_layout_of(view->layout);
    uint64_t map = view_pointer(view, pool, layout->own_references)
                       ?: view_pointer(view, view_pointer(view, pool, layout->cache),
                                       cache_layout_of(view->layout)->references);
    struct vm_field item = {.place = view->layout->field.short_array_data.place, .size = 2};
    return index < view_pointer(view, map, view->layout->field.array_length)
               ? (uint32_t)view_pointer(view, map + (uint64_t)index * item.size, item)
               : 0;
}
