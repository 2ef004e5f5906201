/*
 * Copies what a walk needs of one instant, so that the JVM can run while its heap is walked.
 *
 * The used heap is copied by its map. The VM's own records lie among the application's native
 * memory, so they are found by rehearsal.
 */
#pragma once

#include "analysis/heap/class_prefetch.h"
#include "graph/jvm/jvm_graph.h"
#include "target/memory_copy.h"

enum copy_place { COPY_NOWHERE, COPY_IN_MEMORY, COPY_IN_FILE };

/* A zeroed one copies nothing, and can be cleared. */
struct heap_copy {
    enum copy_place place;
    uint64_t expected_us; /* the pause */
    bool lacks_room;
    struct memory_copy memory;
    struct debuggee *debuggee;
    unsigned reads;
    struct address_map known_classes;
};

/* While the JVM runs: chooses what pauses least, for a job with those class_reads. */
void heap_copy_prepare(struct heap_copy *copy, struct debuggee *debuggee, unsigned reads);

/* Fails if a file of the live heap would take memory that the JVM may need, as on a tmpfs. */
bool check_room_for_heap_file(struct debuggee *debuggee, int fd, const char *path,
                              struct error *error);

/* In the hold. It leaves the copy attached, unless it fails for lack of room. */
bool heap_copy_take(struct heap_copy *copy, struct jvm_graph *graph);

void heap_copy_clear(struct heap_copy *copy);

/* Joined. With READS_EVERYTHING, also the code, the stacks and libjvm's variables. */
bool list_heap_ranges(struct jvm_graph *graph, unsigned reads, range_list *ranges);
