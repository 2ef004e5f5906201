/*
 * What is known of a crash, whether it was read from the JVM or from its hs_err file. Zero is
 * unknown throughout. crash_finding.h turns it into words, and reads nothing else.
 */
#pragma once

#include "analysis/crash/instruction.h"
#include "analysis/crash/vm_facts.h"
#include "analysis/report/findings.h"
#include "unwind/dump.h"

struct stack_overflow {
    bool has_happened;
    uint64_t stack_size; /* 0 if unknown */
    const char *option;  /* that sets this size, such as "-Xss"; NULL if native code has */
};

/* A mapped file that no longer has what the JVM had mapped. */
struct changed_file {
    const char *path; /* NULL if there is none */
    enum {
        FILE_LACKS_PAGE, /* the fault is in it, and the kernel could not supply the page */
        FILE_REWRITTEN,  /* a library that has lost its relocations */
        FILE_RESIZED,    /* an archive that was being read, and has another size on this machine */
        FILE_MODIFIED,   /* a library whose file is dated after its loading */
    } kind;
    uint64_t offset; /* of the fault, in the file */
    bool has_size;
    uint64_t size; /* of the file at that path now */
};

/* What native code had to say as it gave up. */
struct last_words {
    const char *message;        /* glibc's: a failed assert, or a check of malloc's */
    const char *exception_type; /* of an uncaught C++ exception */
    const char *exception_text; /* its what() */
};

/* Why the JVM's handler did not get a fault. */
struct signal_loss {
    enum {
        SIGNAL_NOT_LOST,
        SIGNAL_BLOCKED,
        SIGNAL_RESET, /* or blocked alone, of which the kernel leaves no trace */
        SIGNAL_TAKEN,
        SIGNAL_PASSED_ON, /* by the JVM, which had no use for it */
    } kind;
    const struct site *handler; /* that ran in its place; may be NULL */
    text_list suspects;         /* the application's libraries that can do such a thing */
    bool was_routine;           /* the JVM causes such faults on purpose, and recovers from them */
};

struct crash_facts {
    int pid; /* as the JVM itself sees it */
    const char *thread;
    /* From the frame that failed outwards, and so without those of any signal or error handler. */
    const struct frame *frames;
    size_t frame_count;

    /* The first fatal one, and not the abort that followed. None if the VM gave up by itself. */
    struct signal_info signal;
    uint64_t pc;
    bool was_waiting; /* in a futex when the signal struck, so it has not raised that itself */
    const char *fault_place; /* what lies at its address, to follow "is": "not mapped" */
    struct faulting_instruction instruction;
    struct stack_overflow overflow;
    struct changed_file file;
    struct last_words last_words;
    struct signal_loss signal_loss;
    struct vm_facts vm;

    const char *handler_state; /* of a JVM that hangs in its error handler, to follow "is" */
    text_list unread;          /* what could not be read, and why; each becomes evidence */
};

/* Whether the process sent the signal itself, but from another thread than the one it struck. */
bool struck_a_bystander(const struct crash_facts *facts);

/* Whether the process raised SIGABRT itself, or ran into the trap that abort ends with. */
bool is_abort(const struct crash_facts *facts);

/* Of a fault: the kernel's, or else the one that the instruction's registers give. */
bool accessed_address(const struct crash_facts *facts, uint64_t *address);

/* Leaves out the frames with which the VM reports an error of its own. */
void skip_reporting_frames(struct crash_facts *facts);

/* Whether a fault is one of running out of that stack, which includes its guard pages. */
bool is_stack_overflow(const struct signal_info *signal, struct range stack, uint64_t sp);

/* The rest serves both readers. Of a target it needs only the mappings and `open_file`. */

struct location;
struct target;

/* To follow "is". NULL for an unknown one. */
const char *describe_location(struct arena *arena, const struct location *location);

/* Adds what the mappings tell to `what`, which is such words or NULL. NULL for a small number. */
const char *describe_in_mappings(const struct target *target, const struct signal_info *signal,
                                 uint64_t address, const char *what, struct arena *arena);

/* The JVM's option that sizes the thread's stack, or NULL. */
const char *stack_size_option(const struct thread_stack *thread);

/* By the signal and the frames of `facts`. */
struct changed_file find_changed_mapping(struct target *target, const struct crash_facts *facts,
                                         struct arena *arena);
