/* The entries of a ConcurrentHashMap or a Hashtable. */
#pragma once

#include "hotspot/objects/objects.h"

/* `entry` is the node, which has a `key`. Returning false ends the visit. */
typedef bool (*entry_visitor)(void *context, uint64_t entry);

/*
 * While a ConcurrentHashMap grows, a key may be given twice, and a few more times if a chain loops.
 * False if it is damaged or the visit was ended.
 */
bool hash_table_visit(struct view *view, uint64_t map, entry_visitor visit, void *context);

/* From the counters of a ConcurrentHashMap, so it is an estimate while the JVM runs. */
uint64_t concurrent_map_size(struct view *view, uint64_t map);
