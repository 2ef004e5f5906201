/* The flags that shape the Java heap. */
#pragma once

#include "hotspot/gc/heap_summary.h"

#define MAX_HEAP_SETTINGS 16

struct heap_setting {
    const char *name;
    uint64_t value;
    bool is_size;
};

struct heap_settings {
    bool uses_tlabs, uses_parnew;
    uint32_t parallel_threads;
    struct heap_setting items[MAX_HEAP_SETTINGS]; /* those that this JVM has */
    size_t count;
};

struct heap_report {
    struct heap_summary summary;
    struct heap_settings settings;
};

bool heap_settings_read(struct view *view, struct heap_settings *settings, struct error *error);
