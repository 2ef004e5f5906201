/* `stack`, as the program's mode and the REPL's command share it. */
#pragma once

#include "commands/framework/command.h"
#include "commands/io/console.h"
#include "commands/threads/thread_filter.h"

/* A zeroed struct holds the defaults. */
struct stack_options {
    enum format format;
    enum unwinder unwinder;
    struct thread_filter filter;
    bool group, strict, verbose, all_virtual, kernel, locals, has_interval;
    uint64_t count; /* 0 if not given */
    uint64_t interval_us;
    struct virtual_index *index; /* of a shell's hold, or NULL */
};

#define AUTO_STACK_OPTIONS __attribute__((cleanup(stack_options_deinit)))
void stack_options_deinit(struct stack_options *options);

#define STACK_SHORT_OPTIONS ":v"
// clang-format off
#define STACK_OPTIONS                                                                              \
    {"count", required_argument, NULL, OPTION_COUNT},                                              \
    {"format", required_argument, NULL, OPTION_FORMAT},                                            \
    {"group", no_argument, NULL, OPTION_GROUP},                                                    \
    {"interval", required_argument, NULL, OPTION_INTERVAL},                                        \
    {"kernel", no_argument, NULL, OPTION_KERNEL},                                                  \
    {"locals", no_argument, NULL, OPTION_LOCALS},                                                  \
    {"strict", no_argument, NULL, OPTION_STRICT},                                                  \
    {"thread", required_argument, NULL, OPTION_THREAD},                                            \
    {"unwinder", required_argument, NULL, OPTION_UNWINDER},                                        \
    {"verbose", no_argument, NULL, 'v'},                                                           \
    {"virtual", no_argument, NULL, OPTION_VIRTUAL}
// clang-format on

#define UNWINDERS "libdw|libunwind"

#define STACK_OPTIONS_HELP                                                                         \
    "  --thread NAME|ID    only this thread; may be repeated\n"                                    \
    "  --group             identical stacks once, with a count\n"                                  \
    "  --virtual           also the virtual threads that are not mounted\n"                        \
    "  --kernel            put the kernel's frames on top, if permitted\n"                         \
    "  --locals            number the frames, and show the variables of Java ones\n"               \
    "  --format " STACK_FORMATS HELP_GOES_ON "text by default; jcmd is as in Thread.print\n"       \
    "  --count N           take N dumps\n"                                                         \
    "  --interval T        the time between them: 500ms, 2s, 1m (default 1s)\n"                    \
    "  --unwinder " UNWINDERS HELP_GOES_ON "the first to try on native frames (default libdw)\n"   \
    "  --strict            exit with status 3 if any stack is incomplete\n"                        \
    "  -v, --verbose       show each frame's pc and compile id\n"

/* These report their own errors. Check once all the options are taken. */
bool stack_options_take(void *stack_options, int option, const char *value);
bool stack_options_check(const struct stack_options *options);

/* Opens each target in turn. One that fails is reported and dropped, and the others go on. */
enum status report_stacks(struct stack_options *options, const struct debuggee_options *targets,
                          size_t count);
enum status report_open_stacks(struct stack_options *options, struct debuggee *debuggee);
