/*
 * One instant of a JVM. A view owns all that is cached about that instant, so nothing is ever
 * invalidated: to see a later state, open another view.
 */
#pragma once

#include "hotspot/jvm.h"

/* What has been decoded of the code cache and of classes. It outlasts most instants. */
struct decoded {
    struct address_map blobs, compiled_sites;
    struct address_map methods, symbols, fields, interpreted_sites, variables;
    ARRAY_OF(struct named_code) stubs;
    bool stubs_listed;
    bool has_modules;                  /* of methods */
    uint64_t blobs_read, methods_read; /* ever */
    unsigned views;                    /* that have used it */
};

struct view {
    struct jvm *jvm;
    const struct arch *arch;
    const struct layout *layout;
    struct arena *arena; /* for all that this folder's functions return */
    struct memory memory;
    bool is_still;      /* the JVM does not run, so any of its memory is of this instant */
    bool is_collecting; /* at the stop. Objects may go on moving, with no new collection counted */

    struct decoded *decoded, own_decoded;
    unsigned number;                   /* among the views that share `decoded`, from 1 */
    ARRAY_OF(struct blob *) consulted; /* the blobs that results may depend on */
    struct address_map monitors;       /* by object, where a mark word does not lead to them */
    bool monitors_listed;
    const struct loaded_class *classes; /* once they have all been listed */
    size_t class_count;
    struct arena own_arena;
};

/* Results go into `arena`, and outlive the view. With NULL, they die with it. It cannot be moved.
 */
void view_open(struct view *view, struct jvm *jvm, struct arena *arena);

/*
 * Reads memory anew, but shares what `earlier` has decoded, and its arena. Unless the JVM has stood
 * still, check the blobs and methods that it then uses. Close it before `earlier`.
 */
void view_open_later(struct view *view, const struct view *earlier);

/* Accepts a zeroed one. */
#define AUTO_VIEW __attribute__((cleanup(view_close)))
void view_close(struct view *view);

/* For whoever keeps it across a collection, which may unload classes. They stay allocated. */
void decoded_drop_methods(struct decoded *decoded);

/* Whether nmethods are freed at any time, and not only by collections. */
static inline bool jvm_has_sweeper(const struct view *view) {
    return view->layout->quirks.has_sweeper;
}

static inline struct record view_record(struct view *view, uint64_t address) {
    return (struct record){.memory = &view->memory, .address = address};
}

static inline struct word view_read(struct view *view, uint64_t base, struct vm_field field) {
    return vm_field_read(&view->memory, base, field);
}

/* Only for a value of which 0 is refused anyway, whatever its cause. */
static inline uint64_t view_pointer(struct view *view, uint64_t base, struct vm_field field) {
    return vm_field_or_zero(&view->memory, base, field);
}

/* A C string of the VM's own as valid UTF-8, or NULL. */
const char *view_string(struct view *view, uint64_t address, struct arena *arena);
