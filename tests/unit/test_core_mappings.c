/* The first mapping of each file, against a plain search backwards. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "target/core/mappings.h"

static const struct mapping *search_back(const struct mapping *all, size_t index) {
    const struct mapping *wanted = &all[index], *first = wanted;
    while (index--) {
        const struct mapping *each = &all[index];
        if (!each->path)
            continue;
        bool is_same = strcmp(each->path, wanted->path) == 0 && each->deleted == wanted->deleted;
        if (!is_same && !first->file_offset)
            break;
        if (is_same && (first->file_offset || !each->file_offset))
            first = each;
    }
    return first;
}

static void test_files_in_any_order(void **state) {
    (void)state;
    static const char *const PATHS[] = {NULL, "/a", "/b", "/lib/c.so"};
    static struct mapping all[20000];
    uint64_t random = 1;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        all[i] = (struct mapping){.path = PATHS[(random >> 40) % COUNT_OF(PATHS)],
                                  .file_offset = i < 50 ? 1 : (random >> 50) % 3,
                                  .deleted = (random >> 60) == 0};
    }
    struct target target = {.mappings = {all, COUNT_OF(all), COUNT_OF(all)}};
    AUTO_FREE const struct mapping **firsts = find_first_mappings(&target);
    assert_non_null(firsts);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        assert_ptr_equal(firsts[i], all[i].path ? search_back(all, i) : NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_files_in_any_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
