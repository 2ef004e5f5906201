/* A command's earlier JSON result, as --baseline takes it. */
#pragma once

#include <yajl/yajl_tree.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/util.h"

struct baseline {
    const char *name; /* for messages */
    yajl_val root;
    const char *bad_key; /* the first that was asked for, and is missing or of another type */
    struct arena *arena; /* for the texts that are taken from it */
};

/*
 * Set `arena` first. The file may be compressed, in UTF-16, or "-". Its "kind" must be `kind`,
 * which is the command's name, and its "version" at most `version`.
 */
bool baseline_open(struct baseline *baseline, const char *path, const char *kind, unsigned version,
                   struct error *error);

void baseline_close(struct baseline *baseline);
#define AUTO_BASELINE __attribute__((cleanup(baseline_close)))

/* For a key that is not as it should be, these give 0, "" or nothing, and baseline_check fails. */
uint64_t baseline_number(struct baseline *baseline, yajl_val object, const char *key);
const char *baseline_text(struct baseline *baseline, yajl_val object, const char *key);
size_t baseline_array(struct baseline *baseline, yajl_val object, const char *key,
                      yajl_val **items);

/* False if it is absent. */
bool baseline_flag(yajl_val object, const char *key);

bool baseline_check(const struct baseline *baseline, struct error *error);
