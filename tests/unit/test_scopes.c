/* An nmethod's records: the scope of each pc, its inline chain, and where its values are. */
#include "fake_jvm.h"
#include "hotspot/code/scope_values.h"

#define CODE 0x7000

struct pc_record {
    int32_t offset, scope, objects;
};

static const struct java_method OUTER = {.bytecodes = {0, 300}}, INNER = {.bytecodes = {0, 5}};

static struct blob blob_with_records(void) {
    static const struct pc_record RECORDS[] = {
        {-1, 0, 0}, {16, 1, 0}, {24, 0, 0}, {40, 7, 0}, {INT32_MAX, 0, 0}};
    fake_layout->field.pc_record_offset = FAKE_FIELD(struct pc_record, offset);
    fake_layout->field.pc_record_scope = FAKE_FIELD(struct pc_record, scope);
    fake_layout->size.pc_record = sizeof *RECORDS;
    return (struct blob){.info.code = {CODE, CODE + 64},
                         .pc_records = fake_put(RECORDS, sizeof RECORDS)};
}

static void test_a_return_address_needs_a_record_of_its_own(void **state) {
    (void)state;
    struct blob blob = blob_with_records();
    for (uint64_t at = 0; at < 64; at++)
        assert_int_equal(nmethod_scope_at(fake_view(), &blob, CODE + at),
                         (at == 16) * 1 + (at == 40) * 7);
}

static void test_another_pc_takes_the_record_that_ends_its_instructions(void **state) {
    (void)state;
    struct blob blob = blob_with_records();
    for (uint64_t at = 0; at < 64; at++)
        assert_int_equal(nmethod_scope_near(fake_view(), &blob, CODE + at), at < 16 ? 1 : 7);
    assert_int_equal(nmethod_next_record(fake_view(), &blob, CODE + 16), CODE + 16);
    assert_int_equal(nmethod_next_record(fake_view(), &blob, CODE + 17), CODE + 40);
    assert_int_equal(nmethod_next_record(fake_view(), &blob, CODE + 41), 0);
}

/* The inner scope is at offset 1, and the outer one, whose bci is the entry's, at 7. */
static size_t decode_chain(uint32_t outer_sender, uint32_t inner_method, uint32_t inner_bci,
                           struct scope *scopes) {
    static const uint64_t METHODS[] = {0x100, 0x200, 0x200};
    struct blob blob = {.metadata = fake_put(METHODS, sizeof METHODS),
                        .scopes = FAKE_STREAM(0, 7, inner_method, inner_bci + 1, 11, 12,
                                              13, /* the inner one */
                                              outer_sender, 1, 0, 0, 0, 0)};
    blob.metadata.end -= WORD;
    struct view *view = fake_view();
    assert_true(address_map_put(&view->decoded->methods, METHODS[0], &OUTER));
    assert_true(address_map_put(&view->decoded->methods, METHODS[1], &INNER));
    return nmethod_decode_scopes(view, &blob, 1, scopes);
}

static void test_an_inline_chain_is_innermost_first(void **state) {
    (void)state;
    struct scope scopes[MAX_INLINING];
    for (unsigned excluded = 0; excluded < 2; excluded++) {
        fake_layout->quirks.excluded_stream_byte = excluded;
        assert_int_equal(decode_chain(0, 2, 4, scopes), 2);
        assert_true(scopes[0].method == &INNER && scopes[0].bci == 4);
        assert_true(scopes[0].locals == 11 && scopes[0].operands == 12 && scopes[0].monitors == 13);
        assert_true(scopes[1].method == &OUTER && scopes[1].bci == 0);
    }
}

static void test_a_damaged_chain_gives_no_frames(void **state) {
    (void)state;
    struct scope scopes[MAX_INLINING];
    assert_int_equal(decode_chain(1, 2, 4, scopes), 0);  /* a cycle */
    assert_int_equal(decode_chain(12, 2, 4, scopes), 0); /* a sender that is cut short */
    assert_int_equal(decode_chain(0, 3, 4, scopes), 0);  /* a method beyond the table */
    assert_int_equal(decode_chain(0, 2, 5, scopes), 0);  /* a bci beyond the method */
}

enum { LOCATION, INT, OOP, LONG, DOUBLE, OBJECT, OBJECT_AGAIN };
enum { DEAD, NORMAL, REFERENCE, WIDE = 4, NARROW = 9, REGISTER = 16, SLOT = 32 };

static void expect(struct scope_values *values, struct scope_value expected) {
    struct scope_value value = scope_values_next(values);
    assert_int_equal(value.place, expected.place);
    assert_int_equal(value.form, expected.form);
    assert_int_equal(value.at, expected.at);
}

static void test_locations(void **state) {
    (void)state;
    fake_layout->constant.holds_narrow_oop = NARROW;
    struct blob blob = {.scopes = FAKE_STREAM(0, 4, LOCATION, 3 * SLOT | NORMAL, LOCATION,
                                              100 * SLOT | WIDE, LOCATION,
                                              6 * SLOT | REGISTER | NARROW, LOCATION, DEAD)};
    struct scope_values values = scope_values_open(fake_view(), &blob, 1);
    assert_int_equal(values.count, 4);
    expect(&values, (struct scope_value){VALUE_IN_FRAME, FORM_32_BITS, 12});
    expect(&values, (struct scope_value){VALUE_IN_FRAME, FORM_64_BITS, 400});
    expect(&values, (struct scope_value){VALUE_IN_REGISTER, FORM_NARROW_REFERENCE, 6});
    expect(&values, (struct scope_value){VALUE_DEAD, FORM_32_BITS, 0});
}

/* Integers are zigzag coded, and the bits of each half of a double are reversed. */
static void test_constants(void **state) {
    (void)state;
    struct blob blob = {
        .scopes = FAKE_STREAM(0, 6, INT, 5, LONG, 1, 4, DOUBLE, 0x1ffc, 1, OOP, 0, OOP, 2, OOP, 3),
        .nmethod.oops = {0x900, 0x910}};
    struct scope_values values = scope_values_open(fake_view(), &blob, 1);
    expect(&values, (struct scope_value){VALUE_CONSTANT, FORM_32_BITS, (uint32_t)-3});
    expect(&values, (struct scope_value){VALUE_CONSTANT, FORM_64_BITS, 0x2ffffffff});
    expect(&values, (struct scope_value){VALUE_CONSTANT, FORM_64_BITS, 0x3ff8000080000000});
    expect(&values, (struct scope_value){VALUE_CONSTANT, FORM_REFERENCE, 0});
    expect(&values, (struct scope_value){VALUE_IN_CODE, FORM_REFERENCE, 0x908});
    assert_int_equal(scope_values_next(&values).place, VALUE_UNKNOWN);
}

static void test_the_members_of_nested_objects_are_passed_over(void **state) {
    (void)state;
    struct blob blob = {.scopes = FAKE_STREAM(0, 3, OBJECT, 50, OOP, 1, 2,   /* with two members */
                                              OBJECT, 51, OOP, 1, 1, INT, 2, /* the first */
                                              OBJECT_AGAIN, 50,              /* the second */
                                              INT, 14, 99)};
    struct scope_values values = scope_values_open(fake_view(), &blob, 1);
    expect(&values, (struct scope_value){VALUE_NEVER_MADE, FORM_REFERENCE, 50});
    expect(&values, (struct scope_value){VALUE_CONSTANT, FORM_32_BITS, 7});
    assert_false(values.stream.failed);
    assert_int_equal(scope_values_next(&values).place, VALUE_UNKNOWN); /* 99 is no tag */
    assert_true(values.stream.failed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAKE_JVM_TEST(test_a_return_address_needs_a_record_of_its_own),
        FAKE_JVM_TEST(test_another_pc_takes_the_record_that_ends_its_instructions),
        FAKE_JVM_TEST(test_an_inline_chain_is_innermost_first),
        FAKE_JVM_TEST(test_a_damaged_chain_gives_no_frames),
        FAKE_JVM_TEST(test_locations),
        FAKE_JVM_TEST(test_constants),
        FAKE_JVM_TEST(test_the_members_of_nested_objects_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
