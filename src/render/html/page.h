/* A page that needs no other file: a result as JSON, and the scripts that show it. */
#pragma once

#include "base/writer.h"

/* The Makefile has each object file of this folder depend on the files that it may embed. */
#define EMBED(name, path)                                                                          \
    extern const char(name)[];                                                                     \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

/* What more than one page may show. */
struct component {
    const char *markup;     /* its style, and any templates */
    const char *scripts[3]; /* which only define things */
};

extern const struct component FLAME_GRAPH, DOMINATOR_VIEWS, THREAD_VIEWS;

struct page {
    const char *markup;
    const struct component *components[4];
    const char *script; /* it runs last, and finds the JSON in the element "data" */
    void (*write_json)(struct writer *out, const void *result);
};

void write_page(struct writer *out, const struct page *page, const void *result);
