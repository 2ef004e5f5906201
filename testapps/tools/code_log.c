/*
 * A JVMTI agent that records the code that the VM generates, as an oracle for findpc.
 * Usage: -agentpath:libcodelog.so=FILE. The fields of a line are separated by tabs:
 *
 *     stub  BEGIN  END  NAME
 *     pc    PC     CLASS METHOD BCI  CLASS METHOD BCI ...      (innermost first)
 */
#include <jvmti.h>
#include <jvmticmlr.h>
#include <stdio.h>

static FILE *log_file;

static void JNICALL log_stub(jvmtiEnv *jvmti, const char *name, const void *begin, jint size) {
    (void)fprintf(log_file, "stub\t%p\t%p\t%s\n", begin, (const char *)begin + size, name);
}

static void log_scope(jvmtiEnv *jvmti, jmethodID method, jint bci) {
    jclass class = NULL;
    char *class_signature = NULL;
    char *name = NULL;
    (*jvmti)->GetMethodDeclaringClass(jvmti, method, &class);
    (*jvmti)->GetClassSignature(jvmti, class, &class_signature, NULL);
    (*jvmti)->GetMethodName(jvmti, method, &name, NULL, NULL);
    (void)fprintf(log_file, "\t%s %s %d", class_signature ? class_signature : "?",
                  name ? name : "?", bci);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)class_signature);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
}

static void JNICALL log_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *begin,
                               jint map_length, const jvmtiAddrLocationMap *map,
                               const void *compile_info) {
    const jvmtiCompiledMethodLoadInlineRecord *record = compile_info;
    if (!record || record->header.kind != JVMTI_CMLR_INLINE_INFO)
        return;
    flockfile(log_file);
    for (const PCStackInfo *info = record->pcinfo; info < record->pcinfo + record->numpcs; info++) {
        (void)fprintf(log_file, "pc\t%p", info->pc);
        for (jint i = 0; i < info->numstackframes; i++)
            log_scope(jvmti, info->methods[i], info->bcis[i]);
        (void)fputc('\n', log_file);
    }
    funlockfile(log_file);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiEnv *jvmti = NULL;
    log_file = fopen(options, "we");
    if (!log_file || setvbuf(log_file, NULL, _IOLBF, BUFSIZ) != 0 ||
        (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return JNI_ERR;
    jvmtiCapabilities capabilities = {.can_generate_compiled_method_load_events = 1};
    jvmtiEventCallbacks callbacks = {.DynamicCodeGenerated = log_stub,
                                     .CompiledMethodLoad = log_method};
    (*jvmti)->AddCapabilities(jvmti, &capabilities);
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                       NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
    return JNI_OK;
}
