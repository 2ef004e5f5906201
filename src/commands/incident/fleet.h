/* Several JVMs at once, so that watching twenty takes little longer than watching one. */
#pragma once

#include "commands/framework/command.h"

/* The shell is attached. `label` names the JVM, and is as wide as those of the others. */
typedef bool fleet_job(struct invocation *call, const char *label);

/*
 * Does the job for each of the call's targets, in a process of its own, and gives what each emits
 * to `call->out` in their order. One that fails is reported, and the others go on.
 */
bool run_on_fleet(struct invocation *call, fleet_job *job);
