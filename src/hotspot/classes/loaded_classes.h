/* The classes of every loader. */
#pragma once

#include "hotspot/classes/classes.h"

enum class_kind {
    CLASS_ORDINARY,
    CLASS_HIDDEN, /* or, before JDK 15, anonymous */
    CLASS_ARRAY,
};

struct loaded_class {
    uint64_t address;     /* the Klass* */
    uint64_t loader_data; /* its ClassLoaderData* */
    const char *name;     /* "java/lang/String", "[I" */
    enum class_kind kind;
};

/* A hidden class, or an array of one, may be unloaded before its loader. */
bool class_is_transient(struct view *view, uint64_t klass);

struct loaded_classes {
    const struct loaded_class *items; /* in the view's arena */
    size_t count;
};

/*
 * In the VM's order, which puts the newest first. Those that are still being parsed are left out.
 * A damaged list fails, but leaves in `classes` all that could be reached. So may a JVM that runs,
 * if it unloads classes meanwhile.
 */
bool loaded_classes_list(struct view *view, struct loaded_classes *classes, struct error *error);

/* The same classes, one at a time. False from `visit` ends it. */
typedef bool class_visitor(void *context, const struct loaded_class *class);
bool loaded_classes_visit(struct view *view, class_visitor *visit, void *context,
                          struct error *error);

/* Any may be NULL, but `visit` only if all are skipped. */
struct loader_visitor {
    bool (*skips)(void *context, uint64_t klass); /* before its name is read */
    class_visitor *visit;
    void (*end_loader)(void *context,
                       uint64_t loader_data); /* after its classes, if it has any or not */
    void *context;
};

bool loaders_visit(struct view *view, struct loader_visitor visitor, struct error *error);

/*
 * The first of that name after `previous`, which may be NULL; or NULL. Several loaders may each
 * have one. Dots do for slashes, and a hidden class or an array may be named as Java has it.
 */
const struct loaded_class *loaded_class_named(const struct loaded_classes *classes,
                                              const char *name,
                                              const struct loaded_class *previous);
