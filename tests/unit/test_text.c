/* Whatever a target holds becomes valid UTF-8. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

#define BAD "\xef\xbf\xbd"
#define ROCKET "\xf0\x9f\x9a\x80"
#define CHECK(convert, input, expected)                                                            \
    assert_string_equal(convert(&arena, input, sizeof(input) - 1), expected)

static void test_utf8_and_modified_utf8(void **state) {
    (void)state;
    struct arena arena = {0};
    CHECK(text_from_utf8, "a" ROCKET, "a" ROCKET);
    CHECK(text_from_utf8, "\xed\xa0\xbd\xed\xba\x80", ROCKET);
    CHECK(text_from_utf8, "\xed\xa0\xbdz", BAD "z"); /* a lone surrogate */
    CHECK(text_from_utf8, "\xc0\x80", BAD);          /* NUL */
    CHECK(text_from_utf8, "\xe0\x80\xaf", BAD);      /* an overlong slash */
    CHECK(text_from_utf8, "z\xed\xa0", "z" BAD);     /* as the kernel cuts a name */
    CHECK(text_from_utf8, "\xf4\x90\x80\x80", BAD);  /* past U+10FFFF */
    CHECK(text_from_utf8, "\x80\xff", BAD BAD);
    arena_clear(&arena);
}

static void test_java_strings(void **state) {
    (void)state;
    struct arena arena = {0};
    CHECK(text_from_latin1, "\xe9\n\0", "\xc3\xa9\n" TEXT_NUL);
    CHECK(text_from_utf16, "\0\0z\0", TEXT_NUL "z");
    CHECK(text_from_modified_utf8, "\xc0\x80z\xe0\x80\x80", TEXT_NUL "z" BAD);
    CHECK(text_from_utf16, "\x3d\xd8\x80\xde", ROCKET);
    CHECK(text_from_utf16, "\x80\xde\x3d\xd8", BAD BAD);
    CHECK(text_from_utf16, "z\0z", "z" BAD);
    arena_clear(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_utf8_and_modified_utf8),
        cmocka_unit_test(test_java_strings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
