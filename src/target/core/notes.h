/* A core's notes: its threads, its process and its mapped files. */
#pragma once

#include "target/core/core_file.h"

/* Offsets in the kernel's structures, which are the same on both architectures. */
enum {
    STATUS_SIGNAL = 12,
    STATUS_BLOCKED = 24,
    STATUS_THREAD = 32,
    STATUS_USER_TIME = 48,
    STATUS_SYSTEM_TIME = 64,
    STATUS_REGISTERS = 112,
    INFO_PROCESS = 24,
    INFO_NAME = 40,
    INFO_ARGUMENTS = 56,
    INFO_SIZE = 136,
};

/* `notes` is a range of the file. Damaged notes are passed over. False without memory. */
bool core_notes_read(struct core_file *core, struct range notes, struct target *target);
