/* Symbols, classes and their fields. */
#pragma once

#include "hotspot/jvm.h"
#include "hotspot/stream.h"

struct stream jvm_stream(struct jvm *jvm, struct range bytes);

/* The text of a constant pool's entry, or NULL. */
const char *pool_text(struct jvm *jvm, uint64_t pool, uint64_t index);

/* "java/lang/String", or NULL. */
const char *class_name(struct jvm *jvm, uint64_t klass);

/* Whether `address` is a Klass, judged by how a class refers to itself. */
bool is_class(struct jvm *jvm, uint64_t address);

bool class_extends(struct jvm *jvm, uint64_t klass, uint64_t ancestor);

struct java_field {
    uint32_t offset; /* 0 if there is no such field */
    char type;       /* the first letter of its signature */
};

/* A field that the class itself declares. */
struct java_field class_field(struct jvm *jvm, uint64_t klass, const char *name);
