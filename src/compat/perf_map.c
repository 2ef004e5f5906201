#include "compat/perf_map.h"

#include "render/names.h"

/* Methods are spelt as jcmd spells them, so that scripts work on the maps of both. */
void render_perf_map(struct writer *out, const void *result) {
    const code_map *map = result;
    for (const struct mapped_code *code = map->items; code < map->items + map->count; code++) {
        write_format(out, "%" PRIx64 " %" PRIx64 " ", code->range.begin, range_size(code->range));
        if (code->method) {
            write_return_type(out, code->method->signature);
            write_format(out, " %s", code->method->name);
            write_parameter_types(out, code->method->signature);
        } else {
            write_escaped(out, code->name);
        }
        write_literal(out, "\n");
    }
}
