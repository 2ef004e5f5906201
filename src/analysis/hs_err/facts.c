#include "analysis/hs_err/facts.h"

#include <signal.h>
#include <sys/stat.h>

#include "analysis/hs_err/vm_records.h"
#include "target/files.h"

struct reading {
    struct target target; /* which has only the mappings */
    struct libraries *libraries;
    const struct hs_err *report;
    struct arena *arena;
    struct crash_facts facts;
};

static int open_file(struct target *target, const char *path) {
    return open_regular_file_in_root(((struct reading *)target)->libraries->search.root, path);
}

static void list_mappings(struct reading *reading) {
    static const struct target_operations OPERATIONS = {.open_file = open_file};
    reading->target.operations = &OPERATIONS;
    for (size_t i = 0; i < reading->report->mappings.count; i++) {
        const struct hs_err_mapping *listed = &reading->report->mappings.items[i];
        struct mapping mapping = {listed->range,    listed->file_offset, listed->path,
                                  listed->readable, listed->writable,    listed->executable,
                                  listed->deleted};
        if (!ARRAY_APPEND(&reading->target.mappings, &mapping, 1))
            return;
    }
}

static struct signal_info read_signal(const struct hs_err_signal *listed) {
    return (struct signal_info){.number = fatal_signal_name(listed->number) ? listed->number : 0,
                                .has_code = listed->has_code || listed->is_sent,
                                .code = listed->has_code ? listed->code : SI_USER,
                                .address = listed->address,
                                .has_sender = listed->has_sender,
                                .sender_pid = listed->sender_pid,
                                .sender_uid = listed->sender_uid};
}

static const char *describe_known(struct reading *reading, uint64_t address) {
    const struct hs_err *report = reading->report;
    struct location location = libraries_locate(reading->libraries, address, FILE_SAME);
    const struct hs_err_thread *owner =
        range_contains(report->thread.stack, address) ? &report->thread : NULL;
    for (size_t i = 0; !owner && i < report->threads.count; i++)
        if (range_contains(report->threads.items[i].stack, address))
            owner = &report->threads.items[i];
    struct thread_stack thread = {.name = owner ? owner->name ?: owner->type : NULL};
    if (thread.name)
        location = (struct location){address, .kind = LOCATION_THREAD_STACK, .thread = &thread};
    if (range_contains(report->heap, address))
        location.kind = LOCATION_JAVA_HEAP;
    return describe_location(reading->arena, &location);
}

static const char *describe(struct reading *reading, uint64_t address) {
    const char *what = describe_known(reading, address);
    /* In part of a list, an address that is missing may still be mapped. */
    if (!reading->report->has_all_mappings && is_possible_address(address) &&
        !target_mapping_at(&reading->target, address))
        return what;
    return describe_in_mappings(&reading->target, &reading->facts.signal, address, what,
                                reading->arena);
}

static void read_instruction(struct reading *reading) {
    const struct hs_err *report = reading->report;
    const struct hs_err_dump *code = &report->instructions, *top = &report->stack_top;
    struct faulting_instruction *instruction = &reading->facts.instruction;
    uint64_t offset = report->pc - code->address;
    if (!report->arch || offset >= code->size ||
        (report->signal.number == SIGSEGV && !starts_at_pc(report)))
        return;
    *instruction =
        decode_faulting_instruction(report->arch, code->bytes + offset, code->size - offset,
                                    &report->registers, reading->arena);
    struct span stack = {top->address, (void *)top->bytes, top->size, top->size};
    if (instruction->is_return)
        instruction->has_pointer =
            span_read(&stack, instruction->pointer, &instruction->pointer, WORD);
    for (size_t i = 0; i < instruction->register_count; i++)
        instruction->registers[i].meaning = describe(reading, instruction->registers[i].value);
}

/* In seconds since the JVM started, or a negative number. */
static double time_of_loading(const struct hs_err *report, const struct library *library) {
    double latest = -1;
    for (size_t i = 0; i < report->logs.count; i++)
        for (size_t j = 0; j < report->logs.items[i].events.count; j++) {
            const struct hs_err_event *event = &report->logs.items[i].events.items[j];
            if (strstr(event->text, "Loaded shared library ") &&
                strcmp(basename(event->text), library->name) == 0)
                latest = MAX(latest, event->seconds);
        }
    return latest;
}

static bool was_written_while_loaded(struct reading *reading, const struct library *library) {
    const struct hs_err *report = reading->report;
    struct stat status;
    if (!library || !library->mapping || library->mapping->deleted || !time_of_crash(report))
        return false;
    AUTO_CLOSE int fd = open_file(&reading->target, library->path);
    if (fd < 0 || fstat(fd, &status) != 0 || status.st_ino != library->mapping->inode)
        return false;
    /* The report rounds its time down. */
    double crashed = (double)time_of_crash(report) + 1, loaded = time_of_loading(report, library);
    double written = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    return loaded >= 0 && written > crashed - report->uptime + loaded && written < crashed;
}

/* The loader reads every library's tables, so a fault in it may be due to any. */
static void find_overwritten_library(struct reading *reading) {
    const struct libraries *libraries = reading->libraries;
    const struct library *top = library_at(libraries, reading->report->pc);
    bool is_in_loader = top && starts_with(top->name, "ld-");
    for (size_t i = 0; i < libraries->all.count && !reading->facts.file.path; i++) {
        const struct library *library = libraries->all.items[i];
        if ((is_in_loader || library->is_mentioned) && was_written_while_loaded(reading, library))
            reading->facts.file = (struct changed_file){library->path, .kind = FILE_MODIFIED};
    }
}

static void read_fault(struct reading *reading, const struct thread_stack *thread) {
    const struct hs_err *report = reading->report;
    struct crash_facts *facts = &reading->facts;
    uint64_t sp = report->arch ? register_get(&report->registers, report->arch->sp) : 0;
    if (signal_has_address(&facts->signal))
        facts->fault_place = describe(reading, facts->signal.address);
    read_instruction(reading);
    facts->overflow =
        (struct stack_overflow){is_stack_overflow(&facts->signal, report->thread.stack, sp),
                                range_size(report->thread.stack), stack_size_option(thread)};
    facts->file = find_changed_mapping(&reading->target, facts, reading->arena);
    find_overwritten_library(reading);
}

static void add_unread(struct reading *reading, const char *text) {
    (void)ARENA_APPEND(reading->arena, &reading->facts.unread, text);
}

static void note_what_is_missing(struct reading *reading) {
    const struct hs_err *report = reading->report;
    const struct libraries *libraries = reading->libraries;
    const struct crash_facts *facts = &reading->facts;
    for (size_t i = 0; i < libraries->all.count; i++) {
        const struct library *library = libraries->all.items[i];
        if (library->is_mentioned && library->identity != FILE_SAME)
            add_unread(reading, arena_printf(reading->arena, "no names are added: %s",
                                             library_verdict(reading->libraries, library)));
    }
    if (facts->frame_count && facts->frames->site->kind == FRAME_COMPILED &&
        !signal_was_sent(&facts->signal))
        add_unread(reading, "an hs_err file does not say which methods were inlined there");
    if (report->saved_as)
        add_unread(reading, arena_printf(reading->arena,
                                         "this is only the banner; the whole report is in %s",
                                         report->saved_as));
    else if (!report->is_whole)
        add_unread(reading, report->has_body ? "the report is cut short"
                                             : "this is only the banner of the report");
}

struct crash_facts read_reported_facts(struct libraries *libraries,
                                       const struct thread_stack *thread) {
    const struct hs_err *report = libraries->report;
    struct reading reading = {.libraries = libraries, .report = report, .arena = libraries->arena};
    struct crash_facts *facts = &reading.facts;
    *facts = (struct crash_facts){.pid = report->pid,
                                  .thread = thread->name,
                                  .frames = thread->frames,
                                  .frame_count = thread->frame_count,
                                  .signal = read_signal(&report->signal),
                                  .pc = report->pc,
                                  .vm = reported_vm_facts(report, reading.arena)};
    list_mappings(&reading);
    if (!facts->signal.number)
        skip_reporting_frames(facts);
    else if (signal_is_fault(&facts->signal) && !is_abort(facts))
        read_fault(&reading, thread);
    note_what_is_missing(&reading);
    free(reading.target.mappings.items);
    return *facts;
}
