/* The output of `list`. */
#pragma once

#include "output/writer.h"
#include "target/process_list.h"

void write_processes_text(struct writer *out, const struct process_list *list);
void write_processes_json(struct writer *out, const struct process_list *list);
