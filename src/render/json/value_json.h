/* Java values, and the variables that hold them. Each function adds members to an open object. */
#pragma once

#include "render/json/json.h"
#include "unwind/dump.h"

void json_value_members(yajl_gen json, const struct java_value *value);
void json_locals_members(yajl_gen json, const struct frame_locals *locals);
