/* The output of `list`, from a struct process_list. */
#pragma once

#include "base/writer.h"
#include "target/process/process_list.h"

void render_processes_text(struct writer *out, const void *result);
