/* Decides which sleeping threads can be walked from their pc and sp alone, and so need no stop. */
#pragma once

#include "unwind/capture.h"

/* For the threads that capture_prepare found. It lasts as long as the view. */
struct sleep_filter sleep_filter_for(struct view *view, const struct capture *prepared);
