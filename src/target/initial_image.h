/* A library as the loader leaves it before any of its code runs: placed and relocated. */
#pragma once

#include "target/elf_head.h"
#include "target/target.h"

/* Each half of a word that only the running process could have told. No address looks like it. */
#define UNKNOWN_HALF_WORD UINT32_C(0xa5c3e187)
#define UNKNOWN_WORD ((uint64_t)UNKNOWN_HALF_WORD << 32 | UNKNOWN_HALF_WORD)

struct initial_image {
    struct span memory;
    struct range constructors; /* DT_INIT_ARRAY */
    struct range relro;        /* what never changes after relocation */
};

/*
 * `bias` is what the loader added to the file's addresses. A reference to a symbol is unknown,
 * unless `binds_own_symbols` and the library defines it. Clear the image even if this fails.
 */
bool initial_image_load(struct initial_image *image, int fd, uint64_t bias, bool binds_own_symbols);

/* Ignores what lies outside the image. */
void initial_image_store(struct initial_image *image, uint64_t address, uint64_t value,
                         size_t size);

#define AUTO_INITIAL_IMAGE __attribute__((cleanup(initial_image_clear)))
void initial_image_clear(struct initial_image *image);
