/* The C half of testapps.Mallocs. It names no version of a symbol, so any glibc can load it. */
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "testapps_Mallocs.h"

#pragma weak mallinfo2
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// NOLINTBEGIN(performance-no-int-to-ptr): Java keeps the addresses

#define NATIVE(type, name, ...)                                                                    \
    JNIEXPORT type JNICALL Java_testapps_Mallocs_##name(JNIEnv *env, jclass class, ##__VA_ARGS__)

void close_planted_row(void);
void close_planted_row(void) {
}

NATIVE(jlong, function) {
    return (jlong)close_planted_row;
}

/* As a C++ compiler would make it for a class Session. An object points past the first two. */
void (*const SESSION_VTABLE[])(void) __asm__("_ZTV7Session") = {NULL, NULL, close_planted_row};

NATIVE(jlong, vtable) {
    return (jlong)&SESSION_VTABLE[2];
}

NATIVE(jlong, constant) {
    return (jlong) "a tag";
}

NATIVE(jlong, malloc, jlong size) {
    return (jlong)malloc((size_t)size);
}

NATIVE(jlong, memalign, jlong alignment, jlong size) {
    return (jlong)memalign((size_t)alignment, (size_t)size);
}

NATIVE(jlong, realloc, jlong address, jlong size) {
    return (jlong)realloc((void *)address, (size_t)size);
}

NATIVE(void, free, jlong address) {
    free((void *)address);
}

NATIVE(jlong, fill, jlong address, jlong size) {
    return (jlong)memset((void *)address, 'A', (size_t)size);
}

NATIVE(void, store, jlong address, jlong value) {
    *(jlong *)address = value;
}

NATIVE(jlong, map, jlong address, jlong size) {
    return (jlong)mmap((void *)address, (size_t)size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

NATIVE(jlong, sbrk, jlong size) {
    return (jlong)sbrk(size);
}

NATIVE(jlong, discard, jlong address, jlong size) {
    return madvise((void *)address, (size_t)size, MADV_DONTNEED);
}

NATIVE(void, trim) {
    malloc_trim(0);
}

NATIVE(void, pause, jboolean forever) {
    if (!forever)
        return;
    for (;;)
        pause();
}

#define FIGURES(info)                                                                              \
    (jlong[]) {                                                                                    \
        (jlong)(info).arena, (jlong)(info).uordblks, (jlong)(info).fordblks,                       \
            (jlong)(info).fsmblks, (jlong)(info).hblks, (jlong)(info).hblkhd                       \
    }

NATIVE(void, mallinfo, jlongArray figures) {
    jsize count = (*env)->GetArrayLength(env, figures);
    if (mallinfo2) {
        struct mallinfo2 info = mallinfo2();
        (*env)->SetLongArrayRegion(env, figures, 0, count, FIGURES(info));
    } else {
        struct mallinfo info = mallinfo();
        (*env)->SetLongArrayRegion(env, figures, 0, count, FIGURES(info));
    }
}

// NOLINTEND(performance-no-int-to-ptr)
