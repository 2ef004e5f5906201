#include "target/signal_info.h"

#include <signal.h>

#include "base/util.h"

struct signal_info signal_info_read(struct cursor siginfo) {
    struct signal_info signal = {.number = (int)cursor_number(&siginfo, 4), .has_code = true};
    cursor_take(&siginfo, 4);
    signal.code = (int32_t)cursor_number(&siginfo, 4);
    cursor_take(&siginfo, 4);
    signal.address = cursor_number(&siginfo, WORD);
    signal.system_call = (int32_t)cursor_number(&siginfo, 4);
    /* The sender takes the address's place in a union. */
    signal.has_sender =
        signal.code == SI_USER || signal.code == SI_QUEUE || signal.code == SI_TKILL;
    signal.sender_pid = (int32_t)signal.address;
    signal.sender_uid = (uint32_t)(signal.address >> 32);
    return siginfo.failed ? (struct signal_info){0} : signal;
}

const char *fatal_signal_name(int number) {
    static const char *const NAMES[] = {
        [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL", [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT",
        [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE", [SIGSEGV] = "SIGSEGV", [SIGXCPU] = "SIGXCPU",
        [SIGXFSZ] = "SIGXFSZ", [SIGSYS] = "SIGSYS",
    };
    return number > 0 && (size_t)number < COUNT_OF(NAMES) ? NAMES[number] : NULL;
}

#define CODE(signal, name)                                                                         \
    { signal, name, #name }

const char *signal_code_name(const struct signal_info *signal) {
    static const struct {
        int number, code; /* the number is 0 for a code of any signal */
        const char *name;
    } CODES[] = {
        CODE(0, SI_USER),
        CODE(0, SI_QUEUE),
        CODE(0, SI_TKILL),
        CODE(0, SI_TIMER),
        CODE(0, SI_KERNEL),
        CODE(SIGSEGV, SEGV_MAPERR),
        CODE(SIGSEGV, SEGV_ACCERR),
        CODE(SIGSEGV, SEGV_PKUERR),
        CODE(SIGBUS, BUS_ADRALN),
        CODE(SIGBUS, BUS_ADRERR),
        CODE(SIGBUS, BUS_OBJERR),
        CODE(SIGBUS, BUS_MCEERR_AR),
        CODE(SIGBUS, BUS_MCEERR_AO),
        CODE(SIGILL, ILL_ILLOPC),
        CODE(SIGILL, ILL_ILLOPN),
        CODE(SIGILL, ILL_PRVOPC),
        CODE(SIGFPE, FPE_INTDIV),
        CODE(SIGFPE, FPE_INTOVF),
        CODE(SIGFPE, FPE_FLTDIV),
        CODE(SIGFPE, FPE_FLTOVF),
        CODE(SIGFPE, FPE_FLTUND),
        CODE(SIGFPE, FPE_FLTRES),
        CODE(SIGFPE, FPE_FLTINV),
        CODE(SIGTRAP, TRAP_BRKPT),
    };
    for (size_t i = 0; signal->has_code && i < COUNT_OF(CODES); i++)
        if (CODES[i].code == signal->code &&
            (!CODES[i].number || CODES[i].number == signal->number))
            return CODES[i].name;
    return NULL;
}

bool signal_is_fault(const struct signal_info *signal) {
    int number = signal->number;
    return (signal->is_inferred || (signal->has_code && signal->code > 0)) &&
           (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
            number == SIGTRAP);
}

bool signal_has_address(const struct signal_info *signal) {
    return signal->has_code && signal_is_fault(signal) && signal->code != SI_KERNEL &&
           signal->number != SIGTRAP;
}
