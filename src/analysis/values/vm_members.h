/* The values in the VM's own structures, and in its static fields. */
#pragma once

#include "session/inspection.h"

enum member_kind {
    MEMBER_STRUCTURE, /* only its place is known */
    MEMBER_UNREADABLE,
    MEMBER_JAVA, /* a primitive or a reference; also any signed number */
    MEMBER_UNSIGNED,
    MEMBER_POINTER,
};

struct member {
    struct vm_field_entry field;
    uint64_t address;
    enum member_kind kind;
    bool is_inferred; /* vmStructs calls its type a structure, and its name says what it holds */
    struct java_value value; /* its `bits` serve every kind */
    const char *pointee;     /* the type, if that is known */
    const char *text;        /* of the Symbol or the C string that it points to, or NULL */
    bool is_symbol;
};

struct vm_structure {
    struct vm_type_entry type;    /* without a name for the static fields of all types */
    uint64_t address;             /* 0 for static fields */
    const struct member *members; /* in the view's arena; inherited ones first */
    size_t count;
};

/* Reads the members, given the type, which is one of the catalog's, and the address. */
bool vm_structure_read(const struct inspection *inspection, const struct vmstructs *catalog,
                       struct vm_structure *structure, struct error *error);

/* NULL unless what is at `address` has the shape of a Symbol. */
const char *symbol_at(struct view *view, uint64_t address);
