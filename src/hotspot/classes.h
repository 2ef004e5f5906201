/* Symbols and classes. */
#pragma once

#include "hotspot/jvm.h"
#include "hotspot/stream.h"

#define MAX_CLASS_DEPTH 1000
#define ACCESS_STATIC 0x8

struct stream jvm_stream(struct jvm *jvm, struct range bytes);

/* JDK 12 to 14 keep it in the high half of a wider field. */
static inline size_t symbol_length_in(struct vm_field field, uint64_t value) {
    return value >> (field.size > 2 ? 16 : 0) & UINT16_MAX;
}

/* NULL if it cannot be read. */
const char *symbol_text(struct jvm *jvm, uint64_t symbol);

/* The text of a constant pool's entry, or NULL. */
const char *pool_text(struct jvm *jvm, uint64_t pool, uint64_t index);

/* "java/lang/String", or NULL. */
const char *class_name(struct jvm *jvm, uint64_t klass);

/* As Java prints it: with dots, and for a hidden class with a slash before its address. Or NULL. */
const char *class_java_name(struct jvm *jvm, uint64_t klass);

bool class_is_named(struct jvm *jvm, uint64_t klass, const char *name);

/* The direct subclass of that name, or 0. */
uint64_t class_subclass_named(struct jvm *jvm, uint64_t klass, const char *name);

/* The class of that name among those of the loader of `neighbour`, or 0. This is slow. */
uint64_t class_beside(struct jvm *jvm, uint64_t neighbour, const char *name);

/* Whether `address` is a Klass, judged by how a class refers to itself. */
bool is_class(struct jvm *jvm, uint64_t address);

bool class_extends(struct jvm *jvm, uint64_t klass, uint64_t ancestor);

/* What came before hidden classes. Not for an array class. */
bool class_is_anonymous(struct jvm *jvm, uint64_t klass);

static inline bool class_is_array(struct jvm *jvm, uint64_t klass) {
    return (int32_t)jvm_pointer(jvm, klass, jvm->layout.field.class_layout) < 0;
}
