/* What glibc and the C++ runtime leave behind when they abort. */
#include "analysis/crash/crash_reader.h"
#include "analysis/threads/code_origin.h"
#include "base/text.h"
#include "native/symbols.h"

#define LONGEST_TEXT 1024
#define SEARCHED_STACK (32 * KIB)
#define MOST_BASE_CLASSES 16

/*
 * The Itanium C++ ABI's __cxa_exception, from the _Unwind_Exception with which it ends. The thrown
 * object follows that. A dependent one, from rethrow_exception, has that object in place of a type.
 */
enum { TYPE_BEFORE = 80, HANDLERS_BEFORE = 40, OBJECT_AFTER = 32 };
#define GNU_EXCEPTION 0x474e5543432b2b00   /* "GNUCC++" */
#define CLANG_EXCEPTION 0x434c4e47432b2b00 /* "CLNGC++" */

/* The first line, or NULL if there is no text. */
static const char *read_line(struct view *view, uint64_t address) {
    char text[LONGEST_TEXT];
    struct span span = target_read_span(view->memory.target, address, text, sizeof text - 1);
    text[span.done] = '\0';
    size_t length = strcspn(text, "\n");
    return length ? text_from_utf8(view->arena, text, length) : NULL;
}

/* glibc keeps it for debuggers, as a size and the text (struct abort_msg_s). */
static const char *abort_message(struct view *view) {
    const struct modules *modules = view->jvm->modules;
    for (size_t i = 0; i < modules->loaded.count; i++) {
        struct module *module = modules->loaded.items[i].module;
        uint64_t variable =
            starts_with(module->name, "libc.so") || starts_with(module->name, "libc-")
                ? module_find_export(module, "__abort_msg")
                : 0;
        uint64_t message = memory_pointer(&view->memory, variable);
        if (message)
            return read_line(view, message + sizeof(uint32_t));
    }
    return NULL;
}

static const char *mangled_name_of(struct view *view, uint64_t type_info) {
    const char *name = read_line(view, memory_pointer(&view->memory, type_info + WORD));
    return name && *name == '*' ? name + 1 : name; /* GCC marks a local type so */
}

/* These two classes hold the text of what() just after their vtable, as do all below them. */
static bool has_standard_text(struct view *view, uint64_t type_info) {
    for (size_t depth = 0; depth < MOST_BASE_CLASSES; depth++) {
        const char *name = mangled_name_of(view, type_info) ?: "";
        if (strcmp(name, "St13runtime_error") == 0 || strcmp(name, "St11logic_error") == 0)
            return true;
        /* Only a __si_class_type_info has a base there, but no other word leads to such a name. */
        type_info = memory_pointer(&view->memory, type_info + 2 * WORD);
    }
    return false;
}

static bool read_exception(struct view *view, uint64_t header, struct last_words *words) {
    struct memory *memory = &view->memory;
    uint64_t class = memory_pointer(memory, header), runtime = class & ~(uint64_t)1;
    int32_t handlers;
    /* The runtime catches it before it terminates, which tells it from one that has been freed. */
    if ((runtime != GNU_EXCEPTION && runtime != CLANG_EXCEPTION) ||
        !memory_read(memory, header - HANDLERS_BEFORE, &handlers, sizeof handlers) || !handlers)
        return false;
    if (class == GNU_EXCEPTION + 1)
        header = memory_pointer(memory, header - TYPE_BEFORE) - OBJECT_AFTER;
    uint64_t type_info = memory_pointer(memory, header - TYPE_BEFORE);
    const char *mangled = mangled_name_of(view, type_info);
    if (!mangled)
        return false;
    const char *name = demangle(view->arena, arena_printf(view->arena, "_ZTS%s", mangled));
    const char *type = strstr(name, " for ");
    words->exception_type = type ? type + strlen(" for ") : mangled;
    if (has_standard_text(view, type_info))
        words->exception_text =
            read_line(view, memory_pointer(memory, header + OBJECT_AFTER + WORD));
    return true;
}

/* Without it, abort was called by hand, perhaps in a catch clause. A stripped runtime may hide it.
 */
static bool may_have_terminated(const struct crash_facts *facts) {
    for (size_t i = 0; i < facts->frame_count; i++) {
        const struct site *site = facts->frames[i].site;
        if (strstr(site->name ?: "", "terminate") ||
            (!site->name && !is_system_library(site->module)))
            return true;
        if (site->method)
            break;
    }
    return false;
}

/* The runtime's own pointer to it is thread-local, but its frames have saved several copies. */
static void find_exception(struct crash_reader *reader) {
    struct view *view = reader->view;
    uint64_t sp = register_get(&reader->crash.registers, view->arch->sp), word;
    for (uint64_t at = sp; at < sp + SEARCHED_STACK && memory_read(&view->memory, at, &word, WORD);
         at += WORD)
        if (word % WORD == 0 && target_mapping_at(view->memory.target, word) &&
            read_exception(view, word, &reader->facts.last_words))
            return;
}

void read_last_words(struct crash_reader *reader) {
    reader->facts.last_words.message = abort_message(reader->view);
    if (!reader->facts.last_words.message && may_have_terminated(&reader->facts))
        find_exception(reader);
}
