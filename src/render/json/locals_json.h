/* A frame's variables in `stack --locals --format json`. */
#pragma once

#include "render/json/json.h"
#include "unwind/dump.h"

/* Members of a Java frame's open object. */
void json_locals_members(yajl_gen json, const struct frame_locals *locals);
