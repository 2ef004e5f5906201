/* Java values, and the variables that hold them. Each function adds members to an open object. */
#pragma once

#include "hotspot/values/value_tree.h"
#include "render/json/json.h"
#include "unwind/dump.h"

void json_value_members(yajl_gen json, const struct java_value *value);
void json_locals_members(yajl_gen json, const struct frame_locals *locals);

/* A value with its contents, into an object that is open. */
void json_tree_members(yajl_gen json, const struct value_tree *value);

/* "display", the value on one line as the text format has it. Nothing for NULL. */
void json_display(yajl_gen json, const struct value_tree *value);
