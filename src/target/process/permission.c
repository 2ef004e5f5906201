#include "target/process/permission.h"

#include <errno.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "target/process/procfs.h"

static int yama_scope(void) {
    AUTO_FCLOSE FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    int digit = file ? fgetc(file) : EOF;
    return digit == EOF ? 0 : digit - '0';
}

static bool explain_tracer(int pid, int tracer_id, struct error *error) {
    struct task_status tracer;
    if (!procfs_status_of(tracer_id, &tracer))
        tracer = (struct task_status){.process_id = tracer_id, .name = "now gone"};
    return error_set(error, ERROR_PERMISSION,
                     "process %d is already traced by process %d (%s): detach that one first", pid,
                     tracer.process_id, tracer.name);
}

static bool explain_owner(int pid, unsigned uid, struct error *error) {
    struct passwd entry, *found = NULL;
    char strings[1024], user[64];
    (void)getpwuid_r(uid, &entry, strings, sizeof strings, &found);
    if (found)
        (void)snprintf(user, sizeof user, "%s (uid %u)", found->pw_name, uid);
    else
        (void)snprintf(user, sizeof user, "uid %u", uid);
    return error_set(error, ERROR_PERMISSION,
                     "permission denied: process %d belongs to user %s; run as that user, or with "
                     "sudo or CAP_SYS_PTRACE (in a container, --cap-add SYS_PTRACE)",
                     pid, user);
}

/* Nobody traces itself, so the kernel's own answer is ESRCH. */
static bool sandbox_refuses_ptrace(void) {
    return ptrace(PTRACE_GETSIGINFO, gettid(), NULL, &(siginfo_t){0}) != 0 && errno != ESRCH;
}

/* Everyone may read its own memory. */
static bool sandbox_refuses_reading(void) {
    char byte = 0;
    struct iovec own = {&byte, 1};
    return process_vm_readv(gettid(), &own, 1, &own, 1, 0) < 0;
}

bool explain_refusal(int process, int pid, int thread_id, struct error *error) {
    struct task_status theirs, ours;
    if (!procfs_status(process, thread_id, &theirs) || !procfs_status_of(getpid(), &ours))
        return error_set(error, ERROR_NO_TARGET, "process %d has exited", pid);
    if (theirs.tracer_id)
        return explain_tracer(pid, theirs.tracer_id, error);

    bool privileged = ours.capabilities >> CAP_SYS_PTRACE & 1;
    int scope = yama_scope();
    if (scope >= 3)
        return error_set(error, ERROR_PERMISSION,
                         "permission denied: Yama forbids all use of ptrace "
                         "(kernel.yama.ptrace_scope = 3), and only a reboot can change that");
    if (!privileged && theirs.uid != ours.uid)
        return explain_owner(pid, theirs.uid, error);
    if (sandbox_refuses_ptrace())
        return error_set(error, ERROR_PERMISSION,
                         "permission denied for process %d: a sandbox's seccomp filter refuses "
                         "ptrace; allow that call (in a container, --cap-add SYS_PTRACE), or run "
                         "outside the sandbox",
                         pid);
    if (!privileged && scope > 0)
        return error_set(error, ERROR_PERMISSION,
                         "permission denied: Yama does not let this user trace process %d "
                         "(kernel.yama.ptrace_scope = %d); run with sudo or CAP_SYS_PTRACE, or "
                         "`sudo sysctl kernel.yama.ptrace_scope=0`",
                         pid, scope);
    if (!privileged)
        return error_set(error, ERROR_PERMISSION,
                         "permission denied: process %d has another group or more capabilities, "
                         "or is not dumpable; run with sudo or CAP_SYS_PTRACE (in a container, "
                         "--cap-add SYS_PTRACE)",
                         pid);
    return error_set(error, ERROR_PERMISSION,
                     "permission denied for process %d despite CAP_SYS_PTRACE: %s forbids it, or "
                     "a user namespace or a tracer that is not visible from here is in the way",
                     pid, ours.has_seccomp_filter ? "a seccomp filter" : "SELinux or AppArmor");
}

bool explain_unreadable(int process, int pid, int thread_id, int failure, struct error *error) {
    struct task_status theirs, ours;
    if (!sandbox_refuses_reading() || !procfs_status(process, thread_id, &theirs) ||
        !procfs_status_of(getpid(), &ours))
        return explain_refusal(process, pid, thread_id, error);
    bool is_denied = failure == EACCES || failure == EPERM;
    bool privileged = ours.capabilities >> CAP_SYS_PTRACE & 1;
    int scope = yama_scope();
    if (is_denied && (scope >= 3 || (scope > 0 && !privileged))) /* it bars both ways */
        return explain_refusal(process, pid, thread_id, error);
    return error_set(error, ERROR_PERMISSION,
                     "cannot read the memory of process %d: a sandbox refuses process_vm_readv, "
                     "and /proc/%d/mem cannot be opened (%s); allow that call%s",
                     pid, pid, strerror(failure),
                     is_denied && theirs.uid != ours.uid
                         ? ", or run as the JVM's user or with CAP_DAC_OVERRIDE"
                         : "");
}
