/* What the readers of holders share. The same ones serve a JVM that runs, and a walk of the heap.
 */
#pragma once

#include "analysis/holders/holders.h"
#include "hotspot/values/heap_reader.h"

#define NEEDS_WALK "which --heap counts"

struct holder_reader {
    struct heap_reader heap;
    struct view *view;
    struct holders *holders;
    struct address_map fields; /* of Netty's classes */
    bool is_walking;           /* so only the heap and the classes can be read */
    bool is_torn;              /* a list changed while it was read */
};

/* One allocation outside the heap. */
struct native_block {
    enum holder_kind kind;
    const char *name; /* of its holder */
    uint64_t bytes;
    uint64_t keeper; /* the object for whose lifetime it lasts; 0 once that has been collected */
    bool is_counted; /* it is no direct buffer, but counts against their limit */
};

typedef void block_visitor(void *context, const struct native_block *block);

static inline const char *class_name_of(struct holder_reader *reader, uint64_t object) {
    return object ? class_name(reader->view, object_class(reader->view, object)) ?: "" : "";
}

static inline void amount_add(struct holder_amount *amount, uint64_t bytes) {
    amount->count++;
    amount->bytes += bytes;
}

/* holders.c */

/* A new one. Never NULL. */
struct holder *holder_add(struct holders *holders, enum holder_kind kind, const char *name);

/* The one of that kind and name, which is added if need be. Not for loaders, which can be many. */
struct holder *holder_for(struct holders *holders, enum holder_kind kind, const char *name);

struct holder *holder_count_block(struct holders *holders, const struct native_block *block);

/* Leaves only the loaders, in a list of its own. */
void holders_keep_loaders(struct holders *holders);
void holders_sort(struct holders *holders);
void holders_note_gap(struct holders *holders, const char *gap);

/* Of a class that is still there and initialised, or 0. `name` must be constant. */
uint64_t static_value(struct holder_reader *reader, uint64_t klass, const char *name);

/* Of an AtomicLong or a LongAdder. */
uint64_t counter_value(struct holder_reader *reader, uint64_t counter);

/* loaders.c */

/* Adds the loaders, and finds the classes that the other readers need. False if it should retry. */
bool read_loaders(struct holders *holders, struct view *view, struct error *error);

/* buffers.c */

void read_buffer_counters(struct holder_reader *reader);

/* Of one thread's sun.nio.ch.Util$BufferCache. `visit` may be NULL. */
void count_buffer_cache(struct holder_reader *reader, uint64_t cache, block_visitor *visit,
                        void *context);
void read_buffer_caches(struct holder_reader *reader);

/* cleaners.c */

/* Whether objects of that class are the JDK's records of what to free after a collection. */
bool is_cleaner_class(const char *name);

/* What such a record will free, unless it has run. */
void visit_cleaner(struct holder_reader *reader, uint64_t cleaner, block_visitor *visit,
                   void *context);

/* What closing a confined or a shared arena will free. */
void visit_session(struct holder_reader *reader, uint64_t session, block_visitor *visit,
                   void *context);

/* Counts the streams and the automatic arenas in the JDK's lists of those records. */
void read_cleaners(struct holder_reader *reader);

/* netty.c */

/* Notes a class if it is one of those that tell a copy of Netty. */
void note_netty_class(struct holders *holders, const char *name, uint64_t klass,
                      uint64_t loader_data);

/* The holder for that class of Netty's, or NULL. */
struct holder *netty_holder_of(struct holder_reader *reader, uint64_t klass);

/* 0 if there is no such field, which may be of any class. `name` must be constant. */
uint64_t netty_field(struct holder_reader *reader, uint64_t object, const char *name);

/* Adds a PoolArena to its holder's pools. `visit`, which may be NULL, gets each chunk's buffer. */
void count_netty_arena(struct holder_reader *reader, struct holder *holder, uint64_t arena,
                       block_visitor *visit, void *context);
void read_netty(struct holder_reader *reader);
