/*
 * Carries out a C++ static initialiser on paper, to learn what it stores. Such code runs straight
 * through: its only branches go round the guarded initialisation of other variables.
 */
#pragma once

#include "arch/lookahead.h"

struct replay {
    struct lookahead_machine machine;
    /* Sees each store to a known address, in words at most, in order. */
    void (*store)(void *context, uint64_t address, size_t size, struct known_value value);
    void *context;
};

/*
 * Whether it reached the function's return through instructions that it understands. `memory` has
 * the words that may be loaded: a word that it cannot read is unknown.
 */
bool replay_function(const struct arch *arch, struct reader code, struct reader memory,
                     uint64_t entry, struct replay *replay);

/* For an architecture. What goes through an unknown pointer is not to a variable of the library. */
void replay_store(struct replay *replay, struct known_value address, size_t size,
                  struct known_value value);
