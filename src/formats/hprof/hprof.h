/* A heap dump in the HPROF format. */
#pragma once

#include "graph/jvm/jvm_graph.h"

struct hprof_request {
    int fd;         /* of an empty regular file */
    int gzip_level; /* 0 for none */
    time_t time;

    /* Results */
    int write_errno;
    uint64_t cut_arrays; /* a record holds at most 4 GB */
};

/* After a failure the file lacks its first bytes. `error` is set unless `write_errno` is. */
bool write_hprof(struct jvm_graph *scan, struct hprof_request *request, struct error *error);
