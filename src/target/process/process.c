#include "target/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "target/files.h"
#include "target/process/memory_file.h"
#include "target/process/permission.h"
#include "target/process/procfs.h"
#include "target/process/tracer.h"

#define MAX_WAKING_ROUNDS 3
#define LEAST_SPANS_TO_SHARE 256

struct process {
    struct target target;
    int directory;              /* /proc/PID */
    _Atomic int living_thread;  /* through which we read: the main thread may have exited */
    bool has_own_ids;           /* it is in another PID namespace */
    struct tracer *tracer;      /* while stopped */
    struct memory_file *memory; /* only if process_vm_readv is refused */
    struct sleepers sleepers;
    cpu_readings cpu_times;
    struct perf_access perf;
    bool has_tried_perf;
    struct arena paths;
};

static struct process *process_of(struct target *target) {
    return (struct process *)target;
}

int process_directory(struct target *target) {
    return process_of(target)->directory;
}

int process_living_thread(struct target *target) {
    return process_of(target)->living_thread;
}

uint64_t process_known_cpu_ns(struct target *target, int thread_id) {
    const cpu_readings *all = &process_of(target)->cpu_times;
    const struct cpu_reading *found =
        all->count ? bsearch(&thread_id, all->items, all->count, sizeof *found, compare_thread_ids)
                   : NULL;
    return found ? found->cpu_ns : 0;
}

const struct perf_access *process_perf_access(struct target *target) {
    struct process *process = process_of(target);
    if (!process->has_tried_perf)
        process->perf = perf_access_open(process->living_thread);
    process->has_tried_perf = true;
    return &process->perf;
}

/* Only a stop would tell. The highest mapping is the main thread's stack. */
void process_infer_signature_mask(struct target *target) {
    if (target->mappings.count)
        target_infer_signature_mask(target, getauxval(AT_HWCAP),
                                    target->mappings.items[target->mappings.count - 1].range.end -
                                        1);
}

static bool find_living_thread(struct process *process) {
    if (!procfs_thread_gone(process->directory, process->living_thread))
        return true;
    thread_ids ids = {0};
    procfs_list_threads(process->directory, &ids);
    AUTO_FREE int *listed = ids.items;
    for (size_t i = 0; i < ids.count; i++) {
        if (!procfs_thread_gone(process->directory, listed[i])) {
            process->living_thread = listed[i];
            return true;
        }
    }
    return false;
}

static bool check_alive(struct target *target, struct error *error) {
    return find_living_thread(process_of(target)) ||
           error_set(error, ERROR_NO_TARGET, "process %d has exited", target->pid);
}

/* One system call. Returns how many spans it dealt with: the kernel stops at the first fault. */
static size_t read_some(struct process *process, struct span *spans, size_t count) {
    struct iovec local[IOV_MAX], remote[IOV_MAX];
    count = MAX(MIN(count, IOV_MAX), 1);
    for (size_t i = 0; i < count; i++) {
        local[i] = (struct iovec){spans[i].buffer, spans[i].size};
        remote[i].iov_len = spans[i].size;
        memcpy(&remote[i].iov_base, &spans[i].address, sizeof spans[i].address);
    }
    ssize_t result = process_vm_readv(process->living_thread, local, count, remote, count, 0);
    if (result < 0 && errno == ESRCH && find_living_thread(process))
        result = process_vm_readv(process->living_thread, local, count, remote, count, 0);
    size_t left = (size_t)MAX(result, 0);
    for (size_t i = 0; i < count; i++) {
        spans[i].done = MIN(left, spans[i].size);
        left -= spans[i].done;
        if (spans[i].done < spans[i].size)
            return i + 1;
    }
    return count;
}

struct reading {
    struct process *process;
    struct span *spans;
};

static void read_slice(void *context, size_t begin, size_t end) {
    const struct reading *reading = context;
    struct process *process = reading->process;
    while (begin < end) {
        if (process->memory)
            memory_file_read(process->memory, process->living_thread, &reading->spans[begin++]);
        else
            begin += read_some(process, reading->spans + begin, end - begin);
    }
}

static void read_spans(struct target *target, struct span *spans, size_t count) {
    share_work(count, LEAST_SPANS_TO_SHARE, read_slice,
               &(struct reading){process_of(target), spans});
}

size_t process_read(struct target *target, uint64_t address, void *buffer, size_t size) {
    struct span span = {address, buffer, size, 0};
    read_spans(target, &span, 1);
    return span.done;
}

static bool update_mappings(struct target *target, struct error *error) {
    struct process *process = process_of(target);
    if (!check_alive(target, error))
        return false;
    if (procfs_read_mappings(process->directory, process->living_thread, target, &process->paths))
        return check_alive(target, error);
    if (errno == ENOMEM)
        return error_no_memory(error);
    return explain_refusal(process->directory, target->pid, process->living_thread, error);
}

static bool add_unstopped_threads(struct process *process, struct error *error) {
    struct target *target = &process->target;
    struct blocked_call call;
    for (size_t i = 0; i < target->threads.count; i++) {
        struct target_thread *thread = &target->threads.items[i];
        if (!thread->stopped && !thread->left_running &&
            procfs_blocked_call(process->directory, thread->id, &call)) {
            target_set_position(target, thread, call.pc, call.sp);
            thread->blocked_in = summarize_call(&call);
        }
    }
    for (size_t i = 0; i < process->sleepers.list.count; i++) {
        const struct sleeper *sleeper = &process->sleepers.list.items[i];
        struct target_thread *thread = ARRAY_PUSH(&target->threads);
        if (!thread)
            return error_no_memory(error);
        thread->id = sleeper->id;
        thread->asleep = true;
        thread->runs = sleeper->schedule.runs;
        target_set_position(target, thread, sleeper->pc, sleeper->sp);
        thread->blocked_in = sleeper->call;
    }
    return true;
}

bool process_thread_still_sleeps(struct target *target, const struct target_thread *thread) {
    if (!thread->runs || thread->has_woken)
        return false;
    AUTO_CLOSE int file = procfs_open_schedule(process_of(target)->directory, thread->id);
    struct schedule now;
    return procfs_read_schedule(file, &now) && now.runs == thread->runs;
}

static bool sleeper_woke(struct target *target) {
    struct sleepers *sleepers = &process_of(target)->sleepers;
    bool has_any = sleepers_drop_woken(sleepers);
    for (size_t i = 0; has_any && i < target->threads.count; i++) {
        struct target_thread *thread = &target->threads.items[i];
        thread->has_woken = thread->asleep && !sleepers_include(sleepers, thread->id);
    }
    return has_any;
}

static bool stop_those_awake(struct process *process, const struct stop_options *options,
                             struct error *error) {
    if (process->tracer) {
        if (!options->filter.decide)
            sleepers_drop_stoppable(&process->sleepers);
        return tracer_stop_more(process->tracer, options->filter, error);
    }
    sleepers_init(&process->sleepers, process->directory);
    process->cpu_times.count = 0;
    if (options->filter.decide)
        sleepers_find(&process->sleepers, &process->target, options->filter, &process->cpu_times);
    process->tracer =
        tracer_stop(&process->target, process->directory, &process->sleepers, options, error);
    return process->tracer != NULL;
}

static bool stop(struct target *target, const struct stop_options *options, struct error *error) {
    struct process *process = process_of(target);
    bool stopped = stop_those_awake(process, options, error);
    /* Those that woke before the stop can have woken others. */
    for (unsigned round = 1; stopped && round <= MAX_WAKING_ROUNDS; round++) {
        if (!sleepers_drop_woken(&process->sleepers))
            break;
        stopped = tracer_stop_more(process->tracer, options->filter, error);
    }
    if (process->memory)
        memory_file_expire(process->memory);
    if (stopped && add_unstopped_threads(process, error))
        return true;
    target->operations->resume(target);
    return false;
}

static void resume(struct target *target) {
    struct process *process = process_of(target);
    if (process->tracer)
        target->last_pause_us = tracer_release(process->tracer);
    process->tracer = NULL;
    sleepers_clear(&process->sleepers);
}

static bool let_run(struct target *target, struct error *error) {
    return tracer_let_run(process_of(target)->tracer, error);
}

static int open_file(struct target *target, const char *path) {
    struct process *process = process_of(target);
    char link[64], root_path[PATH_MAX];
    (void)snprintf(link, sizeof link, "task/%d/root", process->living_thread);
    /* After a chroot, the kernel gives us paths that include the new root. */
    ssize_t length = readlinkat(process->directory, link, root_path, sizeof root_path);
    if (length > 1 && strncmp(path, root_path, (size_t)length) == 0 && path[length] == '/')
        path += length;
    AUTO_CLOSE int root = openat(process->directory, link, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? -1 : open_regular_file_in_root(root, path);
}

static int open_mapped_file(struct target *target, const struct mapping *mapping) {
    /* This is the very file that is mapped, even if deleted, but it needs CAP_SYS_ADMIN. */
    char link[96];
    (void)snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                   process_of(target)->living_thread, mapping->range.begin, mapping->range.end);
    int fd = open_regular_file(AT_FDCWD, link);
    return fd >= 0 ? fd : open_file(target, mapping->path);
}

static const char *thread_name(struct target *target, int id, struct arena *arena) {
    char name[64];
    ssize_t length = procfs_read(process_of(target)->directory, id, "comm", name, sizeof name);
    return length > 1 ? text_from_utf8(arena, name, (size_t)length - 1) : NULL;
}

/* glibc keeps a thread's id this far before the list head that it has given to the kernel. */
static int id_in_descriptor(struct target *target, int id) {
    const uint64_t distance = 2 * WORD;
    uint64_t head = 0;
    int own_id = 0;
    if (syscall(SYS_get_robust_list, id, &head, &(size_t){0}) == 0 && head)
        process_read(target, head - distance, &own_id, sizeof own_id);
    return own_id;
}

static int own_thread_id(struct target *target, int id) {
    struct process *process = process_of(target);
    struct task_status status;
    if (!process->has_own_ids)
        return id;
    if (!procfs_status(process->directory, id, &status))
        return 0;
    return status.tells_own_id ? status.own_id : id_in_descriptor(target, id);
}

static void destroy(struct target *target) {
    struct process *process = process_of(target);
    memory_file_close(process->memory);
    close_variable(&process->directory);
    if (process->has_tried_perf)
        close_variable(&process->perf.keeper);
    arena_clear(&process->paths);
    free(process->cpu_times.items);
    free(process);
}

const struct target_operations PROCESS_OPERATIONS = {
    .read = read_spans,
    .update_mappings = update_mappings,
    .stop = stop,
    .resume = resume,
    .let_run = let_run,
    .sleeper_woke = sleeper_woke,
    .check_alive = check_alive,
    .open_mapped_file = open_mapped_file,
    .open_file = open_file,
    .thread_name = thread_name,
    .own_thread_id = own_thread_id,
    .destroy = destroy,
};

/* Reading memory takes the same permission as tracing, and more than reading the mappings. */
static bool check_access(struct process *process, struct error *error) {
    char byte;
    errno = 0;
    target_read(&process->target, 0, &byte, 1);
    if (errno != EPERM && errno != EACCES && errno != ENOSYS)
        return true;
    log_debug("process_vm_readv: %s; trying /proc/%d/mem", strerror(errno), process->target.pid);
    process->memory = memory_file_open(process->directory, process->living_thread);
    return process->memory || explain_unreadable(process->directory, process->target.pid,
                                                 process->living_thread, errno, error);
}

struct target *process_open(int pid, struct error *error) {
    struct task_status status;
    if (!procfs_require(error))
        return NULL;
    if (!procfs_status_of(pid, &status) ||
        (status.process_id != pid && !procfs_status_of(status.process_id, &status))) {
        bool hidden = pid > 0 && kill(pid, 0) != 0 && errno == EPERM;
        error_set(error, hidden ? ERROR_PERMISSION : ERROR_NO_TARGET,
                  hidden ? "permission denied: /proc hides process %d from this user; run with sudo"
                         : "no such process: %d",
                  pid);
        return NULL;
    }
    if (status.process_id == getpid()) {
        error_set(error, ERROR_BAD_INPUT, "process %d is this one, which cannot trace itself", pid);
        return NULL;
    }
    struct process *process = calloc(1, sizeof *process);
    if (!process) {
        error_no_memory(error);
        return NULL;
    }
    pid = status.process_id;
    *process = (struct process){
        .target = {.operations = &PROCESS_OPERATIONS,
                   .arch = arch_host(),
                   .pid = pid,
                   .can = {.run = true,
                           .read_all_memory = true,
                           .use_procfs = true,
                           .tell_own_ids = true}},
        .directory = procfs_open(pid),
        .living_thread = pid,
    };
    process->has_own_ids = status.tells_own_id
                               ? status.own_id != pid
                               : procfs_in_other_namespace(process->directory, pid, "pid");
    if (status.state != 'Z' && !find_living_thread(process) &&
        procfs_status(process->directory, pid, &status) && status.state != 'Z')
        error_set(error, ERROR_NOT_HOTSPOT,
                  "process %d is not a JVM: it is a kernel thread, or is exiting", pid);
    else if (update_mappings(&process->target, error) && check_access(process, error))
        return &process->target;
    target_destroy(&process->target);
    return NULL;
}
