/* The field that an offset in one of the VM's structures falls in, and the text of a Symbol. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/values/vm_members.h"
#include "hotspot/layout/member_search.h"
#include "hotspot/layout/quirks.h"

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

#define SYMBOLS 0x10000

static void read_symbols(struct target *target, struct span *spans, size_t count) {
    (void)target;
    /* Each has a count of references, a length, a hash and its bytes. */
    static const char BYTES[] = "\1\0\3\0xxrun\0\0\0"
                                "\1\0\0\0xx";
    for (struct span *span = spans; span < spans + count; span++) {
        for (span->done = 0; span->done < span->size; span->done++) {
            uint64_t offset = span->address + span->done - SYMBOLS;
            ((char *)span->buffer)[span->done] = (char)(offset < sizeof BYTES ? BYTES[offset] : 0);
        }
    }
}

static void test_symbols_whose_length_shares_a_field(void **state) {
    (void)state;
    static const struct target_operations OPERATIONS = {.read = read_symbols};
    struct target target = {.operations = &OPERATIONS};
    struct jvm jvm = {.target = &target,
                      .layout.field = {.symbol_length = {.size = 4}, .symbol_body = {.place = 6}}};
    jvm.layout.quirks = quirks_for(&jvm.layout, &ARCH_X86_64);
    struct view view;
    view_open(&view, &jvm, NULL);
    assert_string_equal(symbol_at(&view, SYMBOLS) ?: "none", "run");
    assert_string_equal(symbol_at(&view, SYMBOLS + 12) ?: "none", "");
    assert_null(symbol_at(&view, SYMBOLS + 32));
    view_close(&view);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_own_inherited_and_embedded_fields),
        cmocka_unit_test(test_gaps_have_no_name),
        cmocka_unit_test(test_symbols_whose_length_shares_a_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
