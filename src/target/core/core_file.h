/* The ELF container of a core dump: its segments and notes. Only headers are read to open it. */
#pragma once

#include "base/input/seekable.h"
#include "target/elf_head.h"
#include "target/target.h"

struct core_segment {
    struct range range;
    uint64_t offset;
    uint64_t dumped; /* leading bytes that were written */
    uint64_t held;   /* of those, how many the file still has */
    uint32_t flags;  /* PF_R and so on */
};

typedef ARRAY_OF(struct mapping) mapping_list;

struct core_file {
    int fd;
    uint64_t size, expected_size;
    time_t written;
    ARRAY_OF(struct core_segment) segments; /* sorted */
    mapping_list files;                     /* without permissions */
    char program[17];
    struct range snapshot_note; /* the place of its content in the file, if it is a snapshot */
    uint64_t entry_point, vdso, page_size, capabilities;
    struct arena paths;
};

/*
 * Also sets the target's architecture, pid, threads and fatal signal. Close the file even if this
 * fails.
 */
bool core_file_open(struct core_file *core, const struct seekable_input *input,
                    struct target *target, struct error *error);
void core_file_close(struct core_file *core);

const struct core_segment *core_file_segment(const struct core_file *core, uint64_t address);

/* False unless the file itself holds the start of an ELF file at `address`. */
bool core_file_read_head(const struct core_file *core, uint64_t address, struct elf_head *head);

/* Reads what the file itself holds at `address`, within one segment, and returns how much. */
size_t core_file_read(const struct core_file *core, uint64_t address, void *buffer, size_t size);
