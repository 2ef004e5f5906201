/* The C half of testapps.Burn. */
#include <dlfcn.h>
#include <sys/mman.h>

#include "../plugins/burn.h"
#include "testapps_Burn.h"

JNIEXPORT long burn_in_c(int steps);

long burn_in_c(int steps) {
    return burn(steps);
}

JNIEXPORT jlong JNICALL Java_testapps_Burn_inC(JNIEnv *env, jclass class, jint steps) {
    return burn_in_c(steps);
}

JNIEXPORT void JNICALL Java_testapps_Burn_populate(JNIEnv *env, jclass class) {
    const size_t size = (size_t)32 << 20;
    munmap(
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
        size);
}

JNIEXPORT jlong JNICALL Java_testapps_Burn_inLibrary(JNIEnv *env, jclass class, jstring path,
                                                     jint turn, jint steps) {
    static void *library;
    static long (*entry)(int steps);
    static int loaded_turn;
    if (turn != loaded_turn) {
        if (library)
            dlclose(library);
        library = dlopen((*env)->GetStringUTFChars(env, path, NULL), RTLD_NOW);
        entry = library ? dlsym(library, "enter") : NULL;
        loaded_turn = turn;
    }
    if (entry)
        return entry(steps);
    (*env)->FatalError(env, dlerror());
    return 0;
}
