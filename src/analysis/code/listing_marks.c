/* The known places in generated code: entries, handlers, stubs, debug records and oop maps. */
#include "analysis/code/listing_parts.h"
#include "hotspot/code/nmethods.h"
#include "hotspot/code/stubs.h"
#include "hotspot/layout/code_layout.h"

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

static uint64_t entry_of(struct view *view, const struct blob *blob, struct vm_field field) {
    struct word entry = view_read(view, blob->info.whole.begin, field);
    return field.size == WORD || !is_read(entry) ? entry.value
                                                 : blob->info.code.begin + entry.value;
}

bool is_nmethod_entry(struct view *view, const struct blob *blob, uint64_t address) {
    const struct entry_layout *field = entry_layout_of(view->layout);
    return address == entry_of(view, blob, field->entry) ||
           address == entry_of(view, blob, field->verified_entry);
}

static bool add_entries(struct listing *listing, struct view *view, const struct blob *blob) {
    const struct entry_layout *field = entry_layout_of(view->layout);
    uint64_t header = blob->info.whole.begin;
    const struct code_mark marks[] = {
        {entry_of(view, blob, field->entry), "Entry Point", 0},
        {entry_of(view, blob, field->verified_entry), "Verified Entry Point", 0},
        {blob->nmethod.is_osr ? entry_of(view, blob, field->osr_entry) : 0, "OSR Entry Point", 0},
        {header + view_pointer(view, header, field->exception_handler), "Exception Handler", 0},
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
         (pc = nmethod_next_record(reader->view, reader->blob, pc + 1)) && pc <= last;) {
        struct code_record *record = ARRAY_PUSH(&listing->records);
        if (!record || !code_record_read(reader, pc, record))
            return false;
    }
    return true;
}

static bool add_maps(struct listing *listing, struct view *view, const struct blob *blob) {
    uint64_t previous = listing->range.begin;
    for (uint64_t i = 0, count = oop_map_count(view, blob); i < count; i++) {
        uint64_t pc = oop_map_pc(view, blob, i);
        if (pc <= previous || pc > last_noted_pc(listing, blob))
            continue;
        struct listed_map *map = ARRAY_PUSH(&listing->maps);
        if (!map)
            return false;
        map->address = previous = pc;
        map->rows = oop_map_rows(view, blob, i, &map->count);
    }
    return true;
}

static bool add_nmethod_notes(struct listing *listing, struct view *view, struct blob *blob) {
    AUTO_RECORD_READER struct record_reader reader = {.view = view, .blob = blob};
    /* The methods of a dead one may have been freed, and others put in their place. */
    bool has_method = nmethod_can_run(&blob->nmethod) && nmethod_method(view, blob);
    if (blob->nmethod.method && !(listing->title = titled_method_of(&reader, blob->nmethod.method)))
        return false;
    return add_entries(listing, view, blob) &&
           (!has_method || (add_records(listing, &reader) && add_maps(listing, view, blob)));
}

static bool add_dispatch_stubs(struct listing *listing, struct view *view,
                               const struct blob *blob) {
    for (uint64_t at = align_up(listing->range.begin, WORD);
         at < MIN(listing->range.end, blob->info.code.end); at += WORD) {
        struct named_code stub = stub_at(view, blob, at);
        if (stub.range.begin == at && stub.name != blob->info.name &&
            !add_mark(listing, at, stub.name, DISPATCH_STUB_HEADER))
            return false;
    }
    return true;
}

static bool add_stub_routines(struct listing *listing, struct view *view) {
    list_stub_routines(view);
    for (size_t i = 0; i < view->decoded->stubs.count; i++)
        if (!add_mark(listing, view->decoded->stubs.items[i].range.begin,
                      view->decoded->stubs.items[i].name, 0))
            return false;
    return true;
}

uint64_t codelet_code(struct view *view, const struct named_code *codelet) {
    uint64_t at = align_up(codelet->range.begin + view->layout->size.codelet, WORD), word;
    while (at < codelet->range.end && memory_read(&view->memory, at, &word, WORD) && !word)
        at += WORD;
    return MIN(at, codelet->range.end);
}

static bool add_codelets(struct listing *listing, struct view *view) {
    const struct named_code *codelet =
        codelet_at(view, MAX(listing->range.begin, view->jvm->interpreter.begin));
    for (; codelet && codelet->range.begin < listing->range.end;
         codelet = codelet_at(view, codelet->range.end))
        if (!add_mark(listing, codelet->range.begin, codelet->name,
                      codelet_code(view, codelet) - codelet->range.begin))
            return false;
    return true;
}

bool listing_add_marks(struct listing *listing, struct view *view, struct blob *blob) {
    if (blob->info.nmethod)
        return add_nmethod_notes(listing, view, blob);
    if (range_contains(blob->info.whole, view->jvm->interpreter.begin))
        return add_codelets(listing, view);
    if (holds_dispatch_stubs(blob))
        return add_dispatch_stubs(listing, view, blob);
    return add_maps(listing, view, blob) &&
           (blob->info.frame_bytes || add_stub_routines(listing, view));
}
