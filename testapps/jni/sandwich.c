/* The C half of testapps.Sandwich. */
#include "block.h"
#include "testapps_Sandwich.h"

static void sandwich_lower(JNIEnv *env, jclass class, jint layers_left) {
    /* Only the unwind tables can now recover the caller's frame pointer. */
#ifdef __x86_64__
    __asm__ volatile("mov $0xbad, %%ebp" ::: "rbp");
#else
    __asm__ volatile("mov x29, #0xbad" ::: "x29");
#endif
    if (layers_left == 0)
        block_forever();
    jmethodID descend = (*env)->GetStaticMethodID(env, class, "descend", "(I)V");
    (*env)->CallStaticVoidMethod(env, class, descend, layers_left);
}

static void sandwich_upper(JNIEnv *env, jclass class, jint layers_left) {
    sandwich_lower(env, class, layers_left);
}

JNIEXPORT void JNICALL Java_testapps_Sandwich_cross(JNIEnv *env, jclass class, jint layers_left) {
    sandwich_upper(env, class, layers_left);
}
