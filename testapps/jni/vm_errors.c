/* The C half of testapps.VmErrors. */
#include <string.h>
#include <sys/resource.h>

#include "testapps_VmErrors.h"

JNIEXPORT void JNICALL Java_testapps_VmErrors_giveUp(JNIEnv *env, jclass class) {
    (*env)->FatalError(env, "the codec has lost its state");
}

JNIEXPORT void JNICALL Java_testapps_VmErrors_misuseJni(JNIEnv *env, jclass class) {
    (*env)->GetArrayLength(env, class);
}

JNIEXPORT void JNICALL Java_testapps_VmErrors_fill(JNIEnv *env, jclass class, jbyteArray array,
                                                   jint value, jint size) {
    void *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    memset(elements, value, (size_t)size);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT void JNICALL Java_testapps_VmErrors_forbidMappings(JNIEnv *env, jclass class) {
    setrlimit(RLIMIT_AS, &(struct rlimit){1, 1});
}
