/* HotSpot's compressed numbers and line tables, at the edges that real methods seldom reach. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fake_memory.h"
#include "hotspot/classes/methods.h"
#include "hotspot/stream.h"

static struct stream stream_over(struct fake_memory *memory, unsigned excluded_byte) {
    return (struct stream){fake_reader(memory), {0, memory->size}, excluded_byte, false};
}

static size_t encode(uint32_t value, unsigned excluded, uint8_t bytes[5]) {
    uint32_t last_digits = 192 - excluded;
    size_t size = 0;
    for (; value >= last_digits && size < 4; value = (value - last_digits) / 64)
        bytes[size++] = (uint8_t)(192 + (value - last_digits) % 64);
    bytes[size++] = (uint8_t)(value + excluded);
    return size;
}

static void test_numbers_of_every_length_round_trip(void **state) {
    (void)state;
    uint32_t random = 1;
    for (unsigned i = 0; i < 20000; i++) {
        random = random * 1664525 + 1013904223;
        uint32_t value = random >> (i % 32), excluded = i / 32 % 2;
        uint8_t bytes[5];
        struct fake_memory memory = {0, bytes, encode(value, excluded, bytes)};
        struct stream stream = stream_over(&memory, excluded);
        assert_int_equal(stream_number(&stream), value);
        assert_false(stream.failed);
        assert_int_equal(range_size(stream.left), 0);

        memory.size--;
        stream = stream_over(&memory, excluded);
        assert_int_equal(stream_number(&stream), 0);
        assert_true(stream.failed);
    }
}

static void test_the_excluded_byte_is_damage(void **state) {
    (void)state;
    struct fake_memory memory = {0, "\xc1\x00", 2};
    struct stream stream = stream_over(&memory, 1);
    stream_number(&stream);
    assert_true(stream.failed);
}

static int line_in(const char *table, size_t size, int bci) {
    struct fake_memory memory = {0, table, size};
    struct stream stream = stream_over(&memory, 0);
    return line_table_find(&stream, bci);
}

static void test_line_table_with_entries_out_of_order(void **state) {
    (void)state;
    /* bci 0 is line 50, bci 10 is line 52, and then back: bci 4 is line 49. */
    static const char TABLE[] = "\xff\x00\x64\x52\xff\x0b\x05";
    static const int LINES[] = {50, 50, 50, 50, 49, 49, 49, 49, 49, 49, 52, 52};
    for (int bci = 0; bci < (int)COUNT_OF(LINES); bci++)
        assert_int_equal(line_in(TABLE, sizeof TABLE, bci), LINES[bci]);
    assert_int_equal(line_in(TABLE, sizeof TABLE - 1, 11), 0); /* without its end */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers_of_every_length_round_trip),
        cmocka_unit_test(test_the_excluded_byte_is_damage),
        cmocka_unit_test(test_line_table_with_entries_out_of_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
