/* The C half of testapps.Plugins. */
#include <dlfcn.h>

#include "../plugins/plugin.h"
#include "block.h"
#include "testapps_Plugins.h"

JNIEXPORT void JNICALL Java_testapps_Plugins_call(JNIEnv *env, jclass class, jstring library,
                                                  jstring function) {
    void *handle = dlopen((*env)->GetStringUTFChars(env, library, NULL), RTLD_NOW);
    plugin *entry = handle ? dlsym(handle, (*env)->GetStringUTFChars(env, function, NULL)) : NULL;
    if (entry)
        entry(block_forever);
    else
        (*env)->FatalError(env, dlerror());
}
