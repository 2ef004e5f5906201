/* The native method of Multitude. */
#include <sys/mman.h>
#include <unistd.h>

#include "testapps_Multitude.h"

/* The kernel keeps neighbours apart only if their permissions differ. */
JNIEXPORT void JNICALL Java_testapps_Multitude_mapAnonymously(JNIEnv *env, jclass class,
                                                              jint count) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, (size_t)count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < (size_t)count; i += 2)
        if (pages == MAP_FAILED || mprotect(pages + i * page, page, PROT_READ | PROT_WRITE) != 0)
            (*env)->FatalError(env, "cannot map that many pages");
}
