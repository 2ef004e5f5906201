/*
 * Reads the VM's records as a job with some class_reads will, for a target that keeps what is
 * read: the classes before the hold, and within it the roots and the classes that have changed.
 */
#pragma once

#include "analysis/heap/class_prefetch.h"
#include "graph/jvm/jvm_graph.h"
#include "target/memory_copy.h"

bool follows_references(const struct view *view, unsigned reads);

/* Attaches the copy, and fills `known_classes`. */
void rehearse_before_hold(struct debuggee *debuggee, struct view *view, unsigned reads,
                          struct memory_copy *copy, struct address_map *known_classes);

/* All else that the job may read. Without `known_classes`, every class too. */
void rehearse_heap_job(struct jvm_graph *graph, unsigned reads,
                       const struct address_map *known_classes);

/* Of a copy's classes, only these can have been replaced by others unnoticed. */
void rehearse_unloadable_classes(struct jvm_graph *graph, unsigned reads);
