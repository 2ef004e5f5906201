#include "analysis/hs_err/crash_log.h"

#include <errno.h>

#include "analysis/crash/crash_finding.h"
#include "analysis/hs_err/facts.h"
#include "analysis/hs_err/frames.h"

/* What crash_log.dump points to. */
struct dump_parts {
    struct jvm_summary jvm;
    struct java_thread java;
    struct thread_stack thread;
    struct crash crash;
    struct diagnosis diagnosis;
};

static enum vm_state vm_state_named(const char *name) {
    for (enum vm_state state = VM_UNINITIALIZED; state <= VM_BLOCKED_TRANS; state++)
        if (strcmp(vm_state_name(state), name) == 0)
            return state;
    return VM_STATE_UNKNOWN;
}

static bool describe(struct crash_log *log) {
    const struct hs_err *report = &log->report;
    const struct hs_err_thread *thread = &report->thread;
    struct dump_parts *parts = arena_alloc(&log->arena, sizeof *parts);
    if (!parts || !list_reported_frames(&log->libraries, &parts->thread))
        return false;
    parts->jvm = (struct jvm_summary){report->pid, report->version ?: report->vm_release,
                                      .arch = report->arch ? report->arch->name : NULL};
    parts->thread.name = thread->name ?: thread->type;
    parts->thread.nid = thread->id ?: report->tid;
    parts->thread.is_of_unknown_kind = !thread->type;
    if (thread->state) {
        parts->java = (struct java_thread){thread->address, .name = thread->name,
                                           .vm_state = vm_state_named(thread->state)};
        parts->thread.java = &parts->java;
    }
    struct crash_facts facts = read_reported_facts(&log->libraries, &parts->thread);
    parts->crash = (struct crash){.signal = facts.signal,
                                  .registers = report->registers,
                                  .is_from_outside = signal_was_sent(&facts.signal) &&
                                                     facts.signal.sender_pid != report->pid,
                                  .thread = &parts->thread};
    parts->crash.signal.has_code = report->signal.has_code;
    parts->diagnosis.findings.arena = &log->arena;
    parts->diagnosis.search_gap = "an hs_err file has the stack of only one thread";
    report_crash(&facts, &parts->diagnosis.findings);
    log->dump = (struct dump){.crash = facts.signal.number ? &parts->crash : NULL,
                              .jvm = &parts->jvm,
                              .threads = &parts->thread,
                              .thread_count = 1,
                              .diagnosis = &parts->diagnosis,
                              .time.tv_sec = time_of_crash(report),
                              .is_of_hs_err = true};
    return !parts->diagnosis.findings.out_of_memory;
}

/* A JVM that is restarted after each crash leaves many in one log. */
static struct cursor last_report(struct cursor text, size_t *count) {
    struct cursor last = {0};
    while (text.left) {
        struct cursor part = hs_err_take_part(&text);
        if (hs_err_has_banner(part)) {
            last = part;
            ++*count;
        }
    }
    return last;
}

/* A stray CR among other line ends is part of its line. */
static void mend_line_ends(char *text, size_t size) {
    if (size && !memchr(text, '\n', size - 1))
        for (size_t i = 0; i < size; i++)
            if (text[i] == '\r')
                text[i] = '\n';
}

static bool read_report(struct crash_log *log, const struct seekable_input *input,
                        struct error *error) {
    const struct hs_err *report = &log->report;
    struct elf_head head;
    if (!elf_head_read(input->fd, &head) || memcmp(head.bytes, ELFMAG, SELFMAG) == 0)
        return false;
    size_t size = MIN(input->size, MAX_CRASH_LOG), count = 0;
    AUTO_FREE void *text = malloc(size);
    ssize_t done = text ? pread(input->fd, text, size, (off_t)(input->size - size)) : -1;
    if (done < 0)
        return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", input->name, strerror(errno));
    mend_line_ends(text, (size_t)done);
    struct cursor part = last_report(cursor_over(text, (size_t)done), &count);
    if (!count)
        return false;
    if (!hs_err_read(part, &log->arena, &log->report))
        return error_no_memory(error);
    if (report->platform && !report->arch)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is an hs_err file from %s; only Linux on x86_64 and AArch64 is "
                         "supported",
                         input->name, report->platform);
    if (!report->pid && !report->message)
        return error_set(error, ERROR_BAD_INPUT,
                         "%s is an hs_err file that ends before it says what happened",
                         input->name);
    if (input->damage.code)
        warnings_add(&log->warnings, "%s", input->damage.message);
    if (count > 1)
        warnings_add(&log->warnings, "%s has %zu reports of a crash; this is the last", input->name,
                     count);
    return true;
}

struct crash_log *crash_log_open(const struct seekable_input *input,
                                 const struct debuggee_options *options, struct error *error) {
    struct crash_log *log = calloc(1, sizeof *log);
    if (!log) {
        error_no_memory(error);
        return NULL;
    }
    error->code = ERROR_NONE;
    if (read_report(log, input, error) &&
        libraries_open(&log->libraries, &log->report, options, &log->arena, &log->warnings,
                       error) &&
        (describe(log) || error_no_memory(error)))
        return log;
    crash_log_close(log);
    return NULL;
}

void crash_log_close(struct crash_log *log) {
    if (!log)
        return;
    libraries_close(&log->libraries);
    warnings_clear(&log->warnings);
    arena_clear(&log->arena);
    free(log);
}
