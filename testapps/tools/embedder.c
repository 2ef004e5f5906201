/*
 * Usage: embedder first-thread|exit-first-thread OPTION... -cp PATH CLASS
 * A C program that embeds a JVM: on its first thread, or on another one while the first exits.
 */
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 32

static JavaVMOption options[MAX_OPTIONS];
static JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8, .options = options};

static void *run_embedded_jvm(void *class_name) {
    JavaVM *vm;
    JNIEnv *env;
    if (JNI_CreateJavaVM(&vm, (void **)&env, &arguments) != JNI_OK)
        exit(1);
    jclass class = (*env)->FindClass(env, class_name);
    if (class) {
        jmethodID entry = (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V");
        jobject none =
            (*env)->NewObjectArray(env, 0, (*env)->FindClass(env, "java/lang/String"), 0);
        (*env)->CallStaticVoidMethod(env, class, entry, none);
    }
    /* An app ends by halting, so this is a failure. */
    (*env)->ExceptionDescribe(env);
    exit(1);
}

int main(int argc, char **argv) {
    if (argc < 5 || argc > MAX_OPTIONS ||
        asprintf(&options[arguments.nOptions++].optionString, "-Djava.class.path=%s",
                 argv[argc - 2]) < 0)
        return 2;
    for (int i = 2; i < argc - 3; i++)
        options[arguments.nOptions++].optionString = argv[i];
    char *class_name = argv[argc - 1];
    for (char *dot; (dot = strchr(class_name, '.'));)
        *dot = '/';

    if (strcmp(argv[1], "first-thread") == 0)
        run_embedded_jvm(class_name);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_embedded_jvm, class_name) != 0)
        return 1;
    pthread_exit(NULL);
}
