#include "hotspot/layout/type_meaning.h"

// clang-format off
static const struct {
    const char *name;
    struct type_meaning meaning;
} KNOWN[] = {
    {"jboolean", {MEANS_PRIMITIVE, .primitive = 'Z'}}, {"jbyte", {MEANS_PRIMITIVE, .primitive = 'B'}},
    {"jchar", {MEANS_PRIMITIVE, .primitive = 'C'}}, {"jshort", {MEANS_PRIMITIVE, .primitive = 'S'}},
    {"jint", {MEANS_PRIMITIVE, .primitive = 'I'}}, {"jlong", {MEANS_PRIMITIVE, .primitive = 'J'}},
    {"jfloat", {MEANS_PRIMITIVE, .primitive = 'F'}}, {"jdouble", {MEANS_PRIMITIVE, .primitive = 'D'}},
    {"float", {MEANS_PRIMITIVE, true, .primitive = 'F'}},
    {"double", {MEANS_PRIMITIVE, true, .primitive = 'D'}},
    {"signed char", {MEANS_SIGNED, true, .size = 1}},
    {"address", {MEANS_POINTER, .is_inferred = true}},
    {"OopHandle", {MEANS_HANDLE, .is_inferred = true}},
    /* The table calls these oops, but they hold a header's bits and a compressed class. */
    {"markOop", {MEANS_SIGNED, .size = 8}}, {"narrowOop", {MEANS_UNSIGNED, .size = 4}},
};
// clang-format on

static struct type_meaning plain_meaning(const struct vmstructs *catalog, const char *name) {
    const struct vm_type_entry *type = vmstructs_type(catalog, name);
    if (type && type->is_integer && type->size && type->size <= WORD)
        return (struct type_meaning){type->is_unsigned ? MEANS_UNSIGNED : MEANS_SIGNED,
                                     .size = (unsigned)type->size};
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        if (strcmp(KNOWN[i].name, name) == 0)
            return KNOWN[i].meaning;
    if (type && type->is_oop)
        return (struct type_meaning){.kind = MEANS_REFERENCE};
    const struct vm_type_entry *pointee = catalog_pointee(catalog, name);
    return (struct type_meaning){ends_with(name, "*") ? MEANS_POINTER : MEANS_STRUCTURE,
                                 .pointee = pointee ? pointee->name : NULL};
}

/* Takes off one qualifier or wrapper. */
static bool unwrap(char *name) {
    static const char *const WRAPPERS[][2] = {
        {"volatile ", ""}, {"const ", ""}, {"", " volatile"}, {"", " const"}, {"Atomic<", ">"}};
    for (size_t i = 0; i < COUNT_OF(WRAPPERS); i++) {
        if (!starts_with(name, WRAPPERS[i][0]) || !ends_with(name, WRAPPERS[i][1]))
            continue;
        name[strlen(name) - strlen(WRAPPERS[i][1])] = 0;
        const char *inner = name + strlen(WRAPPERS[i][0]);
        memmove(name, inner, strlen(inner) + 1);
        return true;
    }
    return false;
}

struct type_meaning type_meaning(const struct vmstructs *catalog, const char *name) {
    char bare[MAX_TYPE_NAME];
    (void)snprintf(bare, sizeof bare, "%s", name);
    struct type_meaning meaning = plain_meaning(catalog, bare);
    while (meaning.kind == MEANS_STRUCTURE && unwrap(bare)) {
        meaning = plain_meaning(catalog, bare);
        meaning.is_inferred = meaning.kind != MEANS_STRUCTURE;
    }
    return meaning;
}
