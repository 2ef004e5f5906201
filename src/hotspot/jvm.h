/* What holds for as long as a JVM lives: its layout, and the places that are found only once. */
#pragma once

#include "hotspot/descriptions.h"
#include "hotspot/layout/layout.h"

#define MAX_CODE_HEAPS 8

struct code_heap {
    struct range reserved;
    uint64_t address, map;
    unsigned segment_shift;
};

struct named_code {
    struct range range;
    const char *name;
    int bytecode; /* of an interpreter codelet; else -1 */
};

struct rewritten_opcode {
    const char *name; /* NULL or empty until it is known */
    uint8_t original;
};

struct jvm {
    struct target *target;
    struct modules *modules;
    struct module *libjvm; /* NULL if a truncated core has lost it; then the layout is empty */
    struct layout layout;
    struct layout_memo layout_memo;

    /* These never change once they are known. */
    struct code_heap code_heaps[MAX_CODE_HEAPS];
    size_t code_heap_count;
    struct range interpreter;
    uint64_t call_stub_return;
    ARRAY_OF(struct named_code) codelets;
    struct rewritten_opcode rewritten_opcodes[UINT8_MAX + 1];
    struct thread_fields *thread_fields;
    uint64_t stub_list; /* where the VM keeps the head of its list of stubs, once we have looked */
    bool stub_list_sought;
    /* For a truncated core: see recovery/recovery.h. */
    bool has_rebuilt_thread_list;
    uint64_t rebuilt_segment_maps[MAX_CODE_HEAPS];
    struct virtual_classes *virtual_classes;
    uint64_t virtual_thread_class, containers_class,
        immutable_collections; /* once they are loaded */
    uint32_t chunk_flags_offset, chunk_locks_offset, chunk_pc_offset, chunk_owner_offset;
    uint32_t continuation_entry_offset; /* in a JavaThread, where vmStructs omits it */
    struct safepoint_places *safepoint_places;
    uint64_t zgc_forwarding_tables[2]; /* of the two generations, once found */
    struct arena lasting;
};

/* Call jvm_deinit even if this fails. */
bool jvm_init(struct jvm *jvm, struct modules *modules, struct error *error);
void jvm_deinit(struct jvm *jvm);
