/* The signals of the threads that we start. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/thread_control.h"

static void *read_mask(void *mask) {
    pthread_sigmask(SIG_BLOCK, NULL, mask);
    return NULL;
}

static sigset_t mask_of_quiet_thread(int how) {
    sigset_t child, previous, mask;
    pthread_t thread;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(how, &child, &previous);
    assert_int_equal(start_quiet_thread(&thread, read_mask, &mask), 0);
    pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return mask;
}

/* The sampler waits for it, and so may the program that has loaded us. */
static void test_sigchld_is_inherited_and_the_rest_blocked(void **state) {
    (void)state;
    sigset_t waiting = mask_of_quiet_thread(SIG_BLOCK), usual = mask_of_quiet_thread(SIG_UNBLOCK);
    assert_int_equal(sigismember(&waiting, SIGCHLD), 1);
    assert_int_equal(sigismember(&usual, SIGCHLD), 0);
    assert_int_equal(sigismember(&waiting, SIGINT), 1);
    assert_int_equal(sigismember(&usual, SIGINT), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sigchld_is_inherited_and_the_rest_blocked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
