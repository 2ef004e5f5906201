#include "commands/incident/fleet.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "commands/io/signals.h"
#include "target/process/process_list.h"

#define MOST_AT_ONCE 8
#define WIDEST_LABEL 48

struct member {
    const char *label;
    pid_t child;
    int output;
};

static const char *label_of(const struct debuggee_options *target,
                            const struct process_list *running, struct arena *arena) {
    const char *main = "";
    for (size_t i = 0; i < running->jvms.count; i++)
        if (running->jvms.items[i].pid == target->pid)
            main = running->jvms.items[i].main;
    return target->core.path ?: arena_printf(arena, "%d %s", target->pid, main);
}

static void label_members(const struct invocation *call, struct member *members) {
    struct process_list running = {0};
    struct error ignored;
    size_t width = 0, count = call->targets.list.count;
    process_list_scan(&running, &ignored);
    for (size_t i = 0; i < count; i++) {
        members[i].label = label_of(&call->targets.list.items[i], &running, call->arena);
        width = MAX(width, MIN(strlen(members[i].label), WIDEST_LABEL));
    }
    for (size_t i = 0; i < count; i++)
        members[i].label = arena_printf(call->arena, "%-*s", (int)width, members[i].label);
    process_list_deinit(&running);
}

static _Noreturn void work(struct invocation *call, fleet_job *job, size_t index, const char *label,
                           int output) {
    AUTO_WRITER struct writer text = {.color = call->out->color};
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    call->out = &text;
    call->status = STATUS_OK;
    bool succeeded = shell_attach(call->shell, call->targets.list.items[index]) && job(call, label);
    if (!succeeded && call->error->code)
        console_report(call->error);
    shell_detach(call->shell);
    AUTO_FCLOSE FILE *stream = fdopen(output, "w");
    succeeded &= stream && (!text.size || fwrite(text.bytes, text.size, 1, stream) == 1) &&
                 fflush(stream) == 0;
    _exit((int)console_finish(worse_status(status_of(succeeded), call->status)));
}

static bool start(struct invocation *call, fleet_job *job, size_t index, struct member *member) {
    int ends[2];
    console_flush();
    if (pipe2(ends, O_CLOEXEC) != 0)
        return console_error("cannot make a pipe: %s", strerror(errno));
    if ((member->child = fork()) == 0)
        work(call, job, index, member->label, ends[1]);
    member->output = ends[0];
    close(ends[1]);
    return member->child > 0 || console_error("cannot start a process: %s", strerror(errno));
}

static enum status finish(struct invocation *call, const struct member *member) {
    AUTO_CLOSE int output = member->output;
    char bytes[BUFSIZ];
    int status = 0;
    for (ssize_t size = 1; size > 0 && !signals_cancelled();)
        if (signals_wait(output, NO_DEADLINE) == WAKE_INPUT &&
            (size = read(output, bytes, sizeof bytes)) > 0)
            write_bytes(call->out, bytes, (size_t)size);
    if (signals_cancelled())
        kill(member->child, SIGTERM);
    while (waitpid(member->child, &status, 0) < 0 && errno == EINTR)
        continue;
    console_checkpoint();
    return WIFEXITED(status) ? (enum status)WEXITSTATUS(status) : STATUS_FAILED;
}

bool run_on_fleet(struct invocation *call, fleet_job *job) {
    size_t count = call->targets.list.count, started = 0;
    struct member *members = arena_array(call->arena, count, sizeof *members);
    if (!members)
        return out_of_memory();
    label_members(call, members);
    bool may_start = true;
    for (size_t done = 0; done < count; done++) {
        while (may_start && started < MIN(count, done + MOST_AT_ONCE) && !console_closed())
            started += may_start = start(call, job, started, &members[started]);
        call->status = worse_status(call->status,
                                    done < started ? finish(call, &members[done]) : STATUS_FAILED);
    }
    return true;
}
