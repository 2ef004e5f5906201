/*
 * Runs the sampler, and compares each of its walks, made with what it has kept, with that of a twin
 * which keeps nothing and walks during the stop. It steps in by the linker's --wrap.
 */
#pragma once

#include "profile/profile.h"

bool take_samples(int pid, unsigned count, enum sample_engine engine);
