/*
 * A JVM's state as read at one time. Whatever the functions of this folder return is cached, and
 * lasts until jvm_refresh.
 */
#pragma once

#include "hotspot/descriptions.h"
#include "vm/layout.h"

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
    const struct arch *arch;
    struct module *libjvm; /* NULL if a truncated core has lost it; then the layout is empty */
    struct layout layout;
    struct memory memory;

    /* These never change once the JVM has started. */
    struct code_heap code_heaps[MAX_CODE_HEAPS];
    size_t code_heap_count;
    struct range interpreter;
    uint64_t call_stub_return;
    ARRAY_OF(struct named_code) codelets;
    struct rewritten_opcode rewritten_opcodes[UINT8_MAX + 1];
    struct thread_fields *thread_fields;
    uint64_t stub_list; /* where the VM keeps the head of its list of stubs, once we have looked */
    bool stub_list_sought;
    struct virtual_classes *virtual_classes;
    uint64_t virtual_thread_class, containers_class; /* once they are loaded */
    uint32_t chunk_flags_offset, chunk_locks_offset;
    struct safepoint_places *safepoint_places;
    uint64_t zgc_forwarding_tables[2]; /* of the two generations, once found */
    struct arena lasting;

    bool reads_modules;                /* of methods */
    uint64_t blobs_read, methods_read; /* ever */

    /* These are forgotten. */
    struct address_map blobs, methods, symbols, fields;
    ARRAY_OF(struct blob *) consulted; /* the blobs that results may depend on */
    ARRAY_OF(struct named_code) stubs;
    bool stubs_listed;
    struct address_map monitors; /* by object, where a mark word does not lead to them */
    bool monitors_listed;
    const struct loaded_class *classes; /* once they have all been listed */
    size_t class_count;
    bool is_collecting; /* at the stop. Objects may go on moving, with no new collection counted */
    struct arena arena;
};

/* Call jvm_deinit even if this fails. */
bool jvm_init(struct jvm *jvm, struct modules *modules, struct error *error);
void jvm_deinit(struct jvm *jvm);

/* Forgets what was read, to start on a later state. */
void jvm_refresh(struct jvm *jvm);

/* The same, but what was returned so far stays allocated. */
void jvm_refresh_keeping_results(struct jvm *jvm);

/*
 * Moves on to a later state, but keeps the blobs and methods that were decoded. The caller must
 * check those that it then uses.
 */
void jvm_advance(struct jvm *jvm);

/* They stay allocated, but are decoded again when next asked for. */
void jvm_forget_methods(struct jvm *jvm);

/* Whether nmethods are freed at any time, and not only by collections. */
static inline bool jvm_has_sweeper(const struct jvm *jvm) {
    return jvm->layout.quirks.has_sweeper;
}

static inline struct record jvm_record(struct jvm *jvm, uint64_t address) {
    return (struct record){.memory = &jvm->memory, .address = address};
}

/* 0 if it cannot be read. */
static inline uint64_t jvm_pointer(struct jvm *jvm, uint64_t base, struct vm_field field) {
    return vm_field_or_zero(&jvm->memory, base, field);
}

/* A C string of the VM's own as valid UTF-8, or NULL. */
const char *jvm_string(struct jvm *jvm, uint64_t address, struct arena *arena);
