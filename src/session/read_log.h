/* Keeps what requests read of a live JVM from their latest stop on, so that it can be read again.
 */
#pragma once

#include <pthread.h>

#include "session/request.h"
#include "target/snapshot/recording.h"

struct read_log {
    struct target_operations operations; /* first, so that they lead to the rest */
    const struct target_operations *original;
    struct debuggee *debuggee;
    pthread_mutex_t lock;
    span_list in_stop, late;
    bool is_keeping;
    uint8_t *block; /* for their bytes, with its pages faulted in before any stop */
    size_t block_size, block_used;
    struct arena overflow;
    bool has_failed;
};

/* It does nothing for a target that cannot run. The log cannot be moved. */
void read_log_begin(struct read_log *log, struct debuggee *debuggee);
void read_log_end(struct read_log *log);

/* After a request: gives it the bytes of that stop, and then any that were read since. */
void read_log_replay(struct read_log *log, struct recording *recording);
