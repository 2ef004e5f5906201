/* A JVM's heap as an HPROF file. It is too large to be a result, so it is encoded as it is read. */
#pragma once

#include "graph/jvm/jvm_graph.h"

struct heap_dump_file {
    const char *path; /* for messages */
    int fd;           /* of a regular file, which is emptied first */
    int gzip_level;   /* 0 for none */
};

struct heap_dump {
    struct heap_coverage coverage;
    const char *path;
    uint64_t cut_arrays; /* those that passed the format's limit of 4 GB */
};

/* After a failure the file lacks its first bytes. */
bool write_heap_dump(struct jvm_graph *graph, const struct heap_dump_file *file,
                     struct heap_dump *dump, struct error *error);

/* Reads, and keeps nothing of, what a dump would of one class. */
void prefetch_dumped_class(struct view *view, uint64_t klass);
