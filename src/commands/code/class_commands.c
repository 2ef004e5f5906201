/* The commands that show classes and their bytecode. */
#include "commands/code/class_folder.h"
#include "commands/code/code_commands.h"
#include "commands/framework/arguments.h"
#include "compat/clhsdb/class_text.h"
#include "formats/classfile/class_file.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/classes/methods.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/objects/objects.h"

#define FIRST_VERSION_WITH_STACK_MAPS 51

static void write_class_line(const struct loaded_class *loaded) {
    write_line(console_out(), "%s @" ADDRESS_FORMAT, loaded->name, loaded->address);
}

static enum status command_classes(const struct invocation *call) {
    struct loaded_classes classes;
    struct error error;
    bool is_whole = loaded_classes_list(call->inspection->view, &classes, &error);
    shell_end_inspection(call->shell, call->inspection);
    for (size_t i = 0; i < classes.count; i++)
        write_class_line(&classes.items[i]);
    return status_of(is_whole || console_report(&error));
}

static bool no_such_class(const char *name) {
    return console_error("class not found: %.200s", name);
}

static enum status command_class(const struct invocation *call) {
    if (call->words.count != 2)
        return command_usage(call);
    const char *name = call->words.items[1];
    struct loaded_classes classes;
    struct error error;
    bool is_whole = loaded_classes_list(call->inspection->view, &classes, &error);
    shell_end_inspection(call->shell, call->inspection);
    const struct loaded_class *first = loaded_class_named(&classes, name, NULL);
    for (const struct loaded_class *next = first; next;
         next = loaded_class_named(&classes, name, next))
        write_class_line(next);
    return status_of(is_whole ? first || no_such_class(name) : console_report(&error));
}

/* Nothing more may be read after this. */
static bool finish_reading(const struct invocation *call, const struct metadata_reader *reader) {
    shell_end_inspection(call->shell, call->inspection);
    return !reader->failed || console_report(reader->error);
}

static bool print_method(const struct invocation *call, struct metadata_reader *reader,
                         const struct java_method *method) {
    struct method_details details;
    method_details_read(reader, method->address, constant_pool_read(reader, method->pool),
                        &details);
    method_details_read_body(reader, &details);
    const struct class_title *const *holders = method_member_holders(reader, &details);
    if (!finish_reading(call, reader))
        return false;
    write_method(console_out(), &details, holders);
    return true;
}

static bool refuse_array(struct view *view, uint64_t klass) {
    return !class_is_array(view, klass) ||
           console_error("%s is an array class, which has no members and no class file",
                         class_name(view, klass));
}

static bool print_class(const struct invocation *call, struct metadata_reader *reader,
                        uint64_t klass) {
    struct class_details details;
    if (!refuse_array(reader->view, klass))
        return false;
    class_details_read(reader, klass, &details);
    if (!finish_reading(call, reader))
        return false;
    write_class(console_out(), &details);
    return true;
}

static bool print_pool(const struct invocation *call, struct metadata_reader *reader,
                       uint64_t address) {
    const struct constant_pool *pool = constant_pool_read(reader, address);
    if (!finish_reading(call, reader))
        return false;
    write_constant_pool(console_out(), pool);
    return true;
}

static enum status command_print(const struct invocation *call) {
    uint64_t address;
    if (!parse_sole_address(call, &address))
        return STATUS_FAILED;
    struct view *view = call->inspection->view;
    const struct mapping *mapping = target_mapping_at(view->memory.target, address);
    struct error error;
    AUTO_METADATA_READER struct metadata_reader reader = {.view = view, .error = &error};
    if (code_cache_contains(view, address))
        return print_code_blob(call, address);
    if (method_at(view, address))
        return status_of(print_method(call, &reader, method_at(view, address)));
    if (is_class(view, address))
        return status_of(print_class(call, &reader, address));
    if (is_constant_pool(view, address))
        return status_of(print_pool(call, &reader, address));
    if (mapping && mapping->executable)
        return print_code_blob(call, address);
    return status_of(console_error(ADDRESS_FORMAT
                                   " is not a Klass, a Method, a ConstantPool or code: try %s",
                                   address, is_in_heap(view, address) ? "inspect" : "findpc"));
}

static enum status command_jdis(const struct invocation *call) {
    uint64_t address;
    if (!parse_sole_address(call, &address))
        return STATUS_FAILED;
    struct error error;
    AUTO_METADATA_READER struct metadata_reader reader = {.view = call->inspection->view,
                                                          .error = &error};
    const struct java_method *method = method_at(reader.view, address);
    return status_of(method ? print_method(call, &reader, method)
                            : console_error(ADDRESS_FORMAT " is not a Method", address));
}

static bool class_at(struct view *view, const char *text, uint64_t *klass) {
    return parse_address(text, klass) &&
           (is_class(view, *klass) ||
            console_error(ADDRESS_FORMAT " is not an InstanceKlass", *klass));
}

/* Without 0x, a word such as `Face` is a name first. */
static bool is_surely_address(const char *text) {
    return strncasecmp(text, "0x", 2) == 0;
}

static bool choose_class(struct view *view, const char *text, uint64_t *klass) {
    if (is_surely_address(text))
        return class_at(view, text, klass);
    struct loaded_classes classes;
    struct error error;
    bool is_whole = loaded_classes_list(view, &classes, &error);
    const struct loaded_class *found = loaded_class_named(&classes, text, NULL);
    if (!found)
        return (read_number(text, 16, klass) && is_class(view, *klass)) ||
               (is_whole ? no_such_class(text) : console_report(&error));
    *klass = found->address;
    if (loaded_class_named(&classes, text, found))
        console_warning("several classes have that name, and this is the one at " ADDRESS_FORMAT
                        "; `class` gives the others",
                        *klass);
    return true;
}

static void warn_of_losses(const struct class_details *class) {
    const char *name = class->title->name->text;
    bool lacks_maps = false, is_patched = false;
    for (size_t i = 0; i < class->method_count; i++)
        lacks_maps |= method_lacks_stack_map(&class->methods[i]);
    for (size_t i = 0; i < class->pool->count; i++)
        is_patched |= class->pool->entries[i].is_patched;
    if (lacks_maps && class->attributes.major_version >= FIRST_VERSION_WITH_STACK_MAPS)
        console_warning("the JVM did not verify %s and kept no StackMapTable, so the file will not "
                        "pass verification",
                        name);
    if (is_patched)
        console_warning("some constants of %s are live objects, for which the file has strings",
                        name);
    if (!class->attributes.are_complete)
        console_warning("nests, records and sealed classes cannot be found in this JVM, so %s may "
                        "lack their attributes",
                        name);
}

/* A write can block for any time, so it ends a script's hold. A pause is the user's to end. */
static bool save(struct shell *shell, const char *folder, const char *name,
                 const struct writer *content) {
    if (shell->holding && shell->policy != HOLD_ALWAYS) {
        shell_release(shell);
        console_warning("released the JVM to write the file; later commands see a later state");
    }
    return save_class_file(folder, name, content);
}

/* `call->context` is the folder. */
static enum status dump_class(const struct invocation *call) {
    struct error error;
    AUTO_METADATA_READER struct metadata_reader reader = {.view = call->inspection->view,
                                                          .error = &error};
    uint64_t klass;
    if (!choose_class(reader.view, call->words.items[1], &klass) ||
        !refuse_array(reader.view, klass))
        return STATUS_FAILED;
    struct class_details details;
    class_details_read_file(&reader, klass, &details);
    AUTO_WRITER struct writer content = {0};
    if (!finish_reading(call, &reader) ||
        !(write_class_file(&content, &details, &error) || console_report(&error)))
        return STATUS_FAILED;
    warn_of_losses(&details);
    return status_of(save(call->shell, call->context, details.title->name->text, &content));
}

/* It takes its own inspection, so that a script does not begin a longer hold for its sake. */
static enum status command_dumpclass(const struct invocation *call) {
    if (call->words.count < 2 || !*call->words.items[call->words.count - 1])
        return command_usage(call);
    AUTO_WRITER struct writer joined = {0};
    AUTO_WRITER struct writer path = {0};
    struct invocation step = *call;
    step.context =
        call->words.count > 2 ? expand_home(join_words(call->words, 2, &joined), &path) : ".";
    return run_needing(is_surely_address(call->words.items[1]) ? NEEDS_STILLNESS : NEEDS_CLASSES,
                       dump_class, step);
}

const struct command CLASS_COMMAND = {
    .name = "class",
    .offered = AT_PROMPT,
    .operands = "NAME",
    .summary = "the address of each loaded class of that name",
    .examples = "class java.lang.String\n",
    .operand_kind = OPERAND_CLASS,
    .need = NEEDS_CLASSES,
    .legacy = command_class,
};

const struct command CLASSES_COMMAND = {
    .name = "classes",
    .offered = AT_PROMPT,
    .summary = "every loaded class, and its address",
    .examples = "classes\n",
    .need = NEEDS_CLASSES,
    .legacy = command_classes,
};

const struct command PRINT_COMMAND = {
    .name = "print",
    .offered = AT_PROMPT,
    .operands = "ADDRESS",
    .summary = "the Klass, Method, ConstantPool or machine code at an address",
    .examples = "print 0x00007f3a1f040628\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_STILLNESS,
    .legacy = command_print,
};

const struct command JDIS_COMMAND = {
    .name = "jdis",
    .offered = AT_PROMPT,
    .operands = "ADDRESS",
    .summary = "the bytecode of a Method",
    .details = "`print` of a class, and `jstack -v`, give the addresses of methods.\n",
    .examples = "jdis 0x00007f3aaa402798\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_STILLNESS,
    .legacy = command_jdis,
};

const struct command DUMPCLASS_COMMAND = {
    .name = "dumpclass",
    .offered = AT_PROMPT,
    .operands = "{ADDRESS | NAME} [DIRECTORY]",
    .summary = "a loaded class, written as a class file",
    .details = "It goes into the folders of its package, below DIRECTORY or the current one.\n",
    .examples = "dumpclass com.acme.Codec dumped\n",
    .operand_kind = OPERAND_CLASS_THEN_FILE,
    .need = NEEDS_JVM,
    .legacy = command_dumpclass,
};
