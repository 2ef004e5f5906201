/* Nothing proves that a wait for a descriptor will not end, so none is more than a suspect. */
#include "analysis/io/io_parts.h"
#include "analysis/tasks/tasks.h"
#include "analysis/threads/code_origin.h"
#include "target/process/process.h"

/* More than a round trip takes on most networks. */
#define LATE_ANSWER_MS 250
#define WATCH_US 30000
#define WATCH_INTERVAL_US 1000
#define MOST_WATCHED 64
#define MOST_NOTES 16
#define FEWEST_STUCK_TASKS 2
#define FEWEST_STUCK_THREADS 4

static const struct io_wait *wait_of(const struct resource *resource) {
    return resource->waiters.items[0]->io;
}

static bool is_loopback(const char *peer) {
    return peer && (starts_with(peer, "127.") || starts_with(peer, "[::1]"));
}

static bool is_suspect(const struct resource *resource) {
    const struct io_wait *io = wait_of(resource);
    if (io->operation == IO_WRITE)
        return io->descriptor.type != DESCRIPTOR_FILE;
    for (size_t i = 0; io->operation == IO_CONNECT && i < resource->waiters.count; i++) {
        const struct descriptor *socket = &resource->waiters.items[i]->io->descriptor;
        if (!socket->is_connecting || socket->unanswered_ms >= LATE_ANSWER_MS ||
            is_loopback(socket->peer))
            return true;
    }
    return io->operation == IO_LOCK;
}

/* Whoever accepts, or receives from anyone, is a server that waits for work. */
static bool is_ordinary(const struct io_wait *io) {
    const struct descriptor *descriptor = &io->descriptor;
    return io->operation == IO_ACCEPT ||
           (io->operation == IO_READ &&
            (io->fd == STDIN_FILENO || descriptor->type == DESCRIPTOR_SOCKET ||
             (descriptor->type == DESCRIPTOR_UDP && !descriptor->peer)));
}

static const char *next_step(const struct io_wait *io) {
    switch (io->operation) {
    case IO_LOCK:
        return "Find out why the lock's holder keeps it. `lslocks` lists the locks on files.";
    case IO_CONNECT:
        return "Check the address, any firewall on the way, and whether the server's backlog is "
               "full. Give the connect a timeout.";
    case IO_WRITE:
        return io->descriptor.type == DESCRIPTOR_FILE
                   ? "If this lasts, look at the device or the file system."
                   : "Find out why the other end does not read.";
    default:
        return "If this lasts, find out why the other end sends nothing, and give the read a "
               "timeout.";
    }
}

static void add_unknowns(struct wait_graph *graph, struct finding *finding,
                         const struct io_wait *io) {
    bool is_pipe = io->descriptor.type == DESCRIPTOR_PIPE;
    if (!graph->view->memory.target->can.use_procfs)
        finding_add_evidence(finding, "a core does not tell how long this has lasted, what is "
                                      "queued, or which process is at the other end");
    else if (!io->other.pid && (io->operation == IO_LOCK || (io->operation == IO_WRITE && is_pipe)))
        finding_add_evidence(finding, "the process that %s cannot be seen",
                             is_pipe ? "reads the pipe" : "holds the lock");
    else if (io->descriptor.unanswered_ms)
        finding_add_evidence(finding, "it has waited for at least %u ms; an answer may yet come",
                             io->descriptor.unanswered_ms);
    else
        finding_add_evidence(finding, "how long this has lasted is not known");
}

/* A client library's own reader waits for its server all day, but a request should not. */
static bool holds_up_requests(const struct resource *resource) {
    const struct thread_stack *first = resource->waiters.items[0];
    return application_site(first) &&
           resource->waiters.count >=
               (runs_task(first) ? FEWEST_STUCK_TASKS : FEWEST_STUCK_THREADS);
}

static void report_resource(struct wait_graph *graph, struct resource *resource) {
    const struct thread_stack *first = resource->waiters.items[0];
    size_t count = resource->waiters.count;
    struct finding *finding = resource->finding = finding_add(
        graph->findings, FINDING_BLOCKED_IO,
        is_suspect(resource) ? SEVERITY_SUSPECT : SEVERITY_NOTE, "%s %s %s%s%s%s",
        count == 1 ? thread_phrase(graph, first) : graph_text(graph, "%zu threads", count),
        plural(count, "is", "are"), resource->doing, place_phrase(graph, first),
        resource->state ? "; " : "", resource->state ?: "");
    finding->next = next_step(first->io);
    finding->is_bad_if_stuck = holds_up_requests(resource);
    finding_add_threads(finding, resource->waiters);
    if (count > 1)
        finding_add_evidence(finding, "they are %s", threads_phrase(graph, resource->waiters));
    add_unknowns(graph, finding, first->io);
}

/* The threads at one local port, or one path of a Unix socket. */
struct service {
    const struct descriptor *socket;
    thread_list readers;
    bool is_listening;
};

typedef ARENA_LIST(struct service *) service_list;

/* A core has no table of listeners, but only accepted connections share a port. */
static bool is_server(const struct service *service) {
    return service->is_listening ||
           (service->readers.count > 1 && !service->readers.items[0]->io->is_from_kernel &&
            service->readers.items[0]->io->fd != service->readers.items[1]->io->fd);
}

static service_list find_services(struct wait_graph *graph) {
    struct arena *arena = graph->view->arena;
    struct address_map by_key = {0};
    service_list services = {0};
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++) {
        const struct io_wait *io = thread->io;
        const struct descriptor *socket = io ? &io->descriptor : NULL;
        if (!io || !(socket->type == DESCRIPTOR_TCP ? socket->local_port : socket->is_accepted))
            continue;
        uint64_t key = socket->local_port ?: hash_of_text(socket->local);
        struct service *service = address_map_get(&by_key, key);
        if (!service) {
            service = arena_copy(arena, &(struct service){.socket = socket}, sizeof *service);
            graph->out_of_memory |=
                !address_map_put(&by_key, key, service) || !ARENA_APPEND(arena, &services, service);
        }
        if (service)
            service->is_listening |= io->operation == IO_ACCEPT || socket->is_accepted;
        if (service && io->operation == IO_READ && !thread->resource->finding)
            add_to_list(graph, &service->readers, thread);
    }
    address_map_clear(&by_key);
    return services;
}

static void report_service(struct wait_graph *graph, const struct service *service) {
    size_t count = service->readers.count;
    const struct descriptor *socket = service->socket;
    struct finding *finding = finding_add(
        graph->findings, FINDING_BLOCKED_IO, SEVERITY_NOTE, "%zu %s accepted on %s%s", count,
        plural(count, "thread is reading from a connection",
               "threads are reading from connections"),
        socket->local_port ? graph_text(graph, "port %u", socket->local_port) : socket->local,
        place_phrase(graph, service->readers.items[0]));
    finding->next = "Nothing needs doing, unless these idle clients use up the server's threads.";
    finding_add_threads(finding, service->readers);
    finding_add_evidence(finding, "%s", wait_phrase(graph, service->readers.items[0]));
    for (size_t i = 0; i < count; i++)
        service->readers.items[i]->resource->finding = finding;
}

static int by_waiters(const void *left, const void *right) {
    const struct resource *a = *(struct resource *const *)left,
                          *b = *(struct resource *const *)right;
    return (a->waiters.count < b->waiters.count) - (a->waiters.count > b->waiters.count)
               ?: (a->number > b->number) - (a->number < b->number);
}

void report_blocked_io(struct wait_graph *graph) {
    ARENA_LIST(struct resource *) notes = {0};
    service_list services = find_services(graph);
    for (size_t i = 0; i < services.count; i++)
        if (services.items[i]->readers.count && is_server(services.items[i]))
            report_service(graph, services.items[i]);
    for (size_t i = 0; i < graph->resources.count; i++) {
        struct resource *resource = graph->resources.items[i];
        if (resource->kind != RESOURCE_IO || resource->finding || is_ordinary(wait_of(resource)))
            continue;
        if (is_suspect(resource))
            report_resource(graph, resource);
        else if (!is_idle_thread(graph, resource->waiters.items[0]))
            graph->out_of_memory |= !ARENA_APPEND(graph->view->arena, &notes, resource);
    }
    if (notes.count)
        qsort(notes.items, notes.count, sizeof(void *), by_waiters);
    for (size_t i = 0; i < MIN(notes.count, MOST_NOTES); i++)
        report_resource(graph, notes.items[i]);
}

struct watch {
    const struct thread_stack *thread;
    struct schedule schedule;
};

static struct schedule schedule_of(struct wait_graph *graph, const struct thread_stack *thread) {
    AUTO_CLOSE int file =
        procfs_open_schedule(process_directory(graph->view->memory.target), thread->nid);
    struct schedule schedule;
    procfs_read_schedule(file, &schedule);
    return schedule;
}

/* A parked virtual thread has no account of its turns, so its socket must tell. */
static bool socket_has_moved(struct wait_graph *graph, struct descriptor_reader *reader,
                             const struct io_wait *io) {
    const struct descriptor *before = &io->descriptor;
    struct descriptor now;
    return io->is_from_kernel &&
           (!descriptor_read(reader, graph->threads[0].nid, io->fd, false, &now) ||
            now.inode != before->inode ||
            (now.local && now.is_connecting != before->is_connecting) ||
            (now.has_queues && now.send_queue != before->send_queue));
}

static bool is_parked(const struct thread_stack *thread) {
    return acting_thread(thread)->state_detail == DETAIL_PARKING;
}

static bool has_gone_on(struct wait_graph *graph, const struct watch *watch) {
    return watch->thread && !is_parked(watch->thread) &&
           (!same_schedule(watch->schedule, schedule_of(graph, watch->thread)) ||
            !is_still_in_call(graph, watch->thread));
}

static void dismiss(struct watch *watch) {
    struct finding *finding = watch->thread->resource->finding;
    finding->severity = SEVERITY_NOTE;
    finding_add_evidence(finding, "%s went on within moments of the dump",
                         finding->threads.count > 1 ? "the first of them" : "it");
    watch->thread = NULL;
}

void confirm_blocked_io(struct wait_graph *graph) {
    struct watch watches[MOST_WATCHED];
    size_t count = 0;
    for (size_t i = 0; i < graph->resources.count && count < MOST_WATCHED; i++) {
        const struct resource *resource = graph->resources.items[i];
        const struct finding *finding = resource->finding;
        if (finding && finding->kind == FINDING_BLOCKED_IO &&
            finding->severity == SEVERITY_SUSPECT && debuggee_runs(graph->debuggee))
            watches[count++].thread = resource->waiters.items[0];
    }
    /* The first check waits for a thread that was stopped to be back in its call. */
    for (size_t i = 0; i < count; i++) {
        if (is_parked(watches[i].thread))
            continue;
        if (is_still_in_call(graph, watches[i].thread))
            watches[i].schedule = schedule_of(graph, watches[i].thread);
        else
            dismiss(&watches[i]);
    }
    uint64_t until_us = monotonic_us() + WATCH_US;
    for (bool goes_on = count; goes_on && monotonic_us() < until_us;) {
        usleep(WATCH_INTERVAL_US);
        goes_on = false;
        for (size_t i = 0; i < count; i++) {
            if (has_gone_on(graph, &watches[i]))
                dismiss(&watches[i]);
            goes_on |= watches[i].thread != NULL;
        }
    }
    if (!count)
        return;
    struct descriptor_reader reader = new_descriptor_reader(graph);
    for (size_t i = 0; i < count; i++)
        if (watches[i].thread && is_parked(watches[i].thread) &&
            socket_has_moved(graph, &reader, watches[i].thread->io))
            dismiss(&watches[i]);
}
