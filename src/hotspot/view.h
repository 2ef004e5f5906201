/*
 * A JVM's state at one instant. Whatever the functions of this folder return is cached in the view,
 * and lasts as long as it does.
 */
#pragma once

#include "hotspot/jvm.h"

struct view {
    struct jvm *jvm;
    const struct arch *arch;
    struct layout *layout;
    struct memory memory;
    struct arena *arena;

    bool reads_modules;                /* of methods */
    uint64_t blobs_read, methods_read; /* ever */

    struct address_map blobs, methods, symbols, fields;
    ARRAY_OF(struct blob *) consulted; /* the blobs that results may depend on */
    ARRAY_OF(struct named_code) stubs;
    bool stubs_listed;
    struct address_map monitors; /* by object, where a mark word does not lead to them */
    bool monitors_listed;
    const struct loaded_class *classes; /* once they have all been listed */
    size_t class_count;
    bool is_collecting; /* at the stop. Objects may go on moving, with no new collection counted */
    struct arena own_arena;
};

void view_init(struct view *view, struct jvm *jvm);
void view_deinit(struct view *view);

/* Forgets what was read, to start on a later state. */
void jvm_refresh(struct view *view);

/* The same, but what was returned so far stays allocated. */
void jvm_refresh_keeping_results(struct view *view);

/*
 * Moves on to a later state, but keeps the blobs and methods that were decoded. The caller must
 * check those that it then uses.
 */
void jvm_advance(struct view *view);

/* They stay allocated, but are decoded again when next asked for. */
void jvm_forget_methods(struct view *view);

/* Whether nmethods are freed at any time, and not only by collections. */
static inline bool jvm_has_sweeper(const struct view *view) {
    return view->layout->quirks.has_sweeper;
}

static inline struct record view_record(struct view *view, uint64_t address) {
    return (struct record){.memory = &view->memory, .address = address};
}

/* 0 if it cannot be read. */
static inline uint64_t view_pointer(struct view *view, uint64_t base, struct vm_field field) {
    return vm_field_or_zero(&view->memory, base, field);
}

/* A C string of the VM's own as valid UTF-8, or NULL. */
const char *view_string(struct view *view, uint64_t address, struct arena *arena);
