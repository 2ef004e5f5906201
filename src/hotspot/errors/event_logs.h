/* The rings in which the VM notes its latest collections, exceptions and so on (events.hpp). */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/util.h"

#define MAX_EVENTS_IN_LOG 10000

struct vm_event {
    double time;      /* in seconds since the VM started */
    uint64_t thread;  /* the Thread*, or 0 */
    const char *text; /* it may have several lines, and does not end with a newline */
};

struct event_log {
    const char *name;                   /* as hs_err heads it: "Internal exceptions" */
    const char *handle;                 /* as jcmd VM.events takes it: "exc". May be NULL */
    ARENA_LIST(struct vm_event) events; /* the oldest first */
    size_t left_out;                    /* older ones, and any that changed as they were read */
};

typedef ARENA_LIST(struct event_log) event_logs;

struct target;
struct view;

/* The `most` latest events of each log, in the view's arena. The JVM may run. */
bool event_logs_read(struct view *view, size_t most, event_logs *logs, struct error *error);

/* The same in two steps, of which the second can be repeated, on any thread. */

#define MAX_EVENT_LOGS 64

struct log_place {
    uint64_t ring, name, handle, record_size;
};

size_t event_logs_find(struct view *view, struct log_place places[MAX_EVENT_LOGS]);

/* It fills in only the events. */
bool event_log_read(struct target *target, const struct log_place *place, size_t most,
                    struct arena *arena, struct event_log *log);
