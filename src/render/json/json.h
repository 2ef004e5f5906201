/*
 * yajl's generator on a writer. A NULL `key` is for the top level and for items of an array.
 *
 *     JSON_RECORD (json, out) {
 *         json_string(json, "name", pool->name);
 *         JSON_ARRAY (json, "sizes")
 *             for (size_t i = 0; i < pool->count; i++)
 *                 json_number(json, NULL, pool->sizes[i]);
 *     }
 */
#pragma once

#include <yajl/yajl_gen.h>

#include "base/writer.h"

#define JSON_SCHEMA 1

/*
 * Each wraps the next statement, which must not be left by break or return. A record is the object
 * of one line: it declares `json`, and begins with the schema.
 */
// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names that are declared
#define JSON_RECORD(json, out)                                                                     \
    for (yajl_gen json = json_open_record(out); json; json = json_close_record(json, out))
#define JSON_OBJECT(json, key) JSON_SCOPE(object, json, key, JSON_NAME(__COUNTER__))
#define JSON_ARRAY(json, key) JSON_SCOPE(array, json, key, JSON_NAME(__COUNTER__))

#define JSON_PASTE(number) is_open_##number
#define JSON_NAME(number) JSON_PASTE(number)
#define JSON_SCOPE(what, json, key, is_open)                                                       \
    for (bool is_open = (json_open_##what(json, key), true); is_open;                              \
         json_close_##what(json), is_open = false)
// NOLINTEND(bugprone-macro-parentheses)

yajl_gen json_open_record(struct writer *out);
yajl_gen json_close_record(yajl_gen json, struct writer *out); /* always NULL */

/* A string that one of the text formats' functions spells, such as write_type. */
#define JSON_WRITTEN(json, key, write, ...)                                                        \
    ({                                                                                             \
        AUTO_WRITER struct writer text_ = {.keeps_controls = true};                                \
        write(&text_, __VA_ARGS__);                                                                \
        json_string(json, key, writer_string(&text_));                                             \
    })

/* NULL, with the writer marked, without memory. */
yajl_gen json_create(struct writer *out);
#define AUTO_JSON __attribute__((cleanup(json_destroy)))
void json_destroy(yajl_gen *json);

/* Faster than JSON_RECORD for very many short records: each reaches the writer in one piece. */
yajl_gen json_create_buffered(struct writer *out);
void json_begin_record(yajl_gen json);
void json_end_buffered_record(yajl_gen json, struct writer *out);

void json_open_object(yajl_gen json, const char *key);
void json_close_object(yajl_gen json);
void json_open_array(yajl_gen json, const char *key);
void json_close_array(yajl_gen json);

/* Starts an item of an array, whose JSON the caller then puts in the writer itself. */
void json_start_rendered_item(yajl_gen json);

void json_string(yajl_gen json, const char *key, const char *value); /* left out if NULL */
void json_number(yajl_gen json, const char *key, int64_t value);
void json_unsigned(yajl_gen json, const char *key, uint64_t value);
void json_real(yajl_gen json, const char *key, double value);      /* left out unless finite */
void json_positive(yajl_gen json, const char *key, int64_t value); /* left out unless above 0 */
void json_bool(yajl_gen json, const char *key, bool value);
void json_flag(yajl_gen json, const char *key, bool value); /* left out if false */
void json_address(yajl_gen json, const char *key, uint64_t address);
void json_pointer(yajl_gen json, const char *key, uint64_t address); /* left out if 0 */
void json_offset(yajl_gen json, const char *key, uint64_t offset);   /* hex, without padding */
void json_range(yajl_gen json, const char *key, struct range range); /* left out if empty */
