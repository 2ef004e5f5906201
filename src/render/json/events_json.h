/* The VM's event logs, one to a line. */
#pragma once

#include "base/writer.h"

/* `result` is an event_logs. */
void render_events_json(struct writer *out, const void *result);
