/* The sets and queues of a heap walk, past the sizes at which they move into files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "graph/long_queue.h"
#include "graph/mark_set.h"

#define HEAP_BEGIN ((uint64_t)1 << 42)
#define STRIDE (MARK_BLOCK_BYTES + 3 * WORD)
#define MARKS 14000

static void marks_are_found_in_order(void **state) {
    (void)state;
    static struct mark_set set;
    for (uint64_t i = MARKS; i--;) {
        uint64_t address = HEAP_BEGIN + i * STRIDE;
        struct mark_block *spare = mark_set_borrow(&set);
        mark_set_give_back(&set, spare);
        assert_false(change_mark(mark_set_block(&set, address)->bits, address, true));
    }
    assert_int_equal(set.mappings.count, 2);
    const struct mark_block *last = NULL;
    struct range rest = {HEAP_BEGIN - MIB, HEAP_BEGIN + MARKS * STRIDE};
    for (uint64_t i = 0; i <= MARKS; i++) {
        assert_int_equal(mark_set_next(&set, rest, &last), HEAP_BEGIN + i * STRIDE);
        rest.begin = HEAP_BEGIN + i * STRIDE + WORD;
    }
    mark_set_clear(&set);
}

static void a_queue_is_read_across_its_file_and_its_memory(void **state) {
    (void)state;
    struct long_queue queue = {0};
    struct queued_object items[4];
    struct error error;
    for (uint64_t i = 0; i < 2 * QUEUE_BATCH + 2; i++)
        assert_true(long_queue_add(&queue, (struct queued_object){i * WORD, i}, &error));
    for (uint64_t first = QUEUE_BATCH - 2; first < queue.count; first += QUEUE_BATCH) {
        assert_true(long_queue_get(&queue, first, COUNT_OF(items), items, &error));
        for (uint64_t i = 0; i < COUNT_OF(items); i++)
            assert_int_equal(items[i].link, first + i);
    }
    long_queue_clear(&queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_are_found_in_order),
        cmocka_unit_test(a_queue_is_read_across_its_file_and_its_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
