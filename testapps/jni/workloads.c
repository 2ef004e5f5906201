/* The native methods of the workloads. */
#include <jvmti.h>

#include "testapps_WorkDeoptimization.h"
#include "testapps_WorkJni.h"

JNIEXPORT jint JNICALL Java_testapps_WorkJni_callBack(JNIEnv *env, jobject self, jintArray array,
                                                      jint depth) {
    static jmethodID called_back;
    if (!called_back)
        called_back =
            (*env)->GetMethodID(env, (*env)->GetObjectClass(env, self), "calledBack", "(I)I");
    jint *values = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    values[depth]++;
    (*env)->ReleasePrimitiveArrayCritical(env, array, values, 0);
    return (*env)->CallIntMethod(env, self, called_back, depth - 1);
}

static jvmtiEnv *redefining_tool(JNIEnv *env) {
    static jvmtiEnv *tool;
    JavaVM *vm;
    if (!tool && (*env)->GetJavaVM(env, &vm) == JNI_OK &&
        (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_2) == JNI_OK)
        (*tool)->AddCapabilities(tool, &(jvmtiCapabilities){.can_redefine_classes = 1});
    return tool;
}

JNIEXPORT void JNICALL Java_testapps_WorkDeoptimization_redefine(JNIEnv *env, jclass class,
                                                                 jclass redefined,
                                                                 jbyteArray class_file) {
    jvmtiEnv *tool = redefining_tool(env);
    jbyte *bytes = (*env)->GetByteArrayElements(env, class_file, NULL);
    jvmtiClassDefinition definition = {redefined, (*env)->GetArrayLength(env, class_file),
                                       (const unsigned char *)bytes};
    if (!tool || (*tool)->RedefineClasses(tool, 1, &definition) != JVMTI_ERROR_NONE)
        (*env)->FatalError(env, "cannot redefine the class");
    (*env)->ReleaseByteArrayElements(env, class_file, bytes, JNI_ABORT);
}
