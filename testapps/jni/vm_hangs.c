/* The native half of VmHangs. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "testapps_VmHangs.h"

enum { RECURSIVE = 2, CHECKED, ADAPTIVE, ROBUST, INHERITING, MUTEX_COUNT = 13 };

static pthread_mutex_t mutexes[MUTEX_COUNT];
static pthread_rwlock_t rwlocks[] = {PTHREAD_RWLOCK_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER};

__attribute__((constructor)) static void create_mutexes(void) {
    static const int TYPES[MUTEX_COUNT] = {[RECURSIVE] = PTHREAD_MUTEX_RECURSIVE,
                                           [CHECKED] = PTHREAD_MUTEX_ERRORCHECK,
                                           [ADAPTIVE] = PTHREAD_MUTEX_ADAPTIVE_NP};
    for (int i = 0; i < MUTEX_COUNT; i++) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_settype(&attributes, TYPES[i]);
        if (i == ROBUST)
            pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        if (i == INHERITING)
            pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
        pthread_mutex_init(&mutexes[i], &attributes);
    }
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_lock(JNIEnv *env, jclass class, jint mutex,
                                                  jboolean has_timeout) {
    if (has_timeout)
        pthread_mutex_timedlock(&mutexes[mutex], &(struct timespec){.tv_sec = time(NULL) + 3600});
    else
        pthread_mutex_lock(&mutexes[mutex]);
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_unlock(JNIEnv *env, jclass class, jint mutex) {
    pthread_mutex_unlock(&mutexes[mutex]);
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_lockReadWrite(JNIEnv *env, jclass class, jint rwlock,
                                                           jboolean writes) {
    (writes ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&rwlocks[rwlock]);
}

static pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, body, argument);
    return thread;
}

struct two_locks {
    int first, second;
    sem_t holds_first;
};

static void *lock_both(void *argument) {
    struct two_locks *locks = argument;
    pthread_mutex_lock(&mutexes[locks->first]);
    sem_post(&locks->holds_first);
    pthread_mutex_lock(&mutexes[locks->second]);
    return NULL;
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_lockBothNatively(JNIEnv *env, jclass class, jint first,
                                                              jint second) {
    static struct two_locks locks;
    locks.first = first;
    locks.second = second;
    sem_init(&locks.holds_first, 0, 0);
    start_thread(lock_both, &locks);
    sem_wait(&locks.holds_first);
}

static void *lock_and_end(void *mutex) {
    pthread_mutex_lock(mutex);
    return NULL;
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_lockOnThreadThatEnds(JNIEnv *env, jclass class,
                                                                  jint mutex) {
    pthread_join(start_thread(lock_and_end, &mutexes[mutex]), NULL);
}

static void lock_first(void) {
    pthread_mutex_lock(&mutexes[0]);
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_lockAtExit(JNIEnv *env, jclass class) {
    (void)atexit(lock_first);
}

struct callback {
    JNIEnv *env;
    jobject runnable;
    jmethodID run;
};

static struct callback callback_of(JNIEnv *env, jobject runnable) {
    jclass class = (*env)->FindClass(env, "java/lang/Runnable");
    return (struct callback){env, runnable, (*env)->GetMethodID(env, class, "run", "()V")};
}

static int call_back(struct dl_phdr_info *library, size_t size, void *argument) {
    const struct callback *callback = argument;
    if (callback->runnable)
        (*callback->env)->CallVoidMethod(callback->env, callback->runnable, callback->run);
    return 1;
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_inLoader(JNIEnv *env, jclass class, jobject runnable) {
    struct callback callback = callback_of(env, runnable);
    dl_iterate_phdr(call_back, &callback);
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_inCriticalSection(JNIEnv *env, jclass class,
                                                               jbyteArray array, jobject runnable) {
    struct callback callback = callback_of(env, runnable);
    void *bytes = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    call_back(NULL, 0, &callback);
    (*env)->ReleasePrimitiveArrayCritical(env, array, bytes, 0);
}

struct attachment {
    JavaVM *vm;
    JavaVMAttachArgs arguments;
    jboolean is_daemon, detaches;
};

static void *attach_and_end(void *argument) {
    struct attachment *attachment = argument;
    JavaVM *vm = attachment->vm;
    void *env;
    if (attachment->is_daemon)
        (*vm)->AttachCurrentThreadAsDaemon(vm, &env, &attachment->arguments);
    else
        (*vm)->AttachCurrentThread(vm, &env, &attachment->arguments);
    if (attachment->detaches)
        (*vm)->DetachCurrentThread(vm);
    return NULL;
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_attachAndEnd(JNIEnv *env, jclass class, jstring name,
                                                          jboolean is_daemon, jboolean detaches) {
    char text[64] = "";
    struct attachment attachment = {NULL, {JNI_VERSION_1_6, text, NULL}, is_daemon, detaches};
    (*env)->GetStringUTFRegion(env, name, 0, (*env)->GetStringLength(env, name), text);
    (*env)->GetJavaVM(env, &attachment.vm);
    pthread_join(start_thread(attach_and_end, &attachment), NULL);
}

static void *idle(void *unused) {
    while (pause() < 0)
        continue;
    return NULL;
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_startIdleNativeThread(JNIEnv *env, jclass class) {
    start_thread(idle, NULL);
}

JNIEXPORT void JNICALL Java_testapps_VmHangs_lockInVm(JNIEnv *env, jclass class, jlong function,
                                                      jlong variable) {
    Dl_info libjvm;
    dladdr((void *)(*env)->GetVersion, &libjvm);
    char *base = libjvm.dli_fbase;
    ((void (*)(void *))(base + function))(*(void **)(base + variable));
}

JNIEXPORT jint JNICALL Java_testapps_VmHangs_peek(JNIEnv *env, jclass class, jlong address) {
    return *(volatile jint *)(uintptr_t)address;
}
