/* The C half of testapps.VmErrors. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "testapps_VmErrors.h"

JNIEXPORT void JNICALL Java_testapps_VmErrors_giveUp(JNIEnv *env, jclass class) {
    (*env)->FatalError(env, "the codec has lost its state");
}

JNIEXPORT void JNICALL Java_testapps_VmErrors_misuseJni(JNIEnv *env, jclass class) {
    (*env)->GetArrayLength(env, class);
}

JNIEXPORT jint JNICALL Java_testapps_VmErrors_passBadReference(JNIEnv *env, jclass class) {
    return (*env)->GetArrayLength(env, (jarray)0xdead0) + 1;
}

#if __has_attribute(optimize)
#define WITH_TAIL_CALLS __attribute__((optimize("O2", "optimize-sibling-calls")))
#else
#define WITH_TAIL_CALLS
#endif

WITH_TAIL_CALLS JNIEXPORT jint JNICALL Java_testapps_VmErrors_jumpToJni(JNIEnv *env, jclass class) {
    return (*env)->GetArrayLength(env, (jarray)0xdead0);
}

WITH_TAIL_CALLS JNIEXPORT void JNICALL Java_testapps_VmErrors_jumpToLibc(JNIEnv *env, jclass class,
                                                                         jlong address,
                                                                         jlong size) {
    memset((void *)address, 0, (size_t)size);
}

JNIEXPORT void JNICALL Java_testapps_VmErrors_fill(JNIEnv *env, jclass class, jbyteArray array,
                                                   jint value, jint size) {
    void *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    memset(elements, value, (size_t)size);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT void JNICALL Java_testapps_VmErrors_copyToNull(JNIEnv *env, jclass class,
                                                         jbyteArray array) {
    char *volatile elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    volatile char *volatile nowhere = NULL;
    *nowhere = *elements; // NOLINT(clang-analyzer-core.NullDereference)
}

JNIEXPORT void JNICALL Java_testapps_VmErrors_forbidMappings(JNIEnv *env, jclass class) {
    /* This leaves room for small allocations. */
    unsigned long data_kib = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmData:", strlen("VmData:")) == 0)
            data_kib = strtoul(line + strlen("VmData:"), NULL, 10);
    (void)fclose(status);
    rlim_t limit = (data_kib << 10) + (16 << 20);
    setrlimit(RLIMIT_DATA, &(struct rlimit){limit, limit});
}
