/*
 * A snapshot as a target: only some bytes of a JVM, with what else was known of it.
 *
 * A snapshot is made by reading one. While it is being made, its target takes each byte that is
 * asked for from the JVM, and keeps it. It therefore holds just what those same questions need.
 */
#pragma once

#include <snapshot.pb-c.h>

#include "base/address_map.h"
#include "target/target.h"

/* Raise it only if an earlier reader would go wrong. It reads past a field that it does not know.
 */
#define SNAPSHOT_VERSION 1

/* The note has the version in four bytes, and then a SavedJvm. */
#define SNAPSHOT_NOTE_OWNER "JHSDB-C"
#define SNAPSHOT_NOTE_TYPE 0x4a564d53

struct snapshot {
    struct target target;
    SavedJvm *saved;
    struct arena arena;           /* which holds that */
    struct address_map threads;   /* those of `saved`, by id */
    struct target *files;         /* through which it opens libraries */
    ARRAY_OF(struct span) pieces; /* sorted, and without overlap */
    atomic_size_t misses;         /* reads of what the JVM had, and it does not */

    struct recording *recording; /* while it is being made from `files` */
    struct span file;            /* otherwise, mapped */
};

/* With an empty `saved`. NULL without memory. */
struct snapshot *snapshot_create(struct target *files);

/* Gives its target the threads and mappings of `saved`. False without memory. */
bool snapshot_load_saved(struct snapshot *snapshot);

/* Takes over the core, even if it fails. `note` is the place of our note's content in its file. */
struct core_file;
struct target *snapshot_open(struct target *core, const struct core_file *file, const char *name,
                             struct error *error);

/* NULL unless the target is a snapshot, and has that thread. */
SavedThread *saved_thread(const struct target *target, int id);

/* What was left out, to follow "the snapshot lacks ...: ". */
const char *snapshot_remedy(const struct snapshot *snapshot);

/* Fails for a snapshot without its heap, which `what` then needs. */
bool check_has_heap(const struct target *target, const char *what, struct error *error);

/* A string of `saved` as valid UTF-8, or NULL if it is empty. */
const char *text_of_saved(struct arena *arena, const char *saved);

/* A string for `saved`. Accepts NULL. */
char *saved_text(struct snapshot *snapshot, const char *text);

/* A new message, or NULL without memory. */
void *saved_message(struct snapshot *snapshot, const ProtobufCMessageDescriptor *type);

/* Appends to a repeated field. False without memory. */
#define SAVED_APPEND(snapshot, message, field, item)                                               \
    (arena_grow(&(snapshot)->arena, &(message)->field, (message)->n_##field,                       \
                sizeof(typeof(*(message)->field))) &&                                              \
     ((message)->field[(message)->n_##field++] = (item), true))

/* Appends a new message, and returns it or NULL. */
#define SAVED_ADD(snapshot, message, field, type)                                                  \
    ({                                                                                             \
        typeof(*(message)->field) added_ = saved_message(snapshot, &type##__descriptor);           \
        added_ &&SAVED_APPEND(snapshot, message, field, added_) ? added_ : NULL;                   \
    })
