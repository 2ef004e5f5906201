#include "hotspot/code/nmethods.h"

#include "hotspot/classes/classes.h"
#include "hotspot/classes/methods.h"
#include "hotspot/layout/code_layout.h"

/* How many records without a scope to pass over in search of one with a scope. */
#define MAX_EMPTY_RECORDS 64

static enum nmethod_state state_of(const struct layout *layout, int64_t state) {
    if (state <= 0)
        return state ? NMETHOD_NOT_INSTALLED : NMETHOD_IN_USE;
    return state <= layout->quirks.last_live_nmethod_state ? NMETHOD_NOT_ENTRANT : NMETHOD_DEAD;
}

bool nmethod_can_run(const struct nmethod_info *nmethod) {
    return nmethod->state == NMETHOD_IN_USE || nmethod->state == NMETHOD_NOT_ENTRANT;
}

bool nmethod_read(struct view *view, struct blob *blob) {
    const typeof(view->layout->field) *field = &view->layout->field;
    struct record record = view_record(view, blob->info.whole.begin);
    struct nmethod_info *info = &blob->nmethod;
    blob->info.nmethod = info;
    info->is_native_wrapper = starts_with(blob->info.name, "native");
    info->compile_id = (int)record_get(&record, field->nmethod_id);
    info->state = state_of(view->layout, (int64_t)record_get(&record, field->nmethod_state));
    blob->stubs_begin = blob->info.code.end;
    struct nmethod_sections sections = nmethod_sections_of(view->layout, &record, blob->info.data);
    blob->pc_records = sections.pc_records;
    blob->scopes = sections.scopes;
    blob->metadata = sections.metadata;
    info->oops = sections.oops;
    if (info->is_native_wrapper) {
        blob->pc_records = (struct range){0};
        return !record.failed;
    }
    info->tier = (int)record_get(&record, field->nmethod_tier);
    info->compiler = info->tier < view->layout->constant.highest_tier ? "C1"
                     : view->layout->uses_jvmci                       ? "JVMCI"
                                                                      : "C2";
    info->osr_bci = (int)record_get(&record, field->nmethod_entry_bci);
    info->is_osr = info->osr_bci != view->layout->constant.invocation_entry_bci;
    blob->stubs_begin = blob_place(&record, field->nmethod_stubs);
    blob->original_pc_offset = (int64_t)record_get(&record, field->nmethod_original_pc);
    blob->deopt_handlers[0] = blob_place(&record, field->nmethod_deopt_handler);
    if (field->nmethod_deopt_mh_handler.size)
        blob->deopt_handlers[1] = blob_place(&record, field->nmethod_deopt_mh_handler);
    return !record.failed;
}

const struct java_method *nmethod_method(struct view *view, struct blob *blob) {
    if (blob->info.nmethod && !blob->nmethod.method)
        blob->nmethod.method = method_at(
            view, view_pointer(view, blob->info.whole.begin, view->layout->field.nmethod_method));
    return blob->nmethod.method;
}

bool nmethod_is_deopt_handler(const struct blob *blob, uint64_t pc) {
    return pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1];
}

static uint64_t record_count(const struct view *view, const struct blob *blob) {
    uint64_t size = view->layout->size.pc_record;
    return size ? range_size(blob->pc_records) / size : 0;
}

static int64_t record_field(struct view *view, const struct blob *blob, uint64_t index,
                            struct vm_field field) {
    uint64_t record = blob->pc_records.begin + index * view->layout->size.pc_record;
    return index < record_count(view, blob) ? (int64_t)view_pointer(view, record, field) : 0;
}

static uint64_t first_record_from(struct view *view, const struct blob *blob, uint64_t pc) {
    int64_t offset = (int64_t)(pc - blob->info.code.begin);
    uint64_t low = 0, high = record_count(view, blob);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (record_field(view, blob, middle, view->layout->field.pc_record_offset) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t scope_of(struct view *view, const struct blob *blob, uint64_t index) {
    return (uint32_t)record_field(view, blob, index, view->layout->field.pc_record_scope);
}

uint32_t nmethod_scope_at(struct view *view, const struct blob *blob, uint64_t pc) {
    uint64_t index = first_record_from(view, blob, pc);
    int64_t offset = record_field(view, blob, index, view->layout->field.pc_record_offset);
    return blob->info.code.begin + (uint64_t)offset == pc ? scope_of(view, blob, index) : 0;
}

uint32_t nmethod_objects_at(struct view *view, const struct blob *blob, uint64_t pc) {
    return (uint32_t)record_field(view, blob, first_record_from(view, blob, pc),
                                  view->layout->field.pc_record_objects);
}

uint64_t nmethod_next_record(struct view *view, const struct blob *blob, uint64_t pc) {
    uint64_t index = first_record_from(view, blob, pc);
    uint64_t end = MIN(record_count(view, blob), index + range_size(blob->info.code));
    while (index < end && !scope_of(view, blob, index))
        index++;
    uint64_t found =
        blob->info.code.begin +
        (uint64_t)record_field(view, blob, index, view->layout->field.pc_record_offset);
    return index < end && found >= pc ? found : 0;
}

/* A PcDesc stands at the end of the instructions that it describes (nmethod::pc_desc_near). */
uint32_t nmethod_scope_near(struct view *view, const struct blob *blob, uint64_t pc) {
    uint64_t next = first_record_from(view, blob, pc + 1);
    uint32_t scope = 0;
    for (uint64_t i = 0; !scope && i < MAX_EMPTY_RECORDS; i++)
        scope = scope_of(view, blob, next + i);
    for (uint64_t i = 1; !scope && i <= MIN(next, MAX_EMPTY_RECORDS); i++)
        scope = scope_of(view, blob, next - i);
    return scope;
}

/* The order is that of ScopeDesc::decode_body in scopeDesc.cpp. */
size_t nmethod_decode_scopes(struct view *view, const struct blob *blob, uint32_t innermost,
                             struct scope scopes[MAX_INLINING]) {
    size_t count = 0;
    for (uint32_t offset = innermost; offset; count++) {
        struct stream stream =
            jvm_stream(view, (struct range){blob->scopes.begin + offset, blob->scopes.end});
        offset = stream_number(&stream);
        uint64_t slot = blob->metadata.begin + (stream_number(&stream) - (uint64_t)1) * WORD;
        /* A synchronised method's entry has bci -1 (read_bci in debugInfo.hpp), shown as 0. */
        uint32_t bci_plus_one = stream_number(&stream), bci = MAX(bci_plus_one, 1) - 1;
        if (stream.failed || count == MAX_INLINING || !range_contains(blob->metadata, slot))
            return 0;
        const struct java_method *method = method_at(view, memory_pointer(&view->memory, slot));
        if (!method || (bci && bci >= range_size(method->bytecodes)))
            return 0;
        uint32_t locals = stream_number(&stream), operands = stream_number(&stream);
        scopes[count] = (struct scope){method, (int)bci, locals, operands, stream_number(&stream)};
    }
    return count;
}
