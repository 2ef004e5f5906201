/* `printall` and `printmdo`, which go through the methods of every class. */
#include "analysis/code/class_metadata.h"
#include "commands/framework/command.h"
#include "compat/clhsdb/class_text.h"
#include "compat/clhsdb/method_data_text.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/code/method_data.h"
#include "render/json/class_json.h"

/* What has been read is freed after so many, which bounds the memory. */
#define CLASSES_PER_VIEW 128

typedef bool class_printer(struct invocation *call, uint64_t klass, struct error *error);

/* Only the list needs a stop. A class that has been unloaded since is left out. */
static bool print_classes(struct invocation *call, class_printer *print) {
    struct loaded_classes classes;
    call->is_partial = !loaded_classes_list(call->inspection->view, &classes, call->error);
    shell_end_inspection(call->shell, call->inspection);
    uint64_t *addresses = arena_array(call->arena, classes.count + 1, sizeof *addresses);
    if (!addresses)
        return error_no_memory(call->error);
    size_t count = 0;
    for (size_t i = 0; i < classes.count; i++)
        if (classes.items[i].kind != CLASS_ARRAY)
            addresses[count++] = classes.items[i].address;
    if (!shell_begin_inspection(call->shell, call->inspection, false))
        return false;
    for (size_t i = 0; i < count && !console_closed(); i++) {
        struct view *view = call->inspection->view;
        struct error error;
        if (!print(call, addresses[i], &error) && is_class(view, addresses[i])) {
            if (error.code != ERROR_BAD_DATA) /* so the others would fail alike */
                return console_report(&error);
            call->status = status_of(
                console_error("%s: %s", class_name(view, addresses[i]) ?: "?", error.message));
        }
        if ((i + 1) % CLASSES_PER_VIEW == 0)
            inspection_refresh(call->inspection);
    }
    return true;
}

static void emit_listing(void *call, const struct class_metadata *method) {
    emit(call, method);
}

static bool print_listings(struct invocation *call, uint64_t klass, struct error *error) {
    struct view *view = call->inspection->view;
    return is_class(view, klass) && method_listings_visit(view, klass, emit_listing, call, error);
}

static bool print_all(struct invocation *call, void *result) {
    (void)result;
    return print_classes(call, print_listings);
}

struct printmdo_options {
    uint64_t address; /* first, for parse_address_operand */
    bool wants_all;
    struct profile_widths widths;
};

static bool parse_printmdo(struct invocation *call) {
    struct printmdo_options *options = call->options;
    options->wants_all = is_word(call->operands.items[0], "-a");
    return options->wants_all || parse_address_operand(call);
}

static bool print_profiles(struct invocation *call, uint64_t klass, struct error *error) {
    const struct printmdo_options *options = call->options;
    struct view *view = call->inspection->view;
    struct class_members methods = {0};
    if (is_class(view, klass))
        methods = class_members(view, klass, view->layout->field.class_methods);
    bool are_read = true;
    for (uint64_t i = 0; i < MIN(methods.count, UINT16_MAX); i++) {
        uint64_t address = method_data_of(view, class_member(view, methods, i));
        struct method_data data;
        if (address && method_data_read(view, address, options->widths, &data, error))
            emit(call, &data);
        else if (address)
            are_read = false;
    }
    return are_read;
}

static bool print_method_data(struct invocation *call, void *result) {
    (void)result;
    static const renderer ALONE[FORMAT_COUNT] = {
        [FORMAT_TEXT] = render_profile_entries_text, [FORMAT_JSON] = render_method_data_json};
    struct printmdo_options *options = call->options;
    struct view *view = call->inspection->view;
    if (!profile_widths_read(view, &options->widths, call->error))
        return false;
    if (options->wants_all)
        return print_classes(call, print_profiles);
    struct method_data data;
    return method_data_read(view, method_data_of(view, options->address) ?: options->address,
                            options->widths, &data, call->error) &&
           emit_with(call, ALONE, &data);
}

const struct command PRINTALL_COMMAND = {
    .name = "printall",
    .offered = AT_PROMPT,
    .summary = "the bytecode of every method of every linked class",
    .examples = "printall > bytecode.txt\n",
    .need = NEEDS_CLASSES,
    .run = print_all,
    .render = {[FORMAT_TEXT] = render_listed_method_text, [FORMAT_JSON] = render_metadata_json},
};

const struct command PRINTMDO_COMMAND = {
    .name = "printmdo",
    .offered = AT_PROMPT,
    .operands = "-a | ADDRESS",
    .summary = "the branches and types that the VM has counted in a method, or in all",
    .details = "ADDRESS is that of a MethodData, or of its Method.\n",
    .examples = "printmdo 0x00007f3aaa402798\n"
                "printmdo -a > profiles.txt\n",
    .operand_kind = OPERAND_ADDRESS,
    .keywords = "-a",
    .need = NEEDS_CLASSES,
    .options_size = sizeof(struct printmdo_options),
    .parse = parse_printmdo,
    .min_operands = 1,
    .max_operands = 1,
    .run = print_method_data,
    .render = {[FORMAT_TEXT] = render_method_data_text, [FORMAT_JSON] = render_method_data_json},
};
