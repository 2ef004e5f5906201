/*
 * Machine code, decoded and annotated.
 *
 * None of it needs a stop: code is read while the JVM runs, and then checked to be still there.
 * Each listing forgets the JVM's earlier state, so the inspection must be one that only reads.
 */
#pragma once

#include "analysis/code/code_records.h"
#include "hotspot/code/code_cache.h"
#include "native/disassembler.h"
#include "session/inspection.h"

/* A place at which an instruction is known to begin, unless data comes first. */
struct code_mark {
    uint64_t address;
    const char *name; /* "Verified Entry Point", or a stub's */
    uint64_t data_size;
};

/* Where the references are once the instruction that ends at `address` has called out. */
struct listed_map {
    uint64_t address;
    const struct oop_map_row *rows; /* NULL if they cannot be read */
    size_t count;
};

enum line_kind {
    LINE_INSTRUCTION,
    LINE_UNSPELLED, /* one instruction, of a known length */
    LINE_LOST,      /* where no instruction is known to begin */
    LINE_LEFTOVER,  /* of an instruction that the VM has overwritten */
    LINE_DATA,
    LINE_ZEROS,
};

struct code_target {
    const struct location *location; /* NULL if there is nothing to say */
    bool is_indirect;                /* it is reached through one of the nmethod's own stubs */
};

struct code_line {
    struct range range;
    enum line_kind kind;
    const char *text; /* of LINE_INSTRUCTION */
    struct code_target target;
};

enum listing_kind { LISTING_RAW, LISTING_NMETHOD, LISTING_BLOB, LISTING_CODELET, LISTING_NATIVE };

struct listing {
    enum listing_kind kind;
    struct range range;
    const struct blob_info *blob;      /* of an nmethod, a blob or a codelet */
    const struct titled_method *title; /* of an nmethod whose method is still loaded */
    const char *name; /* of a codelet, a native function or one stub; may be NULL */
    uint64_t previous_codelet, next_codelet; /* where their code begins, or 0 */
    unsigned instruction_size;               /* 0 if it varies */

    uint64_t requested; /* for the caller to set: an address to point out, or 0 */

    const uint8_t *bytes;
    uint64_t unreadable; /* where the lines end early, if `is_cut` */
    bool is_cut;
    ARRAY_OF(struct code_line) lines;
    ARRAY_OF(struct code_mark) marks;
    ARRAY_OF(struct code_record) records;
    ARRAY_OF(struct listed_map) maps;
};

#define AUTO_LISTING __attribute__((cleanup(listing_clear)))
void listing_clear(struct listing *listing);

enum listing_extent {
    EXTENT_BYTES,   /* the instructions that begin in `size` bytes */
    EXTENT_ROUTINE, /* the nmethod, stub, codelet or function; for a Method, its compiled code */
    EXTENT_BLOB,    /* the same, but all the stubs of a blob together */
};

struct listing_request {
    uint64_t address;
    enum listing_extent extent;
    uint64_t size;
};

/* ERROR_NOT_FOUND if there is no code at the address. The result lasts until the next. */
bool list_code(struct inspection *inspection, struct disassembler *disassembler,
               struct listing_request request, struct listing *listing, struct error *error);
