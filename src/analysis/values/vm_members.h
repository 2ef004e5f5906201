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
    const struct vm_field_entry *field;
    uint64_t address;
    enum member_kind kind;
    bool is_inferred; /* vmStructs calls its type a structure, and its name says what it holds */
    struct java_value value; /* its `bits` serve every kind */
    const char *pointee;     /* the type, if that is known */
    const char *text;        /* of the Symbol or the C string that it points to, or NULL */
    bool is_symbol;
};

/* The field is one of the catalog's. A static one ignores `base`. */
struct member read_member(const struct inspection *inspection, const struct vm_field_entry *field,
                          uint64_t base);

/* NULL unless what is at `address` has the shape of a Symbol. */
const char *symbol_at(struct view *view, uint64_t address);
