#include "commands/io/signals.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "base/thread_control.h"
#include "base/util.h"

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

static atomic_int received; /* other threads read it too */
static sigset_t ending, suspending;
/* Readable while a suspension is deferred. Never read, so that the signal stays pending. */
static int suspension_fd = -1;

static void on_ending_signal(int number) {
    if (!received || received == SIGINT)
        received = number;
}

void signals_init(void) {
    sigemptyset(&ending);
    for (size_t i = 0; i < COUNT_OF(ENDING_SIGNALS); i++) {
        int number = ENDING_SIGNALS[i];
        struct sigaction inherited, action = {.sa_handler = on_ending_signal};
        sigaddset(&ending, number);
        sigaction(number, NULL, &inherited);
        /* Respect nohup, but end quietly on a closed pipe whatever the parent did. */
        if (inherited.sa_handler != SIG_IGN || number == SIGPIPE)
            sigaction(number, &action, NULL);
    }
    /* If it were inherited as ignored, the kernel would not announce a traced thread's stop. */
    (void)signal(SIGCHLD, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_IGN); /* the write then fails, as on a full disk */
    suspending = suspending_signals();
    suspension_fd = signalfd(-1, &suspending, SFD_CLOEXEC);
}

const atomic_int *signals_cancel_flag(void) {
    return &received;
}

bool signals_cancelled(void) {
    return received != 0;
}

void signals_interrupt(void) {
    on_ending_signal(SIGINT);
}

bool signals_take_interrupt(void) {
    return atomic_compare_exchange_strong(&received, &(int){SIGINT}, 0);
}

int signals_take_ending(void) {
    return atomic_exchange(&received, 0);
}

void signals_end_if_cancelled(void) {
    int number = received;
    if (!number)
        return;
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    _exit(128 + number); /* the first process of a container cannot signal itself */
}

void signals_defer_suspension(void) {
    pthread_sigmask(SIG_BLOCK, &suspending, NULL);
}

void signals_allow_suspension(void) {
    pthread_sigmask(SIG_UNBLOCK, &suspending, NULL);
}

enum wake signals_wait(int fd, uint64_t deadline_us) {
    struct pollfd watched[] = {{.fd = fd, .events = POLLIN},
                               {.fd = suspension_fd, .events = POLLIN}};
    uint64_t left = deadline_us - MIN(deadline_us, monotonic_us());
    struct timespec timeout = {(time_t)(left / 1000000), (long)(left % 1000000 * 1000)};

    /* Blocked until ppoll, or one that arrived just after the check would not wake us. */
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &ending, &previous);
    if (!received)
        ppoll(watched, COUNT_OF(watched), deadline_us == NO_DEADLINE ? NULL : &timeout, &previous);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);

    if (received)
        return WAKE_OTHER;
    return watched[1].revents ? WAKE_SUSPENSION : watched[0].revents ? WAKE_INPUT : WAKE_OTHER;
}
