/*
 * The libraries that a report speaks of, and their files on this machine. A report has no
 * build-ids, so a file is identified by all else that it says. Each is opened on first use.
 */
#pragma once

#include "analysis/hs_err/library_file.h"
#include "formats/hs_err/hs_err.h"
#include "locate/location.h"
#include "session/debuggee.h"
#include "target/core/libraries.h"

/* A place in a library of which the report says something. */
struct sighting {
    uint64_t offset;
    bool is_return_address;
    const char *name; /* may be NULL */
    uint64_t name_offset;
};

enum identity { IDENTITY_NOT_TRIED, FILE_MISSING, FILE_DIFFERS, FILE_UNCHECKED, FILE_SAME };

struct library {
    const char *name;
    const char *path;                     /* as the report has it; NULL if it has only the name */
    struct range range;                   /* as far as is known; both are 0 if nothing is */
    const struct hs_err_mapping *mapping; /* its first; may be NULL */
    ARENA_LIST(struct sighting) sightings;
    bool is_mentioned; /* in a result, whose reader should know which file it is */

    enum identity identity;
    struct library_file *file; /* from FILE_UNCHECKED on */
    const char *found_at;      /* unless it is missing */
    const char *reason;        /* for that identity, to follow "as" */
};

struct libraries {
    const struct hs_err *report;
    struct arena *arena;
    struct library_search search;
    bool with_lines;
    ARENA_LIST(struct library *) all;
    size_t mapped_count; /* the first so many are from the mappings, and sorted */
};

/* Close it even if this fails. */
bool libraries_open(struct libraries *libraries, const struct hs_err *report,
                    const struct debuggee_options *options, struct arena *arena,
                    struct warnings *warnings, struct error *error);
void libraries_close(struct libraries *libraries);

struct library *library_at(const struct libraries *libraries, uint64_t address);

/* By a path, or the name under which it was loaded. It is added if the report does not list it. */
struct library *library_named(struct libraries *libraries, const char *name);

/* NULL if the frame is in none. */
struct library *library_of_frame(struct libraries *libraries, const struct hs_err_frame *frame,
                                 bool is_first);

/* Looks for its file, if that has not been done. */
enum identity library_identify(struct libraries *libraries, struct library *library);

/* One sentence on which file it is, or why none is used. */
const char *library_verdict(struct libraries *libraries, const struct library *library);

/* Of kind LOCATION_UNKNOWN unless its identity is at least `needed`. */
struct location library_locate(struct libraries *libraries, struct library *library,
                               uint64_t offset, enum identity needed);
struct location libraries_locate(struct libraries *libraries, uint64_t address,
                                 enum identity needed);

/* Whether one of the report's frames returns there. */
bool has_return_address(const struct library *library, uint64_t offset);

/* Whether a file is that library's. */
enum identity compare_library(const struct hs_err *report, const struct library *library,
                              struct library_file *file, const char **reason);

/* When the JVM crashed. 0 if the report does not say, or uses a time zone that is not ours. */
time_t time_of_crash(const struct hs_err *report);

/* The JVM begins its frames at the caller, if the pc itself is in no code. */
static inline bool starts_at_pc(const struct hs_err *report) {
    return report->signal.number && report->signal.address != report->pc;
}

/* Linux maps no library higher up. */
#define ADDRESS_BITS 48

static inline uint64_t unsigned_address(const struct arch *arch, uint64_t return_address) {
    return return_address & ~(arch->signable_bits >> ADDRESS_BITS << ADDRESS_BITS);
}
