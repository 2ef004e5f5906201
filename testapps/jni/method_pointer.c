/* Native.methodPointer. From JDK 26, a jmethodID no longer points to the Method*. */
#include <stdint.h>
#include <string.h>

#include "testapps_Native.h"

struct vm_field {
    const char *type, *name, *field_type;
    int32_t is_static;
    uint64_t offset;
    void *address;
};

extern const struct vm_field *gHotSpotVMStructs;

static uint64_t offset_of_methods(void) {
    const struct vm_field *field = gHotSpotVMStructs;
    while (strcmp(field->type, "InstanceKlass") != 0 || strcmp(field->name, "_methods") != 0)
        field++;
    return field->offset;
}

JNIEXPORT jlong JNICALL Java_testapps_Native_methodPointer(JNIEnv *env, jclass class,
                                                           jobject method, jobject static_field) {
    /* The id of a static field points to its Klass*. */
    const char *klass = *(const char **)(*env)->FromReflectedField(env, static_field);
    const jlong *methods = *(const jlong *const *)(klass + offset_of_methods());
    jfieldID slot = (*env)->GetFieldID(env, (*env)->GetObjectClass(env, method), "slot", "I");
    /* The array's first word is its length. */
    return methods[1 + (*env)->GetIntField(env, method, slot)];
}
