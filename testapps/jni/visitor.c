/* A thread of testapps.Calls that belongs to the JVM only now and then, as a callback's does. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/random.h>
#include <unistd.h>

#include "testapps_CallsInC.h"

static pthread_t visitor;
static atomic_int visitor_id;
static atomic_bool is_leaving, was_harmed;

static void *visit(void *argument) {
    static char noise[32 << 10];
    JavaVM *vm = argument;
    visitor_id = gettid();
    while (!is_leaving) {
        void *env;
        (*vm)->AttachCurrentThreadAsDaemon(vm, &env, NULL);
        (*vm)->DetachCurrentThread(vm);
        if (getrandom(noise, sizeof noise, 0) != sizeof noise)
            was_harmed = true;
    }
    return NULL;
}

JNIEXPORT jint JNICALL Java_testapps_CallsInC_startVisitor(JNIEnv *env, jclass class) {
    JavaVM *vm;
    (*env)->GetJavaVM(env, &vm);
    visitor_id = 0;
    is_leaving = false;
    was_harmed = false;
    if (pthread_create(&visitor, NULL, visit, vm) != 0)
        return 0;
    while (!visitor_id)
        sched_yield();
    return visitor_id;
}

JNIEXPORT jboolean JNICALL Java_testapps_CallsInC_endVisitor(JNIEnv *env, jclass class) {
    is_leaving = true;
    return pthread_join(visitor, NULL) == 0 && !was_harmed;
}
