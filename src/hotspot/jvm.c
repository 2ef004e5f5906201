#include "hotspot/jvm.h"

#include "base/text.h"
#include "hotspot/code_cache.h"

bool jvm_init(struct jvm *jvm, struct modules *modules, struct error *error) {
    *jvm = (struct jvm){.arch = modules->target->arch};
    memory_init(&jvm->memory, modules->target);
    jvm->libjvm = vmstructs_find_module(modules, error);
    if (!jvm->libjvm || !layout_resolve(&jvm->layout, jvm->libjvm, &jvm->memory, error))
        return false;
    code_cache_locate(jvm);
    return true;
}

void jvm_forget(struct jvm *jvm) {
    memory_forget(&jvm->memory);
    address_map_clear(&jvm->blobs);
    address_map_clear(&jvm->methods);
    address_map_clear(&jvm->symbols);
    jvm->nmethods.count = jvm->stubs.count = 0;
    jvm->stubs_listed = false;
    arena_clear(&jvm->arena);
}

void jvm_deinit(struct jvm *jvm) {
    jvm_forget(jvm);
    free(jvm->codelets.items);
    free(jvm->nmethods.items);
    free(jvm->stubs.items);
    arena_clear(&jvm->lasting);
    layout_clear(&jvm->layout);
}

const char *jvm_string(struct jvm *jvm, uint64_t address, struct arena *arena) {
    char text[1024];
    return memory_string(&jvm->memory, address, text, sizeof text)
               ? text_from_utf8(arena, text, strlen(text))
               : NULL;
}
