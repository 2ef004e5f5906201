#include "hotspot/threads.h"

#include <ctype.h>

#include "native/symbols.h"

bool anchor_read(const struct jvm *jvm, struct reader memory, uint64_t address,
                 struct anchor *anchor) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    return reader_word(memory, address + field->anchor_sp.place, &anchor->sp) &&
           reader_word(memory, address + field->anchor_fp.place, &anchor->fp) &&
           reader_word(memory, address + field->anchor_pc.place, &anchor->pc);
}

static const char *vm_state_name(uint64_t state) {
    static const char *const NAMES[] = {
        "_thread_uninitialized", NULL,
        "_thread_new",           "_thread_new_trans",
        "_thread_in_native",     "_thread_in_native_trans",
        "_thread_in_vm",         "_thread_in_vm_trans",
        "_thread_in_Java",       "_thread_in_Java_trans",
        "_thread_blocked",       "_thread_blocked_trans",
    };
    return state < COUNT_OF(NAMES) ? NAMES[state] : NULL;
}

static const char *os_state_name(uint64_t state) {
    static const char *const NAMES[] = {
        "allocated",
        "initialized",
        "runnable",
        "waiting for monitor entry",
        "waiting on condition",
        "in Object.wait()",
        "at breakpoint",
        "sleeping",
        "zombie",
    };
    return state < COUNT_OF(NAMES) ? NAMES[state] : NULL;
}

/*
 * vmStructs does not describe a frame. It begins with its sp and pc. Further on come its fp and its
 * unextended sp, which for the caller of a compiled frame repeats the sp.
 */
static struct deoptimization read_deoptimization(struct jvm *jvm, uint64_t notes) {
    enum { SP, PC, MOST_WORDS = 12 };
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t words[MOST_WORDS], size = field->unpacked_caller.place - field->unpacked_frame.place;
    if (!notes || !size || size > sizeof words ||
        !memory_read(&jvm->memory, notes + field->unpacked_caller.place, words, size))
        return (struct deoptimization){0};
    for (size_t i = size / WORD; i-- > PC + 2;)
        if (words[i] == words[SP])
            return (struct deoptimization){
                memory_pointer(&jvm->memory, notes + field->unpacked_frame.place + PC * WORD),
                words[PC], words[SP], words[i - 1]};
    return (struct deoptimization){0};
}

static bool read_thread(struct jvm *jvm, uint64_t address, struct java_thread *thread) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    struct record record = jvm_record(jvm, address);
    struct record os = jvm_record(jvm, record_get(&record, field->thread_os));
    uint64_t base = record_get(&record, field->thread_stack_base);
    uint64_t unpacking = jvm_pointer(jvm, address, field->thread_unpacking);
    struct anchor anchor = {0};
    record.failed |= !anchor_read(jvm, memory_reader(&jvm->memory),
                                  address + field->thread_anchor.place, &anchor);
    *thread = (struct java_thread){
        .address = address,
        .os_id = (int)record_get(&os, field->os_thread_id),
        .vm_state = vm_state_name(record_get(&record, field->thread_state)),
        .os_state = os_state_name(record_get(&os, jvm->layout.quirks.os_thread_state)),
        .stack = {base - record_get(&record, field->thread_stack_size), base},
        .is_deoptimizing = unpacking != 0,
        .deoptimization = read_deoptimization(jvm, unpacking),
        .last_java_sp = anchor.sp,
        .last_java_fp = anchor.fp,
        .last_java_pc = anchor.pc,
    };
    return !record.failed && !os.failed;
}

static void add_thread(struct jvm *jvm, uint64_t address, struct java_threads *threads) {
    struct java_thread thread;
    struct java_thread *slot =
        read_thread(jvm, address, &thread) ? ARRAY_PUSH(&threads->list) : NULL;
    if (slot)
        *slot = thread;
    threads->damaged |= !slot;
}

void java_threads_read(struct jvm *jvm, struct java_threads *threads) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t head;
    threads->list.count = 0;
    threads->damaged = false;
    if (!jvm->layout.has[NEED_THREADS])
        return;
    threads->damaged = !vm_field_read(&jvm->memory, 0, field->thread_array, &head);
    if (field->thread_next.size) {
        /* A second pointer at half the speed meets the first if the list loops. */
        uint64_t slow = head;
        for (size_t count = 1; head && count <= MAX_THREADS; count++) {
            add_thread(jvm, head, threads);
            head = jvm_pointer(jvm, head, field->thread_next);
            slow = count % 2 ? slow : jvm_pointer(jvm, slow, field->thread_next);
            if (head == slow)
                break;
        }
        threads->damaged |= head != 0;
        return;
    }
    struct record array = jvm_record(jvm, head);
    uint64_t count = record_get(&array, field->thread_array_length);
    uint64_t items = record_get(&array, field->thread_array_items);
    threads->damaged |= array.failed || count > MAX_THREADS;
    for (uint64_t i = 0; i < count && count <= MAX_THREADS; i++)
        add_thread(jvm, memory_pointer(&jvm->memory, items + i * WORD), threads);
}

const char *vm_thread_name(struct jvm *jvm, uint64_t candidate, uint64_t sp) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t base = jvm_pointer(jvm, candidate, field->thread_stack_base);
    uint64_t size = jvm_pointer(jvm, candidate, field->thread_stack_size);
    if (!jvm->libjvm || size > base || !range_contains((struct range){base - size, base}, sp))
        return NULL;
    uint64_t vtable = memory_pointer(&jvm->memory, candidate);
    struct symbol symbol;
    if (!range_contains(jvm->libjvm->range, vtable))
        return NULL;
    if (module_symbol_at(jvm->libjvm, vtable, &symbol) &&
        strcmp(symbol.name, "vtable for WatcherThread") == 0)
        return "VM Periodic Task Thread";
    /* Not every kind of thread has this field, so judge what is there. */
    const char *name =
        jvm_string(jvm, jvm_pointer(jvm, candidate, field->named_thread_name), &jvm->arena);
    for (const char *letter = name; letter && *letter; letter++)
        if (!isascii(*letter) || !isprint(*letter))
            return NULL;
    return name && strlen(name) > 2 ? name : NULL;
}
