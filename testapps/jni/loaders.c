/* The native methods of Loaders. Only an agent that starts with the JVM may set breakpoints. */
#include <jvmti.h>

#include "testapps_Loaders.h"

static jvmtiEnv *tool;

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities wanted = {.can_generate_breakpoint_events = 1, .can_redefine_classes = 1};
    return (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_2) != JNI_OK ||
           (*tool)->AddCapabilities(tool, &wanted) != JVMTI_ERROR_NONE;
}

JNIEXPORT void JNICALL Java_testapps_Loaders_setBreakpoint(JNIEnv *env, jclass class,
                                                           jobject method, jint bci) {
    jmethodID id = (*env)->FromReflectedMethod(env, method);
    if ((*tool)->SetBreakpoint(tool, id, bci) != JVMTI_ERROR_NONE)
        (*env)->FatalError(env, "cannot set the breakpoint");
}

JNIEXPORT void JNICALL Java_testapps_Loaders_redefine(JNIEnv *env, jclass class, jclass redefined,
                                                      jbyteArray class_file) {
    jbyte *bytes = (*env)->GetByteArrayElements(env, class_file, NULL);
    jvmtiClassDefinition definition = {redefined, (*env)->GetArrayLength(env, class_file),
                                       (const unsigned char *)bytes};
    if ((*tool)->RedefineClasses(tool, 1, &definition) != JVMTI_ERROR_NONE)
        (*env)->FatalError(env, "cannot redefine the class");
    (*env)->ReleaseByteArrayElements(env, class_file, bytes, JNI_ABORT);
}
