#include "output/json.h"

static void print_to_writer(void *out, const char *text, size_t size) {
    write_escaped_json(out, text, size);
}

yajl_gen json_create(struct writer *out) {
    yajl_gen json = yajl_gen_alloc(NULL);
    if (json)
        yajl_gen_config(json, yajl_gen_print_callback, print_to_writer, out);
    else
        out->out_of_memory = true;
    return json;
}

void json_destroy(yajl_gen *json) {
    if (*json)
        yajl_gen_free(*json);
}

void json_end_line(yajl_gen json, struct writer *out) {
    write_literal(out, "\n");
    yajl_gen_reset(json, NULL);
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

void json_open_array(yajl_gen json, const char *key) {
    put_string(json, key);
    yajl_gen_array_open(json);
}

void json_close_array(yajl_gen json) {
    yajl_gen_array_close(json);
}

void json_start_rendered_item(yajl_gen json) {
    /* yajl copies a number's text unchecked, so an empty one yields just the separator. */
    yajl_gen_number(json, "", 0);
}

void json_string(yajl_gen json, const char *key, const char *value) {
    if (!value)
        return;
    put_string(json, key);
    put_string(json, value);
}

void json_number(yajl_gen json, const char *key, int64_t value) {
    put_string(json, key);
    yajl_gen_integer(json, value);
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

static void put_hex(yajl_gen json, const char *key, uint64_t value, int digits) {
    char text[sizeof "0x" + 16];
    (void)snprintf(text, sizeof text, "0x%0*" PRIx64, digits, value);
    json_string(json, key, text);
}

void json_address(yajl_gen json, const char *key, uint64_t address) {
    put_hex(json, key, address, 16);
}

void json_offset(yajl_gen json, const char *key, uint64_t offset) {
    put_hex(json, key, offset, 1);
}
