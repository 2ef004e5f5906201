#include "render/text/events_text.h"

#include "hotspot/errors/event_logs.h"

/* Further lines are indented, so that no exception's message can pass for an event. */
static void write_event(struct writer *out, const struct vm_event *event) {
    write_format(out, "Event: %.3f ", event->time);
    if (event->thread)
        write_format(out, "Thread " ADDRESS_FORMAT " ", event->thread);
    for (const char *line = event->text;; line++) {
        int length = (int)strcspn(line, "\n");
        write_line(out, "%s%.*s", line == event->text ? "" : "  ", length, line);
        line += length;
        if (!*line)
            return;
    }
}

void render_events_text(struct writer *out, const void *result) {
    const event_logs *logs = result;
    for (const struct event_log *log = logs->items; log < logs->items + logs->count; log++) {
        write_style(out, STYLE_HEADING);
        write_format(out, "%s (%zu %s", log->name, log->events.count,
                     plural(log->events.count, "event", "events"));
        if (log->left_out)
            write_format(out, ", and %zu left out", log->left_out);
        write_literal(out, "):");
        write_style(out, STYLE_PLAIN);
        write_literal(out, "\n");
        for (size_t i = 0; i < log->events.count; i++)
            write_event(out, &log->events.items[i]);
        write_literal(out, "\n");
    }
}
