/*
 * Keeps a command from taking an address that we printed before its object may have moved.
 *
 * The addresses are picked from the printed text, so that no command or format can be overlooked.
 */
#pragma once

#include "analysis/addresses/heap_epoch.h"
#include "analysis/addresses/printed_addresses.h"
#include "commands/io/words.h"

/* A zeroed struct knows no address. */
struct address_guard {
    int pid; /* of the JVM that they are in */
    struct range heap;
    struct printed_addresses printed;
    struct heap_epoch epoch; /* when the heap was last looked at */
    uint64_t held_since_ns;  /* of the held stop in which that was read, or 0 */
    bool is_active;          /* a command is running */
    bool is_paused;          /* by the user */
    struct words operands;   /* those of its words that may be addresses */
};

void address_guard_clear(struct address_guard *guard);

/* Around each command on a live JVM. The first also checks; end it even if that fails. */
bool address_guard_begin(struct address_guard *guard, struct debuggee *debuggee,
                         struct words operands, bool is_paused);
void address_guard_end(struct address_guard *guard);

/* Repeat it whenever a hold begins. False, with an error for each, if an operand is stale. */
bool address_guard_check(struct address_guard *guard, struct debuggee *debuggee);

/* If so, the check is good only for as long as the JVM is held. */
bool address_guard_knows_operand(const struct address_guard *guard);
