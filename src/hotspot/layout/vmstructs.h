/* The tables in which libjvm describes its own types, fields and constants. */
#pragma once

#include "native/modules.h"
#include "target/memory.h"

struct vm_field_entry {
    const char *owner, *name, *type; /* `type` may be "" */
    const char *full_name;           /* "Owner::name" */
    bool is_static;
    uint64_t place; /* an address if static, else an offset */
};

struct vm_type_entry {
    const char *name, *superclass;
    uint64_t size;
    bool is_integer, is_unsigned, is_oop;
};

struct vm_constant_entry {
    const char *name;
    int64_t value;
    bool is_long;
};

struct vmstructs {
    ARRAY_OF(struct vm_field_entry) fields;
    ARRAY_OF(struct vm_type_entry) types;
    ARRAY_OF(struct vm_constant_entry) constants; /* both int and long */
    struct arena arena;
};

/* The loaded libjvm that has the tables. The error says what the target is instead. */
struct module *vmstructs_find_module(struct modules *modules, struct error *error);

/* Clear the tables even if this fails. */
bool vmstructs_read(struct vmstructs *tables, struct module *libjvm, struct memory *memory,
                    struct error *error);
void vmstructs_clear(struct vmstructs *tables);

/* These return NULL if there is none. A field is named "Owner::field". */
const struct vm_field_entry *vmstructs_field(const struct vmstructs *tables, const char *name);
const struct vm_type_entry *vmstructs_type(const struct vmstructs *tables, const char *name);
const struct vm_constant_entry *vmstructs_constant(const struct vmstructs *tables,
                                                   const char *name);

/* Fills `error` for a JVM that has not yet set itself up, and returns false. */
bool vm_not_ready(const struct target *target, struct error *error);
