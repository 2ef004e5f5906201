#include "cli/mode_help.h"

#include "cli/targets.h"

enum status explain_program(void) {
    struct writer *out = console_out();
    write_literal(out, "Usage: jhsdb-c COMMAND [ARGUMENT]...\n"
                       "Inspect a HotSpot JVM from outside it, running or from a core.\n\n");
    for (const struct mode *const *mode = MODES; *mode; mode++) {
        write_line(out, "  %s %s", (*mode)->name, (*mode)->operands);
        write_line(out, "      %s.", (*mode)->summary);
    }
    write_literal(out, "\n" TARGET_HELP "\nFor more options and examples: jhsdb-c COMMAND --help\n"
                       "For the version: jhsdb-c --version\n"
                       "Exit status: 0 success, 1 failure, 2 wrong usage, 3 an incomplete stack "
                       "with --strict.\n");
    return STATUS_OK;
}

enum status explain_mode(const struct mode *mode) {
    struct writer *out = console_out();
    write_line(out, "Usage: jhsdb-c %s %s", mode->name, mode->operands);
    write_line(out, "%s.", mode->summary);
    write_literal(out, strstr(mode->operands, "TARGET") ? "\n" TARGET_HELP "\n" : "\n");
    write_literal(out, mode->details);
    return STATUS_OK;
}
