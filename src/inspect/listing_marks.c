/* The known places in generated code: entries, handlers, stubs, debug records and oop maps. */
#include "hotspot/nmethods.h"
#include "hotspot/stubs.h"
#include "inspect/listing_parts.h"
#include "vm/code_layout.h"

/* Marks at one address keep the order in which they were added. */
static bool add_mark(struct listing *listing, uint64_t address, const char *name,
                     uint64_t data_size) {
    if (!range_contains(listing->range, address))
        return true;
    struct code_mark *slot = ARRAY_PUSH(&listing->marks);
    if (!slot)
        return false;
    for (; slot > listing->marks.items && slot[-1].address > address; slot--)
        *slot = slot[-1];
    *slot = (struct code_mark){address, name, data_size};
    return true;
}

static uint64_t entry_of(struct jvm *jvm, const struct blob *blob, struct vm_field field) {
    uint64_t value;
    if (!vm_field_read(&jvm->memory, blob->info.whole.begin, field, &value))
        return 0;
    return field.size == WORD ? value : blob->info.code.begin + value;
}

bool is_nmethod_entry(struct jvm *jvm, const struct blob *blob, uint64_t address) {
    const struct entry_layout *field = entry_layout_of(&jvm->layout);
    return address == entry_of(jvm, blob, field->entry) ||
           address == entry_of(jvm, blob, field->verified_entry);
}

static bool add_entries(struct listing *listing, struct jvm *jvm, const struct blob *blob) {
    const struct entry_layout *field = entry_layout_of(&jvm->layout);
    uint64_t header = blob->info.whole.begin;
    const struct code_mark marks[] = {
        {entry_of(jvm, blob, field->entry), "Entry Point", 0},
        {entry_of(jvm, blob, field->verified_entry), "Verified Entry Point", 0},
        {blob->nmethod.is_osr ? entry_of(jvm, blob, field->osr_entry) : 0, "OSR Entry Point", 0},
        {header + jvm_pointer(jvm, header, field->exception_handler), "Exception Handler", 0},
        {blob->stubs_begin, "Stub Code", 0},
        {blob->deopt_handlers[0], "Deopt Handler Code", 0},
        {blob->deopt_handlers[1], "Deopt MH Handler Code", 0},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (range_contains(blob->info.code, marks[i].address) &&
            !add_mark(listing, marks[i].address, marks[i].name, 0))
            return false;
    return true;
}

static uint64_t last_noted_pc(const struct listing *listing, const struct blob *blob) {
    return MIN(listing->range.end + MAX_INSTRUCTION_BYTES, blob->info.code.end);
}

static bool add_records(struct listing *listing, struct record_reader *reader) {
    uint64_t last = last_noted_pc(listing, reader->blob);
    for (uint64_t pc = listing->range.begin;
         (pc = nmethod_next_record(reader->jvm, reader->blob, pc + 1)) && pc <= last;) {
        struct code_record *record = ARRAY_PUSH(&listing->records);
        if (!record || !code_record_read(reader, pc, record))
            return false;
    }
    return true;
}

static bool add_maps(struct listing *listing, struct jvm *jvm, const struct blob *blob) {
    uint64_t previous = listing->range.begin;
    for (uint64_t i = 0, count = oop_map_count(jvm, blob); i < count; i++) {
        uint64_t pc = oop_map_pc(jvm, blob, i);
        if (pc <= previous || pc > last_noted_pc(listing, blob))
            continue;
        struct listed_map *map = ARRAY_PUSH(&listing->maps);
        if (!map)
            return false;
        map->address = previous = pc;
        map->rows = oop_map_rows(jvm, blob, i, &map->count);
    }
    return true;
}

static bool add_nmethod_notes(struct listing *listing, struct jvm *jvm, struct blob *blob) {
    AUTO_RECORD_READER struct record_reader reader = {.jvm = jvm, .blob = blob};
    /* The methods of a dead one may have been freed, and others put in their place. */
    bool has_method = nmethod_can_run(&blob->nmethod) && nmethod_method(jvm, blob);
    if (blob->nmethod.method && !(listing->title = titled_method_of(&reader, blob->nmethod.method)))
        return false;
    return add_entries(listing, jvm, blob) &&
           (!has_method || (add_records(listing, &reader) && add_maps(listing, jvm, blob)));
}

static bool add_dispatch_stubs(struct listing *listing, struct jvm *jvm, const struct blob *blob) {
    for (uint64_t at = align_up(listing->range.begin, WORD);
         at < MIN(listing->range.end, blob->info.code.end); at += WORD) {
        struct named_code stub = stub_at(jvm, blob, at);
        if (stub.range.begin == at && stub.name != blob->info.name &&
            !add_mark(listing, at, stub.name, DISPATCH_STUB_HEADER))
            return false;
    }
    return true;
}

static bool add_stub_routines(struct listing *listing, struct jvm *jvm) {
    list_stub_routines(jvm);
    for (size_t i = 0; i < jvm->stubs.count; i++)
        if (!add_mark(listing, jvm->stubs.items[i].range.begin, jvm->stubs.items[i].name, 0))
            return false;
    return true;
}

uint64_t codelet_code(struct jvm *jvm, const struct named_code *codelet) {
    uint64_t at = align_up(codelet->range.begin + jvm->layout.size.codelet, WORD), word;
    while (at < codelet->range.end && memory_read(&jvm->memory, at, &word, WORD) && !word)
        at += WORD;
    return MIN(at, codelet->range.end);
}

static bool add_codelets(struct listing *listing, struct jvm *jvm) {
    const struct named_code *codelet =
        codelet_at(jvm, MAX(listing->range.begin, jvm->interpreter.begin));
    for (; codelet && codelet->range.begin < listing->range.end;
         codelet = codelet_at(jvm, codelet->range.end))
        if (!add_mark(listing, codelet->range.begin, codelet->name,
                      codelet_code(jvm, codelet) - codelet->range.begin))
            return false;
    return true;
}

bool listing_add_marks(struct listing *listing, struct jvm *jvm, struct blob *blob) {
    if (blob->info.nmethod)
        return add_nmethod_notes(listing, jvm, blob);
    if (range_contains(blob->info.whole, jvm->interpreter.begin))
        return add_codelets(listing, jvm);
    if (holds_dispatch_stubs(blob))
        return add_dispatch_stubs(listing, jvm, blob);
    return add_maps(listing, jvm, blob) &&
           (blob->info.frame_bytes || add_stub_routines(listing, jvm));
}
