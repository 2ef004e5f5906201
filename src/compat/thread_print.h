/* The format of `jcmd Thread.print`, in the style of the target's release. */
#pragma once

#include "base/writer.h"
#include "unwind/dump.h"

/* The dump needs details and a diagnosis. */
void write_thread_print(struct writer *out, const struct dump *dump);
