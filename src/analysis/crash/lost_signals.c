/* Faults that never reached the JVM's handler. A core does not have the table of handlers. */
#include <gelf.h>

#include "analysis/crash/crash_reader.h"
#include "analysis/threads/code_origin.h"
#include "hotspot/gc/heap_state.h"
#include "session/crash.h"

#define LARGEST_PAGE (64 * KIB)
#define MOST_SUSPECTS 5
#define MOST_HANDLER_FRAMES 64
#define MOST_CHAINING_FRAMES 4

static const char *const MASK_FUNCTIONS[] = {"sigprocmask", "pthread_sigmask", "sigblock",
                                             "sighold", NULL};
static const char *const HANDLER_FUNCTIONS[] = {"sigaction",  "signal",        "sigset",
                                                "bsd_signal", "__sysv_signal", NULL};

static const char *imported_function(struct module *module, const char *const *names) {
    Elf *elf = module_image(module)->elf;
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name =
                symbol.st_shndx ? NULL : elf_strptr(elf, header.sh_link, symbol.st_name);
            for (const char *const *wanted = names; name && *wanted; wanted++)
                if (strcmp(name, *wanted) == 0)
                    return *wanted;
        }
    }
    return NULL;
}

static void list_suspects(struct view *view, struct signal_loss *loss) {
    const struct modules *modules = view->jvm->modules;
    for (size_t i = 0; i < modules->loaded.count && loss->suspects.count < MOST_SUSPECTS; i++) {
        struct module *module = modules->loaded.items[i].module;
        if (is_system_library(module->name) || is_jdk_library(module->name))
            continue;
        const char *function =
            loss->kind == SIGNAL_BLOCKED ? NULL : imported_function(module, HANDLER_FUNCTIONS);
        if (!function && loss->kind != SIGNAL_TAKEN)
            function = imported_function(module, MASK_FUNCTIONS);
        if (function)
            (void)ARENA_APPEND(view->arena, &loss->suspects,
                               arena_printf(view->arena, "%s could have done it: it calls %s",
                                            module->name, function));
    }
}

/* As the handlers in os_cpu tell them: a null check, a poll, a stack bang, a division or a trap. */
static bool is_routine(const struct crash_reader *reader) {
    const struct crash_facts *facts = &reader->facts;
    const struct java_thread *java = reader->crash.thread->java;
    if (!java || !facts->frame_count || facts->frames->site->kind > FRAME_STUB)
        return false;
    uint64_t address;
    if (facts->signal.number != SIGSEGV || !accessed_address(facts, &address))
        return facts->signal.number == SIGFPE;
    uint64_t heap = heap_reserved(reader->view).begin;
    const struct mapping *mapping = target_mapping_at(reader->view->memory.target, address);
    bool is_guard = mapping && !mapping->readable;
    /* With a heap base, a null reference decodes to the protected pages just before the heap. */
    return address < 4 * KIB || range_contains(java->stack, address) ||
           (is_guard && (range_size(mapping->range) <= LARGEST_PAGE || mapping->range.end == heap));
}

/* The outermost frame of the handler, unless the JVM's own has had its turn. */
static const struct site *foreign_handler(const struct crash_reader *reader, size_t signal_frame) {
    const struct module *libjvm = reader->view->jvm->libjvm;
    const struct frame *frames = reader->crash.thread->frames;

    for (size_t i = 0; i < signal_frame; i++)
        if (!libjvm || range_contains(libjvm->range, frames[i].pc) ||
            frames[i].site->kind == FRAME_UNKNOWN)
            return NULL;
    return signal_frame ? frames[signal_frame - 1].site : NULL;
}

/* The handler to which the JVM's own has passed a fault, as it does with libjsig, or NULL. */
static const struct site *chained_handler(const struct crash_reader *reader, size_t signal_frame) {
    const struct frame *frames = reader->crash.thread->frames;
    size_t depth = 0;
    for (size_t i = signal_frame; i-- > 0 && depth <= MOST_CHAINING_FRAMES;) {
        const struct site *site = frames[i].site;
        if (!site->module || is_system_library(site->module) ||
            starts_with(site->name ?: "", "VMError::"))
            break;
        if (!is_jdk_library(site->module))
            return depth && foreign_handler(reader, i + 1) ? site : NULL;
        depth += !site->inlined;
    }
    return NULL;
}

/* The kernel unblocks the signal as it kills for it. The JVM never blocks these others either. */
static bool blocks_other_faults(const struct target *target) {
    uint64_t faults =
        1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1) | 1 << (SIGFPE - 1) | 1 << (SIGILL - 1);
    return (target->last_signal.blocked & faults) != 0;
}

static bool must_fault(struct crash_reader *reader, const struct registers *registers) {
    struct faulting_instruction instruction = instruction_at(reader, registers);
    const struct mapping *mapping =
        target_mapping_at(reader->view->memory.target, instruction.pointer);
    return instruction.has_pointer && !starts_with(instruction.text, "lea") &&
           !starts_with(instruction.text, "nop") && !starts_with(instruction.text, "pr") &&
           (!mapping || !mapping->readable);
}

/*
 * The kernel gives a handler no siginfo unless it asks for one, and none is left of a handler that
 * has raised its signal again and returned. The instruction that was interrupted still tells.
 */
void infer_handled_fault(struct crash_reader *reader) {
    struct crash *crash = &reader->crash;
    const struct thread_stack *thread = crash->thread;
    struct crash first = *crash;
    if (crash->frame || !crash->signal.has_sender || crash->is_from_outside)
        return;
    first.signal = (struct signal_info){SIGSEGV, .is_inferred = true};
    bool has_faulted = crash->signal.number == SIGSEGV && must_fault(reader, &first.registers);
    for (size_t i = 0; i < MIN(thread->frame_count, MOST_HANDLER_FRAMES) && !has_faulted; i++) {
        first.frame = i + 1;
        has_faulted = interrupted_registers(reader->view, &thread->frames[i], &first.registers) &&
                      foreign_handler(reader, i) && must_fault(reader, &first.registers);
    }
    if (has_faulted)
        *crash = first;
}

bool is_in_foreign_handler(struct crash_reader *reader) {
    infer_handled_fault(reader);
    return reader->crash.frame && signal_is_fault(&reader->crash.signal) &&
           foreign_handler(reader, reader->crash.frame - 1);
}

void read_signal_loss(struct crash_reader *reader) {
    struct crash_facts *facts = &reader->facts;
    struct signal_loss *loss = &facts->signal_loss;
    const struct thread_stack *thread = reader->crash.thread;
    if (reader->crash.frame) {
        loss->handler = foreign_handler(reader, reader->crash.frame - 1);
        loss->kind = loss->handler ? SIGNAL_TAKEN : SIGNAL_NOT_LOST;
        if (!loss->kind && (loss->handler = chained_handler(reader, reader->crash.frame - 1)))
            loss->kind = SIGNAL_PASSED_ON;
    } else if (facts->signal.is_inferred) {
        loss->kind = SIGNAL_TAKEN;
    } else if (facts->signal.number != SIGTRAP && (thread->complete || facts->frame_count < 2)) {
        loss->kind =
            blocks_other_faults(reader->view->memory.target) ? SIGNAL_BLOCKED : SIGNAL_RESET;
    }
    loss->was_routine = loss->kind && loss->kind != SIGNAL_PASSED_ON && is_routine(reader);
    if (loss->kind && !loss->handler)
        list_suspects(reader->view, loss);
}
