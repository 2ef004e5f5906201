/* The system call in which the stop found a thread. */
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

#include "analysis/io/io_parts.h"
#include "target/process/process.h"
#include "target/process/system_calls.h"

/* ERESTARTSYS to ERESTART_RESTARTBLOCK in include/linux/errno.h */
enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };

/* For a released thread to get a processor and enter its call again. */
#define RETURN_US 20000
#define RETURN_INTERVAL_US 50

/* A core may be of the other processor. */
static long host_call_number(const struct arch *arch, long number) {
    if (arch == arch_host())
        return number;
    for (const struct io_call *call = arch->io_calls; call->number >= 0; call++)
        if (call->number == number)
            return call->host_number;
    return NOT_IN_A_CALL;
}

/* Its first argument is unknown, and so -1, if the result has taken its register. */
static bool call_in_registers(struct target *target, const struct target_thread *thread,
                              struct call_summary *call) {
    const struct arch *arch = target->arch;
    const struct registers *registers = &thread->registers;
    const uint8_t *arguments = arch->call_argument_registers;
    uint64_t code = -register_get(registers, arch->result_register);
    bool shares_register = arguments[0] == arch->result_register;
    *call = (struct call_summary){
        true,
        host_call_number(arch, thread->call_number),
        {register_get(registers, arguments[0]), register_get(registers, arguments[1])}};
    /* There the kernel prepares the restart before the stop (arch/arm64/kernel/signal.c). */
    if (shares_register
            ? arch->follows_system_call(target_reader(target),
                                        registers->pc + arch->instruction_size)
            : code >= FIRST_RESTART_CODE && code <= LAST_RESTART_CODE && call->number >= 0)
        return true;
    if (shares_register)
        call->arguments[0] = UINT64_MAX;
    struct target_thread translated = *thread;
    translated.call_number = call->number;
    return call_cut_short(target, &translated);
}

static enum io_operation operation_of(const struct call_summary *call) {
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
        return IO_READ;
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
        return IO_WRITE;
    case SYS_connect:
        return IO_CONNECT;
    case SYS_accept:
    case SYS_accept4:
        return IO_ACCEPT;
    case SYS_fcntl:
        return (int)call->arguments[1] == F_SETLKW || (int)call->arguments[1] == F_OFD_SETLKW
                   ? IO_LOCK
                   : IO_NONE;
    case SYS_flock:
        return IO_LOCK;
    default:
        return IO_NONE;
    }
}

/* After a stop, poll goes on as restart_syscall, and its arguments are still in the registers. */
static bool is_poll(const struct thread_stack *thread, long number) {
#ifdef SYS_poll
    if (number == SYS_poll)
        return true;
#endif
    for (size_t i = 0; number == SYS_restart_syscall && i < thread->frame_count &&
                       !thread->frames[i].site->method;
         i++) {
        const char *name = thread->frames[i].site->name ?: "";
        if (strcmp(name + strspn(name, "_"), "poll") == 0 || ends_with(name, "__poll"))
            return true;
    }
    return number == SYS_ppoll;
}

/* A poll of several descriptors is a selector's. */
static bool read_poll(struct target *target, const struct call_summary *call, struct io_wait *io) {
    struct pollfd polled;
    if (call->arguments[1] != 1 || !target_read(target, call->arguments[0], &polled, sizeof polled))
        return false;
    io->fd = polled.fd;
    io->operation = polled.events & POLLIN ? IO_READ : IO_WRITE;
    return polled.fd >= 0 && !(polled.events & POLLIN) != !(polled.events & POLLOUT);
}

bool find_io_call(struct wait_graph *graph, const struct thread_stack *thread, struct io_wait *io) {
    struct target *target = graph->view->memory.target;
    const struct target_thread *os = kernel_thread(graph, thread);
    struct call_summary call = os->blocked_in;
    if (os->stopped ? !call_in_registers(target, os, &call) : !call.is_known)
        return false;
    if (!is_poll(thread, call.number)) {
        io->fd = (int)call.arguments[0];
        return (io->operation = operation_of(&call));
    }
    if (!read_poll(target, &call, io))
        return false;
    enum io_operation purpose = java_io_operation(thread);
    if (purpose == (io->operation == IO_READ ? IO_ACCEPT : IO_CONNECT))
        io->operation = purpose;
    return true;
}

bool is_still_in_call(struct wait_graph *graph, const struct thread_stack *thread) {
    struct target *target = graph->view->memory.target;
    const struct target_thread *os = kernel_thread(graph, thread);
    if (os->stopped && graph->view->is_still)
        return true;
    uint64_t first = os->stopped
                         ? register_get(&os->registers, target->arch->call_argument_registers[0])
                         : os->blocked_in.arguments[0];
    struct blocked_call now;
    while (!procfs_blocked_call(process_directory(target), os->id, &now)) {
        if (!os->stopped || monotonic_us() > graph->debuggee->stop.released_us + RETURN_US)
            return false;
        usleep(RETURN_INTERVAL_US);
    }
    return is_at_blocked_call(target->arch, &os->registers, &now) &&
           (now.number == NOT_IN_A_CALL || now.arguments[0] == first);
}
