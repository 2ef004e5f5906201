/*
 * A JVM for the tests of decoders. A test describes the few structures that it needs in
 * `fake_layout`, puts their bytes in with fake_put, and then reads them through fake_view.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "hotspot/view.h"

#define FAKE_BASE (1024 * MIB)

static struct {
    struct target target;
    struct jvm jvm;
    struct view view;
    size_t used;
    uint8_t bytes[256 * KIB];
} fake;

static struct layout *const fake_layout = &fake.jvm.layout;

/* The field that a member of a test's own struct stands for. */
#define FAKE_FIELD(type, member)                                                                   \
    (struct vm_field) {                                                                            \
        .place = offsetof(type, member), .size = sizeof((type *)0)->member,                        \
        .is_signed = (typeof(((type *)0)->member))-1 < 1                                           \
    }

static inline void *fake_at(uint64_t address) {
    return fake.bytes + (address - FAKE_BASE);
}

static inline struct range fake_put(const void *bytes, size_t size) {
    uint64_t address = FAKE_BASE + fake.used;
    fake.used += align_up(size, WORD);
    assert_true(fake.used <= sizeof fake.bytes);
    memcpy(fake_at(address), bytes, size);
    return (struct range){address, address + size};
}

#define FAKE_PUT(type, ...) fake_put(&(type){__VA_ARGS__}, sizeof(type)).begin

static inline struct vm_field fake_static(uint64_t value) {
    return (struct vm_field){.place = FAKE_PUT(uint64_t, value), .size = WORD, .is_static = true};
}

/* A compressed stream, in the coding that the layout's quirks have chosen. */
static inline struct range fake_stream(const uint32_t *numbers, size_t count) {
    uint8_t bytes[KIB];
    size_t size = 0;
    uint32_t excluded = fake_layout->quirks.excluded_stream_byte, last_digits = 192 - excluded;
    assert_true(5 * count <= sizeof bytes);
    for (size_t i = 0; i < count; i++) {
        uint32_t value = numbers[i];
        for (int digit = 0; value >= last_digits && digit < 4; digit++) {
            bytes[size++] = (uint8_t)(192 + (value - last_digits) % 64);
            value = (value - last_digits) / 64;
        }
        bytes[size++] = (uint8_t)(value + excluded);
    }
    return fake_put(bytes, size);
}

#define FAKE_STREAM(...)                                                                           \
    fake_stream((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static inline uint64_t fake_symbol(const char *text) {
    fake_layout->quirks.symbol_length = (struct vm_field){.size = WORD};
    fake_layout->field.symbol_body.place = WORD;
    uint64_t symbol = FAKE_PUT(uint64_t, strlen(text));
    fake_put(text, strlen(text));
    return symbol;
}

/* Ends the last view, so it sees all that has been put in since. */
static inline struct view *fake_view(void) {
    view_close(&fake.view);
    view_open(&fake.view, &fake.jvm, NULL);
    return &fake.view;
}

static inline void read_fake_spans(struct target *target, struct span *spans, size_t count) {
    (void)target;
    for (struct span *span = spans; span < spans + count; span++) {
        uint64_t offset = span->address - FAKE_BASE;
        span->done = offset < sizeof fake.bytes ? MIN(span->size, sizeof fake.bytes - offset) : 0;
        if (span->done)
            memcpy(span->buffer, fake_at(span->address), span->done);
    }
}

#define USUAL_CONSTANT(name, usual, ...) fake_layout->constant.name = usual;

static inline int fake_begin(void **state) {
    static const struct target_operations OPERATIONS = {.read = read_fake_spans};
    (void)state;
    memset(&fake, 0, sizeof fake);
    fake.target = (struct target){.operations = &OPERATIONS, .arch = arch_host()};
    fake.jvm.target = &fake.target;
    fake_layout->memo = &fake.jvm.layout_memo;
    VM_CONSTANTS(USUAL_CONSTANT)
    return 0;
}

static inline int fake_end(void **state) {
    (void)state;
    view_close(&fake.view);
    arena_clear(&fake.jvm.layout_memo.arena);
    return 0;
}

#define FAKE_JVM_TEST(name) cmocka_unit_test_setup_teardown(name, fake_begin, fake_end)
