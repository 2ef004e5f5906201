#include <pthread.h>

#include "api/api.h"

struct interruptions defer_interruptions(void) {
    struct interruptions deferred;
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &deferred.cancel_state);
    pthread_sigmask(SIG_BLOCK, &child, &deferred.mask);
    return deferred;
}

void allow_interruptions(const struct interruptions *deferred) {
    pthread_sigmask(SIG_SETMASK, &deferred->mask, NULL);
    pthread_setcancelstate(deferred->cancel_state, NULL);
}
