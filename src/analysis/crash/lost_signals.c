/* Faults that never reached the JVM's handler. A core does not have the table of handlers. */
#include <gelf.h>

#include "analysis/crash/crash_reader.h"
#include "analysis/threads/code_origin.h"
#include "hotspot/gc/heap_state.h"

#define SEARCHED_STACK (32 * KIB)
#define LARGEST_PAGE (64 * KIB)
#define MOST_SUSPECTS 5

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

/*
 * A handler that raises its signal again gets that once it has returned. Its frame then still lies
 * below sp, with the first signal and the very same position.
 */
static bool recover_first_signal(struct crash_reader *reader) {
    struct view *view = reader->view;
    const struct arch *arch = view->arch;
    uint64_t sp = register_get(&reader->crash.registers, arch->sp), position[2];
    uint8_t info[SIGNAL_INFO_SIZE];
    for (uint64_t at = align_down(sp, WORD); sp - at < SEARCHED_STACK; at -= WORD) {
        uint64_t frame = at - arch->interrupted_sp_offset;
        if (!memory_read(&view->memory, at, position, sizeof position) || position[0] != sp ||
            position[1] != reader->facts.pc ||
            !memory_read(&view->memory, frame + arch->siginfo_offset, info, sizeof info))
            continue;
        struct signal_info first = signal_info_read(cursor_over(info, sizeof info));
        if (first.number == reader->facts.signal.number && signal_is_fault(&first)) {
            reader->facts.signal = first;
            return true;
        }
    }
    return false;
}

/* As the handlers in os_cpu tell them: a null check, a poll, a stack bang, a division or a trap. */
static bool is_routine(const struct crash_reader *reader) {
    const struct crash_facts *facts = &reader->facts;
    const struct java_thread *java = reader->crash.thread->java;
    if (!java || !facts->frame_count || facts->frames->site->kind > FRAME_STUB)
        return false;
    if (facts->signal.number != SIGSEGV || !signal_has_address(&facts->signal))
        return facts->signal.number == SIGFPE;
    uint64_t address = facts->signal.address, heap = heap_reserved(reader->view).begin;
    const struct mapping *mapping = target_mapping_at(reader->view->memory.target, address);
    bool is_guard = mapping && !mapping->readable;
    /* With a heap base, a null reference decodes to the protected pages just before the heap. */
    return address < 4 * KIB || range_contains(java->stack, address) ||
           (is_guard && (range_size(mapping->range) <= LARGEST_PAGE || mapping->range.end == heap));
}

/* The outermost frame of the handler, unless the JVM's own has had its turn. */
static const struct site *foreign_handler(const struct crash_reader *reader) {
    const struct module *libjvm = reader->view->jvm->libjvm;
    const struct frame *frames = reader->crash.thread->frames;
    size_t signal_frame = reader->crash.frame - 1;
    for (size_t i = 0; i < signal_frame; i++)
        if (!libjvm || range_contains(libjvm->range, frames[i].pc) ||
            frames[i].site->kind == FRAME_UNKNOWN)
            return NULL;
    return signal_frame ? frames[signal_frame - 1].site : NULL;
}

/* The kernel unblocks the signal as it kills for it. The JVM never blocks these others either. */
static bool blocks_other_faults(const struct target *target) {
    uint64_t faults =
        1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1) | 1 << (SIGFPE - 1) | 1 << (SIGILL - 1);
    return (target->last_signal.blocked & faults) != 0;
}

void read_signal_loss(struct crash_reader *reader) {
    struct crash_facts *facts = &reader->facts;
    struct signal_loss *loss = &facts->signal_loss;
    const struct thread_stack *thread = reader->crash.thread;
    if (reader->crash.frame) {
        loss->handler = signal_is_fault(&facts->signal) ? foreign_handler(reader) : NULL;
        loss->kind = loss->handler ? SIGNAL_TAKEN : SIGNAL_NOT_LOST;
    } else if (signal_was_sent(&facts->signal)) {
        loss->kind = !reader->crash.is_from_outside && recover_first_signal(reader)
                         ? SIGNAL_TAKEN
                         : SIGNAL_NOT_LOST;
    } else if (signal_is_fault(&facts->signal) && facts->signal.number != SIGTRAP &&
               !is_abort(facts) && (thread->complete || facts->frame_count < 2)) {
        loss->kind =
            blocks_other_faults(reader->view->memory.target) ? SIGNAL_BLOCKED : SIGNAL_RESET;
    }
    loss->was_routine = loss->kind && is_routine(reader);
    if (loss->kind && !loss->handler)
        list_suspects(reader->view, loss);
}
