/* The C half of testapps.Retained. */
#include "testapps_Retained.h"

#define MORE_THAN_A_BLOCK 40

JNIEXPORT void JNICALL Java_testapps_Retained_holdInC(JNIEnv *env, jclass class, jclass global,
                                                      jclass local) {
    jobject object = (*env)->AllocObject(env, global);
    (*env)->NewGlobalRef(env, object);
    (*env)->DeleteLocalRef(env, object);
    for (int i = 0; i < MORE_THAN_A_BLOCK; i++)
        (*env)->AllocObject(env, local);
    (*env)->PushLocalFrame(env, 1);
    (*env)->AllocObject(env, local);
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "park", "()V"));
}
