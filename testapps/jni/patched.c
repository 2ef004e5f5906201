/* The native method of testapps.Patched. */
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "testapps_Patched.h"

static int patch_middle_pages(struct dl_phdr_info *library, size_t size, void *unused) {
    uintptr_t page_size = (uintptr_t)getpagesize();
    if (!strchr(library->dlpi_name, '/'))
        return 0;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || segment->p_filesz < 4 * page_size)
            continue;
        uintptr_t middle = library->dlpi_addr + segment->p_vaddr + segment->p_filesz / 2;
        char *page = (char *)(middle & -page_size);
        if (mprotect(page, page_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            return 1;
        /* A core holds a page that was written to, and leaves out its neighbours. */
        __atomic_fetch_add((volatile char *)page, 0, __ATOMIC_SEQ_CST);
    }
    return 0;
}

JNIEXPORT jboolean JNICALL Java_testapps_Patched_patchLibraries(JNIEnv *env, jclass class) {
    return dl_iterate_phdr(patch_middle_pages, NULL) == 0;
}
