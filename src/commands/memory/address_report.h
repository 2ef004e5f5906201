/* Saying what addresses are, for findpc and its kin. All report their own errors. */
#pragma once

#include "commands/framework/command.h"

const struct location *classify_addresses(struct debuggee *debuggee, const uint64_t *addresses,
                                          size_t count);

/* If they are few, it also recognises the VM's structures. */
const struct location *classify_words(struct debuggee *debuggee, const uint64_t *words,
                                      size_t count);

/* Classifies and renders any number of addresses, as findpc does. */
bool emit_locations(struct invocation *call, const uint64_t *addresses, size_t count);
