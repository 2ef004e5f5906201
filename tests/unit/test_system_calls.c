/* The registers of an interrupted child tell whether its call was cut short, and which it was. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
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

static void expect(void (*call)(void), bool should_restart, const char *name_if_cut) {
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
    assert_int_equal(restarts, should_restart);
    assert_string_equal(name ?: "", name_if_cut);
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

static void read_socket_with_timeout(void) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){3600, 0},
               sizeof(struct timeval));
    (void)!read(ends[0], bytes, 1);
}

static void receive_with(int flags) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    (void)!write(ends[1], bytes, 1);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &(int){2}, sizeof(int));
    recvfrom(ends[0], bytes, 2, flags, NULL, NULL);
}

static void receive_all(void) {
    receive_with(MSG_WAITALL);
}

static void receive_any(void) {
    receive_with(0);
}

static void read_pipe(void) {
    (void)!read(pipe_ends[0], bytes, 1);
}

static void sleep_long(void) {
    sleep(3600);
}

static void test_a_short_count_is_seen(void **state) {
    (void)state;
    expect(write_much, false, "write");
    expect(write_pieces, false, "writev");
    expect(receive_all, false, "recvfrom");
    expect(receive_any, false, ""); /* its caller is ready for a short count */
}

static void test_a_failure_is_seen(void **state) {
    (void)state;
    expect(await_event, false, "epoll_pwait");
    expect(read_socket_with_timeout, false, "read");
}

static void test_a_call_that_restarts_is_not_named(void **state) {
    (void)state;
    expect(read_pipe, true, "");
    expect(sleep_long, true, "");
}

static void test_a_wait_to_be_requeued_does_not_restart(void **state) {
    (void)state;
    struct blocked_call call = {.number = SYS_futex, .arguments = {0, FUTEX_WAIT_BITSET_PRIVATE}};
    assert_true(call_restarts(-1, 0, &call));
    call.arguments[1] = FUTEX_WAIT_REQUEUE_PI_PRIVATE;
    assert_false(call_restarts(-1, 0, &call));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_short_count_is_seen),
        cmocka_unit_test(test_a_failure_is_seen),
        cmocka_unit_test(test_a_call_that_restarts_is_not_named),
        cmocka_unit_test(test_a_wait_to_be_requeued_does_not_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
