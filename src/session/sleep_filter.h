/* Decides which sleeping threads can be walked from their pc and sp alone, and so need no stop. */
#pragma once

#include "unwind/capture.h"

/* For the threads that snapshot_prepare found. It lasts until the JVM's state is forgotten. */
struct sleep_filter sleep_filter_for(struct view *view, const struct capture *prepared);
