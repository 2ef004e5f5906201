#include "render/text/location_label.h"

#include "render/names.h"

static const char *method_name(const struct nmethod_info *nmethod) {
    return nmethod->method ? nmethod->method->name : "an unloaded method";
}

static void write_compiled(struct writer *out, const struct location *location) {
    const struct nmethod_info *nmethod = location->blob->nmethod;
    write_format(out, "%s ", nmethod->compiler ?: "wrapper");
    if (!location->site_count)
        write_escaped(out, method_name(nmethod));
    for (size_t i = 0; i < location->site_count; i++) {
        write_literal(out, i ? " inlined into " : "");
        write_site_name(out, &location->sites[i]);
        write_source_position(out, &location->sites[i]);
    }
    write_literal(out, location->approximate ? " [approximate]" : "");
}

static void write_native(struct writer *out, const struct site *site) {
    write_site_name(out, site);
    if (site->name && site->name_offset)
        write_format(out, "+0x%" PRIx64, site->name_offset);
    write_source_position(out, site);
    if (site->name && site->module)
        write_format(out, " in %s", site->module);
}

void write_location_label(struct writer *out, const struct location *location) {
    const char *name = location->name ?: "?";
    if (location->kind == LOCATION_UNKNOWN)
        return;
    write_literal(out, " <");
    switch (location->kind) {
    case LOCATION_NMETHOD_CODE:
        write_compiled(out, location);
        break;
    case LOCATION_NMETHOD_DATA:
        write_format(out, "nmethod %s of %s", location->part, method_name(location->blob->nmethod));
        break;
    case LOCATION_INTERPRETER:
        write_format(out, "interpreter: %s", name);
        break;
    case LOCATION_STUB:
        write_format(out, "%s%sstub %s", location->part ?: "", location->part ? " of " : "", name);
        break;
    case LOCATION_FREE_CODE_CACHE:
        write_literal(out, "free code cache");
        break;
    case LOCATION_NATIVE:
        write_native(out, &location->sites[location->site_count - 1]);
        break;
    case LOCATION_METHOD:
        write_format(out, "Method %s", location->method->name);
        break;
    case LOCATION_KLASS:
        write_literal(out, "class ");
        write_dotted(out, name);
        break;
    case LOCATION_JAVA_THREAD:
        write_format(out, "JavaThread \"%s\"", location->thread->name ?: "");
        break;
    case LOCATION_THREAD_STACK:
        write_format(out, "stack of \"%s\"", location->thread->name ?: "");
        break;
    case LOCATION_JAVA_HEAP:
        write_literal(out, "Java heap");
        break;
    case LOCATION_VM_STRUCTURE:
        write_escaped(out, name);
        break;
    case LOCATION_UNKNOWN:
        break;
    }
    write_literal(out, location->is_unchecked ? "> [unchecked]" : ">");
}
