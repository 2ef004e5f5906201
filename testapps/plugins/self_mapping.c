/* Maps its own file as data just below where it is loaded, as a symboliser may happen to. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "plugin.h"

#define COPY_SIZE 65536

plugin self_mapping_entry;

/* Too large for any hole, so nothing lies below the library when it is loaded. */
char self_mapping_ballast[1 << 28];

__attribute__((constructor)) static void map_copy(void) {
    Dl_info self;
    if (!dladdr(self_mapping_ballast, &self) ||
        mmap((char *)self.dli_fbase - COPY_SIZE, COPY_SIZE, PROT_READ,
             MAP_PRIVATE | MAP_FIXED_NOREPLACE, open(self.dli_fname, O_RDONLY), 0) == MAP_FAILED)
        abort();
}

void self_mapping_entry(blocker *block) {
    block();
}
