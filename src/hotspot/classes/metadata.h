/* Copies of a class's metadata, with one check at the end. All is in the view's arena. */
#pragma once

#include "hotspot/classes/classes.h"

/* After the first failure, which sets `error`, every read gives zeros, NULL or nothing. */
struct metadata_reader {
    struct view *view;
    struct error *error;
    bool failed;
    uint64_t allocated;
    struct address_map titles, symbols;
};

#define AUTO_METADATA_READER __attribute__((cleanup(metadata_reader_deinit)))
void metadata_reader_deinit(struct metadata_reader *reader);

/* Fails unless `holds`, because `what` at that address makes no sense. False after any failure. */
bool metadata_check(struct metadata_reader *reader, bool holds, const char *what, uint64_t address);

/* Takes a layout part's `missing`. */
bool metadata_require(struct metadata_reader *reader, const char *missing);

void *metadata_allocate(struct metadata_reader *reader, size_t count, size_t size);
void *metadata_copy(struct metadata_reader *reader, uint64_t address, size_t count, size_t size);

/* 0 if this JVM has no such field. */
uint64_t metadata_field(struct metadata_reader *reader, uint64_t base, struct vm_field field);

/* The contents of an Array<T>. `items` is NULL for a null array, but not for an empty one. */
#define COPY_OF(type)                                                                              \
    struct {                                                                                       \
        const type *items;                                                                         \
        size_t count;                                                                              \
    }
typedef COPY_OF(uint8_t) byte_array;
typedef COPY_OF(uint16_t) short_array;
typedef COPY_OF(uint32_t) int_array;
typedef COPY_OF(uint64_t) pointer_array;

byte_array metadata_bytes(struct metadata_reader *reader, uint64_t array);
short_array metadata_shorts(struct metadata_reader *reader, uint64_t array);
int_array metadata_ints(struct metadata_reader *reader, uint64_t array);
pointer_array metadata_pointers(struct metadata_reader *reader, uint64_t array);

struct vm_symbol {
    uint64_t address; /* no other symbol has the same bytes */
    byte_array bytes; /* modified UTF-8 */
    const char *text;
};

/* Never NULL. */
const struct vm_symbol *metadata_symbol(struct metadata_reader *reader, uint64_t address);

enum {
    CLASS_FILE_FLAGS = 0x7631,
    METHOD_FILE_FLAGS = 0x1dff,
};

/* Enough to name a class. */
struct class_title {
    uint64_t address;
    const struct vm_symbol *name;
    const char *generic; /* its generic signature, or NULL */
    uint16_t generic_index, access_flags;
    bool is_array;
};

/* Never NULL. */
const struct class_title *metadata_class(struct metadata_reader *reader, uint64_t klass);
