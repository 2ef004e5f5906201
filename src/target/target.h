/* What is being debugged: its memory, mappings, files and threads. It is never written to. */
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "arch/arch.h"
#include "base/arena.h"
#include "base/array.h"
#include "base/cursor.h"
#include "base/error.h"
#include "target/signal_info.h"

#define MAX_THREADS 200000

struct mapping {
    struct range range;
    uint64_t file_offset;
    const char *path; /* as the kernel gives it; NULL if anonymous; "[vdso]" and the like */
    bool readable, writable, executable;
    bool deleted; /* `path` no longer names the mapped file */
};

/* The system call of a thread that was not stopped, with its first arguments. */
struct call_summary {
    bool is_known;
    long number;
    uint64_t arguments[4];
};

struct target_thread {
    int id;
    bool stopped;         /* if not, it may still have a pc and an sp */
    bool asleep;          /* it was not stopped because it is not running */
    bool left_running;    /* nor was it, because it may be in a system call */
    bool has_woken;       /* since it was left asleep; set by `sleeper_woke` */
    bool was_stopped;     /* already, by a signal */
    const char *cut_call; /* the system call that its stop may have cut short, or NULL */
    uint64_t runs;        /* if it is asleep: how often it has had a processor, or 0 */
    long call_number;     /* if it stopped just after one */
    struct call_summary blocked_in;
    bool may_run;               /* for `let_run` */
    struct registers registers; /* none are known if nothing could be had */
    uint64_t thread_pointer;    /* 0 if unknown */
    uint64_t cpu_ns;            /* as a core records it; else 0 */
    unsigned vector_granules;   /* the length of its SVE registers in words, or 0 */
    uint64_t status_registers[MAX_STATUS_REGISTERS]; /* if it is stopped */
};

/* Takes the words of NT_PRSTATUS's register set, which only a stopped thread gives. */
static inline void target_thread_load(struct target_thread *thread, const struct arch *arch,
                                      const uint64_t *words) {
    arch->load_user_registers(words, &thread->registers, &thread->thread_pointer);
    memcpy(thread->status_registers, words + arch->first_status_register,
           (arch->user_register_count - arch->first_status_register) * WORD);
    thread->call_number = (long)words[arch->call_number_word];
    thread->stopped = true;
}

/* Whether it was not stopped on purpose. */
static inline bool is_left_alone(const struct target_thread *thread) {
    return thread->asleep || thread->left_running;
}

/* One piece of a vectored read. `done` counts the leading bytes that could be read. */
struct span {
    uint64_t address;
    void *buffer;
    size_t size, done;
};

/* These read only what is in the span. */
bool span_read(const struct span *span, uint64_t address, void *buffer, size_t size);
struct reader span_reader(struct span *span);

enum sleep_verdict { LEAVE_ASLEEP, STOP_THIS_THREAD, STOP_ALL_THE_REST };

/* Is asked, before a stop, about each thread that looks like sleeping through it. */
struct sleep_filter {
    enum sleep_verdict (*decide)(void *context, uint64_t pc, uint64_t sp);
    void *context;
};

enum code_owner {
    CODE_UNIDENTIFIED,
    CODE_FOREIGN,    /* while it runs, it may be in any system call */
    CODE_OF_RUNTIME, /* which repeats what an interrupt cuts short */
    CODE_OF_BOTH,    /* a word of the runtime's tells which, at each moment */
};

struct thread_code {
    enum code_owner owner;
    uint64_t state_address; /* of that word */
    uint64_t marks[2];      /* the tracker's own */
};

/* Tells whose code a running thread is in. The thread that traces calls it at any time. */
struct code_tracker {
    struct thread_code (*identify)(void *context, int thread_id);
    /* It makes the code foreign if the thread has left the runtime. */
    bool (*runs_own_code)(void *context, struct thread_code *code);
    uint32_t foreign_state;
    void *context;
};

struct stop_options {
    unsigned timeout_ms; /* for threads that do not stop */
    const atomic_int *cancel;
    struct sleep_filter filter; /* without one, every thread is stopped that can be without harm */
    struct code_tracker tracker;
};

static inline bool stop_is_cancelled(const struct stop_options *options) {
    return options->cancel && *options->cancel;
}

/* The signal that a core's first thread had taken. */
struct last_signal {
    struct signal_info info;
    int thread_id;
    uint64_t blocked; /* that thread's mask, with signal 1 in bit 0 */
};

#define ARCHIVE_HEAD_SIZE 12

/* What a kind of target can do. Ask for what you need, and not what kind it is. */
struct capabilities {
    bool run;             /* and so be stopped, change between two reads, or exit */
    bool read_all_memory; /* that is mapped and readable; a core may leave parts out */
    bool use_procfs;      /* for its threads and files, which are then on this machine */
    bool tell_own_ids;    /* of threads, if it has a PID namespace of its own */
};

struct target {
    const struct target_operations *operations;
    const struct arch *arch;
    int pid;
    struct capabilities can;
    ARRAY_OF(struct mapping) mappings;      /* sorted; as of the last update */
    ARRAY_OF(struct target_thread) threads; /* as of the last stop */
    uint64_t signature_mask; /* the bits of a return address that hold a signature; as of a stop */
    uint64_t last_pause_us;  /* set by `resume` */
    struct target_thread late_cut; /* likewise, if a call was cut short after the last `stop` */

    /* For a core */
    time_t written;
    long written_ns;
    bool is_truncated;
    struct last_signal last_signal;
    uint8_t archive_head[ARCHIVE_HEAD_SIZE]; /* how the JVM's CDS archive begins, once known */
    uint64_t auxiliary_vector[128]; /* it ends with AT_NULL; of a process, only once it is read */

    struct snapshot *snapshot; /* NULL unless it is one. It then has only parts of pages */
};

struct target_operations {
    void (*read)(struct target *target, struct span *spans, size_t count);
    bool (*update_mappings)(struct target *target, struct error *error);

    /*
     * These four are only for a target that can run.
     *
     * Stops the threads and fills `threads`. One that is or may be in a system call that a stop
     * would cut short is left alone; without a filter, it is stopped once it is seen to be back.
     * If repeated, it looks again at those that have run, and without a filter also stops those
     * that a filter left asleep. `resume` may be called at any time.
     */
    bool (*stop)(struct target *target, const struct stop_options *options, struct error *error);
    void (*resume)(struct target *target);
    /* Releases the stopped threads that are marked so, but the main one. Then repeat `stop`. */
    bool (*let_run)(struct target *target, struct error *error);
    /* Whether a thread that was left asleep has run, which spoils what was read since the stop. */
    bool (*sleeper_woke)(struct target *target);

    /* False, with the reason, once the process has exited. */
    bool (*check_alive)(struct target *target, struct error *error);

    /* These return a descriptor of a regular file, or -1. The file may be a different version. */
    int (*open_mapped_file)(struct target *target, const struct mapping *mapping);
    int (*open_file)(struct target *target, const char *path);

    /* The kernel's name for a thread, as valid UTF-8, or NULL. */
    const char *(*thread_name)(struct target *target, int id, struct arena *arena);
    /* A thread's id in the target's own PID namespace, or 0 if unknown. */
    int (*own_thread_id)(struct target *target, int id);

    void (*destroy)(struct target *target);
};

/* The time that its state is of. */
static inline struct timespec target_time(const struct target *target) {
    struct timespec time = {target->written, target->written_ns};
    if (target->can.run)
        clock_gettime(CLOCK_REALTIME, &time);
    return time;
}

/* Whether a read there fails because the memory was not dumped, and not because there was none. */
bool target_omits(const struct target *target, uint64_t address);

/* Reads all `size` bytes, uncached, or fails. */
bool target_read(struct target *target, uint64_t address, void *buffer, size_t size);

/* Reads as many of them as it can. */
struct span target_read_span(struct target *target, uint64_t address, void *buffer, size_t size);

struct reader target_reader(struct target *target);

/* For a target that signs return addresses and has not said how: no address needs those bits. */
void target_infer_signature_mask(struct target *target, uint64_t capabilities,
                                 uint64_t highest_address);

const struct mapping *target_mapping_at(const struct target *target, uint64_t address);
bool target_has_code_at(const struct target *target, uint64_t address);

/* Fails past MAX_THREADS. */
bool check_thread_count(const struct target *target, size_t count, struct error *error);

/* The optional register sets of `struct arch` matter only as far as this. */
#define OPTIONAL_SET_HEAD 16

/* Takes what we need from one of those sets, and ignores any other. */
void target_load_optional_set(struct target *target, struct target_thread *thread, uint32_t type,
                              struct cursor content);

/* For a thread of which /proc tells no more. */
static inline void target_set_position(const struct target *target, struct target_thread *thread,
                                       uint64_t pc, uint64_t sp) {
    thread->registers.pc = pc;
    register_set(&thread->registers, target->arch->sp, sp);
}

static inline uint64_t without_signature(const struct target *target, uint64_t return_address) {
    return return_address & ~target->signature_mask;
}

/* Removes the " (deleted)" that the kernel appends to a path, and says whether it was there. */
bool cut_deleted_mark(char *path);

/* As `update_mappings` and `check_alive`, for a target that cannot run. */
bool target_never_changes(struct target *target, struct error *error);

/* Resumes the target and frees it. Accepts NULL. */
void target_destroy(struct target *target);
