/* The C half of testapps.Footprint. */
#include <alloca.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "testapps_Footprint.h"

#define PAGE 4096

static sem_t has_started;

JNIEXPORT void JNICALL Java_testapps_Footprint_mapAnonymous(JNIEnv *env, jclass class,
                                                            jlong bytes) {
    void *memory =
        mmap(NULL, 3 * (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    madvise(memory, 3 * (size_t)bytes, MADV_NOHUGEPAGE);
    volatile char *at = memory;
    for (jlong i = 0; i < bytes; i += PAGE)
        at[i] = (char)(at[bytes + i] + 1);
}

static void touch_stack(size_t bytes) {
    volatile char *area = alloca(bytes + 1);
    for (size_t i = 0; i < bytes; i += PAGE)
        area[i] = 1;
}

JNIEXPORT void JNICALL Java_testapps_Footprint_touchStack(JNIEnv *env, jclass class, jint bytes) {
    touch_stack((size_t)bytes);
}

static void *run_native_thread(void *bytes) {
    pthread_setname_np(pthread_self(), "codec-7");
    touch_stack((uintptr_t)bytes);
    sem_post(&has_started);
    while (pause())
        continue;
    return NULL;
}

JNIEXPORT void JNICALL Java_testapps_Footprint_startNativeThreads(JNIEnv *env, jclass class,
                                                                  jint count, jint stack_bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 3 * (size_t)stack_bytes);
    sem_init(&has_started, 0, 0);
    for (pthread_t thread; count--; sem_wait(&has_started))
        if (pthread_create(&thread, &attributes, run_native_thread, (void *)(uintptr_t)stack_bytes))
            abort();
}
