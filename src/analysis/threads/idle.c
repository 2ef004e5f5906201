#include "analysis/threads/idle.h"

#include "analysis/threads/code_origin.h"

/* A wait for work lies this close to the top of its stack. */
#define MAX_WAIT_DEPTH 24

/*
 * Each is a part of a method's name, so that a shaded copy matches too. A method that also runs
 * tasks is idle only in the given callee.
 */
static const struct {
    const char *method, *callee;
} WAITS_FOR_WORK[] = {
    {"java.util.concurrent.ThreadPoolExecutor.getTask", NULL},
    {"java.util.concurrent.ForkJoinPool.awaitWork", NULL},
    {"java.util.concurrent.ForkJoinPool.runWorker", "LockSupport.park"},
    {"java.util.TimerThread.mainLoop", "Object.wait"},
    {"java.lang.ref.ReferenceQueue.remove", NULL},
    {"java.lang.ref.Reference.waitForReferencePendingList", NULL},
    /* Tomcat */
    {"tomcat.util.threads.ThreadPoolExecutor.getTask", NULL},
    {"Poller.run", "SelectorImpl.select"},
    {"Endpoint.serverSocketAccept", NULL},
    {"Endpoint$Acceptor.run", ".accept"},
    {"catalina.core.StandardServer.await", NULL},
    {"catalina.core.ContainerBase$ContainerBackgroundProcessor.run", "Thread.sleep"},
    {"TomcatWebServer$1.run", ".await"},
    /* Jetty */
    {"QueuedThreadPool$Runner.idleJobPoll", NULL},
    {"QueuedThreadPool.idleJobPoll", NULL},
    {"ReservedThreadExecutor$ReservedThread.reservedWait", NULL},
    {"ReservedThreadExecutor$ReservedThread.waitForTask", NULL},
    {"jetty.io.ManagedSelector.nioSelect", NULL},
    {"jetty.io.ManagedSelector$SelectorProducer.select", "SelectorImpl.select"},
    {"jetty.server.ServerConnector.accept", "ServerSocketChannelImpl.accept"},
    {"jetty.server.Server.join", NULL},
    /* Netty, and so Vert.x, Reactor and gRPC */
    {"netty.channel.nio.NioEventLoop.select", ".select"},
    {"netty.channel.nio.NioIoHandler.select", ".select"},
    {"netty.channel.epoll.Native.epollWait", NULL},
    {"SingleThreadEventExecutor.takeTask", NULL},
    {"GlobalEventExecutor.takeTask", NULL},
    {"HashedWheelTimer$Worker.waitForNextTick", NULL},
    /* Undertow and Quarkus, Kotlin, Akka */
    {"xnio.nio.WorkerThread.run", "SelectorImpl.select"},
    {"EnhancedQueueExecutor$ThreadBody.run", ".park"},
    {"CoroutineScheduler$Worker.park", NULL},
    {"LightArrayRevolverScheduler.waitNanos", NULL},
    /* Loggers */
    {"AsyncAppenderBase$Worker.run", ".take"},
    {"disruptor.ProcessingSequenceBarrier.waitFor", NULL},
};

static bool is_wait_for_work(const char *method, const char *callee) {
    for (size_t i = 0; i < COUNT_OF(WAITS_FOR_WORK); i++)
        if (strstr(method, WAITS_FOR_WORK[i].method) &&
            strstr(callee, WAITS_FOR_WORK[i].callee ?: ""))
            return true;
    return false;
}

static bool has_symbol(const struct named_frame *frame) {
    return frame->name && !starts_with(frame->name, frame->module);
}

static bool is_waiting_function(const char *name) {
    static const char *const PARTS[] = {"wait", "futex",  "sleep", "poll",  "select",
                                        "join", "accept", "recv",  "_read", "syscall"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (strstr(name, PARTS[i]))
            return true;
    return strcmp(name, "read") == 0;
}

/* In a stripped glibc sem_wait leaves no name, as it ends in a tail call. Unlike memcpy, it nests.
 */
static bool waits_in_libc(const struct named_frame *frames, size_t count) {
    size_t depth = 0, named = 0;
    for (; depth < count && is_system_library(frames[depth].module); depth++) {
        if (has_symbol(&frames[depth]) && is_waiting_function(frames[depth].name))
            return true;
        named += has_symbol(&frames[depth]);
    }
    return depth > 1 && !named;
}

bool is_idle_stack(const struct named_frame *frames, size_t count, bool is_complete,
                   enum thread_role role) {
    const char *callee = "";
    size_t java_frames = 0;
    bool is_all_jdk = is_complete, is_launcher = false;
    for (size_t i = 0; i < count && (is_all_jdk || java_frames < MAX_WAIT_DEPTH); i++) {
        const char *name = frames[i].name ?: "";
        is_launcher |= strcmp(name, "JLI_Launch") == 0;
        if (!frames[i].is_java)
            continue;
        if (java_frames++ < MAX_WAIT_DEPTH && is_wait_for_work(name, callee))
            return true;
        is_all_jdk = is_all_jdk && java_code_origin(name) == ORIGIN_JDK;
        callee = name;
    }
    /* The threads of the JVM and the JDK wait on nobody's behalf, whatever they wait for. */
    bool is_of_jvm = is_jvm_role(role) || is_launcher;
    return (java_frames ? is_all_jdk : is_of_jvm) && waits_in_libc(frames, count);
}

static bool judge(const struct thread_stack *thread, enum thread_role role) {
    AUTO_FREE struct named_frame *frames = calloc(thread->frame_count + 1, sizeof *frames);
    size_t count = 0;
    for (size_t i = 0; frames && i < thread->frame_count; i++) {
        const struct site *site = thread->frames[i].site;
        if (site->kind != FRAME_KERNEL)
            frames[count++] = (struct named_frame){site->name, site->module, site->method != NULL};
    }
    return is_idle_stack(frames, count, thread->complete, role);
}

/* It matters only for a thread that runs no Java code. */
static enum thread_role role_of(const struct thread_stack *thread) {
    if (thread->java && (thread->java->last_java_sp || thread->java->is_virtual))
        return ROLE_APPLICATION;
    const char *name = thread->name ?: "";
    return role_by_name(name, strcmp(name, "DestroyJavaVM") == 0 ? ROLE_VM : ROLE_APPLICATION);
}

/* Most threads of a large JVM share a few stacks. */
bool waits_for_work(const struct thread_stack *thread, struct address_map *known) {
    static const bool ANSWERS[] = {false, true};
    enum thread_role role = role_of(thread);
    uint64_t key = 2 * (uint64_t)role + thread->complete;
    for (size_t i = 0; i < thread->frame_count; i++)
        key = (key ^ key >> 32 ^ (uintptr_t)thread->frames[i].site) * 0x9e3779b97f4a7c15;
    const bool *answer = address_map_get(known, key);
    if (!answer)
        address_map_put(known, key, answer = &ANSWERS[judge(thread, role)]);
    return *answer;
}
