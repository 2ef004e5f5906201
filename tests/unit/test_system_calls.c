/* The registers of an interrupted child tell whether its call was cut short, and which it was. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "target/process/system_calls.h"
#include "target/process/traced_thread.h"

static char bytes[2 * MIB];
static int pipe_ends[2];

static void read_child(struct target *target, struct span *spans, size_t count) {
    for (struct span *span = spans; span < spans + count; span++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        struct iovec ours = {span->buffer, span->size}, its = {(void *)span->address, span->size};
        ssize_t done = process_vm_readv(target->pid, &ours, 1, &its, 1, 0);
        span->done = (size_t)MAX(done, 0);
    }
}

/* Checks that the two verdicts agree, and returns the name. */
static const char *interrupt_in(void (*call)(void)) {
    static const struct target_operations OPERATIONS = {.read = read_child};
    assert_int_equal(pipe(pipe_ends), 0);
    int child = fork();
    assert_true(child >= 0);
    if (!child) {
        alarm(60);
        call();
        _exit(0);
    }
    AUTO_CLOSE int process = procfs_open(child);
    struct blocked_call blocked;
    while (procfs_thread_place(process, child).state != 'S' ||
           !procfs_blocked_call(process, child, &blocked))
        usleep(100);
    bool restarts = call_restarts(process, child, &blocked);

    struct target target = {&OPERATIONS, arch_host(), .pid = child};
    struct target_thread thread = {.id = child};
    assert_true(traced_thread_seize(child, child));
    traced_thread_interrupt(child);
    while (!traced_thread_read(target.arch, &thread))
        usleep(100);
    const char *name = call_cut_short(&target, &thread);

    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(pipe_ends[0]);
    close(pipe_ends[1]);
    assert_int_equal(restarts, !name);
    return name ?: "none";
}

static void write_much(void) {
    (void)!write(pipe_ends[1], bytes, sizeof bytes);
}

static void write_pieces(void) {
    struct iovec pieces[] = {{bytes, 1}, {bytes, sizeof bytes}};
    (void)!writev(pipe_ends[1], pieces, COUNT_OF(pieces));
}

static void await_event(void) {
    epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, NULL);
}

static void read_pipe(void) {
    (void)!read(pipe_ends[0], bytes, 1);
}

static void sleep_long(void) {
    sleep(3600);
}

static void test_a_short_count_is_seen(void **state) {
    (void)state;
    assert_string_equal(interrupt_in(write_much), "write");
    assert_string_equal(interrupt_in(write_pieces), "writev");
}

static void test_a_failure_is_seen(void **state) {
    (void)state;
    assert_string_equal(interrupt_in(await_event), "epoll_pwait");
}

static void test_a_call_that_restarts_is_not_named(void **state) {
    (void)state;
    assert_string_equal(interrupt_in(read_pipe), "none");
    assert_string_equal(interrupt_in(sleep_long), "none");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_short_count_is_seen),
        cmocka_unit_test(test_a_failure_is_seen),
        cmocka_unit_test(test_a_call_that_restarts_is_not_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
