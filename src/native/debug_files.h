/* Debug information that is kept apart from its module. */
#pragma once

#include "native/modules.h"

/* By build-id or debuglink, in the target's file system and then in ours. */
bool debug_file_find(struct module *module, struct elf_image *found);

/* From the servers in DEBUGINFOD_URLS, if that is set. It may take minutes. */
bool debug_file_download(const struct module *module, struct elf_image *found);

/* The small symbol table that some distributions keep, compressed, in stripped files. */
bool debug_file_unpack_mini(const struct elf_image *image, struct elf_image *unpacked);
