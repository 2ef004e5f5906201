#include "base/input/libarchive.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/util.h"

static struct libarchive functions;
static char failure[512];

#define BIND_FUNCTION(name) bound = bound && (functions.name = dlsym(library, "archive_" #name));

static void bind_functions(void) {
    void *library = dlopen("libarchive.so.13", RTLD_LAZY);
    bool bound = library != NULL;
    LIBARCHIVE_FUNCTIONS(BIND_FUNCTION)
    if (!bound)
        (void)snprintf(failure, sizeof failure, "%s", dlerror());
}

const struct libarchive *libarchive_load(const char *user, struct error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, bind_functions);
    if (*failure)
        error_set(error, ERROR_UNSUPPORTED, "%s needs libarchive: %s", user, failure);
    return *failure ? NULL : &functions;
}
