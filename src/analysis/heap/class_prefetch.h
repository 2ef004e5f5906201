/*
 * Finds out before a hold where the classes' records lie, so that the hold can read them all in a
 * few calls. Nothing that is decoded here is kept, so the JVM may load and unload classes
 * meanwhile.
 */
#pragma once

#include "hotspot/classes/loaded_classes.h"
#include "hotspot/classes/metadata.h"
#include "session/debuggee.h"

/* What a command will read, beside the list of classes and their names. */
enum class_reads {
    READS_NAMES = 0,
    READS_SHAPES = 1,      /* to step through objects */
    READS_FIELDS = 2,      /* with the static values */
    READS_REFERENCES = 4,  /* to follow them */
    READS_METHODS = 8,     /* their sizes */
    READS_LOCKS = 16,      /* the owners of synchronizers */
    READS_EVERYTHING = 32, /* that any command may, as a snapshot does */
    READS_LITTLE = 64,     /* of the heap, so that a copy of it would not pay */
    READS_TYPES = 128,     /* the interfaces */
};

/* What a loop over the classes keeps. Zero it, and end it. */
struct class_loop {
    struct view files; /* for several class files at a time, since neighbours share most symbols */
    struct metadata_reader reader;
    struct error ignored;
};

/* False if the class could not be read to its end, as while a collection moves its constants. */
bool read_class_records(struct view *view, const struct loaded_class *class, unsigned reads,
                        struct class_loop *loop);
void class_loop_end(struct class_loop *loop);

/* A loader has references even if it has no class. */
void read_loader_records(struct view *view, uint64_t loader_data, unsigned reads);

/* For memory_use_excerpts. It ends what the debuggee's last request has read. Clear them after. */
struct excerpts prefetch_classes(struct debuggee *debuggee, unsigned reads);
