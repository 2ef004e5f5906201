/* The VM's threads and generated code, found in the C heap without any of its variables. */
#pragma once

#include "hotspot/view.h"

typedef ARRAY_OF(uint64_t) place_list;

struct survey {
    place_list threads;    /* each JavaThread that had not ended */
    place_list code_heaps; /* each CodeHeap */
    place_list into_code;  /* where a word points into generated code */
    uint64_t mirror_class; /* java.lang.Class, unless it is in a CDS archive */
    bool uses_shenandoah;
};

/* One pass over the core's anonymous memory. False without memory. */
bool survey_core(struct view *view, struct survey *survey);

void survey_clear(struct survey *survey);

/* These need the view to know the code heaps. Each is 0 unless there is exactly one. */
uint64_t find_interpreter_queue(struct view *view, const struct survey *survey);
uint64_t find_call_stub_return(struct view *view, const struct survey *survey);

/* The head of the list of stubs, once the view knows the call stub's return address. */
uint64_t find_stub_list(struct view *view, const struct survey *survey);
