/* The output of `list`. */
#pragma once

#include "base/writer.h"
#include "target/process/process_list.h"

void write_processes_text(struct writer *out, const struct process_list *list);
void write_processes_json(struct writer *out, const struct process_list *list);
