/*
 * What vmStructs does not describe is assumed to be as in the releases that we know. On a later
 * one, each assumption is tried on something whose answer is the same in every JVM.
 */
#pragma once

#include "hotspot/jvm.h"

/* Takes away, with a warning, each capability whose assumptions fail. The JVM may be running. */
void assumptions_check(struct jvm *jvm);
