/* The field that an offset in one of the VM's structures falls in. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "vm/member_search.h"

#define FIELD(owner, name, type, offset)                                                           \
    { owner, name, type, owner "::" name, false, offset }

static struct vm_type_entry types[] = {
    {"int", "", 4, true, false, false},
    {"Base", "", .size = 16},
    {"Anchor", "", .size = 24},
    {"Derived", "Base", .size = 64},
};

static struct vm_field_entry fields[] = {
    FIELD("Base", "_count", "int", 8),
    FIELD("Anchor", "_pc", "address", 8),
    FIELD("Derived", "_anchor", "Anchor", 16),
    FIELD("Derived", "_next", "Derived*", 48),
    {"Derived", "_all", "int", "Derived::_all", true, 56},
};

static void expect(uint64_t offset, const char *name) {
    struct layout layout = {
        .tables = {.fields = {fields, COUNT_OF(fields), 0}, .types = {types, COUNT_OF(types), 0}}};
    assert_string_equal(vm_member_at(&layout, "Derived", offset) ?: "", name);
}

static void test_own_inherited_and_embedded_fields(void **state) {
    (void)state;
    expect(55, "Derived::_next");
    expect(8, "Base::_count");
    expect(25, "Anchor::_pc");
    expect(32, "Derived::_anchor");
}

static void test_gaps_have_no_name(void **state) {
    (void)state;
    expect(0, "");
    expect(12, "");
    expect(40, "");
    expect(56, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_own_inherited_and_embedded_fields),
        cmocka_unit_test(test_gaps_have_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
