/* Whose the memory outside the Java heap is. Holders overlap the parts, and some each other. */
#pragma once

#include "analysis/report/findings.h"
#include "base/address_map.h"
#include "graph/graph.h"

struct chunk_group;
struct dominator_tree;
struct jvm;
struct jvm_graph;
struct residency;

enum holder_kind {
    HOLDER_DIRECT_BUFFERS,
    HOLDER_TEMPORARY_BUFFERS,
    HOLDER_MAPPED_BUFFERS,
    HOLDER_NETTY,
    HOLDER_FFM_ARENAS,
    HOLDER_INFLATERS,
    HOLDER_DEFLATERS,
    HOLDER_CLASS_LOADERS,
    HOLDER_MALLOC_CHUNKS, /* a hint */
    HOLDER_KIND_COUNT
};

/* The word that JSON promises to keep. */
const char *holder_kind_name(enum holder_kind kind);

enum owner_state {
    OWNER_ALIVE,
    OWNER_GARBAGE, /* a collection will free it */
    OWNER_LOST,    /* nothing refers to it, and no collection will free it */
};

struct holder_amount {
    uint64_t count, bytes;
};

/* The part of a holder's memory that one field keeps alive. */
struct holder_owner {
    const char *name; /* "in static com.acme.Shop.frames"; NULL for what nothing keeps alive */
    enum owner_state state;
    enum strength strength; /* of its path */
    struct holder_amount amount;
    text_list path;         /* to the largest; it may be empty */
    const char *expression; /* the same in short, or NULL */

    /* During the walk */
    uint32_t example;
    uint64_t example_bytes;
};

/* Its name, or what it means to have none. */
const char *owner_phrase(const struct holder_owner *owner);

/* What Netty's pools have taken, in chunks and in buffers too large for one. */
struct netty_pools {
    uint64_t chunks, bytes, used;
    /* After a walk */
    uint64_t pooled_held, unpooled_held; /* by the ByteBufs that are alive */
    uint64_t unclaimed;                  /* in use, but by none of those */
    uint64_t cached;                     /* the most of that which threads' caches can hold */
};

struct holder {
    enum holder_kind kind;
    const char *name; /* Netty's package, a kind of arena, a class of loaders, or NULL */
    struct holder_amount amount;
    uint64_t limit;      /* of its bytes; 0 if there is none */
    const char *missing; /* what the amount leaves out, and why; NULL if it is whole */
    bool is_unknown;     /* nothing of it could be counted */

    uint64_t classes, used;       /* of loaders */
    uint64_t threads, largest;    /* of temporary buffers */
    struct holder_amount counted; /* the part of it that is also among the direct buffers */
    struct netty_pools pools;
    bool counts_itself;   /* Netty does, and so is not among the direct buffers */
    uint64_t loader_data; /* of Netty's classes */
    uint64_t chunk_size;  /* of malloc's chunks */
    unsigned samples;     /* of those; it is these that its owners count */

    ARENA_LIST(struct holder_owner *) owners; /* the most bytes first */
};

enum jdk_class {
    JDK_BITS,
    JDK_VM,
    JDK_UNMAPPER,
    JDK_DEFAULT_UNMAPPER,
    JDK_SYNC_UNMAPPER,
    JDK_BUFFER_CACHE,
    JDK_CLEANER_FACTORY,
    JDK_FINALIZER,
    JDK_ARENA_CLEANUP,
    JDK_CLASS_COUNT
};

/* The application may have several, each in another package or of another loader. */
struct netty_copy {
    const char *package; /* "io/netty/" */
    uint64_t loader_data, platform, allocator;
};

/* Set `arena`, and zero the rest. Everything is in that arena. */
struct holders {
    struct arena *arena;
    ARENA_LIST(struct holder *) list; /* by kind, and then the most bytes first */
    text_list gaps;                   /* what could not be read, and why */
    bool has_owners;
    bool is_torn; /* some of the JDK's records of buffers and streams could not be read */
    bool ignores_explicit_gc;
    uint64_t mappings, mapping_limit; /* of a process; the second is vm.max_map_count */
    bool out_of_memory;

    /* What a later walk needs */
    uint64_t classes[JDK_CLASS_COUNT];
    ARENA_LIST(struct netty_copy) netties;
    ARENA_LIST(uint64_t) windowless; /* the z_streams of the Inflaters that have no window yet */
    ARENA_LIST(struct finding *) findings;
    struct holder discarded;
};

/*
 * The totals that the JDK's counters and lists give. It neither stops the JVM nor reads a page that
 * is swapped out. What cannot be read becomes a gap.
 */
void holders_read(struct holders *holders, struct jvm *jvm, const struct residency *residency);

struct owner_request {
    struct jvm_graph *graph;
    struct dominator_tree *tree;
    const struct chunk_group *groups; /* malloc's, for which to look for pointers */
    size_t group_count;
};

/* After holders_read: counts anew in a heap that stands still, and says who keeps each alive. */
bool holders_find_owners(struct holders *holders, const struct owner_request *request,
                         struct error *error);

/* It replaces those of its earlier call. Rank them afterwards. */
void holders_add_findings(struct holders *holders, struct findings *findings);

/* Of all holders, what they have from malloc, with nothing counted twice. */
uint64_t holders_malloc_bytes(const struct holders *holders);

/* Of the owners in that state. */
struct holder_amount owned_amount(const struct holder *holder, enum owner_state state);
