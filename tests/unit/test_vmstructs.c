/* This program exports tables as libjvm does, but with their columns in an order of its own. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "hotspot/layout/layout.h"
#include "own_modules.h"

static struct field {
    uint64_t Address, Offset;
    const char *TypeString, *FieldName, *TypeName;
    int32_t IsStatic, unused;
} fields[] = {
    {0, 24, "volatile jint", "_state", "Thread", 0, -1},
    {0x9000, 0, NULL, "_first", "Thread", 1, -1},
    {0, 8, "Atomic<u2>", "_length", "Symbol", 0, -1},
    {0},
    {0, 0, "jint", "_after_the_end", "Symbol", 0, 0},
};

static const struct type {
    int32_t IsUnsigned, IsOopType, IsIntegerType;
    uint64_t Size;
    const char *SuperclassName, *TypeName;
} TYPES[] = {
    {0, 0, 1, 4, NULL, "jint"}, {1, 0, 1, 2, NULL, "u2"}, {0, 1, 0, 99, "Base", "Thread"}, {0}};

static const struct int_constant {
    int32_t Value, unused;
    const char *Name;
} INTS[] = {{-1, 7, "InvocationEntryBci"}, {0}};

static const struct long_constant {
    uint64_t Value;
    const char *Name;
} LONGS[] = {{UINT64_C(1) << 40, "markWord::mask"}, {0}};

#define EXPORTED __attribute__((visibility("default")))
#define TABLE(kind, rows)                                                                          \
    EXPORTED const void *gHotSpotVM##kind##s = rows;                                               \
    EXPORTED uint64_t gHotSpotVM##kind##EntryArrayStride = sizeof *(rows)
#define COLUMN(kind, row, name)                                                                    \
    EXPORTED uint64_t gHotSpotVM##kind##Entry##name##Offset = offsetof(struct row, name)

TABLE(Struct, fields);
COLUMN(Struct, field, TypeName);
COLUMN(Struct, field, FieldName);
COLUMN(Struct, field, TypeString);
COLUMN(Struct, field, IsStatic);
COLUMN(Struct, field, Offset);
COLUMN(Struct, field, Address);
TABLE(Type, TYPES);
COLUMN(Type, type, TypeName);
COLUMN(Type, type, SuperclassName);
COLUMN(Type, type, Size);
COLUMN(Type, type, IsIntegerType);
COLUMN(Type, type, IsUnsigned);
COLUMN(Type, type, IsOopType);
TABLE(IntConstant, INTS);
COLUMN(IntConstant, int_constant, Name);
COLUMN(IntConstant, int_constant, Value);
TABLE(LongConstant, LONGS);
COLUMN(LongConstant, long_constant, Name);
COLUMN(LongConstant, long_constant, Value);

static struct layout layout;
static struct error error;

static bool read_tables(void) {
    AUTO_MEMORY struct memory memory = {.target = &own.target};
    vmstructs_clear(&layout.tables);
    return vmstructs_read(&layout.tables, modules_at(&own.modules, (uint64_t)read_tables), &memory,
                          &error);
}

static struct vm_field described(const char *name) {
    return layout_describe(&layout, vmstructs_field(&layout.tables, name));
}

static void test_a_field_takes_its_size_and_sign_from_its_type(void **state) {
    (void)state;
    assert_true(read_tables());
    struct vm_field field = described("Thread::_state");
    assert_true(field.place == 24 && field.size == 4 && field.is_signed && !field.is_static);
    field = described("Symbol::_length");
    assert_true(field.place == 8 && field.size == 2 && !field.is_signed);
    field = described("Thread::_first");
    assert_true(field.place == 0x9000 && field.size == WORD && field.is_static);
    assert_int_equal(described("Symbol::_after_the_end").size, 0);
    assert_string_equal(vmstructs_field(&layout.tables, "Thread::_first")->name, "_first");
}

static void test_types_and_constants(void **state) {
    (void)state;
    assert_true(read_tables());
    const struct vm_type_entry *type = vmstructs_type(&layout.tables, "Thread");
    assert_true(type->size == 99 && type->is_oop && !type->is_integer);
    assert_string_equal(type->superclass, "Base");
    assert_int_equal(layout_constant(&layout, "InvocationEntryBci", 5), -1);
    assert_int_equal(layout_constant(&layout, "markWord::mask", 5), INT64_C(1) << 40);
    assert_int_equal(layout_constant(&layout, "absent", 5), 5);
}

static void test_tables_that_are_not_yet_filled_mean_a_jvm_that_is_starting(void **state) {
    (void)state;
    gHotSpotVMStructs = &fields[3];
    assert_false(read_tables());
    assert_int_equal(error.code, ERROR_NOT_READY);
    gHotSpotVMStructs = fields;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_field_takes_its_size_and_sign_from_its_type),
        cmocka_unit_test(test_types_and_constants),
        cmocka_unit_test(test_tables_that_are_not_yet_filled_mean_a_jvm_that_is_starting),
    };
    return cmocka_run_group_tests(tests, own_modules_begin, own_modules_end);
}
