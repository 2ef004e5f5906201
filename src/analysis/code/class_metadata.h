/* A class, a method or a constant pool, read whole so that it can be shown. */
#pragma once

#include "hotspot/classes/class_details.h"

struct method_listing {
    struct method_details details;
    /* For each instruction */
    const struct class_title *const *holders; /* see method_member_holders */
    const int *lines;                         /* -1 where none is known */
};

enum metadata_kind { METADATA_NONE, METADATA_CLASS, METADATA_METHOD, METADATA_POOL };

/* What it points to is in the view's arena. */
struct class_metadata {
    enum metadata_kind kind;
    union {
        struct class_details class;
        struct method_listing method;
        const struct constant_pool *pool;
    };
};

/* Any address may be tried. The kind is METADATA_NONE if none of the three begins there. */
bool class_metadata_read(struct view *view, uint64_t address, struct class_metadata *metadata,
                         struct error *error);

/* Each method of a class that is not an array. One that was never linked has none. */
typedef void listing_visitor(void *context, const struct class_metadata *method);
bool method_listings_visit(struct view *view, uint64_t klass, listing_visitor *visit, void *context,
                           struct error *error);

/* With all that goes into its class file. Both fail for an array class. */
bool class_file_details_read(struct view *view, uint64_t klass, struct class_details *details,
                             struct error *error);
