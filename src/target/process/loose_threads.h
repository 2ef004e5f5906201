/* The stopper's dealings with each thread that is not stopped yet: to interrupt it, or spare it. */
#pragma once

#include "target/process/stopper.h"

#define SHORT_NAP_US 20
#define NAP_US 100

bool add_loose(struct stopper *stopper, loose_threads *threads, struct loose_thread thread);

/* Each pending thread joins the target's threads, to be awaited, or the spared ones, or has exited.
 */
bool interrupt_pending(struct stopper *stopper);
