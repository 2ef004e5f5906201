#include "hotspot/jvm.h"

#include "hotspot/assumptions.h"
#include "hotspot/recovery/recovery.h"

/* The VM keeps its CDS archive's header (filemap.hpp), by which a core can tell the right file. */
static void identify_archive(struct jvm *jvm, struct memory *memory) {
    uint64_t archive = vm_field_or_zero(memory, 0, jvm->layout.field.archive);
    uint8_t head[ARCHIVE_HEAD_SIZE];
    if (memory_read(memory, vm_field_or_zero(memory, archive, jvm->layout.field.archive_header),
                    head, sizeof head))
        memcpy(jvm->target->archive_head, head, sizeof head);
}

bool jvm_init(struct jvm *jvm, struct modules *modules, struct error *error) {
    AUTO_MEMORY struct memory memory = {.target = modules->target};
    *jvm = (struct jvm){.target = modules->target,
                        .modules = modules,
                        .layout.memo = &jvm->layout_memo,
                        .libjvm = vmstructs_find_module(modules, error)};
    bool is_resolved =
        jvm->libjvm && (jvm->target->is_truncated && !jvm->target->snapshot
                            ? recover_layout(jvm, error)
                            : layout_resolve(&jvm->layout, jvm->libjvm, &memory, error));
    if (is_resolved && !modules->target->can.read_all_memory)
        identify_archive(jvm, &memory);
    if (is_resolved && !jvm->target->is_truncated)
        assumptions_check(jvm);
    if (is_resolved || modules->target->can.read_all_memory || error->code != ERROR_BAD_DATA)
        return is_resolved;
    /* Such a core still has registers and native frames to give. */
    warnings_add(modules->warnings, "%s: no Java frame can be decoded", error->message);
    jvm->layout.version = "unknown";
    return true;
}

void jvm_deinit(struct jvm *jvm) {
    free(jvm->codelets.items);
    arena_clear(&jvm->lasting);
    if (jvm->target)
        layout_clear(&jvm->layout);
}
