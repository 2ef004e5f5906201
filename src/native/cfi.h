/* The default native unwinder: rules from elfutils, decoded once for each pc. */
#pragma once

#include "base/address_map.h"
#include "native/modules.h"
#include "native/step.h"

/* A zeroed struct is empty. Clear it when the modules change. */
struct cfi_cache {
    struct address_map rules;
    struct arena arena;
};

void cfi_cache_clear(struct cfi_cache *cache);

enum step_result cfi_step(struct cfi_cache *cache, struct modules *modules, const struct step *step,
                          struct registers *caller);
