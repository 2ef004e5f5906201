#include "render/names.h"

// clang-format off
const struct modifier CLASS_MODIFIERS[] = {
    {0x1, "public", false}, {0x400, "abstract", false}, {0x10, "final", false},
    {0x4000, "enum", true}, {0x1000, "synthetic", true}, {0},
};
const struct modifier FIELD_MODIFIERS[] = {
    {0x2, "private", false}, {0x4, "protected", false}, {0x1, "public", false},
    {0x8, "static", false}, {0x10, "final", false}, {0x40, "volatile", false},
    {0x80, "transient", false}, {0x1000, "synthetic", true}, {0},
};
const struct modifier METHOD_MODIFIERS[] = {
    {0x2, "private", false}, {0x4, "protected", false}, {0x1, "public", false},
    {0x8, "static", false}, {0x400, "abstract", false}, {0x10, "final", false},
    {0x100, "native", false}, {0x800, "strict", false}, {0x20, "synchronized", false},
    {0x40, "bridge", true}, {0x1000, "synthetic", true}, {0x80, "varargs", true}, {0},
};
// clang-format on

const char *profile_kind_name(enum profile_kind kind) {
    static const char *const NAMES[PROFILE_KIND_COUNT] = {
        "interpreted", "compiled", "inlined", "stub", "native", "VM", "unknown"};
    return NAMES[kind];
}

bool is_java_site(const struct site *site) {
    return site->kind == FRAME_INTERPRETED || site->kind == FRAME_COMPILED ||
           site->kind == FRAME_INLINED || site->kind == FRAME_JAVA;
}

void write_site_name(struct writer *out, const struct site *site) {
    if (site->name)
        write_escaped(out, site->name);
    else if (site->module)
        write_format(out, "%s+0x%" PRIx64, site->module, site->module_offset);
    else
        write_literal(out, "[unknown]");
}

void write_source_position(struct writer *out, const struct site *site) {
    if (site->method && site->method->is_native)
        write_literal(out, " (Native Method)");
    else if (site->file && site->line > 0)
        write_format(out, " (%s:%d)", site->file, site->line);
    else if (site->file)
        write_format(out, " (%s)", site->file);
    else if (site->line > 0)
        write_format(out, " (line %d)", site->line);
}

void write_dump_time(struct writer *out, const struct dump *dump) {
    char text[32] = "";
    struct tm parts;
    if (gmtime_r(&dump->time.tv_sec, &parts))
        (void)strftime(text, sizeof text, "%FT%T", &parts);
    write_literal(out, text);
    if (!dump->is_time_of_file)
        write_format(out, ".%03ld", dump->time.tv_nsec / 1000000);
    write_literal(out, "Z");
}

const char *thread_role_name(enum thread_role role) {
    static const char *const NAMES[ROLE_COUNT] = {"application", "GC", "JIT", "VM", "unknown"};
    return NAMES[role];
}
