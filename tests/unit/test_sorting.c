/* Sorting by address, on both sides of the size at which its method changes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/array.h"
#include "base/util.h"

static void assert_sorts(size_t count, uint64_t varying_bits) {
    AUTO_FREE struct range *items = calloc(count, sizeof *items);
    assert_non_null(items);
    uint64_t random = 1, sum = 0;
    for (size_t i = 0; i < count; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        uint64_t address = (random ^ random >> 32) & varying_bits;
        items[i] = (struct range){address, ~address};
        sum += address;
    }
    sort_by_address(items, count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        assert_true(items[i].end == ~items[i].begin &&
                    (!i || items[i - 1].begin <= items[i].begin));
        sum -= items[i].begin;
    }
    assert_int_equal(sum, 0);
}

static void test_any_count_and_any_bits(void **state) {
    (void)state;
    static const uint64_t BITS[] = {0,         0x7ff, 0xfff0, 0x7fffffffffff, UINT64_C(1) << 63,
                                    UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(BITS); i++)
        for (size_t count = 1; count < 20000; count *= 5)
            assert_sorts(count, BITS[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_any_count_and_any_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
