/* Looks inside what the classifier has found: for the object, the field or the frame. */
#pragma once

#include "session/inspection.h"

/* It holds the JVM for this, and so only for this many addresses at once. */
#define MOST_DETAILED_ADDRESSES 1000

/* As debuggee_classify, with details where they are worth a second stop. */
const struct location *classify_in_detail(struct debuggee *debuggee, const uint64_t *addresses,
                                          size_t count, struct error *error);

/* The same, but it looks only for the VM's structures. */
const struct location *classify_with_structures(struct debuggee *debuggee,
                                                const uint64_t *addresses, size_t count,
                                                struct error *error);

struct stack_place {
    const struct frame *frame; /* NULL if none is known to hold the address */
    size_t number;
    const char *remark; /* in place of a frame */
};

/*
 * For a thread that has been walked. The search begins at frame `*from` and moves it on, so that
 * ascending addresses take one pass.
 */
struct stack_place place_in_stack(const struct thread_stack *thread, struct range stack,
                                  uint64_t address, size_t *from);

/* Those of the heap and of stacks, for which the JVM must stand still. False without memory. */
bool add_fleeting_details(struct inspection *inspection, struct location *locations, size_t count);

/* Finds the VM's structures among the unknown locations. The JVM may be running again. */
void add_structure_details(struct inspection *inspection, struct location *locations, size_t count);
