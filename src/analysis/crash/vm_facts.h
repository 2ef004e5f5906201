/* What the VM itself knows of its crash. Zero is unknown. */
#pragma once

#include "base/util.h"

struct vm_facts {
    const char *message; /* of a fatal error */
};
