/* Reads the facts of a crash from a core, or from a JVM that is still in its error handler. */
#pragma once

#include "analysis/crash/crash_facts.h"
#include "locate/classifier.h"
#include "session/request.h"

struct crash_reader {
    struct view *view;
    const struct capture *capture;
    const struct classifier *classifier;
    const struct captured_thread *captured; /* the thread that crashed */
    struct crash crash;                     /* with that thread and all of its frames */
    struct crash_facts facts;               /* in the view's arena */
};

/* Set all but `facts`. */
void read_crash_facts(struct crash_reader *reader);

/* The rest is for the files that read a part. They run once the signal and the frames are known. */

void note_unread(struct crash_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* What lies at an address, to follow "is". NULL for a small number. */
const char *describe_address(struct crash_reader *reader, uint64_t address);

struct faulting_instruction instruction_at(struct crash_reader *reader,
                                           const struct registers *registers);

/* This comes first, and may change `crash`. */
void infer_handled_fault(struct crash_reader *reader);

/* Whether the thread is in the application's handler of a fault. It may change `crash` likewise. */
bool is_in_foreign_handler(struct crash_reader *reader);

void read_changed_file(struct crash_reader *reader);
void read_last_words(struct crash_reader *reader);
void read_signal_loss(struct crash_reader *reader);
void read_vm_facts(struct crash_reader *reader);
