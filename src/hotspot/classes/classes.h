/* Symbols and classes. */
#pragma once

#include "hotspot/stream.h"
#include "hotspot/view.h"

#define MAX_CLASS_DEPTH 1000
#define ACCESS_STATIC 0x8

struct stream jvm_stream(struct view *view, struct range bytes);

/* NULL if it cannot be read. */
const char *symbol_text(struct view *view, uint64_t symbol);

/* The text of a constant pool's entry, or NULL. */
const char *pool_text(struct view *view, uint64_t pool, uint64_t index);

/* "java/lang/String", or NULL. */
const char *class_name(struct view *view, uint64_t klass);

/* As Java prints it: with dots, and for a hidden class with a slash before its address. Or NULL. */
const char *class_java_name(struct view *view, uint64_t klass);

bool class_is_named(struct view *view, uint64_t klass, const char *name);

/* The direct subclass of that name, or 0. */
uint64_t class_subclass_named(struct view *view, uint64_t klass, const char *name);

/* The class of that name among those of the loader of `neighbour`, or 0. This is slow. */
uint64_t class_beside(struct view *view, uint64_t neighbour, const char *name);

/* The boot loader's class of that name, or 0. It passes none of the application's classes. */
uint64_t boot_class_named(struct view *view, const char *name);

/* Whether `address` is a Klass, judged by how a class refers to itself. */
bool is_class(struct view *view, uint64_t address);

/* A class and then its superclasses, up to a limit. `klass` is 0 after the last. */
struct lineage {
    struct view *view;
    uint64_t klass;
    unsigned depth;
};

static inline struct lineage lineage_of(struct view *view, uint64_t klass) {
    return (struct lineage){view, klass, 0};
}

void lineage_climb(struct lineage *lineage);

bool class_extends(struct view *view, uint64_t klass, uint64_t ancestor);

/* The class itself or a superclass, whichever has that name. Or 0. */
uint64_t class_ancestor_named(struct view *view, uint64_t klass, const char *name);

/* Whether it, a superclass or an interface has that name. */
bool class_has_type(struct view *view, uint64_t klass, const char *name);

/* One of a class's arrays of pointers, read in place. It is empty if it cannot be read. */
struct class_members {
    uint64_t first, count;
};

struct class_members class_members(struct view *view, uint64_t klass, struct vm_field array);

static inline uint64_t class_member(struct view *view, struct class_members members,
                                    uint64_t index) {
    return memory_pointer(&view->memory, members.first + index * WORD);
}

/* `state` is one of InstanceKlass::ClassState. Not for an array class. */
bool class_is_in_state(struct view *view, uint64_t klass, int64_t state);

/* Whether it is VM-anonymous, as lambdas were before hidden classes. Not for an array class. */
bool class_is_anonymous(struct view *view, uint64_t klass);

/* An instance's size, or if negative an array's header and element sizes (klass.hpp). */
static inline int32_t class_layout_helper(struct view *view, uint64_t klass) {
    return (int32_t)view_pointer(view, klass, view->layout->field.class_layout);
}

static inline bool class_is_array(struct view *view, uint64_t klass) {
    return class_layout_helper(view, klass) < 0;
}

static inline bool class_is_primitive_array(struct view *view, uint64_t klass) {
    return class_layout_helper(view, klass) >> (view->layout->constant.array_tag_shift & 31) ==
           view->layout->constant.primitive_array_tag;
}

/* `kind` is one of Klass::KlassKind, which is exported from JDK 28. */
static inline bool class_is_of_kind(struct view *view, uint64_t klass, int64_t kind) {
    return kind >= 0 && (int64_t)word_or(view_read(view, klass, view->layout->field.class_kind),
                                         UINT64_MAX) == kind;
}

/* Of a mirror or a stack chunk, without the part whose size varies. */
static inline uint64_t class_instance_size(struct view *view, uint64_t klass) {
    return align_down((uint32_t)class_layout_helper(view, klass), WORD);
}
