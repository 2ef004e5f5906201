/* Where things are in this JVM. Resolved once from vmStructs, and constant afterwards. */
#pragma once

#include "hotspot/layout/constant_table.h"
#include "hotspot/layout/layout_table.h"
#include "hotspot/layout/vmstructs.h"
#include "hotspot/states.h"

struct vm_field {
    uint64_t place; /* an address if static, else an offset */
    uint8_t size;   /* 0 if this JVM lacks the field */
    bool is_static, is_signed;
    bool is_handle; /* it points to the slot that holds an object, and is not itself that slot */
};

#define MAX_ALIASES 4

enum vm_need {
    NEED_NOTHING,
    NEED_THREADS,
    NEED_CODE,
    NEED_COMPILED,
    NEED_OBJECTS,
    NEED_LOCKS,
    NEED_COUNT
};

#define DECLARE_FIELD(name, ...) struct vm_field name;
#define DECLARE_SIZE(name, ...) uint64_t name;
#define DECLARE_CONSTANT(name, ...) int64_t name;

struct zgc_layout {
    ZGC_FIELDS(DECLARE_FIELD)
    uint64_t forwarding_size, fixed_offset_mask;
    bool is_renamed;           /* it is the older of two, and its classes begin with X */
    bool shift_follows_colour; /* else it is fixed, and the remap bits are inverted */
};

/* Slots of an interpreted frame, in words from its fp. */
struct interpreter_slots {
    int sender_sp, last_sp, method, locals, bcp;
    int lowest_fixed; /* it says where the frame's monitors end */
};

/* How `jcmd Thread.print` heads a thread (Thread::print_on). Each style adds to the last. */
enum print_style { PRINTS_BASICS, PRINTS_TIMES, PRINTS_DECIMAL_IDS, PRINTS_IDS_TWICE };

/* What vmStructs does not say. */
struct vm_quirks {
    struct interpreter_slots slots;
    unsigned sender_sp_register;   /* on the way into the interpreter */
    int call_wrapper_slot;         /* in an entry frame */
    unsigned excluded_stream_byte; /* 1 if compressed streams never use the byte 0 */
    int last_live_nmethod_state;
    unsigned stub_record_range_word; /* in a StubCodeDesc */
    uint64_t continuation_entry_bytes;
    struct vm_field os_thread_state, symbol_length; /* to be used in place of the exported ones */
    struct vm_field class_flags; /* in JDK 8, which has no other way to tell an anonymous class */
    uint64_t anonymous_class_flag;
    bool monitor_object_is_handle;
    bool has_brooks_pointers; /* Shenandoah keeps an object's address in the word before it */
    bool monitors_always_pin; /* a virtual thread that holds one */
    bool has_sweeper;         /* which frees nmethods at any time, and not only in collections */
    bool polls_one_page;      /* it may, but from JDK 10 each thread usually has its own poll */
    bool object_values_have_root_flag;  /* in an nmethod's records of objects that it never made */
    bool object_values_have_properties; /* after their class, such as whether they are null */
    bool object_values_follow_declarations; /* else their fields come by offset */
    unsigned fp_register_name;              /* in those records */
    enum print_style print_style;
    bool anonymous_class_ends_in_hash; /* of its mirror; else its name ends in its address */
};

enum collector { COLLECTOR_STOPPING, COLLECTOR_SHENANDOAH, COLLECTOR_Z, COLLECTOR_GENERATIONAL_Z };

/* How an entry of an oop map packs its type and its place. A type that this JVM lacks is -1. */
struct oop_map_coding {
    int64_t type_mask, name_shift;
    int64_t reference_type, narrow_type, saved_type, derived_type;
    uint64_t register_count;
};

struct vm_flag {
    const char *name;
    uint64_t address; /* of its value */
    uint64_t record;  /* in the VM's table */
};

/* What is derived from the layout at first use. It changes no answer of the layout's. */
struct layout_memo {
    struct vmstructs catalog;  /* see catalog.h */
    struct layout_part *parts; /* see layout_part.h */
    struct arena arena;
};

struct layout {
    struct {
        VM_FIELDS(DECLARE_FIELD)
    } field;
    struct {
        VM_SIZES(DECLARE_SIZE)
    } size;
    struct {
        VM_CONSTANTS(DECLARE_CONSTANT)
        int64_t vm_states[VM_BLOCKED_TRANS + 1], os_states[OS_ZOMBIE + 1];
        int64_t statuses[STATUS_COUNT];
    } constant;
    struct zgc_layout zgc;
    struct oop_map_coding oop_maps;
    struct vm_quirks quirks;
    bool has[NEED_COUNT];

    const char *version;
    const char *product, *release; /* "OpenJDK 64-Bit Server VM", and HotSpot's own version */
    ARRAY_OF(struct vm_flag) flags;
    enum collector collector;
    bool compressed_oops, compressed_classes, compact_headers, uses_jvmci;
    bool uses_monitor_table, is_interpreting, is_compiling, shares_classes;
    unsigned compact_class_shift;
    int64_t being_initialized, fully_initialized;
    int64_t deoptimization_kind, uncommon_trap_kind, upcall_kind; /* of `blob_kind` */
    struct vmstructs tables;
    struct layout_memo *memo;
    struct arena arena;
};

/*
 * Set `memo`, and zero the rest. Warns of each capability that a missing field takes away. Clear
 * the layout even if this fails.
 */
bool layout_resolve(struct layout *layout, struct module *libjvm, struct memory *memory,
                    struct error *error);
void layout_clear(struct layout *layout);

/* 0 if there is no such flag. */
uint64_t layout_flag_address(const struct layout *layout, const char *name);

struct vm_field layout_describe(const struct layout *layout, const struct vm_field_entry *entry);

int64_t layout_constant(const struct layout *layout, const char *name, int64_t if_absent);

/* Takes a capability away, with a warning that gives the cause and says what is lost. */
void layout_refuse(struct layout *layout, enum vm_need need, struct warnings *warnings,
                   const char *cause);

/* The value of a boolean flag. */
bool layout_flag_is_on(const struct layout *layout, struct memory *memory, const char *name,
                       bool if_absent);

enum read_status {
    READ_OK,
    READ_ABSENT,       /* this JVM, or the object's class, has no such field */
    READ_THROUGH_NULL, /* the structure or object that would hold it is null */
    READ_UNREADABLE,
};

/* A pointer, a reference or a number with its sign extended. It is 0 unless it was read. */
struct word {
    uint64_t value;
    enum read_status status;
};

static inline struct word word_of(uint64_t value) {
    return (struct word){value, READ_OK};
}

static inline bool is_read(struct word word) {
    return word.status == READ_OK;
}

static inline uint64_t word_or(struct word word, uint64_t otherwise) {
    return is_read(word) ? word.value : otherwise;
}

/* Known to be null or zero, as opposed to unknown. */
static inline bool is_null(struct word word) {
    return word.status == READ_OK && !word.value;
}

/* A field of the structure at `base`, which a static field ignores. */
struct word vm_field_read(struct memory *memory, uint64_t base, struct vm_field field);

/* Only for a value of which 0 is refused anyway, whatever its cause. */
static inline uint64_t vm_field_or_zero(struct memory *memory, uint64_t base,
                                        struct vm_field field) {
    return vm_field_read(memory, base, field).value;
}

/* Reads several fields of one structure, with one check of `failed` at the end. */
struct record {
    struct memory *memory;
    uint64_t address;
    bool failed;
    const struct span *copy; /* optional; `memory`, if set, serves for what it lacks */
};

uint64_t record_get(struct record *record, struct vm_field field);
