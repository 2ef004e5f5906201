/* The steps of a dump, for requests that do more with it. */
#pragma once

#include "session/request.h"

/* Does what comes before the stop, and gives the decoder all but its function. */
bool dump_prepare(struct debuggee *debuggee, const struct dump_request *request,
                  struct decoder *decoder, struct error *error);

struct walker dump_walker(struct debuggee *debuggee, const struct dump_request *request);

/* Starts the dump, and walks the threads that are selected, or all of them. */
bool dump_walk(struct debuggee *debuggee, struct walker *walker, const struct dump_request *request,
               bool walks_all, struct thread_stack *threads, bool *worth_retrying,
               struct error *error);

bool is_selected(const struct dump_request *request, const struct thread_stack *thread);

/* After the request. */
const struct dump *dump_finish(struct debuggee *debuggee, const struct dump_request *request);
