#include "target/process/permission.h"

#include <linux/capability.h>
#include <pwd.h>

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
