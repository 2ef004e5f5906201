#include "hotspot/code/scope_monitors.h"

size_t scope_monitors_read(struct view *view, const struct blob *blob, const struct scope *scope,
                           struct scope_monitor monitors[MAX_SCOPE_MONITORS]) {
    struct scope_values values = scope_values_open(view, blob, scope->monitors);
    for (size_t i = 0; i < MIN(values.count, MAX_SCOPE_MONITORS); i++) {
        stream_number(&values.stream); /* the BasicLock (MonitorValue::write_on in debugInfo.cpp) */
        monitors[i].owner = scope_values_next(&values);
        monitors[i].is_eliminated = stream_byte(&values.stream);
    }
    return values.stream.failed || values.count > MAX_SCOPE_MONITORS ? SIZE_MAX : values.count;
}
