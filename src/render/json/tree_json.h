/* Values with their contents. */
#pragma once

#include "hotspot/values/value_tree.h"
#include "render/json/json.h"

/* Into an object that is open. */
void json_tree_members(yajl_gen json, const struct value_tree *value);

/* "display", the value on one line as the text format has it. Nothing for NULL. */
void json_display(yajl_gen json, const struct value_tree *value);
