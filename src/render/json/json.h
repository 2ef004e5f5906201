/* yajl's generator on a writer. A NULL `key` is for the top level and for items of an array. */
#pragma once

#include <yajl/yajl_gen.h>

#include "base/writer.h"

#define JSON_SCHEMA 1

/* NULL, with the writer marked, without memory. */
yajl_gen json_create(struct writer *out);
#define AUTO_JSON __attribute__((cleanup(json_destroy)))
void json_destroy(yajl_gen *json);

/* Ends a top-level value with a newline, and gets ready for another. */
void json_end_line(yajl_gen json, struct writer *out);

/* The same pair for many short values: each reaches the writer in one piece, at its end. */
yajl_gen json_create_buffered(struct writer *out);
void json_end_buffered_line(yajl_gen json, struct writer *out);

/* Around the members of one line's object, which begins with the schema. */
void json_begin_record(yajl_gen json);
void json_end_record(yajl_gen json, struct writer *out);

void json_open_object(yajl_gen json, const char *key);
void json_close_object(yajl_gen json);
void json_open_array(yajl_gen json, const char *key);
void json_close_array(yajl_gen json);

/* Starts an item of an array, whose JSON the caller then puts in the writer itself. */
void json_start_rendered_item(yajl_gen json);

void json_string(yajl_gen json, const char *key, const char *value); /* left out if NULL */
void json_number(yajl_gen json, const char *key, int64_t value);
void json_positive(yajl_gen json, const char *key, int64_t value); /* left out unless above 0 */
void json_bool(yajl_gen json, const char *key, bool value);
void json_flag(yajl_gen json, const char *key, bool value); /* left out if false */
void json_address(yajl_gen json, const char *key, uint64_t address);
void json_offset(yajl_gen json, const char *key, uint64_t offset);   /* hex, without padding */
void json_range(yajl_gen json, const char *key, struct range range); /* left out if empty */
