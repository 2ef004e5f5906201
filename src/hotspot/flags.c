#include "hotspot/flags.h"

#include "base/text.h"

#define MAX_ARGUMENTS 100000
#define MAX_TEXT (16 * MIB)
#define MAX_ALL_TEXT (256 * MIB)

/* In the order of enum flag_origin, whose values they have where they are not exported. */
static const char *const ORIGINS[] = {
    "JVMFlagOrigin::DEFAULT",          "JVMFlagOrigin::COMMAND_LINE",
    "JVMFlagOrigin::ENVIRON_VAR",      "JVMFlagOrigin::CONFIG_FILE",
    "JVMFlagOrigin::MANAGEMENT",       "JVMFlagOrigin::ERGONOMIC",
    "JVMFlagOrigin::ATTACH_ON_DEMAND", "JVMFlagOrigin::INTERNAL",
    "JVMFlagOrigin::JIMAGE_RESOURCE"};

/* An argument may be a whole module path. */
static const char *long_string(struct view *view, uint64_t address) {
    for (size_t size = KIB; size <= MAX_TEXT && view->arena->size < MAX_ALL_TEXT; size *= 4) {
        AUTO_FREE char *text = malloc(size);
        if (text && memory_string(&view->memory, address, text, size))
            return text_from_utf8(view->arena, text, strlen(text));
        if (!text || !memory_read(&view->memory, address + size - 1, text, 1))
            break;
    }
    return NULL;
}

static void read_value(struct view *view, const struct vm_flag *flag, struct flag_value *value) {
    struct flag_type type = flag_type_of(view->layout, &view->memory, flag);
    struct vm_field place = {flag->address, type.size, true, .is_signed = type.kind == FLAG_SIGNED};
    struct word word = view_read(view, 0, place);
    value->bits = word.value;
    if (is_read(word) &&
        (type.kind != FLAG_TEXT || !value->bits || (value->text = long_string(view, value->bits))))
        value->type = type;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const struct flag_value *)a)->name, ((const struct flag_value *)b)->name);
}

bool flags_read(struct view *view, bool only_changed, struct flag_values *flags,
                struct error *error) {
    const struct layout *layout = view->layout;
    const struct flag_layout *fields = flag_layout_of(layout);
    if (!layout_lacks_nothing(fields->missing, "the flags", error))
        return false;
    if (!layout->flags.count)
        return error_set(error, ERROR_BAD_DATA, "the table of flags cannot be read");
    *flags = (struct flag_values){
        arena_array(view->arena, layout->flags.count, sizeof *flags->items), 0};
    if (!flags->items)
        return error_no_memory(error);
    uint64_t command_line_bit = flag_command_line_bit(layout, &view->memory);
    uint64_t mask = (uint64_t)layout_constant(layout, "JVMFlag::VALUE_ORIGIN_MASK", ORIGIN_MASK);
    uint64_t origins[COUNT_OF(ORIGINS)];
    for (size_t i = 0; i < COUNT_OF(ORIGINS); i++)
        origins[i] = (uint64_t)layout_constant(layout, ORIGINS[i], (int64_t)i);
    for (size_t i = 0; i < layout->flags.count; i++) {
        const struct vm_flag *flag = &layout->flags.items[i];
        struct word origin = view_read(view, flag->record, fields->bits);
        if (only_changed && origin.status == READ_UNREADABLE)
            return error_set(error, ERROR_BAD_DATA, "the VM's flags cannot be read");
        uint64_t bits = origin.value;
        unsigned known = ORIGIN_MASK; /* which is no origin's number */
        for (unsigned each = 0; is_read(origin) && each < COUNT_OF(origins); each++)
            known = origins[each] == (bits & mask) ? each : known;
        if (only_changed && known == ORIGIN_DEFAULT)
            continue;
        struct flag_value *value = &flags->items[flags->count++];
        *value = (struct flag_value){flag->name, .origin = known,
                                     .was_on_command_line = bits & command_line_bit};
        read_value(view, flag, value);
    }
    qsort(flags->items, flags->count, sizeof *flags->items, compare_names);
    return true;
}

static void add_arguments(struct view *view, struct vm_field array, uint64_t count,
                          struct vm_arguments *arguments) {
    uint64_t first = view_pointer(view, 0, array);
    for (uint64_t i = 0; i < count; i++)
        arguments->items[arguments->count++] =
            long_string(view, memory_pointer(&view->memory, first + i * WORD));
}

bool vm_arguments_read(struct view *view, struct vm_arguments *arguments, struct error *error) {
    const struct argument_layout *fields = argument_layout_of(view->layout);
    if (!layout_lacks_nothing(fields->missing, "the command line", error))
        return false;
    struct record statics = view_record(view, 0);
    uint64_t from_file = record_get(&statics, fields->from_file_count),
             given = record_get(&statics, fields->given_count);
    if (statics.failed || MAX(from_file, given) > MAX_ARGUMENTS)
        return error_set(error, ERROR_BAD_DATA, "the command line cannot be read");
    *arguments = (struct vm_arguments){
        arena_array(view->arena, from_file + given + 1, sizeof(char *)), 0, from_file};
    if (!arguments->items)
        return error_no_memory(error);
    add_arguments(view, fields->from_file, from_file, arguments);
    add_arguments(view, fields->given, given, arguments);
    return true;
}
