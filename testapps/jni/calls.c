/* The C half of testapps.Calls: system calls that wait until they are released. */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "testapps_CallsInC.h"

#define MORE_THAN_A_PIPE (2 << 20) /* with pages of 64 KiB */
#define MORE_THAN_A_SOCKET (1 << 20)
#define SOCKET_ROOM (64 << 10)
#define AN_HOUR 3600
#define AWAITED_SIGNAL (SIGRTMIN + 6)

struct call {
    const struct kind *kind;
    int near, far; /* the caller's end, and its peer's */
    _Atomic int thread_id;
};

struct kind {
    const char *name;
    void (*connect)(struct call *call);
    bool (*perform)(struct call *call); /* whether its result is that of an undisturbed call */
    void (*release)(struct call *call);
};

static char zeros[MORE_THAN_A_PIPE];
static atomic_bool keeps_spinning;

static void require(bool succeeded) {
    if (!succeeded) {
        perror("calls.c");
        _exit(1);
    }
}

static void pipe_inwards(struct call *call) {
    int ends[2];
    require(pipe(ends) == 0);
    call->near = ends[0];
    call->far = ends[1];
}

static void pipe_outwards(struct call *call) {
    int ends[2];
    require(pipe(ends) == 0);
    call->near = ends[1];
    call->far = ends[0];
}

static void socket_pair(struct call *call) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    call->near = ends[0];
    call->far = ends[1];
}

/* A pair of Unix sockets takes whole pages past its limit. */
static void narrow_loopback(struct call *call) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *address = (struct sockaddr *)&place;
    socklen_t size = sizeof place;
    int server = socket(AF_INET, SOCK_STREAM, 0), room = SOCKET_ROOM;
    call->near = socket(AF_INET, SOCK_STREAM, 0);
    require(setsockopt(server, SOL_SOCKET, SO_RCVBUF, &room, sizeof room) == 0 &&
            setsockopt(call->near, SOL_SOCKET, SO_SNDBUF, &room, sizeof room) == 0 &&
            bind(server, address, size) == 0 && listen(server, 1) == 0 &&
            getsockname(server, address, &size) == 0 && connect(call->near, address, size) == 0);
    call->far = accept(server, NULL, NULL);
    close(server);
}

static void drain(struct call *call) {
    char bytes[16 << 10];
    while (read(call->far, bytes, sizeof bytes) > 0)
        ;
}

/* It fails if the call has returned early, which its thread reports. */
static void send_byte(struct call *call) {
    (void)!write(call->far, zeros, 1);
}

static void send_signal(struct call *call) {
    tgkill(getpid(), call->thread_id, AWAITED_SIGNAL);
}

static bool write_much(struct call *call) {
    return write(call->near, zeros, MORE_THAN_A_PIPE) == MORE_THAN_A_PIPE;
}

static bool read_byte(struct call *call) {
    char byte;
    return read(call->near, &byte, 1) == 1;
}

static bool receive_all(struct call *call) {
    char bytes[2];
    send_byte(call);
    return recv(call->near, bytes, sizeof bytes, MSG_WAITALL) == sizeof bytes;
}

static bool receive_in_time(struct call *call) {
    struct timeval limit = {.tv_sec = AN_HOUR};
    char byte;
    require(setsockopt(call->near, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
    return recv(call->near, &byte, 1, 0) == 1;
}

static bool await_event(struct call *call) {
    struct epoll_event event = {.events = EPOLLIN};
    int events = epoll_create1(0);
    require(epoll_ctl(events, EPOLL_CTL_ADD, call->near, &event) == 0);
    int count = epoll_wait(events, &event, 1, -1);
    close(events);
    return count == 1;
}

static bool await_signal(struct call *call) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, AWAITED_SIGNAL);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    return sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = AN_HOUR}) == AWAITED_SIGNAL;
}

/* On AArch64 sendfile has no frame, and its caller can be found only if that was called by name. */
static ssize_t send_much(int socket, int file) {
    return sendfile(socket, file, NULL, MORE_THAN_A_PIPE);
}

static bool send_file(struct call *call) {
    int file = memfd_create("sent", 0);
    require(ftruncate(file, MORE_THAN_A_PIPE) == 0);
    ssize_t sent = send_much(call->near, file);
    close(file);
    return sent == MORE_THAN_A_PIPE;
}

static bool splice_pipe(struct call *call) {
    int ends[2];
    require(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, MORE_THAN_A_SOCKET) > 0 &&
            write(ends[1], zeros, MORE_THAN_A_SOCKET) == MORE_THAN_A_SOCKET);
    ssize_t sent = splice(ends[0], NULL, call->near, NULL, MORE_THAN_A_SOCKET, 0);
    close(ends[0]);
    close(ends[1]);
    return sent == MORE_THAN_A_SOCKET;
}

static const struct kind KINDS[] = {
    {"write", pipe_outwards, write_much, drain},
    {"read", pipe_inwards, read_byte, send_byte},
    {"recv-all", socket_pair, receive_all, send_byte},
    {"recv-timed", socket_pair, receive_in_time, send_byte},
    {"epoll", pipe_inwards, await_event, send_byte},
    {"sigwait", pipe_inwards, await_signal, send_signal},
    {"sendfile", narrow_loopback, send_file, drain},
    {"splice", narrow_loopback, splice_pipe, drain},
};

static struct call *call_of(jlong handle) {
    return (struct call *)handle; /* NOLINT(performance-no-int-to-ptr) */
}

/* Returns its argument if all went well. */
static void *perform(void *argument) {
    struct call *call = argument;
    call->thread_id = gettid();
    bool is_whole = call->kind->perform(call);
    close(call->near);
    return is_whole ? call : NULL;
}

JNIEXPORT jstring JNICALL Java_testapps_CallsInC_nameOf(JNIEnv *env, jclass class, jint kind) {
    return (size_t)kind < sizeof KINDS / sizeof *KINDS ? (*env)->NewStringUTF(env, KINDS[kind].name)
                                                       : NULL;
}

JNIEXPORT jlong JNICALL Java_testapps_CallsInC_open(JNIEnv *env, jclass class, jint kind) {
    struct call *call = calloc(1, sizeof *call);
    require(call);
    call->kind = &KINDS[kind];
    call->kind->connect(call);
    return (jlong)call;
}

JNIEXPORT jboolean JNICALL Java_testapps_CallsInC_perform(JNIEnv *env, jclass class, jlong call,
                                                          jboolean is_attached) {
    if (is_attached)
        return perform(call_of(call)) != NULL;
    pthread_t thread;
    void *result = NULL;
    require(pthread_create(&thread, NULL, perform, call_of(call)) == 0);
    pthread_join(thread, &result);
    return result != NULL;
}

JNIEXPORT jint JNICALL Java_testapps_CallsInC_callerOf(JNIEnv *env, jclass class, jlong call) {
    return call_of(call)->thread_id;
}

JNIEXPORT void JNICALL Java_testapps_CallsInC_release(JNIEnv *env, jclass class, jlong call) {
    call_of(call)->kind->release(call_of(call));
}

JNIEXPORT void JNICALL Java_testapps_CallsInC_close(JNIEnv *env, jclass class, jlong call) {
    close(call_of(call)->far);
    free(call_of(call));
}

JNIEXPORT jint JNICALL Java_testapps_CallsInC_threadId(JNIEnv *env, jclass class) {
    return gettid();
}

JNIEXPORT jboolean JNICALL Java_testapps_CallsInC_isInCall(JNIEnv *env, jclass class, jint id) {
    char path[64], text[16] = "", *end;
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/syscall", id);
    int file = open(path, O_RDONLY);
    (void)!read(file, text, sizeof text - 1);
    close(file);
    long number = strtol(text, &end, 10);
    return end != text && number >= 0 && number != SYS_futex;
}

JNIEXPORT jboolean JNICALL Java_testapps_CallsInC_poll(JNIEnv *env, jclass class, jint millis) {
    return poll(NULL, 0, millis) == 0;
}

JNIEXPORT jboolean JNICALL Java_testapps_CallsInC_sleep(JNIEnv *env, jclass class, jint millis) {
    return nanosleep(&(struct timespec){millis / 1000, millis % 1000 * 1000000L}, NULL) == 0;
}

static void spin_in_c(void) {
    for (keeps_spinning = true; keeps_spinning;)
        ;
}

JNIEXPORT void JNICALL Java_testapps_CallsInC_spin(JNIEnv *env, jclass class) {
    spin_in_c();
}

JNIEXPORT jboolean JNICALL Java_testapps_CallsInC_isSpinning(JNIEnv *env, jclass class) {
    return keeps_spinning;
}

JNIEXPORT void JNICALL Java_testapps_CallsInC_stopSpinning(JNIEnv *env, jclass class) {
    keeps_spinning = false;
}

/* With CriticalJNINatives, JDK 17 calls this from compiled code, and stays in the Java state. */
JNIEXPORT jboolean JNICALL JavaCritical_testapps_CallsInC_randomize(jint size);
JNIEXPORT jboolean JNICALL JavaCritical_testapps_CallsInC_randomize(jint size) {
    static char noise[MORE_THAN_A_PIPE];
    return syscall(SYS_getrandom, noise, (size_t)size, 0) == size; /* not the vDSO's */
}

JNIEXPORT jboolean JNICALL Java_testapps_CallsInC_randomize(JNIEnv *env, jclass class, jint size) {
    return JavaCritical_testapps_CallsInC_randomize(size);
}
