#pragma once

#include "base/writer.h"

struct io_wait;

/* ` (fd 7, tcp ...)`, to follow what a thread is doing. Nothing for NULL. */
void write_io_wait(struct writer *out, const struct io_wait *io);
