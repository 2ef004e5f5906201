/* `dumpclass`. The name of its file comes from the target, and so is not trusted. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "analysis/code/class_metadata.h"
#include "base/output/atomic_file.h"
#include "commands/heap/class_filter.h"
#include "formats/classfile/class_file.h"
#include "hotspot/classes/loaded_classes.h"

#define FIRST_VERSION_WITH_STACK_MAPS 51

/* No verified class has a dot or an empty part in its name, but the VM does not verify them all. */
static bool is_safe_path(const char *name) {
    AUTO_WRITER struct writer shown = {0};
    write_escaped(&shown, name);
    return strcmp(writer_string(&shown), name) == 0 && *name && *name != '/' &&
           !strchr(name, '.') && !strstr(name, "//") && name[strlen(name) - 1] != '/';
}

static void write_file_name(struct writer *out, const char *name) {
    bool is_safe = is_safe_path(name);
    for (const unsigned char *next = (const unsigned char *)name; *next; next++)
        if (!is_safe && (*next < ' ' || *next > '~' || strchr("./%", *next)))
            write_format(out, "%%%02X", *next);
        else
            write_bytes(out, next, 1);
    write_literal(out, ".class");
}

/* Closes `parent`. -1, with errno, if that fails. */
static int enter_folders(int parent, char *path, int flags) {
    for (const char *part; parent >= 0 && (part = strsep(&path, "/"));) {
        if (!*part)
            continue;
        int failure = mkdirat(parent, part, 0777) == 0 ? 0 : errno;
        int child = openat(parent, part, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
        failure = errno == ENOENT && failure ? failure : errno;
        close(parent);
        parent = child;
        errno = failure;
    }
    return parent;
}

/* It makes the folders that it needs, and below `folder` it follows no link. */
static bool save_class_file(const char *folder, const char *class_name,
                            const struct writer *content) {
    AUTO_WRITER struct writer spelling = {0};
    write_file_name(&spelling, class_name);
    const char *path = writer_string(&spelling), *slash = strrchr(path, '/');
    AUTO_FREE char *chosen = strdup(folder);
    AUTO_FREE char *package = strndup(path, slash ? (size_t)(slash - path) : 0);
    if (!chosen || !package || spelling.out_of_memory)
        return out_of_memory();
    if (spelling.size >= PATH_MAX)
        return console_error("the name of the class is too long for a file");
    int root = enter_folders(open(*folder == '/' ? "/" : ".", O_PATH | O_CLOEXEC), chosen, 0);
    if (root < 0)
        return console_error("cannot write in %s: %s", folder, strerror(errno));
    AUTO_CLOSE int parent = enter_folders(root, package, O_NOFOLLOW);
    struct atomic_file file;
    if (parent < 0 ||
        !atomic_file_open(&file, parent, basename(path), IF_EXISTS_REPLACE, 0, 0666) ||
        !atomic_file_end_with(&file, content->bytes, content->size))
        return console_error("cannot write %s/%s: %s", folder, path,
                             errno == ENOTDIR ? "a symbolic link or a file is in the way"
                                              : strerror(errno));
    if (!is_safe_path(class_name))
        console_warning("the name of the class is not a safe path, so it is in %s/%s", folder,
                        path);
    return true;
}

/* Without 0x, a word such as `Face` is a name first. */
static bool is_surely_address(const char *text) {
    return strncasecmp(text, "0x", 2) == 0;
}

static bool choose_class(struct view *view, const char *text, uint64_t *klass,
                         struct error *error) {
    if (is_surely_address(text))
        return parse_address(text, klass) &&
               (is_class(view, *klass) ||
                (unless_clhsdb("Specified address is not an InstanceKlass") &&
                 error_set(error, ERROR_NOT_FOUND, ADDRESS_FORMAT " is not an InstanceKlass",
                           *klass)));
    struct loaded_classes classes;
    bool is_whole = loaded_classes_list(view, &classes, error);
    const struct loaded_class *found = loaded_class_named(&classes, text, NULL);
    if (!found)
        return (read_number(text, 16, klass) && is_class(view, *klass)) ||
               (is_whole && class_not_found(text, error));
    *klass = found->address;
    if (loaded_class_named(&classes, text, found))
        console_warning("several classes have that name, and this is the one at " ADDRESS_FORMAT
                        "; `class` gives the others",
                        *klass);
    return true;
}

static bool read_class(struct invocation *call, void *result) {
    struct view *view = call->inspection->view;
    uint64_t klass;
    return choose_class(view, call->operands.items[0], &klass, call->error) &&
           class_file_details_read(view, klass, result, call->error);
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

static bool save_class(struct invocation *call, const void *result) {
    const struct class_details *class = result;
    AUTO_WRITER struct writer content = {0};
    if (!write_class_file(&content, class, call->error))
        return console_report(call->error);
    warn_of_losses(class);
    /* A write can block for any time, so it ends a script's hold. A pause is the user's to end. */
    if (hold_is_active(&call->shell->hold) && call->shell->policy != HOLD_ALWAYS) {
        shell_release(call->shell);
        console_warning("released the JVM to write the file; later commands see a later state");
    }
    const char *folder = call->operands.count > 1
                             ? expand_home(call->arena, join_words(call->arena, call->operands, 1))
                             : ".";
    return save_class_file(folder, class->title->name->text, &content);
}

static bool refuse_empty_operand(struct invocation *call) {
    return *call->operands.items[call->operands.count - 1] || usage_error(call);
}

/* The need is the step's own, so that a script does not begin a longer hold for its sake. */
static bool dump_class(struct invocation *call, void *result) {
    (void)result;
    const struct command step = {
        .need = is_surely_address(call->operands.items[0]) ? NEEDS_STILLNESS : NEEDS_CLASSES,
        .run = read_class,
        .result_size = sizeof(struct class_details),
        .conclude = save_class,
    };
    return run_step(call, &step, NULL);
}

const struct command DUMPCLASS_COMMAND = {
    .name = "dumpclass",
    .offered = AT_PROMPT,
    .operands = "{ADDRESS | NAME} [DIRECTORY]",
    .summary = "a loaded class, written as a class file",
    .details = "It goes into the folders of its package, below DIRECTORY or the current one.\n",
    .examples = "dumpclass com.acme.Codec dumped\n",
    .operand_kind = OPERAND_CLASS_THEN_FILE,
    .need = NEEDS_JVM,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .parse = refuse_empty_operand,
    .run = dump_class,
};
