/*
 * HotSpot's fatal error report, as vmError.cpp writes it from JDK 8 on. Any part may be missing,
 * and is then zero. Strings are valid UTF-8.
 */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"
#include "base/cursor.h"

#define MAX_HS_ERR_ITEMS 1000000 /* in any one list */
#define MAX_HS_ERR_DUMP 1024

struct hs_err_frame {
    char type; /* 'C' native, 'V' libjvm, 'j' interpreted, 'J' or 'A' compiled, 'v' a stub */
    uint64_t pc;
    const char *name; /* of the function, method or stub */

    const char *library; /* as it was loaded, which may be a link to the mapped file */
    uint64_t library_offset, name_offset;

    const char *signature;
    int bci;
    int compile_id;
    const char *compiler; /* "C1", "C2" or "JVMCI" */
    bool is_osr;
};

typedef ARENA_LIST(struct hs_err_frame) hs_err_frames;

struct hs_err_thread {
    uint64_t address;
    const char *type; /* "JavaThread", "VMThread", ... */
    const char *name;
    const char *state; /* "_thread_in_vm" */
    int id;
    struct range stack;
};

struct hs_err_mapping {
    struct range range;
    uint64_t file_offset, inode;
    const char *path;
    bool readable, writable, executable, deleted;
};

/* An address that the report places in a library, as it does for registers and stack slots. */
struct hs_err_symbol {
    uint64_t address, library_base;
    const char *path;
    const char *name; /* may be NULL */
    uint64_t name_offset;
};

struct hs_err_dump {
    uint64_t address;
    size_t size;
    uint8_t bytes[MAX_HS_ERR_DUMP];
};

struct hs_err_event {
    double seconds;
    const char *text; /* its first line */
    ARENA_LIST(const char *) more_lines;
};

struct hs_err_log {
    const char *title; /* "Deoptimization events" */
    ARENA_LIST(struct hs_err_event) events;
};

struct hs_err_flag {
    const char *type, *name, *value, *origin;
};

struct hs_err_signal {
    int number;
    bool is_sent; /* says the banner */
    bool has_code, has_sender;
    int code, sender_pid;
    uint32_t sender_uid;
    uint64_t address;
};

struct hs_err {
    bool is_whole;        /* as far as the VM's version, which comes last */
    bool has_body;        /* more than the banner */
    const char *saved_as; /* the file, if this is the banner on standard output */
    const struct arch *arch;
    const char *platform; /* "linux-amd64" */
    int pid, tid;
    const char *version;    /* of the runtime */
    const char *vm_release; /* the same, except in JDK 8 */
    const char *vm_info;    /* a string of libjvm's, with the time of its build */
    const char *time;       /* in the JVM's time zone, as ctime has it */
    const char *time_zone;
    double uptime;

    struct hs_err_signal signal;
    uint64_t pc;
    bool lacks_memory;
    const char *message;     /* of an internal error, or of the allocation that failed */
    const char *source_file; /* where that was raised */
    int source_line;
    const char *compile_task; /* its line */

    struct hs_err_thread thread;
    ARENA_LIST(struct hs_err_thread) threads;
    struct registers registers;
    struct hs_err_dump stack_top, instructions;

    hs_err_frames problematic_frame; /* one or none */
    hs_err_frames native_frames;     /* of all kinds, as far as the JVM could walk them */
    hs_err_frames java_frames;       /* from the thread's anchor */
    bool omits_frames;               /* past StackPrintLimit */
    bool has_all_frames;             /* the text goes on after them */

    ARENA_LIST(struct hs_err_mapping) mappings; /* sorted */
    bool has_all_mappings;
    ARENA_LIST(struct hs_err_symbol) symbols;
    struct range heap;
    ARENA_LIST(struct hs_err_log) logs;
    ARENA_LIST(struct hs_err_flag) flags; /* those that are not defaults, from JDK 9 */
};

/*
 * Takes the next part of a log, which ends where another report begins. So each has at most one.
 * Empty once the text is.
 */
struct cursor hs_err_take_part(struct cursor *text);

bool hs_err_has_banner(struct cursor part);

/*
 * Reads such a part. Its lines may have a logger's prefix, or be those of Docker's or journald's
 * JSON, and others may lie between them. Text without a banner still gives its mappings. False
 * without memory.
 */
bool hs_err_read(struct cursor part, struct arena *arena, struct hs_err *report);

const struct hs_err_mapping *hs_err_mapping_at(const struct hs_err *report, uint64_t address);
