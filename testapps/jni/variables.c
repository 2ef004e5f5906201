/* The C half of testapps.Variables. */
#include "block.h"
#include "testapps_Variables.h"

JNIEXPORT void JNICALL Java_testapps_Variables_blockOnReceiver(JNIEnv *env, jobject self, jint left,
                                                               jstring text, jobject nothing) {
    if (left == 0)
        block_forever();
}

JNIEXPORT void JNICALL Java_testapps_Variables_blockWithMany(JNIEnv *env, jclass class,
                                                             jstring first, jint left, jlong a,
                                                             jlong b, jlong c, jstring middle,
                                                             jlong d, jlong e, jstring last) {
    if (left == 0)
        block_forever();
}
