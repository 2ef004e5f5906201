/* `findpc --format json`: one line for each address, as docs/json.md describes it. */
#pragma once

#include "locate/location.h"
#include "render/json/json.h"

void write_locations_json(struct writer *out, const struct location *locations, size_t count);

/* Members of an open object, which other commands spell in the same way. */
void json_location_members(yajl_gen json, const struct location *location);
void json_nmethod_members(yajl_gen json, const struct nmethod_info *nmethod);
void json_blob(yajl_gen json, const struct blob_info *blob);

/* These add nothing for NULL. */
void json_method_members(yajl_gen json, const struct java_method *method);
void json_numbered_frame(yajl_gen json, const struct frame *frame, size_t number);
