/* Finds an address by its name, for debuggee_find_symbol. */
#include "native/symbols.h"
#include "session/request.h"

/* libjvm comes first, since that is what people mean. */
static uint64_t search_modules(struct debuggee *debuggee, const char *name,
                               uint64_t (*find)(struct module *, const char *)) {
    uint64_t address = debuggee->jvm.libjvm ? find(debuggee->jvm.libjvm, name) : 0;
    for (size_t i = 0; !address && i < debuggee->modules.loaded.count; i++)
        if (debuggee->modules.loaded.items[i].module != debuggee->jvm.libjvm)
            address = find(debuggee->modules.loaded.items[i].module, name);
    return address;
}

bool debuggee_find_symbol(struct debuggee *debuggee, const char *name, struct symbol_address *found,
                          struct error *error) {
    if (!update_modules(debuggee, error))
        return false;
    uint64_t address = layout_flag_address(&debuggee->jvm.layout, name);
    if (!address)
        address = search_modules(debuggee, name, module_find_symbol);
    if (!address)
        address = search_modules(debuggee, name, module_find_demangled);
    const struct module *module = modules_at(&debuggee->modules, address);
    if (!module)
        return error_set(error, ERROR_NOT_FOUND, "no symbol is named %s", name);
    *found = (struct symbol_address){address, module->path, address - module->bias};
    return true;
}

bool debuggee_find_library(struct debuggee *debuggee, const char *name, struct range *range,
                           const char **path) {
    const struct modules *modules = &debuggee->modules;
    size_t count = 0;
    for (int by_link = 0; by_link <= 1 && !count; by_link++)
        for (size_t i = 0; i < modules->loaded.count; i++) {
            const struct module *module = modules->loaded.items[i].module;
            if (by_link ? !may_be_link_to(name, module->name)
                        : strcmp(name, *name == '/' ? module->path : module->name) != 0)
                continue;
            *range = module->range;
            *path = module->path;
            count++;
        }
    return count == 1;
}
