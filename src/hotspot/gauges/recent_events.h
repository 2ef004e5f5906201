/* What the VM's event logs say of its latest collections, traps and errors. */
#pragma once

#include "hotspot/errors/event_logs.h"
#include "hotspot/view.h"

/* Snapshots store these numbers. */
enum event_kind {
    EVENT_COLLECTION_BEGAN,
    EVENT_COLLECTION_ENDED,
    EVENT_OPERATION,     /* the text names one that the VM thread began */
    EVENT_TRAP,          /* the text is "METHOD at bci N (REASON)" */
    EVENT_OUT_OF_MEMORY, /* the text is the error's message, or empty */
    EVENT_KIND_COUNT
};

struct recent_event {
    enum event_kind kind;
    double time; /* in seconds since the VM started */
    uint64_t heap_used, full_collections;
    const char *text;
};

/* Those of one kind are in the order of time. */
typedef ARENA_LIST(struct recent_event) recent_events;

enum event_source { FROM_HEAP_LOG, FROM_OPERATIONS, FROM_TRAPS, FROM_EXCEPTIONS, SOURCE_COUNT };

struct event_sources {
    struct target *target;
    struct log_place places[SOURCE_COUNT]; /* zeros for one that is not found */
};

struct event_sources event_sources_find(struct view *view);

/* Appends what matters among its `most` latest records. Any thread may call it. */
bool recent_events_read(const struct event_sources *sources, enum event_source source, size_t most,
                        struct arena *arena, recent_events *events);
