/* Divides code into instructions. What is in doubt is left as bytes. */
#include "analysis/code/listing_parts.h"

#define SHORTEST_ZEROS 16
#define READ_STEP (4 * KIB)

struct divider {
    struct listing *listing;
    const struct classifier *classifier;
    struct disassembler *disassembler;
    const struct blob *blob; /* in which the listing begins, or NULL */
    struct view *view;
    uint64_t readable_end;
    size_t next_mark, next_record;
    uint64_t literal; /* the nearest word ahead that an instruction has loaded, or 0 */
    struct outline outline;
    struct range leftover;
};

/* The last instruction may end after the range. */
static bool read_bytes(struct divider *divider) {
    struct listing *listing = divider->listing;
    uint64_t at = listing->range.begin, end = listing->range.end;
    end += listing->kind == LISTING_RAW ? MAX_INSTRUCTION_BYTES : 0;
    uint8_t *bytes = arena_alloc(divider->view->arena, end - at + 1);
    for (uint64_t step; bytes && at < end; at += step) {
        step = MIN(end - at, READ_STEP - at % READ_STEP);
        if (!memory_read(&divider->view->memory, at, bytes + (at - listing->range.begin), step))
            break;
    }
    listing->bytes = bytes;
    listing->unreadable = divider->readable_end = at;
    listing->is_cut = at < listing->range.end;
    return bytes != NULL;
}

static const uint8_t *bytes_at(const struct divider *divider, uint64_t address) {
    return divider->listing->bytes + (address - divider->listing->range.begin);
}

/* Passes the marks up to `pc`, and returns the size of the data that one of them puts there. */
static uint64_t pass_marks(struct divider *divider, uint64_t pc) {
    const struct listing *listing = divider->listing;
    uint64_t data_size = 0;
    for (; divider->next_mark < listing->marks.count &&
           listing->marks.items[divider->next_mark].address <= pc;
         divider->next_mark++) {
        data_size = listing->marks.items[divider->next_mark].data_size;
        divider->outline = (struct outline){0};
    }
    while (divider->next_record < listing->records.count &&
           listing->records.items[divider->next_record].address <= pc)
        divider->next_record++;
    return data_size;
}

/* No line goes past it. */
static uint64_t next_boundary(const struct divider *divider, uint64_t pc) {
    const struct listing *listing = divider->listing;
    uint64_t boundary = divider->readable_end;
    if (divider->next_mark < listing->marks.count)
        boundary = MIN(boundary, listing->marks.items[divider->next_mark].address);
    if (divider->next_record < listing->records.count)
        boundary = MIN(boundary, listing->records.items[divider->next_record].address);
    return divider->literal > pc ? MIN(boundary, divider->literal) : boundary;
}

/* Zeros that end before a boundary may end in the first byte of an instruction. */
static uint64_t zeros_in(const struct divider *divider, struct range room) {
    uint64_t at = room.begin, end = MIN(room.end, divider->listing->range.end);
    while (at < end && !*bytes_at(divider, at))
        at++;
    uint64_t size = at == end ? at - room.begin : align_down(at - room.begin, WORD);
    return size >= SHORTEST_ZEROS ? size : 0;
}

/* It stops at the unused part of a buffer, which may be most of it. */
static struct code_line take_lost(const struct divider *divider, struct range room) {
    static const uint8_t UNUSED[256];
    room.end = MIN(room.end, divider->listing->range.end);
    const uint8_t *bytes = bytes_at(divider, room.begin);
    const uint8_t *unused = memmem(bytes + 1, range_size(room) - 1, UNUSED, sizeof UNUSED);
    if (unused)
        room.end = room.begin + (uint64_t)(unused - bytes);
    return (struct code_line){.range = room, .kind = LINE_LOST};
}

static void note_leftover(struct divider *divider, struct range instruction) {
    struct view *view = divider->view;
    const struct blob *blob = divider->blob;
    uint64_t pc = instruction.begin;
    if (!view->arch->leftover || !blob || !blob->info.nmethod ||
        !range_contains(blob->info.code, pc))
        return;
    bool is_marked =
        divider->next_mark && divider->listing->marks.items[divider->next_mark - 1].address == pc;
    struct patch_site site = {pc, bytes_at(divider, pc), &divider->outline,
                              is_marked && is_nmethod_entry(view, blob, pc)};
    unsigned size = view->arch->leftover(memory_reader(&view->memory), site);
    divider->leftover = (struct range){instruction.end, instruction.end + size};
}

static struct code_line take_instruction(struct divider *divider, struct range room) {
    const uint8_t *bytes = bytes_at(divider, room.begin);
    size_t size = MIN(range_size(room), MAX_INSTRUCTION_BYTES);
    struct outline *outline = &divider->outline;
    divider->view->arch->outline(bytes, size, room.begin, outline);
    struct spelling spelling = disassembler_spell(divider->disassembler, bytes, size, room.begin);
    unsigned length = outline->length ?: spelling.length;
    if (!length)
        return take_lost(divider, room);
    if (outline->literal > room.begin &&
        (divider->literal <= room.begin || outline->literal < divider->literal))
        divider->literal = outline->literal;
    struct code_line line = {.range = {room.begin, room.begin + length},
                             .kind = spelling.length == length ? LINE_INSTRUCTION : LINE_UNSPELLED,
                             .target = describe_target(divider->listing, divider->classifier,
                                                       room.begin, outline->reference)};
    if (line.kind == LINE_INSTRUCTION)
        line.text = arena_printf(divider->view->arena, *spelling.operands ? "%-7s %s" : "%s%s",
                                 spelling.mnemonic, spelling.operands);
    note_leftover(divider, line.range);
    return line;
}

static struct code_line take_line(struct divider *divider, uint64_t pc) {
    uint64_t data_size = pass_marks(divider, pc);
    struct range room = {pc, next_boundary(divider, pc)};
    if (data_size)
        return (struct code_line){.range = {pc, MIN(pc + data_size, room.end)}, .kind = LINE_DATA};
    if (range_contains(divider->leftover, pc))
        return (struct code_line){.range = {pc, MIN(divider->leftover.end, room.end)},
                                  .kind = LINE_LEFTOVER};
    if (pc == divider->literal && pc && range_size(room) >= WORD) {
        uint64_t value;
        memcpy(&value, bytes_at(divider, pc), WORD);
        return (struct code_line){
            .range = {pc, pc + WORD},
            .kind = LINE_DATA,
            .target = describe_target(divider->listing, divider->classifier, pc, value)};
    }
    uint64_t zeros = zeros_in(divider, room);
    return zeros ? (struct code_line){.range = {pc, pc + zeros}, .kind = LINE_ZEROS}
                 : take_instruction(divider, room);
}

bool listing_add_lines(struct listing *listing, const struct classifier *classifier,
                       struct disassembler *disassembler, const struct blob *blob) {
    struct divider divider = {listing, classifier, disassembler, blob, .view = classifier->view};
    if (!read_bytes(&divider))
        return false;
    for (uint64_t pc = listing->range.begin; pc < MIN(listing->range.end, divider.readable_end);) {
        struct code_line *line = ARRAY_PUSH(&listing->lines);
        if (!line)
            return false;
        *line = take_line(&divider, pc);
        pc = line->range.end;
    }
    return true;
}
