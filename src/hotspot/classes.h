/* Symbols, classes and their fields. */
#pragma once

#include "hotspot/jvm.h"
#include "hotspot/stream.h"

struct stream jvm_stream(struct jvm *jvm, struct range bytes);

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

struct java_field {
    uint32_t offset; /* 0 if there is no such field */
    char type;       /* the first letter of its signature */
};

/* A field that the class itself declares. */
struct java_field class_field(struct jvm *jvm, uint64_t klass, const char *name);

/* The same, or an inherited one. It is cached by the address of `name`, which must be constant. */
struct java_field class_field_inherited(struct jvm *jvm, uint64_t klass, const char *name);

/* The offset of one that the VM has added, by its position among those. 0 before JDK 21. */
uint32_t class_injected_field(struct jvm *jvm, uint64_t klass, unsigned position);
