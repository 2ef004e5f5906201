/* A process's memory through /proc/PID/mem, for where process_vm_readv is refused. */
#pragma once

#include "target/target.h"

struct memory_file;

/* `process` is its /proc/PID, which must outlast the result. NULL, with errno set, on failure. */
struct memory_file *memory_file_open(int process, int thread_id);
void memory_file_close(struct memory_file *file);

/* Reads what process_vm_readv would, and sets `done`. Several threads may call it at once. */
void memory_file_read(struct memory_file *file, int living_thread, struct span *span);

/* Says that the process may have changed its mappings. */
void memory_file_expire(struct memory_file *file);
