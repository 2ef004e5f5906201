#include "session/running_code.h"

#include <sys/syscall.h>

#include "hotspot/threads/thread_objects.h"
#include "session/thread_role.h"
#include "target/process/process.h"

/* From the head of a thread's robust futexes to the end of glibc's `struct pthread`. */
#define DESCRIPTOR_WORDS 200

static bool is_java_table(const struct running_code *code, uint64_t table) {
    for (size_t i = 0; i < code->java_table_count; i++)
        if (code->java_tables[i] == table)
            return true;
    return false;
}

/* A compiler works in the native state, on the VM's own code. So does an agent, on foreign code. */
static void learn_kind(struct running_code *code, struct view *view, struct java_thread thread) {
    uint64_t table = memory_pointer(&view->memory, thread.address);
    if (table == code->compiler_table || is_java_table(code, table) ||
        !range_contains(code->libjvm, table) || code->java_table_count == MAX_THREAD_KINDS)
        return;
    thread_object_read(view, &thread);
    if (code->java_table_count && !thread.last_java_sp && !code->compiler_table) {
        if (!thread.name)
            return;
        if (strstr(thread.name, " CompilerThread")) {
            code->compiler_table = table;
            return;
        }
    }
    code->java_tables[code->java_table_count++] = table;
}

void running_code_learn(struct running_code *code, struct view *view,
                        const struct java_threads *threads) {
    code->target = view->memory.target;
    code->layout = view->layout;
    code->libjvm = view->jvm->libjvm ? view->jvm->libjvm->range : (struct range){0};
    code->native_state = (uint32_t)view->layout->constant.vm_states[VM_IN_NATIVE];
    code->threads.count = 0;
    for (size_t i = 0; i < threads->list.count; i++) {
        const struct java_thread *thread = &threads->list.items[i];
        ARRAY_APPEND(&code->threads,
                     (&(struct known_thread){(uint64_t)thread->os_id, thread->address}), 1);
        /* One that has Java frames is of the plain kind, which is learnt first. */
        if (thread->last_java_sp && !code->java_table_count)
            learn_kind(code, view, *thread);
    }
    for (size_t i = 0; i < threads->list.count; i++)
        if (!threads->list.items[i].last_java_sp)
            learn_kind(code, view, threads->list.items[i]);
    sort_by_address(code->threads.items, code->threads.count, sizeof *code->threads.items);
}

static uint64_t word_at(const struct running_code *code, uint64_t address) {
    uint64_t word;
    return process_read(code->target, address, &word, sizeof word) == sizeof word ? word : 0;
}

static int compare_with_id(const void *id, const void *thread) {
    return *(const int *)id - (int)((const struct known_thread *)thread)->own_id;
}

static uint64_t listed_record(const struct running_code *code, int own_id) {
    const typeof(code->layout->field) *field = &code->layout->field;
    const struct known_thread *found =
        code->threads.count ? bsearch(&own_id, code->threads.items, code->threads.count,
                                      sizeof *found, compare_with_id)
                            : NULL;
    uint64_t os_thread = found ? word_at(code, found->record + field->thread_os.place) : 0;
    if (!os_thread || (int)word_at(code, os_thread + field->os_thread_id.place) != own_id)
        return 0;
    return word_at(code, found->record + field->thread_handles.place) ? found->record : 0;
}

/*
 * The kernel knows where glibc keeps a thread's descriptor: at the top of its stack. There the VM's
 * record stands as its thread-specific data and, if the VM started the thread, further on as the
 * argument of its function.
 */
static uint64_t record_in_descriptor(const struct running_code *code, uint64_t descriptor,
                                     bool *is_argument) {
    const typeof(code->layout->field) *field = &code->layout->field;
    uint64_t words[DESCRIPTOR_WORDS];
    size_t count = process_read(code->target, descriptor, words, sizeof words) / WORD;
    uint64_t record = 0;
    for (size_t i = 1; i < count; i++) {
        if (words[i] < 64 * KIB || words[i] % WORD ||
            !range_contains(code->libjvm, word_at(code, words[i])))
            continue;
        if ((*is_argument = range_contains(code->libjvm, words[i - 1])))
            return words[i];
        uint64_t base = word_at(code, words[i] + field->thread_stack_base.place);
        uint64_t size = word_at(code, words[i] + field->thread_stack_size.place);
        if (!record && size <= base &&
            range_contains((struct range){base - size, base}, descriptor))
            record = words[i];
    }
    return record;
}

static bool has_name_of_vm_thread(const struct running_code *code, int thread_id) {
    struct arena arena = {0};
    const char *name = PROCESS_OPERATIONS.thread_name(code->target, thread_id, &arena);
    bool is_of_vm = name && role_by_name(name, ROLE_APPLICATION) != ROLE_APPLICATION;
    arena_clear(&arena);
    return is_of_vm;
}

static struct thread_code identify(void *context, int thread_id) {
    const struct running_code *code = context;
    const typeof(code->layout->field) *field = &code->layout->field;
    int own_id = PROCESS_OPERATIONS.own_thread_id(code->target, thread_id);
    uint64_t record = listed_record(code, own_id), descriptor = 0;
    bool is_listed = record != 0, is_of_vm = false;
    if (!is_listed && syscall(SYS_get_robust_list, thread_id, &descriptor, &(size_t){0}) == 0)
        record = record_in_descriptor(code, descriptor, &is_of_vm);
    if (!record) /* other C libraries tell the kernel nothing */
        return (struct thread_code){.owner = !descriptor && has_name_of_vm_thread(code, thread_id)
                                                 ? CODE_OF_RUNTIME
                                                 : CODE_FOREIGN};
    uint64_t table = word_at(code, record);
    if (table == code->compiler_table)
        return (struct thread_code){.owner = CODE_OF_RUNTIME};
    /* The record of a thread that is attaching or detaching may be of no kind yet, or any more. */
    if (!is_listed && !is_java_table(code, table))
        return (struct thread_code){.owner = is_of_vm ? CODE_OF_RUNTIME : CODE_FOREIGN};
    return (struct thread_code){CODE_OF_BOTH,
                                record + field->thread_state.place,
                                {word_at(code, record + field->thread_os.place), (uint64_t)own_id}};
}

/*
 * A thread that has detached runs on, while its record is freed as it stands, or becomes another's.
 * JavaThread::exit has taken its JNI handles by then. The state is read last.
 */
static bool runs_own_code(void *context, struct thread_code *thread) {
    const struct running_code *code = context;
    const typeof(code->layout->field) *field = &code->layout->field;
    uint64_t record = thread->state_address - field->thread_state.place, marks[2] = {0};
    uint64_t handles = 0;
    uint32_t state = code->native_state;
    struct span spans[] = {
        {record + field->thread_os.place, &marks[0], WORD, 0},
        {thread->marks[0] + field->os_thread_id.place, &marks[1], sizeof(int), 0},
        {record + field->thread_handles.place, &handles, WORD, 0},
        {thread->state_address, &state, sizeof state, 0}};
    PROCESS_OPERATIONS.read(code->target, spans, COUNT_OF(spans));
    if (memcmp(marks, thread->marks, sizeof marks) != 0 || !handles)
        *thread = (struct thread_code){.owner = CODE_FOREIGN};
    return thread->owner == CODE_OF_BOTH && state != code->native_state;
}

struct code_tracker running_code_tracker(struct running_code *code) {
    return (struct code_tracker){identify, runs_own_code, code->native_state, code};
}

void running_code_deinit(struct running_code *code) {
    free(code->threads.items);
}
