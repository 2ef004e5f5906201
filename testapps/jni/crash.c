/* The C half of testapps.Crash. */
#include "testapps_Crash.h"

JNIEXPORT void JNICALL Java_testapps_Crash_throughC(JNIEnv *env, jclass class) {
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "inner", "()V"));
}

JNIEXPORT jobject JNICALL Java_testapps_Crash_bufferAt(JNIEnv *env, jclass class, jlong address) {
    return (*env)->NewDirectByteBuffer(env, (void *)address, 1);
}

static void crash_store(volatile char *address) {
    *address = 1;
}

JNIEXPORT void JNICALL Java_testapps_Crash_storeInC(JNIEnv *env, jclass class, jlong address) {
    crash_store((char *)address);
}

static void crash_call(void (*function)(void)) {
    function();
}

JNIEXPORT void JNICALL Java_testapps_Crash_callFromC(JNIEnv *env, jclass class, jlong address) {
    crash_call((void (*)(void))address);
}
