/* Uses CPU time in a function named by -DBURNER. */
#include "burn.h"

#ifndef BURNER
#define BURNER burner
#endif

long enter(int steps);

__attribute__((noinline)) static long BURNER(int steps) {
    return burn(steps);
}

long enter(int steps) {
    return BURNER(steps) + 1;
}
