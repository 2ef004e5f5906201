/* The native methods of testapps.Native. */
#include <jvmti.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "block.h"
#include "testapps_Native.h"

static atomic_int blocked_threads;
static atomic_long signals_received;

void block_forever(void) {
    blocked_threads++;
    for (;;)
        pause();
}

JNIEXPORT void JNICALL Java_testapps_Native_blockIf(JNIEnv *env, jclass class, jboolean forever) {
    if (forever)
        block_forever();
}

JNIEXPORT void JNICALL Java_testapps_Native_enterAndBlock(JNIEnv *env, jclass class, jobject lock) {
    (*env)->MonitorEnter(env, lock);
    block_forever();
}

static JavaVM *attaching_vm;

static void *enter_both(void *argument) {
    jobject *locks = argument;
    JNIEnv *env;
    (*attaching_vm)
        ->AttachCurrentThreadAsDaemon(
            attaching_vm, (void **)&env,
            &(JavaVMAttachArgs){JNI_VERSION_1_8, (char[]){"attached"}, NULL});
    (*env)->MonitorEnter(env, locks[0]);
    blocked_threads++;
    (*env)->MonitorEnter(env, locks[1]);
    return NULL;
}

JNIEXPORT void JNICALL Java_testapps_Native_attachAndEnter(JNIEnv *env, jclass class, jobject first,
                                                           jobject second) {
    static jobject locks[2];
    pthread_t thread;
    (*env)->GetJavaVM(env, &attaching_vm);
    locks[0] = (*env)->NewGlobalRef(env, first);
    locks[1] = (*env)->NewGlobalRef(env, second);
    pthread_create(&thread, NULL, enter_both, locks);
}

static void JNICALL on_collection(jvmtiEnv *jvmti) {
    block_forever();
}

JNIEXPORT void JNICALL Java_testapps_Native_blockInCollections(JNIEnv *env, jclass class) {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    jvmtiEventCallbacks callbacks = {.GarbageCollectionStart = on_collection};
    (*env)->GetJavaVM(env, &vm);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2);
    (*jvmti)->AddCapabilities(jvmti,
                              &(jvmtiCapabilities){.can_generate_garbage_collection_events = 1});
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START,
                                       NULL);
}

JNIEXPORT jint JNICALL Java_testapps_Native_blockedThreads(JNIEnv *env, jclass class) {
    return blocked_threads;
}

JNIEXPORT jint JNICALL Java_testapps_Native_pipeThatNobodyReads(JNIEnv *env, jclass class) {
    int ends[2];
    return pipe(ends) == 0 ? ends[1] : -1;
}

JNIEXPORT jboolean JNICALL Java_testapps_Native_isFull(JNIEnv *env, jclass class, jint pipe) {
    return poll(&(struct pollfd){.fd = pipe, .events = POLLOUT}, 1, 0) == 0;
}

static uint32_t scramble_once(uint32_t value) {
    return value * 1664525 + 1013904223;
}

JNIEXPORT jint JNICALL Java_testapps_Native_scramble(JNIEnv *env, jclass class, jint seed) {
    uint32_t value = (uint32_t)seed;
    for (int i = 0; i < 8; i++)
        value = scramble_once(value);
    return (jint)value;
}

static void handle(int signal_number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(signal_number, &action, NULL);
}

static void count_signal(int signal_number) {
    signals_received++;
}

JNIEXPORT jint JNICALL Java_testapps_Native_countSignals(JNIEnv *env, jclass class) {
    handle(SIGRTMIN + 4, count_signal);
    return SIGRTMIN + 4;
}

JNIEXPORT jlong JNICALL Java_testapps_Native_signalsReceived(JNIEnv *env, jclass class) {
    return signals_received;
}

static void blocking_handler(int signal_number) {
    block_forever();
}

JNIEXPORT void JNICALL Java_testapps_Native_blockInSignalHandler(JNIEnv *env, jclass class) {
    handle(SIGRTMIN + 5, blocking_handler);
    (void)raise(SIGRTMIN + 5);
}

JNIEXPORT void JNICALL Java_testapps_Native_forbidTracing(JNIEnv *env, jclass class) {
    prctl(PR_SET_DUMPABLE, 0);
}
