#pragma once

#include "profile/profile.h"
#include "render/json/json.h"

/* Members of an open object: the Profile of flame_boxes.js. */
void json_flame_graph(yajl_gen json, const struct profile *profile, bool by_thread);
