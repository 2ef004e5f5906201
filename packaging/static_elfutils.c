/*
 * The archives of elfutils 0.192, which Debian 13 has, lack their own wrappers around tsearch
 * (sourceware bug 32293). Each takes a tree that begins with its root. Earlier releases call none.
 */
#include <elfutils/version.h>
#include <search.h>
#include <stddef.h>

#if !_ELFUTILS_PREREQ(0, 193)

/* Weak, in case a distribution has mended its archives. */
#define SUPPLY(...)                                                                                \
    __attribute__((weak)) __VA_ARGS__;                                                             \
    __VA_ARGS__

typedef int comparison(const void *, const void *);

SUPPLY(void eu_search_tree_init(void **root)) {
    *root = NULL;
}

SUPPLY(void eu_tdestroy(void **root, void (*free_node)(void *))) {
    tdestroy(*root, free_node);
    *root = NULL;
}

SUPPLY(void eu_search_tree_fini(void **root, void (*free_node)(void *))) {
    eu_tdestroy(root, free_node);
}

SUPPLY(void *eu_tsearch(const void *key, void **root, comparison *compare)) {
    return tsearch(key, root, compare);
}

SUPPLY(void *eu_tfind(const void *key, void **root, comparison *compare)) {
    return tfind(key, root, compare);
}

SUPPLY(void *eu_tdelete(const void *key, void **root, comparison *compare)) {
    return tdelete(key, root, compare);
}

#endif
