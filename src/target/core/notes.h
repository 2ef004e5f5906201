/* A core's notes: its threads, its process and its mapped files. */
#pragma once

#include "target/core/core_file.h"

/* `notes` is a range of the file. Damaged notes are passed over. False without memory. */
bool core_notes_read(struct core_file *core, struct range notes, struct target *target);
