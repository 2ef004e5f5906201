#include "formats/hs_err/hs_err.h"

#include <elf.h>
#include <signal.h>

#include "base/array.h"
#include "formats/hs_err/lines.h"
#include "formats/hs_err/records.h"

/* A heading ends the section before it, since journald drops the empty lines between them. */
enum section {
    BANNER,
    OTHER,
    COMPILE_TASK,
    NATIVE_FRAMES,
    JAVA_FRAMES,
    REGISTERS,
    SYMBOLS,
    STACK_TOP,
    INSTRUCTIONS,
    THREADS,
    EVENTS,
    MAPPINGS,
    FLAGS,
};

struct parser {
    struct hs_err *report;
    struct arena *arena;
    enum section section;
    enum { ANY_LINE, MESSAGE, FRAME, FILE_NAME } expected; /* in the banner */
    bool is_in_event, out_of_memory;
};

#define ADD(parser, list, item)                                                                    \
    ((parser)->out_of_memory |=                                                                    \
     (list)->count < MAX_HS_ERR_ITEMS && !ARENA_APPEND((parser)->arena, list, item))

static void read_platform(struct parser *parser, const char *line) {
    static const struct {
        const char *name;
        unsigned machine;
    } PLATFORMS[] = {{"linux-amd64", EM_X86_64}, {"linux-aarch64", EM_AARCH64}};
    static const char *const SYSTEMS[] = {" linux-", " windows-", " bsd-", " aix-", " solaris-"};
    struct hs_err *report = parser->report;
    for (size_t i = 0; i < COUNT_OF(SYSTEMS); i++) {
        const char *name = find_last(line, SYSTEMS[i]);
        if (name)
            report->platform =
                copy_between(parser->arena, name + 1, name + 1 + strcspn(name + 1, " ,)"));
    }
    for (size_t i = 0; report->platform && i < COUNT_OF(PLATFORMS); i++)
        if (strcmp(report->platform, PLATFORMS[i].name) == 0)
            report->arch = arch_for_machine(PLATFORMS[i].machine);
}

/* The vendor's own part of the name may have brackets too. */
static void read_vm_release(struct parser *parser, const char *line) {
    const char *mode = strstr(line, " mode");
    const char *open = mode ? memrchr(line, '(', (size_t)(mode - line)) : NULL;
    if (open)
        parser->report->vm_release =
            copy_between(parser->arena, open + 1, open + strcspn(open, " ,"));
    read_platform(parser, line);
}

/* `SIGSEGV (0xb) at pc=0x1, pid=2, tid=3` or `Internal Error (debug.cpp:282), pid=2, tid=3` */
static void read_error_line(struct parser *parser, const char *line) {
    struct hs_err *report = parser->report;
    const char *open = strchr(line, '('), *colon = strrchr(line, ':');
    report->pid = (int)number_after(line, ", pid=", 10);
    if (!strstr(line, "tid=0x")) /* JDK 8 gives a pthread_t */
        report->tid = (int)number_after(line, "tid=", 10);
    if (starts_with(line, "SIG")) {
        report->signal.number = (int)number_after(line, " (", 16);
        report->signal.is_sent = strstr(line, "(sent by kill)");
        report->pc = number_after(line, "pc=", 16);
    } else if (open && colon && colon > open) {
        report->source_file = copy_between(parser->arena, open + 1, colon);
        report->source_line = (int)number_after(colon, ":", 10);
    }
    parser->expected = report->message ? ANY_LINE : MESSAGE;
}

static void read_banner_line(struct parser *parser, const char *line) {
    struct hs_err *report = parser->report;
    if (!skip_text(&line, "#"))
        return;
    line = after_blanks(line);
    typeof(parser->expected) expected = parser->expected;
    parser->expected = ANY_LINE;
    struct hs_err_frame frame;
    if (expected == MESSAGE && *line) {
        report->message = copy_between(parser->arena, line, NULL);
    } else if (expected == FILE_NAME && *line) {
        report->saved_as = copy_between(parser->arena, line, NULL);
    } else if (expected == FRAME && read_frame_line(line, parser->arena, &frame)) {
        ADD(parser, &report->problematic_frame, frame);
    } else if (starts_with(line, "There is insufficient memory")) {
        report->lacks_memory = true;
        parser->expected = MESSAGE;
    } else if (strstr(line, ", pid=") && !report->pid) {
        read_error_line(parser, line);
    } else if (starts_with(line, "JRE version:")) {
        const char *build = text_after(line, "build ");
        if (build && *build != ')')
            report->version = copy_between(parser->arena, build, strchr(build, ')'));
    } else if (starts_with(line, "Java VM:")) {
        read_vm_release(parser, line);
    } else if (starts_with(line, "Problematic frame:")) {
        parser->expected = FRAME;
    } else if (starts_with(line, "An error report file with more information")) {
        parser->expected = FILE_NAME;
    }
}

static void read_siginfo(struct hs_err_signal *signal, const char *line) {
    signal->has_code = strstr(line, "si_code: ");
    signal->code = (int)number_after(line, "si_code: ", 10);
    signal->address = number_after(line, "si_addr: ", 16);
    signal->has_sender = strstr(line, "pid: ");
    signal->sender_pid = (int)number_after(line, "pid: ", 10);
    signal->sender_uid = (uint32_t)number_after(line, "uid: ", 10);
    /* After tgkill, JDK 8 prints the sender as if it were an address. */
    if (signal->code == SI_TKILL && !signal->has_sender && signal->address) {
        signal->has_sender = true;
        signal->sender_pid = (int)signal->address;
        signal->sender_uid = (uint32_t)(signal->address >> 32);
    }
}

/* `Sat Jan  2 09:33:52 2027 UTC elapsed time: 0.08 seconds`; JDK 8 has three lines for that. */
static void read_time(struct parser *parser, const char *line) {
    const size_t length = strlen("Sat Jan  2 09:33:52 2027");
    if (strlen(line) < length)
        return;
    parser->report->time = copy_between(parser->arena, line, line + length);
    const char *zone = after_blanks(line + length), *elapsed = strstr(zone, "elapsed time: ");
    if (elapsed && elapsed != zone)
        parser->report->time_zone = copy_between(parser->arena, zone, elapsed);
    if (elapsed)
        parser->report->uptime = strtod(strchr(elapsed, ':') + 1, NULL);
}

static void read_stack_line(struct hs_err *report, const char *line) {
    if (skip_text(&line, "[") && take_number(&line, 16, &report->thread.stack.begin))
        report->thread.stack.end = number_after(line, ",", 16);
    if (report->arch && strstr(line, "sp="))
        register_set(&report->registers, report->arch->sp, number_after(line, "sp=", 16));
}

/* The lines that stand alone. */
static bool read_single(struct parser *parser, const char *line) {
    struct hs_err *report = parser->report;
    if (skip_text(&line, "Current thread ("))
        read_thread_line(line, parser->arena, &report->thread);
    else if (skip_text(&line, "Stack: "))
        read_stack_line(report, line);
    else if (skip_text(&line, "siginfo:"))
        read_siginfo(&report->signal, line);
    else if (skip_text(&line, "Time: ") || skip_text(&line, "time: "))
        read_time(parser, line);
    else if (skip_text(&line, "timezone: "))
        report->time_zone = copy_between(parser->arena, line, NULL);
    else if (skip_text(&line, "elapsed time: "))
        report->uptime = strtod(line, NULL);
    else if (skip_text(&line, "Heap address: ") || skip_text(&line, "heap address: ")) {
        take_number(&line, 16, &report->heap.begin);
        report->heap.end = report->heap.begin + number_after(line, "size: ", 10) * MIB;
    } else if (skip_text(&line, "vm_info: ")) {
        report->vm_info = copy_between(parser->arena, line, NULL);
        report->is_whole = true;
        read_platform(parser, line);
    } else
        return false;
    return true;
}

static bool read_heading(struct parser *parser, const char *line) {
    static const struct {
        const char *start;
        enum section section;
    } HEADINGS[] = {
        {"---------------  ", OTHER},
        {"Current CompileTask:", COMPILE_TASK},
        {"Native frames:", NATIVE_FRAMES},
        {"Java frames:", JAVA_FRAMES},
        {"JavaThread 0x", THREADS}, /* "was being processed", with that other thread's frames */
        {"siginfo:", OTHER},
        {"Registers:", REGISTERS},
        {"Register to memory mapping:", SYMBOLS},
        {"Stack slot to memory mapping:", SYMBOLS},
        {"Top of Stack:", STACK_TOP},
        {"Instructions:", INSTRUCTIONS},
        {"Java Threads:", THREADS},
        {"VM state:", OTHER},
        {"Dynamic libraries:", MAPPINGS},
        {"VM Arguments:", OTHER},
        {"[Global flags]", FLAGS},
        {"Logging:", OTHER},
    };
    struct hs_err *report = parser->report;
    const char *count = ends_with(line, " events):") ? strrchr(line, '(') : NULL;
    size_t i = 0;
    while (i < COUNT_OF(HEADINGS) && !starts_with(line, HEADINGS[i].start))
        i++;
    if (i == COUNT_OF(HEADINGS) && (!count || starts_with(line, "Event: ")))
        return false;
    enum section next = i < COUNT_OF(HEADINGS) ? HEADINGS[i].section : EVENTS;
    if (next == EVENTS)
        ADD(parser, &report->logs,
            (struct hs_err_log){.title = copy_between(parser->arena, line, count)});
    if (next == NATIVE_FRAMES) /* a second attempt replaces the first */
        report->native_frames = (hs_err_frames){0};
    if (next == JAVA_FRAMES && parser->section == THREADS)
        next = OTHER;
    report->has_all_frames |= next != JAVA_FRAMES && next != NATIVE_FRAMES &&
                              (parser->section == NATIVE_FRAMES || parser->section == JAVA_FRAMES);
    report->has_all_mappings |= parser->section == MAPPINGS;
    report->has_body = true;
    parser->section = next;
    parser->is_in_event = false;
    return true;
}

static void read_event_line(struct parser *parser, const char *line) {
    struct hs_err_log *log = &parser->report->logs.items[parser->report->logs.count - 1];
    if (skip_text(&line, "Event: ")) {
        char *text;
        struct hs_err_event event = {.seconds = strtod(line, &text)};
        event.text = copy_between(parser->arena, after_blanks(text), NULL);
        ADD(parser, &log->events, event);
        parser->is_in_event = true;
    } else if (parser->is_in_event && *line && *line != '#') {
        struct hs_err_event *event = &log->events.items[log->events.count - 1];
        ADD(parser, &event->more_lines, copy_between(parser->arena, line, NULL));
    } else {
        parser->is_in_event = false;
    }
}

#define READ_INTO(parser, list, read, line)                                                        \
    do {                                                                                           \
        typeof(*(list)->items) item;                                                               \
        if (read(line, (parser)->arena, &item))                                                    \
            ADD(parser, list, item);                                                               \
    } while (0)

static void read_frame(struct parser *parser, hs_err_frames *frames, const char *line) {
    parser->report->omits_frames |= starts_with(line, "...<more frames>");
    READ_INTO(parser, frames, read_frame_line, line);
}

static void read_in_section(struct parser *parser, const char *line) {
    struct hs_err *report = parser->report;
    switch (parser->section) {
    case BANNER:
        return read_banner_line(parser, line);
    case COMPILE_TASK:
        if (!report->compile_task && strstr(line, "::"))
            report->compile_task = copy_between(parser->arena, line, NULL);
        return;
    case NATIVE_FRAMES:
        return read_frame(parser, &report->native_frames, line);
    case JAVA_FRAMES:
        return read_frame(parser, &report->java_frames, line);
    case REGISTERS:
        if (report->arch)
            read_register_line(line, report->arch, &report->registers);
        return;
    case SYMBOLS:
        READ_INTO(parser, &report->symbols, read_symbol_line, line);
        return;
    case STACK_TOP:
        return read_dump_line(line, &report->stack_top);
    case INSTRUCTIONS:
        return read_dump_line(line, &report->instructions);
    case THREADS:
        READ_INTO(parser, &report->threads, read_thread_line, line);
        return;
    case EVENTS:
        return read_event_line(parser, line);
    case MAPPINGS:
        READ_INTO(parser, &report->mappings, read_mapping_line, line);
        return;
    case FLAGS:
        READ_INTO(parser, &report->flags, read_flag_line, line);
        return;
    case OTHER:
        return;
    }
}

bool hs_err_read(struct cursor part, struct arena *arena, struct hs_err *report) {
    struct report_lines lines;
    report_lines_open(&lines, part);
    *report = (struct hs_err){0};
    struct parser parser = {report, arena, .section = lines.has_banner ? BANNER : MAPPINGS};
    for (const char *line; !parser.out_of_memory && (line = report_lines_next(&lines));) {
        if (report->is_whole && strcmp(line, "END.") == 0)
            break;
        bool is_heading = read_heading(&parser, line);
        /* What follows a banner on standard output is the application's. */
        if (!(report->has_body && read_single(&parser, line)) && !is_heading)
            read_in_section(&parser, line);
    }
    report->registers.pc = report->pc;
    sort_by_address(report->mappings.items, report->mappings.count, sizeof *report->mappings.items);
    return !parser.out_of_memory;
}

const struct hs_err_mapping *hs_err_mapping_at(const struct hs_err *report, uint64_t address) {
    return find_containing(report->mappings.items, report->mappings.count,
                           sizeof *report->mappings.items, address);
}
