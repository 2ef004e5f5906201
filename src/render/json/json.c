#include "render/json/json.h"

#include <math.h>

static void print_to_writer(void *out, const char *text, size_t size) {
    write_escaped_json(out, text, size);
}

yajl_gen json_create_buffered(struct writer *out) {
    yajl_gen json = yajl_gen_alloc(NULL);
    out->out_of_memory |= !json;
    return json;
}

yajl_gen json_create(struct writer *out) {
    yajl_gen json = json_create_buffered(out);
    if (json)
        yajl_gen_config(json, yajl_gen_print_callback, print_to_writer, out);
    return json;
}

void json_destroy(yajl_gen *json) {
    if (*json)
        yajl_gen_free(*json);
}

void json_end_buffered_record(yajl_gen json, struct writer *out) {
    const unsigned char *text;
    size_t size;
    json_close_object(json);
    yajl_gen_get_buf(json, &text, &size);
    write_escaped_json(out, (const char *)text, size);
    write_literal(out, "\n");
    yajl_gen_clear(json);
    yajl_gen_reset(json, NULL);
}

yajl_gen json_open_record(struct writer *out) {
    yajl_gen json = json_create(out);
    if (json)
        json_begin_record(json);
    return json;
}

yajl_gen json_close_record(yajl_gen json, struct writer *out) {
    json_close_object(json);
    write_literal(out, "\n");
    yajl_gen_free(json);
    return NULL;
}

static void put_string(yajl_gen json, const char *text) {
    if (text)
        yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

void json_open_object(yajl_gen json, const char *key) {
    put_string(json, key);
    yajl_gen_map_open(json);
}

void json_close_object(yajl_gen json) {
    yajl_gen_map_close(json);
}

void json_begin_record(yajl_gen json) {
    json_open_object(json, NULL);
    json_number(json, "schema", JSON_SCHEMA);
}

void json_open_array(yajl_gen json, const char *key) {
    put_string(json, key);
    yajl_gen_array_open(json);
}

void json_close_array(yajl_gen json) {
    yajl_gen_array_close(json);
}

/* yajl copies a number's text unchecked. */
static void put_verbatim(yajl_gen json, const char *value, size_t size) {
    yajl_gen_number(json, value, size);
}

void json_start_rendered_item(yajl_gen json) {
    put_verbatim(json, "", 0); /* yields just the separator */
}

void json_string(yajl_gen json, const char *key, const char *value) {
    if (!value)
        return;
    put_string(json, key);
    put_string(json, value);
}

void json_number(yajl_gen json, const char *key, int64_t value) {
    put_string(json, key);
    if (value >= 0 && value < 10) /* yajl's printf is slow, and most numbers are this small */
        put_verbatim(json, &"0123456789"[value], 1);
    else
        yajl_gen_integer(json, value);
}

void json_unsigned(yajl_gen json, const char *key, uint64_t value) {
    char text[sizeof "18446744073709551615"];
    put_string(json, key);
    put_verbatim(json, text, (size_t)snprintf(text, sizeof text, "%" PRIu64, value));
}

void json_real(yajl_gen json, const char *key, double value) {
    if (!isfinite(value))
        return;
    put_string(json, key);
    /* yajl's own 20 digits show the error of the binary fraction. */
    char text[32];
    int length = snprintf(text, sizeof text, "%.15g", value);
    if (strchr(text, '.') && strtod(text, NULL) == value)
        yajl_gen_number(json, text, (size_t)length);
    else
        yajl_gen_double(json, value);
}

void json_positive(yajl_gen json, const char *key, int64_t value) {
    if (value > 0)
        json_number(json, key, value);
}

void json_bool(yajl_gen json, const char *key, bool value) {
    put_string(json, key);
    yajl_gen_bool(json, value);
}

void json_flag(yajl_gen json, const char *key, bool value) {
    if (value)
        json_bool(json, key, true);
}

static void put_hex(yajl_gen json, const char *key, uint64_t value, size_t digits) {
    char text[sizeof "\"0x" + 16] = "\"0x";
    spell_hex(text + 3, value, digits);
    text[3 + digits] = '"';
    put_string(json, key);
    put_verbatim(json, text, 4 + digits);
}

void json_address(yajl_gen json, const char *key, uint64_t address) {
    put_hex(json, key, address, 16);
}

void json_pointer(yajl_gen json, const char *key, uint64_t address) {
    if (address)
        json_address(json, key, address);
}

void json_offset(yajl_gen json, const char *key, uint64_t offset) {
    put_hex(json, key, offset, 16 - (size_t)__builtin_clzll(offset | 1) / 4);
}

/* In one piece, since findpc writes up to three for each address. */
void json_range(yajl_gen json, const char *key, struct range range) {
    if (!range_size(range))
        return;
    char text[] = "{\"begin\":\"0x################\",\"end\":\"0x################\"}";
    spell_hex(strchr(text, '#'), range.begin, 16);
    spell_hex(strchr(text, '#'), range.end, 16);
    put_string(json, key);
    put_verbatim(json, text, sizeof text - 1);
}
