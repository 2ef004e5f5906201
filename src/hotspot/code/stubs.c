#include "hotspot/code/stubs.h"

#include "hotspot/libjvm_data.h"
#include "native/symbols.h"
#include "target/snapshot/snapshot.h"

#define MAX_STUBS 20000

static void list_codelets(struct view *view) {
    const typeof(view->layout->field) *field = &view->layout->field;
    for (uint64_t address = view->jvm->interpreter.begin; address < view->jvm->interpreter.end;) {
        struct record record = view_record(view, address);
        uint64_t size = record_get(&record, field->codelet_size);
        uint64_t description = record_get(&record, field->codelet_description);
        bool plausible = !record.failed && size >= view->layout->size.codelet &&
                         size <= view->jvm->interpreter.end - address;
        struct named_code *codelet = plausible ? ARRAY_PUSH(&view->jvm->codelets) : NULL;
        if (!codelet)
            return;
        codelet->range = (struct range){address, address + size};
        codelet->name = view_string(view, description, &view->jvm->lasting) ?: "unnamed codelet";
        codelet->bytecode =
            (int)word_or(view_read(view, address, field->codelet_bytecode), UINT64_MAX);
        address += size;
    }
}

const struct named_code *codelet_at(struct view *view, uint64_t address) {
    if (!range_contains(view->jvm->interpreter, address))
        return NULL;
    if (!view->jvm->codelets.count)
        list_codelets(view);
    return find_containing(view->jvm->codelets.items, view->jvm->codelets.count,
                           sizeof(struct named_code), address);
}

bool read_stub_record(struct view *view, uint64_t address, struct stub_record *record) {
    uint64_t words[6];
    unsigned range_word = view->layout->quirks.stub_record_range_word;
    if (address % WORD || !memory_read(&view->memory, address, words, (range_word + 2) * WORD))
        return false;
    *record = (struct stub_record){words[0], words[2], {words[range_word], words[range_word + 1]}};
    return range_contains(view->jvm->libjvm->range, words[1]) && record->name &&
           code_cache_contains(view, record->code.begin);
}

size_t distance_to_call_stub(struct view *view, uint64_t head) {
    struct stub_record record = {.next = head};
    for (size_t count = 1; count < MAX_STUBS && read_stub_record(view, record.next, &record);
         count++)
        if (range_contains(record.code, view->jvm->call_stub_return))
            return count;
    return 0;
}

static uint64_t search_for_stub_list(struct view *view) {
    if (view->memory.target->snapshot)
        return view->memory.target->snapshot->saved->stub_list;
    struct range bss = libjvm_bss(view); /* the head starts as null */
    uint64_t best = 0;
    size_t best_distance = 0;
    for (uint64_t slot = bss.begin; slot < bss.end; slot += WORD) {
        uint64_t head = memory_pointer(&view->memory, slot);
        const struct mapping *mapping = target_mapping_at(view->memory.target, head);
        if (!mapping || !mapping->writable || mapping->executable)
            continue;
        size_t distance = distance_to_call_stub(view, head);
        if (distance > best_distance) {
            best_distance = distance;
            best = slot;
        }
    }
    return best;
}

static void add_stub(struct view *view, struct range code, const char *name) {
    struct named_code *stub = name && range_size(code) ? ARRAY_PUSH(&view->decoded->stubs) : NULL;
    if (stub)
        *stub = (struct named_code){code, name, -1};
}

void list_stub_routines(struct view *view) {
    if (view->decoded->stubs_listed)
        return;
    view->decoded->stubs_listed = true;
    if (!view->jvm->stub_list_sought)
        view->jvm->stub_list = module_find_symbol(view->jvm->libjvm, "_ZN12StubCodeDesc5_listE")
                                   ?: search_for_stub_list(view);
    view->jvm->stub_list_sought = true;
    struct stub_record record = {.next = memory_pointer(&view->memory, view->jvm->stub_list)};
    for (size_t i = 0; i < MAX_STUBS && read_stub_record(view, record.next, &record); i++)
        add_stub(view, record.code, view_string(view, record.name, view->arena));
    sort_by_address(view->decoded->stubs.items, view->decoded->stubs.count,
                    sizeof(struct named_code));
}

/*
 * A chunk holds dispatch stubs one after another, each under a header: the next stub in its hash
 * chain, its table index, the offsets of its two faulting instructions, and its kind
 * (vtableStubs.hpp).
 */
static struct named_code dispatch_stub_at(struct view *view, const struct blob *blob,
                                          uint64_t address) {
    const int max_code_size = 512;
    const int longest_tail = 80; /* the jump to the method, and the code for a missing interface */
    struct {
        uint64_t next;
        int16_t index, abstract_method_fault, null_pointer_fault;
        uint8_t is_vtable_stub;
    } header;
    struct named_code stub = {blob->info.code, blob->info.name, -1};
    for (uint64_t at = align_down(address, WORD);
         at >= blob->info.content.begin && address - at < (uint64_t)max_code_size; at -= WORD) {
        if (!memory_read(&view->memory, at, &header, sizeof header) || header.is_vtable_stub > 1 ||
            header.index < 0 || header.null_pointer_fault < 0 ||
            header.abstract_method_fault <= header.null_pointer_fault ||
            header.abstract_method_fault > max_code_size ||
            (header.next && !code_cache_contains(view, header.next)))
            continue;
        if (address - at > sizeof header + (uint64_t)(header.abstract_method_fault + longest_tail))
            break;
        stub.name = arena_printf(view->arena, "%s stub for index %d",
                                 header.is_vtable_stub ? "vtable" : "itable", header.index);
        stub.range.begin = at;
        break;
    }
    return stub;
}

struct named_code stub_at(struct view *view, const struct blob *blob, uint64_t address) {
    struct named_code whole = {blob->info.code, blob->info.name, -1};
    if (holds_dispatch_stubs(blob))
        return dispatch_stub_at(view, blob, address);
    if (blob->info.frame_bytes)
        return whole;
    list_stub_routines(view);
    const struct named_code *stub = find_containing(
        view->decoded->stubs.items, view->decoded->stubs.count, sizeof *stub, address);
    return stub ? *stub : whole;
}
