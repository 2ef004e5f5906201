/* The conditions of --when. The parse_ functions report their own errors. */
#pragma once

#include "commands/incident/watch_measures.h"

struct condition {
    const char *text; /* as it was typed, in lower case and without spaces */
    enum measure measure;
    bool is_below, or_equal;
    double threshold;

    bool has_fired;          /* and has not cleared since */
    uint64_t clear_since_us; /* 0 unless it is on its way to clearing */
};

typedef ARENA_LIST(struct condition) condition_list;

/* Any number of them, with spaces, commas or "or" between. */
bool parse_conditions(const char *text, struct arena *arena, condition_list *conditions);

/* "512m", "1.5 GiB" */
bool parse_size(const char *text, uint64_t *bytes);

/* Call it for each reading. Whether it is true and has not fired yet. */
bool condition_follow(struct condition *condition, const struct reading *now);
