/* The second native unwinder: libunwind-ptrace, on our copy of the registers and memory. */
#pragma once

#include "native/modules.h"
#include "native/step.h"

struct libunwind;

/* NULL without memory, or for a target of another architecture. */
struct libunwind *libunwind_create(struct modules *modules);
void libunwind_destroy(struct libunwind *unwinder);

enum step_result libunwind_step(struct libunwind *unwinder, const struct step *step,
                                struct registers *caller);
