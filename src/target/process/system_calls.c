#include "target/process/system_calls.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* A read waits only while it has nothing (fs/pipe.c), and a pipe has no timeout. */
static bool reads_pipe(int process, int thread_id, uint64_t descriptor) {
    char link[64], file[sizeof "pipe:"] = "";
    (void)snprintf(link, sizeof link, "task/%d/fd/%d", thread_id, (int)descriptor);
    return readlinkat(process, link, file, sizeof file - 1) > 0 && strcmp(file, "pipe:") == 0;
}

/* Each ends with one of the kernel's ERESTART codes, has done nothing, and keeps its deadline. */
bool call_restarts(int process, int thread_id, const struct blocked_call *call) {
    int command = (int)call->arguments[1] & FUTEX_CMD_MASK;
    switch (call->number) {
    case SYS_futex: /* kernel/futex/waitwake.c and pi.c; a wait to be requeued can fail */
        return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI;
    case SYS_read:
        return reads_pipe(process, thread_id, call->arguments[0]);
    case NOT_IN_A_CALL:
    case SYS_restart_syscall: /* one of these, restarted */
    case SYS_nanosleep:       /* kernel/time/hrtimer.c */
    case SYS_clock_nanosleep:
    case SYS_ppoll: /* fs/select.c */
    case SYS_pselect6:
    case SYS_rt_sigsuspend: /* kernel/signal.c */
    case SYS_wait4:         /* kernel/exit.c */
    case SYS_waitid:
    case SYS_clone: /* kernel/fork.c; only a fatal signal ends the wait of vfork */
    case SYS_clone3:
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
    case SYS_vfork:
#endif
        return true;
    default:
        return false;
    }
}

/* Where a call says how much it is to move. */
enum extent { NO_EXTENT, BY_COUNT, BY_VECTOR, BY_MESSAGE };

struct cuttable_call {
    long number;
    const char *name;
    enum extent extent;
    unsigned argument;
    unsigned flags_argument; /* if not 0, a short count is usual without MSG_WAITALL there */
};

#define CALL(name, ...)                                                                            \
    { SYS_##name, #name, __VA_ARGS__ }

/* These only give a warning its words: any call that is not known to restart is left alone. */
static const struct cuttable_call CUTTABLE[] = {
    CALL(write, BY_COUNT, 2, 0),        CALL(pwrite64, BY_COUNT, 2, 0),
    CALL(sendto, BY_COUNT, 2, 0),       CALL(sendfile, BY_COUNT, 3, 0),
    CALL(splice, BY_COUNT, 4, 0),       CALL(copy_file_range, BY_COUNT, 4, 0),
    CALL(getrandom, BY_COUNT, 1, 0),    CALL(recvfrom, BY_COUNT, 2, 3),
    CALL(writev, BY_VECTOR, 1, 0),      CALL(pwritev, BY_VECTOR, 1, 0),
    CALL(sendmsg, BY_MESSAGE, 1, 0),    CALL(recvmsg, BY_MESSAGE, 1, 2),
    CALL(read, NO_EXTENT, 0, 0),        CALL(readv, NO_EXTENT, 0, 0),
    CALL(accept, NO_EXTENT, 0, 0),      CALL(accept4, NO_EXTENT, 0, 0),
    CALL(connect, NO_EXTENT, 0, 0),     CALL(rt_sigtimedwait, NO_EXTENT, 0, 0),
    CALL(semtimedop, NO_EXTENT, 0, 0),  CALL(io_getevents, NO_EXTENT, 0, 0),
    CALL(epoll_pwait, NO_EXTENT, 0, 0), CALL(io_uring_enter, NO_EXTENT, 0, 0),
#ifdef SYS_epoll_wait
    CALL(epoll_wait, NO_EXTENT, 0, 0),
#endif
};

static uint64_t vector_bytes(struct target *target, uint64_t address, uint64_t count) {
    struct iovec pieces[IOV_MAX];
    uint64_t bytes = 0;
    if (count > IOV_MAX || !target_read(target, address, pieces, count * sizeof *pieces))
        return 0;
    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].iov_len;
    return bytes;
}

static uint64_t argument(const struct target *target, const struct target_thread *thread,
                         unsigned index) {
    return register_get(&thread->registers, target->arch->call_argument_registers[index]);
}

static uint64_t bytes_asked(struct target *target, const struct target_thread *thread,
                            const struct cuttable_call *call) {
    uint64_t value = argument(target, thread, call->argument);
    struct msghdr message;
    if (call->flags_argument && !(argument(target, thread, call->flags_argument) & MSG_WAITALL))
        return 0;
    switch (call->extent) {
    case BY_COUNT:
        return value;
    case BY_VECTOR:
        return vector_bytes(target, value, argument(target, thread, call->argument + 1));
    case BY_MESSAGE:
        return target_read(target, value, &message, sizeof message)
                   ? vector_bytes(target, (uintptr_t)message.msg_iov, message.msg_iovlen)
                   : 0;
    case NO_EXTENT:
        break;
    }
    return 0;
}

const char *call_cut_short(struct target *target, const struct target_thread *stopped) {
    int64_t result = (int64_t)register_get(&stopped->registers, target->arch->result_register);
    const struct cuttable_call *call = CUTTABLE;
    while (call < CUTTABLE + COUNT_OF(CUTTABLE) && call->number != stopped->call_number)
        call++;
    bool is_listed = call < CUTTABLE + COUNT_OF(CUTTABLE);
    bool is_short =
        is_listed && result > 0 && (uint64_t)result < bytes_asked(target, stopped, call);
    if ((result != -EINTR && !is_short) ||
        !target->arch->follows_system_call(target_reader(target), stopped->registers.pc))
        return NULL;
    return is_listed ? call->name : "a system call";
}
