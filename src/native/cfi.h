/* The default native unwinder: rules from elfutils, decoded once for each pc. */
#pragma once

#include "native/modules.h"
#include "native/step.h"

enum step_result cfi_step(struct modules *modules, const struct step *step,
                          struct registers *caller);
