/* The memory of printed addresses, also when there are more than it has room for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/addresses/printed_addresses.h"

#define HEAP ((uint64_t)1 << 32)

static void test_neighbours_age_apart(void **state) {
    (void)state;
    struct printed_addresses printed = {0};
    printed_addresses_add(&printed, HEAP);
    printed_addresses_add(&printed, HEAP + WORD);
    printed_addresses_expire(&printed);
    printed_addresses_add(&printed, HEAP + WORD);
    assert_int_equal(printed_address_age(&printed, HEAP), ADDRESS_STALE);
    assert_int_equal(printed_address_age(&printed, HEAP + WORD), ADDRESS_FRESH);
    assert_int_equal(printed_address_age(&printed, HEAP + 2 * WORD), ADDRESS_NEVER_PRINTED);
    printed_addresses_clear(&printed);
}

static void test_memory_is_bounded_and_nothing_stale_is_accepted(void **state) {
    (void)state;
    const uint64_t end = HEAP + 4 * PRINTED_BLOCK_BYTES * MAX_PRINTED_BLOCKS;
    struct printed_addresses printed = {0};
    for (uint64_t address = HEAP; address < end; address += KIB) {
        printed_addresses_add(&printed, address);
        assert_true(printed.blocks.arena.size <= 20 * MIB);
    }
    for (uint64_t address = HEAP; address < end; address += KIB)
        assert_int_equal(printed_address_age(&printed, address), ADDRESS_FRESH);
    printed_addresses_expire(&printed);
    for (uint64_t address = HEAP; address < end; address += KIB)
        assert_int_equal(printed_address_age(&printed, address), ADDRESS_STALE);
    printed_addresses_add(&printed, HEAP);
    assert_int_equal(printed_address_age(&printed, HEAP), ADDRESS_FRESH);
    assert_int_equal(printed_address_age(&printed, HEAP + KIB), ADDRESS_STALE);
    printed_addresses_clear(&printed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_neighbours_age_apart),
        cmocka_unit_test(test_memory_is_bounded_and_nothing_stale_is_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
