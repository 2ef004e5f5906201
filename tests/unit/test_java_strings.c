/* The text in a String's array, in each of its three encodings. */
#include "fake_jvm.h"
#include "hotspot/objects/java_strings.h"

struct klass {
    int32_t layout_helper;
    uint64_t name;
};

struct array_header {
    uint64_t mark, klass, length;
};

static uint64_t put_array(const char *type, const void *elements, size_t size, uint32_t length) {
    fake_layout->field.class_layout = FAKE_FIELD(struct klass, layout_helper);
    fake_layout->field.class_name = FAKE_FIELD(struct klass, name);
    int32_t layout_helper = (int32_t)(0xc0000000 | sizeof(struct array_header) << 16);
    uint64_t klass = FAKE_PUT(struct klass, layout_helper, fake_symbol(type));
    uint64_t array = FAKE_PUT(struct array_header, 1, klass, length);
    fake_put(elements, size);
    return array;
}

static const char *text_of(uint64_t array, bool bytes_are_utf16) {
    struct view *view = fake_view();
    return array_text(view, array, bytes_are_utf16, view->arena);
}

static void test_each_encoding(void **state) {
    (void)state;
    static const uint16_t UNITS[] = {'a', 0x3bb, 0xd83d, 0xde80, '!'};
    assert_string_equal(text_of(put_array("[B", "caf\xe9!", 5, 4), false), "caf\u00e9");
    assert_string_equal(text_of(put_array("[B", UNITS, sizeof UNITS, 8), true),
                        "a\u03bb\U0001f680");
    assert_string_equal(text_of(put_array("[C", UNITS, sizeof UNITS, 4), false),
                        "a\u03bb\U0001f680");
    assert_string_equal(text_of(put_array("[B", "x", 1, 0), false), "");
}

static void test_half_a_surrogate_pair_is_replaced(void **state) {
    (void)state;
    static const uint16_t UNITS[] = {0xde80, 'a', 0xd83d};
    assert_string_equal(text_of(put_array("[C", UNITS, sizeof UNITS, 3), false), "\ufffda\ufffd");
}

static void test_other_arrays_have_no_text(void **state) {
    (void)state;
    assert_null(text_of(put_array("[I", "abcd", 4, 1), false));
    assert_null(text_of(0, false));
}

static void test_a_huge_length_is_cut(void **state) {
    (void)state;
    static char letters[80 * KIB];
    memset(letters, 'x', sizeof letters);
    assert_int_equal(strlen(text_of(put_array("[B", letters, sizeof letters, INT32_MAX), false)),
                     64 * KIB);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAKE_JVM_TEST(test_each_encoding),
        FAKE_JVM_TEST(test_half_a_surrogate_pair_is_replaced),
        FAKE_JVM_TEST(test_other_arrays_have_no_text),
        FAKE_JVM_TEST(test_a_huge_length_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
