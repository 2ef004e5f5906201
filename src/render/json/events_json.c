#include "render/json/events_json.h"

#include "hotspot/errors/event_logs.h"
#include "render/json/json.h"

static void add_event(yajl_gen json, const struct vm_event *event) {
    JSON_OBJECT (json, NULL) {
        json_real(json, "time", event->time);
        json_pointer(json, "thread", event->thread);
        json_string(json, "text", event->text);
    }
}

void render_events_json(struct writer *out, const void *result) {
    const event_logs *logs = result;
    for (const struct event_log *log = logs->items; log < logs->items + logs->count; log++)
        JSON_RECORD (json, out) {
            json_string(json, "log", log->name);
            json_string(json, "handle", log->handle);
            json_positive(json, "left_out", (int64_t)log->left_out);
            JSON_ARRAY (json, "events")
                for (size_t i = 0; i < log->events.count; i++)
                    add_event(json, &log->events.items[i]);
        }
}
