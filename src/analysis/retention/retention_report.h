/* What keeps a heap full. Class names are as Java source has them, and sizes are in bytes. */
#pragma once

#include "analysis/growth/growth.h"
#include "analysis/report/findings.h"
#include "analysis/waste/waste_report.h"
#include "graph/dominators/dominator_tree.h"
#include "graph/object_layout.h"

struct heap_path {
    text_list steps; /* from a root: "static com.acme.Shop.index", "com.acme.Index.pages", "[3]" */
    const char *expression; /* its end, from the last static field or local: "static
                               com.acme.Shop.index.pages[3]" */
    const char *thread;     /* at which it begins, or NULL */
    bool is_from_jdk;       /* it begins at a thread, and in no frame of the application */
};

/* Some objects of one class, with all that they retain. */
struct class_share {
    const char *class_name;
    uint64_t objects, retained;
};

struct dominator_entry {
    const char *class_name;
    const char *text;  /* of a String, or the name of the class or thread that it is; may be NULL */
    const char *field; /* by which its dominator refers to it; may be NULL */
    uint64_t address, shallow, retained;
    uint64_t objects; /* that it retains, with itself */
    uint64_t folded;  /* the links of a chain that lie between it and its children */
    ARENA_LIST(struct dominator_entry) children; /* the largest first */
    ARENA_LIST(struct class_share)
    rest; /* its other children; a last row without a name has any more */
};

/* Where memory accumulates: in one object, or in many of one class that nothing single holds. */
struct heap_suspect {
    const char *class_name;
    uint32_t node;               /* of a group, the largest */
    uint64_t address, instances; /* more than one for a group */
    uint64_t retained;
    struct class_share contents; /* what accumulates in it; its name may be NULL */
    bool is_chain;               /* those are linked to each other, and it is the first */
    enum strength strength;
    uint64_t weakly_held; /* the bytes that it retains, but by less than strong references */
    struct heap_path path;
    struct heap_path shorter; /* one from a thread that says less; it may have no steps */
    struct finding *finding;
    bool is_explained; /* that is the finding of a leak, which may be of more than this */
};

/* A leak of a known kind. Each has a finding. */
struct heap_leak {
    const char *kind;       /* as in JSON */
    const char *holder;     /* what pins the loaders, or holds the ThreadLocal; may be NULL */
    const char *class_name; /* of the loaders, of the values, or of most of what waits */
    uint64_t count, retained;
    uint64_t classes, threads; /* 0 where they do not apply */
    struct heap_path path;     /* to one of them; it may have no steps */
};

struct class_row {
    const char *name;
    const struct graph_class *class; /* only during the analysis */
    uint64_t instances, shallow, retained;
};

struct loader_row {
    const char *class_name; /* NULL for the boot loader */
    uint64_t address, classes, instances, retained;
};

/* Zero it first. All that it points to is in its arena. */
struct retention_report {
    struct heap_coverage coverage;
    struct arena arena;
    const char *source; /* "JVM 4242", or the name of a file */
    const char
        *assumption; /* about the sizes of objects, if the source does not have them; or NULL */
    struct object_layout layout; /* the same in numbers; zero without that */
    size_t top;                  /* how many rows of each table to show */
    bool limits_json;            /* to that many too; else its tables are whole */
    uint64_t pause_us;           /* 0 unless the JVM was stopped for it */

    struct findings findings;
    struct heap_amount reachable, by_strength[STRENGTH_NONE + 1];
    ARENA_LIST(struct heap_suspect) suspects; /* each list has the largest first */
    struct dominator_entry roots;             /* which stands for the whole heap */
    ARENA_LIST(struct class_row) classes;     /* all of them */
    ARENA_LIST(struct loader_row) loaders;
    ARENA_LIST(struct heap_leak) leaks;
    struct waste_report waste;
    struct heap_parts paths;
    struct heap_growth growth; /* set its baseline first, if there is one */
};

#define DEFAULT_TOP 20

/* Set `top` first. */
bool report_retention(struct dominator_tree *tree, struct retention_report *report,
                      struct error *error);

/* One object: what it retains, by class and by child, and what holds it. */
struct retained_report {
    struct heap_coverage coverage;
    struct arena arena;
    size_t top;
    uint64_t heap_bytes; /* that are reachable */
    bool is_garbage;     /* then only the entry's class and address are known */
    struct dominator_entry entry;
    enum strength strength;
    struct heap_path path;
    ARENA_LIST(struct dominator_entry)
    holders;                              /* its dominators, the nearest first, without children */
    ARENA_LIST(struct class_row) classes; /* of what it retains */
};

/* With the address 0 it is the whole heap, and has only the entry. Set `top` first. */
bool report_retained(struct dominator_tree *tree, uint64_t address, struct retained_report *report,
                     struct error *error);
