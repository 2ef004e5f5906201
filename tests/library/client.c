/*
 * Usage: library-client PID|self|CORE [ADDRESS]...
 * Prints all that libjhsdb says, as fields between tabs, and fails if it left a trace in this
 * process. With SYSROOT in the environment, a core's files are taken from there.
 *
 * Usage: library-client --findings PID|CORE
 * Prints a dump with its findings.
 *
 * Usage: library-client --together PID|CORE...
 * Dumps each target on a thread of its own, all at once, and then prints the dumps in order.
 */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jhsdb/jhsdb.h"

#define MOST_ADDRESSES 100
#define MOST_TARGETS 8

static void require(bool holds, const char *claim) {
    if (holds)
        return;
    (void)fprintf(stderr, "not so: %s\n", claim);
    abort();
}
#define REQUIRE(claim) require(claim, #claim)

struct process_state {
    size_t descriptors;
    struct {
        void (*handler)(int);
        long is_blocked;
    } signals[NSIG];
};

static void read_state(struct process_state *state) {
    *state = (struct process_state){0};
    DIR *descriptors = opendir("/proc/self/fd");
    while (descriptors && readdir(descriptors))
        state->descriptors++;
    REQUIRE(descriptors && closedir(descriptors) == 0);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        state->signals[number].handler = action.sa_handler;
        state->signals[number].is_blocked = sigismember(&blocked, number);
    }
}

static void print_frame(const jhsdb_frame *frame) {
    printf("frame\t%d\t%s\t0x%016" PRIx64 "\t%s\t%s\t%s\t%d\t%d\t%d\n", jhsdb_frame_kind(frame),
           jhsdb_frame_kind_name(frame), jhsdb_frame_pc(frame), jhsdb_frame_name(frame) ?: "",
           jhsdb_frame_module(frame) ?: "", jhsdb_frame_file(frame) ?: "", jhsdb_frame_line(frame),
           jhsdb_frame_is_guessed(frame), jhsdb_frame_is_approximate(frame));
}

static void print_dump(const jhsdb_dump *dump) {
    const jhsdb_thread *thread;
    for (size_t i = 0; (thread = jhsdb_dump_thread(dump, i)); i++) {
        printf("thread\t%d\t%s\t%s\t%s\n", jhsdb_thread_id(thread), jhsdb_thread_name(thread),
               jhsdb_thread_state(thread) ?: "", jhsdb_thread_why_incomplete(thread) ?: "");
        for (size_t j = 0; jhsdb_thread_frame(thread, j); j++)
            print_frame(jhsdb_thread_frame(thread, j));
    }
}

static void print_classification(const jhsdb_classification *classification) {
    const jhsdb_location *location;
    for (size_t i = 0; (location = jhsdb_classification_location(classification, i)); i++) {
        printf("location\t%d\t%s\t%s\n", jhsdb_location_kind(location),
               jhsdb_location_kind_name(location), jhsdb_location_name(location) ?: "");
        for (size_t j = 0; jhsdb_location_frame(location, j); j++)
            print_frame(jhsdb_location_frame(location, j));
    }
}

static jhsdb_target *open_target(const char *name, jhsdb_error **error) {
    char *path = strdup(name);
    int pid = strcmp(name, "self") == 0 ? getpid() : (int)strtol(name, NULL, 10);
    jhsdb_target *target = strchr(name, '/') ? jhsdb_open_core(path, NULL, getenv("SYSROOT"), error)
                                             : jhsdb_open_process(pid, error);
    free(path); /* the library must have its own */
    return target;
}

static void check_null_arguments(jhsdb_target *target) {
    jhsdb_error *errors[4];
    REQUIRE(!jhsdb_open_core(NULL, NULL, NULL, &errors[0]) && !jhsdb_capture(NULL, &errors[1]));
    REQUIRE(!jhsdb_classify(NULL, NULL, 0, &errors[2]) &&
            !jhsdb_classify(target, NULL, 1, &errors[3]));
    for (size_t i = 0; i < sizeof errors / sizeof errors[0]; i++) {
        REQUIRE(jhsdb_error_code(errors[i]) == JHSDB_ERROR_BAD_INPUT);
        jhsdb_error_free(errors[i]);
    }
    REQUIRE(!jhsdb_capture(NULL, NULL));
}

/* The results are read only after further requests and the close, which they must outlast. */
static bool report(const char *name, const uint64_t *addresses, size_t count) {
    jhsdb_error *error = NULL;
    jhsdb_target *target = open_target(name, &error);
    jhsdb_dump *dump = target ? jhsdb_capture(target, &error) : NULL;
    jhsdb_classification *classification =
        dump ? jhsdb_classify(target, addresses, count, &error) : NULL;
    jhsdb_dump_free(jhsdb_capture(target, NULL));
    check_null_arguments(target);
    for (const char *warning; (warning = jhsdb_take_warning(target));)
        printf("warning\t%s\n", warning);
    jhsdb_close(target);

    bool succeeded = classification != NULL;
    REQUIRE(succeeded == !error);
    if (succeeded) {
        print_dump(dump);
        print_classification(classification);
    } else {
        printf("error\t%d\t%s\n", jhsdb_error_code(error), jhsdb_error_message(error));
    }
    jhsdb_error_free(error);
    jhsdb_dump_free(dump);
    jhsdb_classification_free(classification);
    return succeeded;
}

static void make_each_call(const char *name) {
    jhsdb_target *target = open_target(name, NULL);
    jhsdb_dump_free(jhsdb_capture(target, NULL));
    jhsdb_classification_free(jhsdb_classify(target, &(uint64_t){8}, 1, NULL));
    jhsdb_close(target);
}

static void *call_while_cancelled(void *name) {
    pthread_cancel(pthread_self());
    make_each_call(name);
    return name;
}

static void check_that_no_call_is_cancelled(char *name) {
    pthread_t thread;
    void *result = NULL;
    REQUIRE(pthread_create(&thread, NULL, call_while_cancelled, name) == 0);
    REQUIRE(pthread_join(thread, &result) == 0 && result == name);
}

static volatile sig_atomic_t collected_a_stop;

static void reap_children(int number) {
    (void)number;
    int saved = errno;
    if (waitpid(-1, NULL, WNOHANG) > 0)
        collected_a_stop = 1;
    errno = saved;
}

/* As in a program that reaps its children in a handler. It also lets libunwind open its pipe. */
static void capture_while_reaping(const char *name) {
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_children, .sa_flags = SA_RESTART},
              NULL);
    make_each_call(name);
    REQUIRE(!collected_a_stop);
    (void)signal(SIGCHLD, SIG_DFL);
}

static void *dump_repeatedly(void *name) {
    for (int i = 0; i < 3; i++)
        make_each_call(name);
    jhsdb_target *target = open_target(name, NULL);
    jhsdb_dump *dump = target ? jhsdb_capture(target, NULL) : NULL;
    jhsdb_close(target);
    return dump;
}

static int dump_together(char **names, int count) {
    pthread_t threads[MOST_TARGETS];
    REQUIRE(count <= MOST_TARGETS);
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, dump_repeatedly, names[i]) == 0);
    for (int i = 0; i < count; i++) {
        void *dump = NULL;
        REQUIRE(pthread_join(threads[i], &dump) == 0 && dump);
        print_dump(dump);
        jhsdb_dump_free(dump);
    }
    return 0;
}

static void print_finding(const jhsdb_finding *finding) {
    const char *text;
    printf("finding\t%s\t%d\t%s\t%s\t%s\n", jhsdb_finding_kind_name(finding),
           jhsdb_finding_severity(finding), jhsdb_finding_severity_name(finding),
           jhsdb_finding_summary(finding), jhsdb_finding_next_step(finding));
    for (size_t i = 0; (text = jhsdb_finding_thread_name(finding, i)); i++)
        printf("names\t%s\n", text);
    for (size_t i = 0; (text = jhsdb_finding_evidence(finding, i)); i++)
        printf("evidence\t%s\n", text);
}

static int report_findings(const char *name) {
    jhsdb_target *target = open_target(name, NULL);
    jhsdb_dump *dump = jhsdb_capture_with_findings(target, NULL);
    jhsdb_dump *plain = jhsdb_capture(target, NULL);
    jhsdb_close(target);
    REQUIRE(dump && plain && !jhsdb_capture_with_findings(NULL, NULL));
    REQUIRE(!jhsdb_dump_finding(plain, 0) && jhsdb_dump_why_search_incomplete(plain));
    printf("search\t%s\n", jhsdb_dump_why_search_incomplete(dump) ?: "");
    for (size_t i = 0; jhsdb_dump_finding(dump, i); i++)
        print_finding(jhsdb_dump_finding(dump, i));
    print_dump(dump);
    jhsdb_dump_free(dump);
    jhsdb_dump_free(plain);
    return 0;
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "--findings") == 0)
        return report_findings(argv[2]);
    if (argc >= 2 && strcmp(argv[1], "--together") == 0)
        return dump_together(argv + 2, argc - 2);
    uint64_t addresses[MOST_ADDRESSES];
    REQUIRE(argc >= 2 && argc - 2 <= MOST_ADDRESSES);
    for (int i = 2; i < argc; i++)
        addresses[i - 2] = strtoull(argv[i], NULL, 16);

    capture_while_reaping(argv[1]);
    check_that_no_call_is_cancelled(argv[1]);

    /* As in a program that has yet to read a child's exit from a signalfd. */
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    kill(getpid(), SIGCHLD);

    struct process_state before, after;
    read_state(&before);
    bool succeeded = report(argv[1], addresses, (size_t)argc - 2);
    read_state(&after);
    REQUIRE(before.descriptors == after.descriptors);
    for (int number = 1; number < NSIG; number++)
        REQUIRE(before.signals[number].handler == after.signals[number].handler &&
                before.signals[number].is_blocked == after.signals[number].is_blocked);
    siginfo_t pending;
    REQUIRE(sigtimedwait(&child, &pending, &(struct timespec){0}) == SIGCHLD &&
            pending.si_pid == getpid());
    return !succeeded;
}
