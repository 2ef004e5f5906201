/* A class's fields: an array of shorts until JDK 20, and a compressed stream since. */
#include "fake_jvm.h"
#include "hotspot/classes/fields.h"

struct klass {
    int32_t layout_helper;
    uint16_t declared;
    uint64_t fields;
};

/* The elements must be the next thing that is put in. */
static uint64_t begin_class(bool is_stream, uint16_t declared) {
    typeof(fake_layout->field) *field = &fake_layout->field;
    field->class_layout = FAKE_FIELD(struct klass, layout_helper);
    field->class_field_count = FAKE_FIELD(struct klass, declared);
    field->class_fields = FAKE_FIELD(struct klass, fields);
    field->class_field_stream = is_stream ? field->class_fields : (struct vm_field){0};
    field->array_length = (struct vm_field){.size = WORD};
    field->byte_array_data.place = field->short_array_data.place = WORD;
    fake_layout->quirks.excluded_stream_byte = is_stream;
    uint64_t klass = FAKE_PUT(struct klass, 16, declared, 0);
    ((struct klass *)fake_at(klass))->fields = FAKE_PUT(uint64_t, 0);
    return klass;
}

static void set_length(uint64_t klass, uint64_t length) {
    *(uint64_t *)fake_at(((struct klass *)fake_at(klass))->fields) = length;
}

static void expect(struct field_reader *reader, struct field_record expected) {
    struct field_record field;
    assert_true(fields_next(reader, &field));
    assert_int_equal(field.offset, expected.offset);
    assert_int_equal(field.access_flags, expected.access_flags);
    assert_int_equal(field.name_index, expected.name_index);
    assert_int_equal(field.signature_index, expected.signature_index);
    assert_int_equal(field.constant_index, expected.constant_index);
    assert_int_equal(field.generic_index, expected.generic_index);
    assert_int_equal(field.is_injected, expected.is_injected);
}

static void expect_the_three_fields(uint64_t klass) {
    struct field_reader reader = fields_open(fake_view(), klass);
    expect(&reader, (struct field_record){70000, 0x19, 300, 6, 7, 8, false, false});
    expect(&reader, (struct field_record){12, 0x42, 9, 10, 0, 11, false, false});
    expect(&reader, (struct field_record){24, 0, 1, 2, 0, 0, false, true});
    assert_false(fields_next(&reader, &(struct field_record){0}));
    assert_false(reader.stream.failed);
    assert_int_equal(class_injected_field(&fake.view, klass, 0).offset, 24);
    assert_int_equal(class_injected_field(&fake.view, klass, 1).offset, 0);
}

static void test_a_stream_has_numbers_that_only_some_fields_have(void **state) {
    (void)state;
    /* As in JDK 28. */
    enum { INITIALIZED = 1 << 3, INJECTED = 1 << 4, GENERIC = 1 << 5, CONTENDED = 1 << 7 };
    fake_layout->constant.field_is_initialized = 3;
    fake_layout->constant.field_is_generic = 5;
    fake_layout->constant.field_is_contended = 7;
    uint64_t klass = begin_class(true, 0);
    struct range stream = FAKE_STREAM(2, 1,                                             /* counts */
                                      300, 6, 70000, 0x19, INITIALIZED | GENERIC, 7, 8, /* first */
                                      9, 10, 12, 0x42, GENERIC | CONTENDED, 11, 99,     /* second */
                                      1, 2, 24, 0, INJECTED);
    set_length(klass, range_size(stream));
    expect_the_three_fields(klass);

    set_length(klass, range_size(stream) - 1);
    struct field_reader reader = fields_open(fake_view(), klass);
    size_t count = 0;
    while (fields_next(&reader, &(struct field_record){0}))
        count++;
    assert_true(count == 2 && reader.stream.failed);
}

static void test_an_array_ends_with_the_generic_signatures(void **state) {
    (void)state;
    enum { GENERIC = 0x800, INTERNAL = 0x400, TAGGED = 70000 << 2 | 1 };
    static const struct {
        uint16_t fields[3][6], generics[2];
    } ARRAY = {{{0x19 | GENERIC, 300, 6, 7, TAGGED & 0xffff, TAGGED >> 16},
                {0x42 | GENERIC, 9, 10, 0, 12 << 2 | 1, 0},
                {INTERNAL, 1, 2, 0, 24 << 2 | 1, 0}},
               {8, 11}};
    uint64_t klass = begin_class(false, 2);
    set_length(klass, range_size(fake_put(&ARRAY, sizeof ARRAY)) / sizeof(uint16_t));
    expect_the_three_fields(klass);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAKE_JVM_TEST(test_a_stream_has_numbers_that_only_some_fields_have),
        FAKE_JVM_TEST(test_an_array_ends_with_the_generic_signatures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
