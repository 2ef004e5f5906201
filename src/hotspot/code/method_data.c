/* The entries are a header and then cells, of a word each (methodData.hpp). */
#include "hotspot/code/method_data.h"

#include <inttypes.h>

#include "base/writer.h"
#include "hotspot/classes/classes.h"
#include "hotspot/classes/methods.h"
#include "hotspot/flags.h"
#include "hotspot/layout/structure_layout.h"

#define MOST_BYTES (16 * MIB)
#define NO_BCI (-1)
#define REASON_PREFIX "Deoptimization::Reason_"
enum { NULL_SEEN = 1, TYPE_UNKNOWN = 2 };

// clang-format off
#define PROFILE_FIELDS(X) \
    X(method, REQUIRED, "MethodData::_method") \
    X(type, REQUIRED, "MethodData") \
    X(size, OPTIONAL, "MethodData::_size") \
    X(data_size, OPTIONAL, "MethodData::_data_size") \
    X(data, OPTIONAL, "MethodData::_data[0]") \
    X(tag, OPTIONAL, "DataLayout::_header._struct._tag") \
    X(flags, OPTIONAL, "DataLayout::_header._struct._flags") \
    X(bci, OPTIONAL, "DataLayout::_header._struct._bci") \
    X(traps, OPTIONAL, "DataLayout::_header._struct._traps")
// clang-format on
LAYOUT_PART(profile_layout, PROFILE_FIELDS)

/* JDK 27 exports only the first two. These are JDK 25's places, and read_entries checks them. */
static struct profile_layout whole_layout(const struct view *view) {
    struct profile_layout layout = *profile_layout_of(view->layout);
    if (layout.data.size)
        return layout;
    layout.data = word_at(layout.type.place - WORD);
    layout.size = (struct vm_field){.place = layout.method.place + WORD, .size = 4};
    layout.data_size = (struct vm_field){.place = layout.data.place - 12, .size = 4};
    layout.tag = (struct vm_field){.place = 0, .size = 1};
    layout.flags = (struct vm_field){.place = 1, .size = 1};
    layout.bci = (struct vm_field){.place = 2, .size = 2};
    layout.traps = (struct vm_field){.place = 4, .size = 4};
    return layout;
}

static const char *const KIND_NAMES[PROFILE_KINDS] = {"no",
                                                      "bit",
                                                      "counter",
                                                      "jump",
                                                      "receiver_type",
                                                      "virtual_call",
                                                      "ret",
                                                      "branch",
                                                      "multi_branch",
                                                      "arg_info",
                                                      "call_type",
                                                      "virtual_call_type",
                                                      "parameters_type",
                                                      "speculative_trap"};

const char *profile_entry_name(enum profile_kind kind) {
    return KIND_NAMES[kind];
}

struct cells {
    struct view *view;
    const struct profile_layout *layout;
    struct profile_widths widths;
    bool has_spare_cell; /* before the receivers */
    uint64_t first, next, end;
    bool failed;
};

static uint64_t next_cell(struct cells *cells) {
    uint64_t cell = 0;
    cells->failed |= cells->next + WORD > cells->end ||
                     !memory_read(&cells->view->memory, cells->next, &cell, sizeof cell);
    cells->next += WORD;
    return cells->failed ? 0 : cell;
}

/* For `count` items that each take at least a cell. */
static void *allocate(struct cells *cells, uint64_t count, size_t size) {
    cells->failed = cells->failed || count > (cells->end - cells->next) / WORD;
    void *items = cells->failed ? NULL : arena_array(cells->view->arena, count + 1, size);
    cells->failed = !items;
    return items;
}

static const char *name_of_class(struct view *view, uint64_t klass) {
    return is_class(view, klass) ? class_name(view, klass) : NULL;
}

static const char *reason_name(struct view *view, int64_t reason) {
    const struct vmstructs *tables = &view->layout->tables;
    for (size_t i = 0; i < tables->constants.count; i++) {
        const struct vm_constant_entry *constant = &tables->constants.items[i];
        if (constant->value == reason && starts_with(constant->name, REASON_PREFIX) &&
            !ends_with(constant->name, "LIMIT"))
            return constant->name + strlen(REASON_PREFIX);
    }
    return arena_printf(view->arena, "reason%" PRId64, reason);
}

/* Its top bit says "recompiled". Without a field of its own, it is the upper half of the flags. */
static void read_trap_state(struct cells *cells, uint64_t header, struct profile_entry *entry) {
    uint32_t state = (uint32_t)view_pointer(cells->view, header, cells->layout->traps);
    uint32_t reasons = INT32_MAX;
    if (!cells->layout->traps.size) {
        state = entry->flags >> 4;
        entry->flags &= 0xf;
        reasons = 7;
    }
    entry->was_recompiled = state > reasons;
    if (state)
        entry->trap =
            (state & reasons) == reasons ? "many" : reason_name(cells->view, state & reasons);
}

static struct seen_type read_type(struct cells *cells, uint64_t slot) {
    uint64_t cell = next_cell(cells), klass = cell & ~(uint64_t)(NULL_SEEN | TYPE_UNKNOWN);
    const char *name = cell & TYPE_UNKNOWN ? NULL : name_of_class(cells->view, klass);
    return (struct seen_type){(unsigned)slot, name, !name && cell > NULL_SEEN, cell & NULL_SEEN};
}

/* A number of cells, two for each argument, and one for the result if that number is odd. */
static void read_types(struct cells *cells, struct profile_entry *entry) {
    uint32_t length = (uint32_t)next_cell(cells);
    entry->arguments = allocate(cells, length / 2, sizeof *entry->arguments);
    while (!cells->failed && entry->argument_count < length / 2)
        entry->arguments[entry->argument_count++] = read_type(cells, next_cell(cells));
    if (!cells->failed && length % 2) {
        entry->result = &entry->arguments[length / 2];
        *entry->result = read_type(cells, 0);
    }
}

static void read_receivers(struct cells *cells, struct profile_entry *entry) {
    entry->count = (int32_t)next_cell(cells);
    if (cells->has_spare_cell)
        next_cell(cells);
    entry->rows = allocate(cells, cells->widths.types, sizeof *entry->rows);
    for (uint64_t i = 0; !cells->failed && i < cells->widths.types; i++) {
        uint64_t klass = next_cell(cells), count = (uint32_t)next_cell(cells);
        const char *name = name_of_class(cells->view, klass);
        cells->failed |= klass && !name;
        if (name)
            entry->rows[entry->row_count++] = (struct profile_row){name, .count = (int64_t)count};
    }
    for (uint64_t i = 0;
         entry->kind != PROFILE_RECEIVER_TYPE && !cells->failed && i < 2 * cells->widths.methods;
         i++)
        next_cell(cells);
}

static void read_rows(struct cells *cells, struct profile_entry *entry, uint64_t count) {
    entry->rows = allocate(cells, count, sizeof *entry->rows);
    for (uint64_t i = 0; !cells->failed && i < count; i++) {
        struct profile_row row = {0};
        if (entry->kind == PROFILE_RET)
            row.bci = (int32_t)next_cell(cells);
        row.count = (uint32_t)next_cell(cells);
        if (entry->kind != PROFILE_ARG_INFO)
            row.displacement = (int32_t)next_cell(cells);
        if (row.bci != NO_BCI)
            entry->rows[entry->row_count++] = row;
    }
}

static void read_jump(struct cells *cells, struct profile_entry *entry) {
    entry->count = (uint32_t)next_cell(cells);
    entry->displacement = (int32_t)next_cell(cells);
}

static void read_cells(struct cells *cells, struct profile_entry *entry) {
    switch (entry->kind) {
    case PROFILE_NOTHING:
    case PROFILE_BIT:
        break;
    case PROFILE_COUNTER:
    case PROFILE_CALL_TYPE:
    case PROFILE_RET:
        entry->count = (int32_t)next_cell(cells);
        if (entry->kind == PROFILE_RET)
            read_rows(cells, entry, cells->widths.targets);
        break;
    case PROFILE_JUMP:
    case PROFILE_BRANCH:
        read_jump(cells, entry);
        if (entry->kind == PROFILE_BRANCH)
            entry->not_taken = (uint32_t)next_cell(cells);
        break;
    case PROFILE_RECEIVER_TYPE:
    case PROFILE_VIRTUAL_CALL:
    case PROFILE_VIRTUAL_CALL_TYPE:
        read_receivers(cells, entry);
        break;
    case PROFILE_MULTI_BRANCH: {
        uint64_t pairs = (uint32_t)next_cell(cells) / 2;
        read_jump(cells, entry);
        read_rows(cells, entry, pairs - 1);
        break;
    }
    case PROFILE_ARG_INFO:
        read_rows(cells, entry, (uint32_t)next_cell(cells));
        break;
    case PROFILE_SPECULATIVE_TRAP:
        entry->speculator = method_at(cells->view, next_cell(cells));
        break;
    default:
        cells->failed |= entry->kind != PROFILE_PARAMETERS_TYPE;
    }
    if (entry->kind >= PROFILE_CALL_TYPE && entry->kind <= PROFILE_PARAMETERS_TYPE)
        read_types(cells, entry);
}

static enum profile_kind next_kind(const struct cells *cells) {
    uint64_t tag = view_pointer(cells->view, cells->next, cells->layout->tag);
    return (enum profile_kind)MIN(tag, PROFILE_KINDS);
}

static struct profile_entry read_entry(struct cells *cells) {
    uint64_t header = cells->next;
    struct profile_entry entry = {
        .kind = next_kind(cells),
        .offset = (uint32_t)(header - cells->first),
        .bci = (uint16_t)view_pointer(cells->view, header, cells->layout->bci),
        .flags = (uint8_t)view_pointer(cells->view, header, cells->layout->flags)};
    read_trap_state(cells, header, &entry);
    next_cell(cells);
    read_cells(cells, &entry);
    return entry;
}

/* The extra entries end with the one of the arguments, which that of the parameters may follow. */
static bool read_entries(struct cells cells, uint64_t extra, struct method_data *data) {
    int last_bci = NO_BCI;
    for (data->count = 0; cells.next < extra && !cells.failed;) {
        const struct profile_entry entry = data->entries[data->count++] = read_entry(&cells);
        cells.failed |= entry.kind == PROFILE_NOTHING || entry.bci <= last_bci ||
                        entry.bci >= range_size(data->method->bytecodes);
        last_bci = entry.bci;
    }
    data->bytecode_count = data->count;
    cells.failed |= cells.next != extra;
    for (enum profile_kind kind = PROFILE_NOTHING; kind != PROFILE_ARG_INFO && !cells.failed;) {
        kind = (data->entries[data->count] = read_entry(&cells)).kind;
        data->count += kind != PROFILE_NOTHING;
    }
    if (cells.next < cells.end && next_kind(&cells) == PROFILE_PARAMETERS_TYPE)
        data->parameters = read_entry(&cells);
    return !cells.failed;
}

static bool check_tags(const struct layout *layout, struct error *error) {
    for (int kind = PROFILE_BIT; kind < PROFILE_KINDS; kind++) {
        char name[64];
        (void)snprintf(name, sizeof name, "DataLayout::%s_data_tag", KIND_NAMES[kind]);
        if (layout_constant(layout, name, kind) != kind)
            return error_set(error, ERROR_UNSUPPORTED,
                             "this JVM has a new value of %s: profiles cannot be read", name);
    }
    return true;
}

bool profile_widths_read(struct view *view, struct profile_widths *widths, struct error *error) {
    struct flag_values flags;
    if (!layout_lacks_nothing(profile_layout_of(view->layout)->missing, "profiles", error) ||
        !check_tags(view->layout, error) || !flags_read(view, false, &flags, error))
        return false;
    /* A product build has the second as a constant, and the last only with JVMCI. */
    *widths = (struct profile_widths){.types = 2, .targets = 2};
    for (const struct flag_value *flag = flags.items; flag < flags.items + flags.count; flag++)
        if (strcmp(flag->name, "TypeProfileWidth") == 0)
            widths->types = flag->bits;
        else if (strcmp(flag->name, "BciProfileWidth") == 0)
            widths->targets = flag->bits;
        else if (strcmp(flag->name, "MethodProfileWidth") == 0)
            widths->methods = flag->bits;
    return true;
}

uint64_t method_data_of(struct view *view, uint64_t method) {
    uint64_t data = view_pointer(view, method, structure_layout_of(view->layout)->method_profile);
    return data && method_at(view, method) ? data : 0;
}

const struct java_method *profiled_method(struct view *view, uint64_t address) {
    uint64_t method = view_pointer(view, address, profile_layout_of(view->layout)->method);
    return address && method_data_of(view, method) == address ? method_at(view, method) : NULL;
}

bool method_data_read(struct view *view, uint64_t address, struct profile_widths widths,
                      struct method_data *data, struct error *error) {
    const struct profile_layout whole = whole_layout(view), *layout = &whole;
    const struct java_method *method = profiled_method(view, address);
    if (!method && target_mapping_at(view->memory.target, address) &&
        !memory_read(&view->memory, address + layout->method.place, &(uint64_t){0}, WORD))
        return error_set(error, ERROR_NOT_FOUND, ADDRESS_FORMAT " cannot be read", address);
    if (!method)
        return error_set(error, ERROR_NOT_FOUND, ADDRESS_FORMAT " is %s", address,
                         method_at(view, address) ? "a Method that has no MethodData"
                                                  : "neither a MethodData nor a Method");
    uint64_t size = view_pointer(view, address, layout->size), first = address + layout->data.place;
    uint64_t extra = first + view_pointer(view, address, layout->data_size);
    struct cells cells = {view,           layout,        widths,
                          .first = first, .next = first, .end = address + size};
    *data = (struct method_data){.address = address, .method = method};
    if (size <= MOST_BYTES && first <= extra && extra < cells.end) {
        if (!(data->entries =
                  arena_array(view->arena, (cells.end - first) / WORD + 1, sizeof *data->entries)))
            return error_no_memory(error);
        /* Builds with JVMCI had the spare cell until JDK 21, and only the entries show it. */
        if (read_entries(cells, extra, data))
            return true;
        cells.has_spare_cell = true;
        if (read_entries(cells, extra, data))
            return true;
    }
    return error_set(error, ERROR_BAD_DATA, "the MethodData at " ADDRESS_FORMAT " cannot be read",
                     address);
}
