/* `findpc`, as the program's mode and the REPL's command share it. All report their own errors. */
#pragma once

#include "base/array.h"
#include "commands/framework/command.h"
#include "session/debuggee.h"

/* A zeroed struct is an empty list. */
struct addresses {
    ARRAY_OF(uint64_t) list;
};

#define AUTO_ADDRESSES __attribute__((cleanup(addresses_deinit)))
void addresses_deinit(struct addresses *addresses);

bool addresses_add(struct addresses *addresses, const char *text);

const struct location *classify_addresses(struct debuggee *debuggee, const uint64_t *addresses,
                                          size_t count);

/* If they are few, it also recognises the VM's structures. */
const struct location *classify_words(struct debuggee *debuggee, const uint64_t *words,
                                      size_t count);

bool report_addresses(struct debuggee *debuggee, const uint64_t *addresses, size_t count,
                      enum format format);
