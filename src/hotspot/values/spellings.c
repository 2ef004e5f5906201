#include "hotspot/values/spellings.h"

#include "hotspot/objects/values.h"

#define MAX_MAGNITUDE_WORDS 512 /* the conversion is quadratic */
#define BILLION 1000000000
#define ATOMIC "java/util/concurrent/atomic/"

static uint64_t double_adder_sum(struct heap_reader *reader, uint64_t adder) {
    union {
        uint64_t bits;
        double number;
    } sum = {follow_field(reader, adder, "base")}, part;
    struct heap_array cells = open_array(reader, follow_field(reader, adder, "cells"));
    for (uint64_t i = 0; i < cells.length && reader_is_sound(reader); i++) {
        part.bits = follow_field(reader, follow_element(reader, cells, i), "value");
        sum.number += part.number;
    }
    return sum.bits;
}

bool unbox(struct heap_reader *reader, uint64_t object, struct java_value *primitive) {
    static const struct {
        const char *name;
        char type;
    } BOXES[] = {
        {"java/lang/Integer", 'I'},    {"java/lang/Long", 'J'},    {"java/lang/Boolean", 'Z'},
        {"java/lang/Double", 'D'},     {"java/lang/Float", 'F'},   {"java/lang/Short", 'S'},
        {"java/lang/Character", 'C'},  {"java/lang/Byte", 'B'},    {ATOMIC "AtomicInteger", 'I'},
        {ATOMIC "AtomicBoolean", 'Z'}, {ATOMIC "AtomicLong", 'J'}, {ATOMIC "LongAdder", 'J'},
        {ATOMIC "DoubleAdder", 'D'},
    };
    const char *name = class_name(reader->view, object_class(reader->view, object)) ?: "";
    for (size_t i = 0; i < COUNT_OF(BOXES); i++) {
        if (strcmp(name, BOXES[i].name) != 0)
            continue;
        uint64_t bits = !ends_with(name, "Adder") ? follow_field(reader, object, "value")
                        : BOXES[i].type == 'J'    ? (uint64_t)adder_sum(reader, object)
                                                  : double_adder_sum(reader, object);
        *primitive = primitive_value(BOXES[i].type, bits);
        return true;
    }
    return false;
}

/* The digits of a BigInteger, without its sign. */
static bool spell_magnitude(struct heap_reader *reader, uint64_t integer, struct writer *out) {
    struct heap_array array = open_array(reader, follow_field(reader, integer, "mag"));
    uint32_t groups[2 * MAX_MAGNITUDE_WORDS] = {0}; /* of nine digits, the lowest first */
    size_t count = 1;
    if (!integer || array.length > MAX_MAGNITUDE_WORDS)
        return false;
    for (uint64_t word = 0; word < array.length; word++) {
        uint64_t carry = (uint32_t)follow_element(reader, array, word);
        for (size_t i = 0; i < count || carry; i++) {
            carry += (uint64_t)groups[i] << 32;
            groups[i] = (uint32_t)(carry % BILLION);
            carry /= BILLION;
            count = MAX(count, i + 1);
        }
    }
    for (size_t i = count; i-- > 0;)
        write_format(out, "%0*u", i == count - 1 ? 1 : 9, groups[i]);
    return true;
}

static bool spell_decimal(struct heap_reader *reader, uint64_t decimal, struct writer *out) {
    AUTO_WRITER struct writer unscaled = {0};
    int64_t compact = read_integer(reader, decimal, "intCompact"), sign = compact;
    int64_t scale = read_integer(reader, decimal, "scale");
    if (compact != INT64_MIN) {
        write_format(&unscaled, "%" PRId64, imaxabs(compact));
    } else {
        uint64_t integer = follow_field(reader, decimal, "intVal");
        sign = read_integer(reader, integer, "signum");
        if (!spell_magnitude(reader, integer, &unscaled))
            return false;
    }
    const char *digits = writer_string(&unscaled);
    int64_t length = (int64_t)strlen(digits), whole = length - scale;
    write_literal(out, sign < 0 ? "-" : "");
    if (scale < 0 || whole - 1 < -6)
        write_format(out, "%.1s%s%sE%+" PRId64, digits, length > 1 ? "." : "",
                     digits + MIN(length, 1), whole - 1);
    else if (whole > 0)
        write_format(out, "%.*s%s%s", (int)whole, digits, scale ? "." : "", digits + whole);
    else
        write_format(out, "0.%.*s%s", (int)-whole, "000000", digits);
    return true;
}

bool spell_object(struct heap_reader *reader, uint64_t object, struct writer *out) {
    struct view *view = reader->view;
    uint64_t klass = object_class(view, object);
    const char *type = class_name(view, klass) ?: "";
    if (class_ancestor_named(view, klass, "java/lang/Enum")) {
        const char *name = string_text(view, follow_field(reader, object, "name"));
        write_literal(out, name ?: ""); /* it is escaped when it is printed */
        return name;
    }
    if (strcmp(type, "java/math/BigInteger") == 0) {
        write_literal(out, read_integer(reader, object, "signum") < 0 ? "-" : "");
        return spell_magnitude(reader, object, out);
    }
    if (strcmp(type, "java/math/BigDecimal") == 0)
        return spell_decimal(reader, object, out);
    if (strcmp(type, "java/util/UUID") != 0)
        return spell_time(reader, object, type, out);
    uint64_t high = follow_field(reader, object, "mostSigBits");
    uint64_t low = follow_field(reader, object, "leastSigBits");
    write_format(out, "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
                 high >> 32, high >> 16 & 0xffff, high & 0xffff, low >> 48, low << 16 >> 16);
    return true;
}
