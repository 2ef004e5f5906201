#pragma once

#include "render/json/json.h"
#include "unwind/dump.h"

/* Members of an open object: the Dump of threads.js. False without memory. */
bool json_thread_views(yajl_gen json, const struct dump *dump);
