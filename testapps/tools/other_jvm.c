/* A libjvm.so that, like OpenJ9's, offers the invocation interface but none of HotSpot's tables. */
#include <jni.h>

JNIEXPORT jint JNICALL JNI_CreateJavaVM(JavaVM **vm, void **env, void *args) {
    return JNI_ERR;
}
