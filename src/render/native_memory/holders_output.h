/* Whose the native memory is. */
#pragma once

#include "analysis/holders/holders.h"
#include "render/json/json.h"

/* It begins with an empty line. */
void write_holders(struct writer *out, const struct holders *holders);

void json_holders(yajl_gen json, const struct holders *holders);
