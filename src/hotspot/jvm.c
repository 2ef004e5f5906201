#include "hotspot/jvm.h"

#include "base/text.h"
#include "hotspot/code_cache.h"

/* The VM keeps a copy of its archive's header, by which a core can tell the right file. */
static void identify_archive(struct jvm *jvm) {
    uint64_t archive = jvm_pointer(jvm, 0, jvm->layout.field.archive);
    uint8_t head[ARCHIVE_HEAD_SIZE];
    if (memory_read(&jvm->memory, jvm_pointer(jvm, archive, jvm->layout.field.archive_header), head,
                    sizeof head))
        memcpy(jvm->memory.target->archive_head, head, sizeof head);
}

bool jvm_init(struct jvm *jvm, struct modules *modules, struct error *error) {
    *jvm = (struct jvm){.arch = modules->target->arch};
    memory_init(&jvm->memory, modules->target);
    jvm->libjvm = vmstructs_find_module(modules, error);
    if (jvm->libjvm && layout_resolve(&jvm->layout, jvm->libjvm, &jvm->memory, error)) {
        if (!modules->target->is_live)
            identify_archive(jvm);
        return true;
    }
    if (modules->target->is_live || error->code != ERROR_BAD_DATA)
        return false;
    /* Such a core still has registers and native frames to give. */
    warnings_add(modules->warnings, "%s: no Java frame can be decoded", error->message);
    jvm->layout.version = "unknown";
    return true;
}

void jvm_advance(struct jvm *jvm) {
    memory_forget(&jvm->memory);
    while (jvm->consulted.count)
        jvm->consulted.items[--jvm->consulted.count]->is_consulted = false;
}

void jvm_forget_methods(struct jvm *jvm) {
    address_map_clear(&jvm->methods);
    address_map_clear(&jvm->symbols);
    address_map_clear(&jvm->fields);
}

static void forget(struct jvm *jvm) {
    memory_forget(&jvm->memory);
    address_map_clear(&jvm->blobs);
    jvm_forget_methods(jvm);
    jvm->consulted.count = jvm->stubs.count = jvm->class_count = 0;
    jvm->classes = NULL;
    address_map_clear(&jvm->monitors);
    jvm->stubs_listed = jvm->monitors_listed = jvm->is_collecting = false;
}

void jvm_refresh(struct jvm *jvm) {
    arena_clear(&jvm->arena);
    jvm_refresh_keeping_results(jvm);
}

void jvm_refresh_keeping_results(struct jvm *jvm) {
    forget(jvm);
    /* A JVM that was starting may have generated more of its interpreter since. */
    uint64_t interpreter_end = jvm->interpreter.end;
    code_cache_locate(jvm);
    if (jvm->interpreter.end != interpreter_end)
        jvm->codelets.count = 0;
}

void jvm_deinit(struct jvm *jvm) {
    forget(jvm);
    free(jvm->codelets.items);
    arena_clear(&jvm->arena);
    free(jvm->consulted.items);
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
