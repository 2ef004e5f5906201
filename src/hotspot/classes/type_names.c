#include "hotspot/classes/type_names.h"

#include <fnmatch.h>

static void write_dotted_part(struct writer *out, const char *name, size_t length) {
    AUTO_FREE char *dotted = strndup(name, length);
    if (!dotted) {
        out->out_of_memory = true;
        return;
    }
    for (char *slash = dotted; (slash = strchr(slash, '/'));)
        *slash = '.';
    write_escaped(out, dotted);
}

void write_dotted(struct writer *out, const char *text) {
    write_dotted_part(out, text, strlen(text));
}

static const char *primitive_name(char code) {
    static const char CODES[] = "BCDFIJSZV";
    static const char *const NAMES[] = {"byte", "char",  "double",  "float", "int",
                                        "long", "short", "boolean", "void"};
    const char *found = code ? strchr(CODES, code) : NULL;
    return found ? NAMES[found - CODES] : "?";
}

const char *write_type(struct writer *out, const char *descriptor) {
    size_t dimensions = strspn(descriptor, "[");
    const char *next = descriptor + dimensions;
    if (*next == 'L') {
        size_t length = strcspn(++next, ";");
        write_dotted_part(out, next, length);
        next += length;
    } else {
        write_literal(out, primitive_name(*next));
    }
    while (dimensions--)
        write_literal(out, "[]");
    return *next ? next + 1 : next;
}

void write_class_name(struct writer *out, const char *name) {
    if (*name == '[')
        write_type(out, name);
    else
        write_dotted(out, name);
}

void write_parameter_types(struct writer *out, const char *signature) {
    write_literal(out, "(");
    const char *first = signature && *signature == '(' ? signature + 1 : "";
    for (const char *next = first; *next && *next != ')';) {
        if (next != first)
            write_literal(out, ", ");
        next = write_type(out, next);
    }
    write_literal(out, ")");
}

void write_return_type(struct writer *out, const char *signature) {
    const char *end_of_parameters = signature ? strrchr(signature, ')') : NULL;
    write_type(out, end_of_parameters ? end_of_parameters + 1 : "");
}

bool class_name_fits(const char *name, const char *pattern) {
    if (!pattern)
        return true;
    AUTO_WRITER struct writer source = {.keeps_controls = true}, glob = {.keeps_controls = true};
    const char *margin = strpbrk(pattern, "*?") ? "" : "*";
    write_class_name(&source, name);
    write_literal(&glob, margin);
    for (const char *at = pattern; *at; at++)
        write_literal(&glob, *at == '[' ? "[[]" : (char[]){*at, 0});
    write_literal(&glob, margin);
    const char *wanted = writer_string(&glob);
    return fnmatch(wanted, name, FNM_CASEFOLD | FNM_NOESCAPE) == 0 ||
           fnmatch(wanted, writer_string(&source), FNM_CASEFOLD | FNM_NOESCAPE) == 0;
}
