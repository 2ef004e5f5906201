/* A live process as a target. */
#pragma once

#include "target/target.h"

/* Checks access and reads the mappings, without stopping it. `pid` may be any of its threads. */
struct target *process_open(int pid, struct error *error);

/* The descriptor of its /proc/PID, which it keeps. */
int process_directory(struct target *target);
