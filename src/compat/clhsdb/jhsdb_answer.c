#include "compat/clhsdb/jhsdb_answer.h"

#include "compat/clhsdb/location_text.h"
#include "compat/heap_text.h"
#include "compat/jdk_threads.h"

static bool is_object_array(const char *name) {
    return name[0] == '[' && strlen(name) > 2;
}

void write_klass_value(struct writer *out, const char *name) {
    for (; is_object_array(name); name++) {
        write_literal(out, "ObjArrayKlass for ");
        if (name[1] == 'L') {
            write_format(out, "InstanceKlass for %.*s", (int)strlen(name) - 3, name + 2);
            return;
        }
    }
    write_format(out, "%sKlass for %s", *name == '[' ? "TypeArray" : "Instance", name);
}

/* jhsdb knows a structure only where it begins, and only by its vtable. */
static bool is_unknown_to_jhsdb(const struct location *location) {
    static const char *const PLAIN[] = {"ClassLoaderData", "ConstMethod", "ConstantPoolCache",
                                        "ObjectMonitor"};
    if (location->kind == LOCATION_THREAD_STACK)
        return !location->thread->java;
    if (location->kind != LOCATION_VM_STRUCTURE)
        return false;
    for (size_t i = 0; i < COUNT_OF(PLAIN); i++)
        if (strcmp(location->name, PLAIN[i]) == 0)
            return true;
    return location->address != location->range.begin;
}

void write_jhsdb_answer(struct writer *out, const struct location *location) {
    if (is_unknown_to_jhsdb(location)) {
        write_line(out, "In unknown location");
    } else if (location->kind == LOCATION_FREE_CODE_CACHE) {
        write_line(out, "In unknown CodeCache location");
    } else if (location->blob &&
               (location->kind == LOCATION_STUB || location->kind == LOCATION_NMETHOD_DATA)) {
        const struct blob_info *blob = location->blob;
        write_format(out, "In %s in ",
                     range_contains(blob->code, location->address) ? "code"
                     : range_contains(blob->data, location->address)
                         ? "data"
                         : "unknown CodeCache location");
        write_blob_summary(out, blob);
    } else if (location->kind == LOCATION_KLASS && location->name &&
               is_object_array(location->name)) {
        write_klass_value(out, location->name);
        write_literal(out, "\n");
    }
}

void write_jhsdb_place(struct writer *out, const struct jhsdb_place *place, uint64_t address) {
    if (place->thread_type)
        write_line(out, "Is of type %s", place->thread_type);
    if (place->pool_holder)
        write_line(out, "ConstantPool for %s", place->pool_holder);
    if (place->profiled)
        write_line(out, "MethodData for %s%s", place->profiled->method_name ?: "?",
                   place->profiled->signature ?: "");
    if (place->allocator) {
        write_literal(out, "In TLAB for thread (");
        write_jstack_header(out, place->allocator);
        write_line(out,
                   ")  [" ADDRESS_FORMAT "," ADDRESS_FORMAT "," ADDRESS_FORMAT ",{" ADDRESS_FORMAT
                   "})",
                   place->buffer.range.begin, place->buffer.top, place->buffer.range.end,
                   place->buffer_hard_end);
    }
    if (place->heap)
        write_heap_section(out, place->heap, address);
}
