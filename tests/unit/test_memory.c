/* The cache over a target's memory, whose bytes here are a function of address and time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "target/memory.h"

#define PAGE (4 * KIB)
#define BASE (1024 * MIB)
#define HOLE_PERIOD 97 /* in pages */
#define RECORDS 40000  /* each on a page of its own: more than the cache keeps */
#define RECORD_BYTES 48

static _Atomic size_t reads;
static uint8_t epoch;

static bool is_mapped(uint64_t address) {
    return address / PAGE % HOLE_PERIOD != 0;
}

static uint64_t content_at(uint64_t address) {
    return (address / WORD + epoch) * 0x9e3779b97f4a7c15;
}

static void read_spans(struct target *target, struct span *spans, size_t count) {
    (void)target;
    reads++;
    for (struct span *span = spans; span < spans + count; span++) {
        for (span->done = 0; span->done < span->size && is_mapped(span->address + span->done);
             span->done += WORD) {
            uint64_t word = content_at(span->address + span->done);
            memcpy((char *)span->buffer + span->done, &word, WORD);
        }
    }
}

static struct target target = {.operations = &(struct target_operations){.read = read_spans}};

/* Some of them cross into the next block, or the next page. */
static uint64_t record_at(size_t index) {
    return BASE + index * PAGE + index * 7 % (PAGE / WORD) * WORD;
}

static void assert_reads(struct memory *memory, uint64_t address) {
    uint64_t words[RECORD_BYTES / WORD];
    bool is_whole = is_mapped(address) && is_mapped(address + sizeof words - 1);
    assert_int_equal(memory_read(memory, address, words, sizeof words), is_whole);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        uint64_t at = address + i * WORD;
        assert_true(!is_whole || words[i] == content_at(at));
        assert_int_equal(memory_pointer(memory, at), is_mapped(at) ? content_at(at) : 0);
    }
}

static void test_pinned_pages_keep_their_bytes_whatever_else_is_read(void **state) {
    (void)state;
    AUTO_MEMORY struct memory memory = {.target = &target, .pins = true};
    reads = 0;
    for (size_t i = 0; i < RECORDS; i++) {
        assert_reads(&memory, record_at(i));
        memory.pins = i < 100;
    }
    assert_in_range(reads, RECORDS, RECORDS + RECORDS / 100);
    uint64_t captured = content_at(record_at(1));
    epoch++;
    assert_int_equal(memory_pointer(&memory, record_at(1)), captured);
    memory_reread(&memory);
    for (size_t i = RECORDS; i--;)
        assert_reads(&memory, record_at(i));
}

static void test_the_cache_grows_only_for_pages_that_are_read_again(void **state) {
    (void)state;
    const size_t working_set = 3000, rounds = 20;
    AUTO_MEMORY struct memory memory = {.target = &target};
    for (size_t i = 0; i < RECORDS; i++)
        assert_reads(&memory, record_at(i));
    assert_in_range(memory.arena.size, 1, 3 * MIB);
    reads = 0;
    for (size_t i = 0; i < rounds * working_set; i++)
        assert_reads(&memory, record_at(i % working_set));
    assert_in_range(reads, working_set, 3 * working_set);
}

static void test_excerpts_are_of_the_instant_of_their_use(void **state) {
    (void)state;
    AUTO_MEMORY struct memory memory = {.target = &target};
    struct excerpts excerpts = {0};
    memory_note_reads(&memory, &excerpts);
    for (size_t i = 0; i < RECORDS; i++)
        assert_reads(&memory, record_at(i));
    excerpts_allocate(&excerpts);
    /* In the order in which they were noted, and then in another. */
    for (size_t stride = 1; stride < 10000; stride += 7918) {
        epoch++;
        memory_note_reads(&memory, NULL);
        memory_reread(&memory);
        reads = 0;
        memory_use_excerpts(&memory, &excerpts);
        for (size_t i = 0; i < RECORDS; i++)
            assert_reads(&memory, record_at(i * stride % RECORDS));
        assert_true(reads < RECORDS / 10);
        for (size_t i = 0; i < RECORDS; i += 100) /* partly outside what was noted */
            assert_reads(&memory, record_at(i) + 2 * WORD);
    }
    epoch++;
    memory_reread(&memory);
    assert_reads(&memory, record_at(1));
    excerpts_clear(&excerpts);
}

static void test_a_map_keeps_keys_of_any_stride(void **state) {
    (void)state;
    static const char VALUES[RECORDS];
    for (unsigned shift = 0; shift < 48; shift += 3) {
        struct address_map map = {0};
        for (uint64_t i = 0; i < RECORDS; i += 2)
            assert_true(address_map_put(&map, i << shift, VALUES) &&
                        address_map_put(&map, i << shift, &VALUES[i]));
        for (uint64_t i = 0; i < RECORDS; i++)
            assert_ptr_equal(address_map_get(&map, i << shift), i % 2 ? NULL : &VALUES[i]);
        address_map_clear(&map);
        assert_null(address_map_get(&map, 0));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pinned_pages_keep_their_bytes_whatever_else_is_read),
        cmocka_unit_test(test_the_cache_grows_only_for_pages_that_are_read_again),
        cmocka_unit_test(test_excerpts_are_of_the_instant_of_their_use),
        cmocka_unit_test(test_a_map_keeps_keys_of_any_stride)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
