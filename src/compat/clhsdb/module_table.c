#include "compat/clhsdb/module_table.h"

#define LEAST_PAGE (4 * KIB)

void render_modules_text(struct writer *out, const void *result) {
    const struct modules *modules = *(const struct modules *const *)result;
    for (size_t i = 0; i < modules->loaded.count; i++) {
        const struct module *module = modules->loaded.items[i].module;
        uint64_t begin = module->range.begin, end = align_up(module->range.end, LEAST_PAGE);
        if (module->path[0] != '/') /* the vDSO */
            continue;
        write_format(out, "0x%" PRIx64 "-0x%" PRIx64, begin, end);
        write_literal(out, "\t");
        write_format(out, "%" PRIu64 "K", (end - begin) / KIB);
        write_literal(out, "\t");
        write_line(out, "%s%s", module->path, module->mapping.deleted ? " (deleted)" : "");
    }
}
