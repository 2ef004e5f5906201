#pragma once

#include "render/json/json.h"

struct io_wait;

/* The member `io`, unless that is NULL. */
void json_io_wait(yajl_gen json, const struct io_wait *io);

struct descriptor;
void json_descriptor_members(yajl_gen json, int fd, const struct descriptor *descriptor);
