/* A path to a value, such as Shop.carts["c-17"].owner. docs/values.md has the grammar. */
#pragma once

#include "base/error.h"
#include "hotspot/values/map_lookup.h"

enum origin { ORIGIN_NAME, ORIGIN_ADDRESS, ORIGIN_THREAD, ORIGIN_INSTANCES };

struct path_step {
    enum { PATH_FIELD, PATH_KEY, PATH_SIZE } kind;
    const char *name;
    struct map_key key;
    size_t end; /* of its text in the expression */
};

struct expression {
    const char *text;
    enum origin origin;
    uint64_t address;
    const char *thread;

    /* The first `name_count` are the names that may be those of a class. */
    ARENA_LIST(struct path_step) steps;
    size_t name_count;
    size_t origin_end; /* in the text, unless it begins with a name */
    uint64_t choice;   /* what follows an @: a position among namesakes, or a Klass*; else 0 */

    /* From choose_class. */
    uint64_t klass;
    const char *class_name;
    size_t class_steps;
};

bool expression_parse(const char *text, struct arena *arena, struct expression *expression,
                      struct error *error);
