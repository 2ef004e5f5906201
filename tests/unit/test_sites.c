/* The places that are kept for each pc. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "unwind/sites.h"

static void test_a_damaged_return_address_is_not_taken_for_a_known_one(void **state) {
    (void)state;
    const uint64_t pc = 0x7f0000001000;
    struct decoded decoded = {0};
    struct view view = {.decoded = &decoded};
    struct blob blob = {0};
    struct place place = {.blob = &blob};
    assert_true(address_map_put(&decoded.compiled_sites, pc << 1 | 1, &place));

    assert_ptr_equal(sites_generated(&view, pc, true), &place);
    assert_null(sites_generated(&view, pc | UINT64_C(1) << 63, true));
    address_map_clear(&decoded.compiled_sites);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_damaged_return_address_is_not_taken_for_a_known_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
