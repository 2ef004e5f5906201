/* A page that needs no other file: a result as JSON, and the scripts that show it. */
#pragma once

#include "base/writer.h"

/* The Makefile has each object file of this folder depend on the files that it may embed. */
#define EMBED(name, path)                                                                          \
    extern const char(name)[];                                                                     \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

struct page {
    const char *markup;
    const char *scripts[3]; /* they follow page.js, and find the JSON in the element "data" */
    void (*write_json)(struct writer *out, const void *result);
    bool is_report; /* it also gets report.css and report.js, for findings and tables */
};

void write_page(struct writer *out, const struct page *page, const void *result);
