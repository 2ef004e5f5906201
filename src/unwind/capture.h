/* What is copied from the target while it is stopped: its threads and their stacks. */
#pragma once

#include "hotspot/objects/objects.h"
#include "hotspot/threads/threads.h"

/* Past this, decoding with the target held costs less than copying. */
#define MAX_COPIED (512 * MIB)

struct captured_thread {
    struct target_thread os;
    struct java_thread *java;   /* NULL if it is not a JavaThread */
    struct range used_stack;    /* from just below its sp to the top */
    struct span copy;           /* of that; empty if it can be read in place */
    bool has_ended;             /* without detaching, so the JVM still lists it */
    bool is_sampled;            /* its registers and copy are a perf event's */
    const struct place *kernel; /* its frames in the kernel, or NULL */
};

struct range used_stack(const struct view *view, const struct captured_thread *thread);

/* Some of the words that need not be noted again. A zeroed struct is empty. */
struct noted_pcs {
    uint64_t pcs[4093];
};

/*
 * A sweeper may free an nmethod as soon as the thread runs again. So this reads, during the stop,
 * the nmethod under each word of the copy that may be a pc, to be compared after decoding.
 */
void note_nmethods(struct view *view, const struct captured_thread *thread,
                   struct noted_pcs *noted);

/* A zeroed struct is empty. */
struct capture {
    struct java_threads java;
    ARRAY_OF(struct captured_thread) threads;
    bool has_copies; /* else the stacks can be read only while the target stays stopped */
    bool all_stopped;
    bool knows_heap;
    bool reads_waits; /* set it before preparing */
    uint64_t vm_operation;
    struct heap_activity heap;
    uint8_t *buffer;
    size_t buffer_size;
};

void capture_clear(struct capture *capture);

/* While the target runs, does all that makes capture_take quick. */
void capture_prepare(struct capture *capture, struct view *view, bool copy_stacks);

/* The target must be stopped. False without memory. */
bool capture_take(struct capture *capture, struct view *view, bool copy_stacks);

/* Once all the copies are made, and still during the stop. */
void capture_note_nmethods(struct capture *capture, struct view *view);

/* Whether that is still the count of collections. False if it cannot be read. */
bool no_collection_since(struct view *view, uint64_t collections);

/* Whether all that was read since the target resumed is as it was during the stop. */
bool capture_still_valid(const struct capture *capture, struct view *view);
