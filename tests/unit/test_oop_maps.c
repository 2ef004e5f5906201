/* Which slots of a frame hold references, and which hold the caller's registers. */
#include "fake_jvm.h"
#include "hotspot/code/oop_maps.h"

#define CODE 0x7000
#define FIRST_STACK_NAME 64
#define IN_SLOT(slot, type) ((FIRST_STACK_NAME + (slot)) << 2 | (type))
#define IN_REGISTER(name, type) ((name) << 2 | (type))
#define FIELD(name, type, is_static, place)                                                        \
    { name, "", type, name, is_static, place }

enum { REFERENCE, NARROW, SAVED, DERIVED };

static struct vm_type_entry types[] = {
    {"int", "", 4, true, false, false},
    {"ImmutableOopMapSet", "", .size = 8},
    {"ImmutableOopMapPair", "", .size = 8},
    {"ImmutableOopMap", "", .size = 8},
};

static struct vm_field_entry fields[] = {
    FIELD("VMRegImpl::stack0", "int", true, FAKE_BASE),
    FIELD("CodeBlob::_oop_maps", "ImmutableOopMapSet*", false, 0),
    FIELD("ImmutableOopMapSet::_count", "int", false, 0),
    FIELD("ImmutableOopMapPair::_pc_offset", "int", false, 0),
    FIELD("ImmutableOopMapPair::_oopmap_offset", "int", false, 4),
    FIELD("ImmutableOopMap::_count", "int", false, 0),
};

struct set {
    uint64_t count;
    struct {
        uint32_t pc_offset, map_offset;
    } pairs[3];
};

static struct blob blob_with_three_maps(void) {
    fake_layout->tables = (struct vmstructs){.fields = {fields, COUNT_OF(fields), 0},
                                             .types = {types, COUNT_OF(types), 0}};
    fake_layout->oop_maps = (struct oop_map_coding){3, 2, REFERENCE, NARROW, SAVED, DERIVED, 0};
    fake_static(FIRST_STACK_NAME);
    uint64_t set = FAKE_PUT(struct set, 3, {{10, 0}, {20, 0}, {30, 0}});
    struct set *written = fake_at(set);
    uint64_t maps = FAKE_PUT(uint64_t, 5);
    FAKE_STREAM(IN_SLOT(6, REFERENCE), IN_SLOT(8, DERIVED), FIRST_STACK_NAME + 6,
                IN_SLOT(10, SAVED), 4, IN_SLOT(2, REFERENCE), IN_SLOT(1, NARROW));
    written->pairs[1].map_offset = (uint32_t)(FAKE_PUT(uint64_t, 2) - maps);
    FAKE_STREAM(IN_REGISTER(12, REFERENCE), IN_SLOT(12, SAVED), 4);
    written->pairs[2].map_offset = (uint32_t)(FAKE_PUT(uint64_t, 1000000) - maps);
    return (struct blob){.info = {.whole.begin = FAKE_PUT(uint64_t, set),
                                  .code = {CODE, CODE + 64},
                                  .frame_bytes = 48}};
}

static void test_references_come_sorted_and_only_at_the_pc_of_their_map(void **state) {
    (void)state;
    struct blob blob = blob_with_three_maps();
    uint64_t offsets[2];
    assert_int_equal(oop_map_references(fake_view(), &blob, CODE + 10, offsets, 2), 2);
    assert_true(offsets[0] == 8 && offsets[1] == 24);
    assert_int_equal(oop_map_references(fake_view(), &blob, CODE + 10, offsets, 1), SIZE_MAX);
    /* One has a reference in a register, one a damaged count, and the rest have no map. */
    for (uint64_t at = 0; at < 64; at += at == 9 ? 2 : 1)
        assert_int_equal(oop_map_references(fake_view(), &blob, CODE + at, offsets, 2), SIZE_MAX);
}

static void note(void *context, struct scope_value reference) {
    char *text = context;
    (void)snprintf(text + strlen(text), 16, "%s%u%s ",
                   reference.place == VALUE_IN_FRAME ? "sp+" : "r", (unsigned)reference.at,
                   reference.form == FORM_NARROW_REFERENCE ? "n" : "");
}

static void test_a_visit_has_narrow_references_and_registers_too(void **state) {
    (void)state;
    struct blob blob = blob_with_three_maps();
    char text[128] = "";
    assert_true(oop_map_visit(fake_view(), &blob, CODE + 10, note, text));
    assert_true(oop_map_visit(fake_view(), &blob, CODE + 20, note, text));
    assert_false(oop_map_visit(fake_view(), &blob, CODE + 30, note, text));
    assert_string_equal(text, "sp+24 sp+8 sp+4n r12 ");
}

static void test_a_saved_register_must_be_within_the_frame(void **state) {
    (void)state;
    struct blob blob = blob_with_three_maps();
    uint64_t offset;
    assert_true(oop_map_saved_register(fake_view(), &blob, CODE + 10, 4, &offset));
    assert_int_equal(offset, 40);
    assert_false(oop_map_saved_register(fake_view(), &blob, CODE + 10, 5, &offset));
    assert_false(oop_map_saved_register(fake_view(), &blob, CODE + 20, 4, &offset));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAKE_JVM_TEST(test_references_come_sorted_and_only_at_the_pc_of_their_map),
        FAKE_JVM_TEST(test_a_visit_has_narrow_references_and_registers_too),
        FAKE_JVM_TEST(test_a_saved_register_must_be_within_the_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
