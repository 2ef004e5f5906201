/* The VM's event logs, laid out as in hs_err. */
#pragma once

#include "base/writer.h"

/* `result` is an event_logs. */
void render_events_text(struct writer *out, const void *result);
