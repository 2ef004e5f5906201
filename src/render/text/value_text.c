#include "render/text/value_text.h"

#include <math.h>

#include "render/names.h"

#define BRIEF_STRING_BYTES 200

/* With the fewest digits that read back as the same number, and Java's choice of notation. */
static void write_real(struct writer *out, double number, bool is_float) {
    if (!isfinite(number)) {
        write_literal(out, isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char text[32];
    int decimals = 0;
    do
        (void)snprintf(text, sizeof text, "%.*e", ++decimals, number);
    while (decimals < 16 && (is_float ? strtof(text, NULL) : strtod(text, NULL)) != number);
    char *mark = strchr(text, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent < -3 || exponent >= 7)
        write_format(out, "%.*sE%d", (int)(mark - text), text, exponent);
    else
        write_format(out, "%.*f", MAX(decimals - (mark[-1] == '0') - exponent, 1),
                     strtod(text, NULL));
}

void write_double(struct writer *out, double number) {
    write_real(out, number, false);
}

static void write_character(struct writer *out, uint16_t unit) {
    if (unit >= ' ' && unit <= '~')
        write_quoted(out, (char[]){(char)unit, '\0'}, '\'');
    else
        write_format(out, "'\\u%04x'", unit);
}

void write_primitive(struct writer *out, const struct java_value *value) {
    union {
        uint64_t bits;
        float as_float;
        double as_double;
    } real = {value->bits};
    if (value->type == 'Z')
        write_literal(out, value->bits ? "true" : "false");
    else if (value->type == 'C')
        write_character(out, (uint16_t)value->bits);
    else if (value->type == 'F' || value->type == 'D')
        write_real(out, value->type == 'F' ? real.as_float : real.as_double, value->type == 'F');
    else
        write_format(out, "%" PRId64, (int64_t)value->bits);
}

bool is_string_value(const struct java_value *value) {
    return value->text && strcmp(value->class_name, "java/lang/String") == 0;
}

void write_string_value(struct writer *out, const struct java_value *value, size_t limit) {
    size_t length = strnlen(value->text, limit);
    while ((value->text[length] & 0xc0) == 0x80)
        length--;
    AUTO_FREE char *shown = strndup(value->text, length);
    out->out_of_memory |= !shown;
    write_quoted(out, shown ?: "", '"');
    write_literal(out, value->is_cut || value->text[length] ? "..." : "");
}

static void write_array(struct writer *out, const struct java_value *value) {
    size_t dimensions = strspn(value->class_name, "[");
    write_type(out, value->class_name + dimensions);
    write_format(out, "[%u]", value->length);
    while (--dimensions)
        write_literal(out, "[]");
}

void write_object_type(struct writer *out, const struct java_value *value) {
    if (value->class_name[0] == '[')
        write_array(out, value);
    else
        write_dotted(out, value->class_name);
}

void write_java_value(struct writer *out, const struct java_value *value) {
    if (value->type != 'L')
        write_primitive(out, value);
    else if (!value->bits)
        write_literal(out, "null");
    else if (!value->class_name)
        write_format(out, "** BAD OOP " ADDRESS_FORMAT " **", value->bits);
    else if (is_string_value(value))
        write_string_value(out, value, BRIEF_STRING_BYTES);
    else if (value->text)
        write_format(out, "class %s", value->text);
    else
        write_object_type(out, value);
    if (value->class_name && value->bits)
        write_format(out, " @ " ADDRESS_FORMAT, value->bits);
}
