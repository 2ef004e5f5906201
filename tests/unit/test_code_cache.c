/* Whether the code that a result depends on is still there. */
#include "fake_jvm.h"
#include "hotspot/code/code_cache.h"

struct block {
    uint64_t is_used;
    struct nmethod {
        int32_t compile_id;
    } nmethod;
};

static bool is_unchanged_in(struct block now) {
    fake_layout->size.heap_block = offsetof(struct block, nmethod);
    fake_layout->field.block_used = FAKE_FIELD(struct block, is_used);
    fake_layout->field.nmethod_id = FAKE_FIELD(struct nmethod, compile_id);
    struct blob blob = {.nmethod.compile_id = 7};
    blob.info.whole.begin = fake_put(&now, sizeof now).begin + offsetof(struct block, nmethod);
    blob.info.nmethod = &blob.nmethod;
    struct view *view = fake_view();
    assert_true(code_cache_consult(view, &blob));
    bool is_unchanged = code_cache_unchanged(view);
    assert_int_equal(blob.is_stale, !is_unchanged);
    return is_unchanged;
}

static void test_an_nmethod_is_stale_once_it_is_freed_or_replaced(void **state) {
    (void)state;
    assert_true(is_unchanged_in((struct block){true, {7}}));
    assert_false(is_unchanged_in((struct block){false, {7}}));
    assert_false(is_unchanged_in((struct block){true, {8}}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAKE_JVM_TEST(test_an_nmethod_is_stale_once_it_is_freed_or_replaced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
