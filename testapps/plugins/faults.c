/* The ways in which native code ends a JVM. testapps.Faults calls one of these. */
#include <alloca.h>
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "plugin.h"

#define MAPPED_BYTES 0x40000
#define NATIVE_STACK_BYTES 0x80000

plugin nothing, null_field, wild_pointer, write_constant, null_function, trap, divide, recurse,
    recurse_in_own_thread, large_frame, fail_assertion, free_twice, give_up, cut_mapped_file,
    overwrite_self, reset_handler, block_signals, take_and_abort, take_and_raise, reset_and_fault,
    take_and_fault, take_and_kill, kill_process, abort_main_thread, call_unmapped, smash_stack,
    unknown_instruction;

/* Volatile, so that the compiler does not see what is coming. */
static volatile uintptr_t wild = 0x7171717171717171, null;
static volatile int zero, endless = 1 << 30;
static const char CONSTANT[] = "constant";

void nothing(blocker *block) {
}

void null_field(blocker *block) {
    zero = ((volatile int *)null)[6];
}

void wild_pointer(blocker *block) {
    zero = ((volatile int *)wild)[zero];
}

void write_constant(blocker *block) {
    *(volatile char *)(null + (uintptr_t)CONSTANT) = 0;
}

void null_function(blocker *block) {
    ((blocker *)null)();
}

void trap(blocker *block) {
    __builtin_trap();
}

void divide(blocker *block) {
    zero = endless / zero;
}

static int parse_list(int depth);

static int parse_value(int depth) { // NOLINT(misc-no-recursion)
    return depth ? parse_list(depth - 1) + zero : 0;
}

static int parse_list(int depth) { // NOLINT(misc-no-recursion)
    return parse_value(depth) + zero;
}

void recurse(blocker *block) {
    zero = parse_value(endless);
}

static void *run_recursion(void *unused) {
    recurse(NULL);
    return NULL;
}

void recurse_in_own_thread(blocker *block) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, NATIVE_STACK_BYTES);
    pthread_create(&thread, &attributes, run_recursion, NULL);
    pthread_join(thread, NULL);
}

/* It touches the pages in order, as a compiler that guards against stack clashes does. */
void large_frame(blocker *block) {
    for (size_t i = 0; i < (size_t)endless; i++)
        *(volatile char *)alloca(1024) = 0;
}

void fail_assertion(blocker *block) {
    assert(zero == 42);
}

void free_twice(blocker *block) {
    void *volatile memory = malloc(32);
    free(memory);
    free(memory); // NOLINT(clang-analyzer-unix.Malloc)
}

void give_up(blocker *block) {
    abort();
}

void cut_mapped_file(blocker *block) {
    int fd = open("my index.db", O_RDWR | O_CREAT, 0600);
    if (ftruncate(fd, MAPPED_BYTES) != 0)
        return;
    volatile char *bytes = mmap(NULL, MAPPED_BYTES, PROT_READ, MAP_SHARED, fd, 0);
    if (ftruncate(fd, 100) == 0)
        zero = (unsigned char)bytes[200000];
}

/* A child does what cp does, since this code has no pages meanwhile. */
void overwrite_self(blocker *block) {
    Dl_info self;
    dladdr((void *)overwrite_self, &self);
    setenv("LIBRARY", self.dli_fname, 1);
    zero =
        system("cp \"$LIBRARY\" copy && cp copy \"$LIBRARY\" && rm copy"); // NOLINT(cert-env33-c)
    zero = getpid();
}

void reset_handler(blocker *block) {
    (void)signal(SIGSEGV, SIG_DFL);
}

void reset_and_fault(blocker *block) {
    reset_handler(block);
    null_field(block);
}

void block_signals(blocker *block) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static void report_and_abort(int number) {
    abort();
}

void take_and_abort(blocker *block) {
    (void)signal(SIGSEGV, report_and_abort);
}

static void report_and_raise(int number) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void take_and_raise(blocker *block) {
    (void)signal(SIGSEGV, report_and_raise);
}

void take_and_fault(blocker *block) {
    take_and_abort(block);
    null_field(block);
}

static void report_and_kill(int number) {
    (void)signal(number, SIG_DFL);
    kill(getpid(), number);
    pause();
}

void take_and_kill(blocker *block) {
    (void)signal(SIGSEGV, report_and_kill);
}

/* The kernel prefers the first thread. */
void kill_process(blocker *block) {
    kill(getpid(), SIGABRT);
    pause();
}

void abort_main_thread(blocker *block) {
    syscall(SYS_tgkill, getpid(), getpid(), SIGABRT);
    pause();
}

void call_unmapped(blocker *block) {
    ((blocker *)(null + 0xdead0))();
    zero = 0;
}

/* On x86_64, the return address follows the saved frame pointer. */
void smash_stack(blocker *block) {
    ((volatile uintptr_t *)__builtin_frame_address(0))[1] = wild;
}

/* No instruction of either processor begins so. */
void unknown_instruction(blocker *block) {
    __asm__ volatile(".long 0xffffffff");
}
