/* What a register or a fault's address points to, in a few words. */
#include <ctype.h>

#include "analysis/crash/crash_reader.h"
#include "base/quantity.h"
#include "hotspot/objects/values.h"

#define LOWEST_ADDRESS (64 * KIB)

static const char *describe_object_at(struct view *view, uint64_t address) {
    const char *name = address % WORD || !reference_value(view, address).class_name
                           ? NULL
                           : class_java_name(view, object_class(view, address));
    return name ? arena_printf(view->arena, "an object of class %s", name) : NULL;
}

const char *describe_location(struct arena *arena, const struct location *location) {
    const struct site *site =
        location->site_count ? &location->sites[location->site_count - 1] : NULL;
    const struct nmethod_info *nmethod = location->blob ? location->blob->nmethod : NULL;
    switch (location->kind) {
    case LOCATION_NMETHOD_CODE:
    case LOCATION_NMETHOD_DATA:
        return arena_printf(arena, "in the compiled code of %s",
                            nmethod && nmethod->method ? nmethod->method->name
                                                       : "an unloaded method");
    case LOCATION_INTERPRETER:
        return "in the interpreter";
    case LOCATION_STUB:
        return arena_printf(arena, "in the VM's stub %s", location->name ?: "?");
    case LOCATION_FREE_CODE_CACHE:
        return "in a free part of the code cache";
    case LOCATION_NATIVE:
        return site && site->name ? arena_printf(arena, "in %s of %s", site->name, site->module)
                                  : arena_printf(arena, "in %s", location->module_path);
    case LOCATION_METHOD:
        return arena_printf(arena, "the VM's record of the method %s", location->method->name);
    case LOCATION_KLASS:
        return arena_printf(arena, "the VM's record of the class %s", location->name);
    case LOCATION_JAVA_THREAD:
        return arena_printf(arena, "in the VM's record of \"%s\"", location->thread->name ?: "");
    case LOCATION_THREAD_STACK:
        return arena_printf(arena, "in the stack of \"%s\"", location->thread->name ?: "");
    case LOCATION_JAVA_HEAP:
        return "in the Java heap";
    default:
        return NULL;
    }
}

static const char *describe_mapping(struct arena *arena, const struct mapping *mapping) {
    if (mapping->path)
        return arena_printf(arena, "in the mapping of %s", mapping->path);
    if (mapping->executable)
        return "in anonymous memory that can hold code";
    return mapping->writable ? "in anonymous memory, such as malloc's" : "in anonymous memory";
}

/* Text in place of a pointer tells what has overwritten it. */
static const char *describe_impossible(struct arena *arena, uint64_t value) {
    char text[WORD + 1] = {0};
    memcpy(text, &value, WORD);
    for (size_t i = 0; i < WORD; i++)
        if (!isascii(text[i]) || !isprint((unsigned char)text[i]))
            return "no possible address";
    return arena_printf(arena, "no possible address, but reads as the text \"%s\"", text);
}

const char *describe_in_mappings(const struct target *target, const struct signal_info *signal,
                                 uint64_t address, const char *what, struct arena *arena) {
    if (address < LOWEST_ADDRESS || -address < LOWEST_ADDRESS)
        return NULL;
    if (!is_possible_address(address))
        return describe_impossible(arena, address);
    const struct mapping *mapping = target_mapping_at(target, address);
    if (mapping) {
        what = what ?: describe_mapping(arena, mapping);
        return !mapping->readable  ? arena_printf(arena, "%s, on a page that cannot be used", what)
               : mapping->writable ? what
                                   : arena_printf(arena, "%s, on a read-only page", what);
    }
    /* gcore leaves out the mappings that cannot be read. */
    if (signal->code == SEGV_ACCERR && signal->address == address)
        return "on a page that cannot be used";
    const struct mapping *before = target_mapping_at(target, align_down(address, 4 * KIB) - 1);
    if (!before)
        return "not mapped";
    return arena_printf(arena, "not mapped, and %s past the end of %s",
                        spell_size(address - before->range.end).text,
                        before->path ?: "an anonymous mapping");
}

const char *describe_address(struct crash_reader *reader, uint64_t address) {
    struct view *view = reader->view;
    struct location location =
        is_possible_address(address) ? classify(reader->classifier, address) : (struct location){0};
    const char *object =
        location.kind == LOCATION_JAVA_HEAP ? describe_object_at(view, address) : NULL;
    return describe_in_mappings(view->memory.target, &reader->facts.signal, address,
                                object ?: describe_location(view->arena, &location), view->arena);
}
