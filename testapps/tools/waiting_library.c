/* Once loaded, it keeps a thread in a function that only its file's symbol table names. */
#include <pthread.h>
#include <unistd.h>

#ifndef NAME
#define NAME wait_for_ever
#define STEP 1
#endif

static volatile int rounds;

static void *NAME(void *unused) {
    for (;; rounds += STEP)
        pause();
    return unused;
}

__attribute__((constructor)) static void start(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, NAME, NULL);
}
