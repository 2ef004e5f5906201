/* What the JDK's own frames and objects know of a descriptor. A core has nothing else. */
#include "analysis/io/io_parts.h"
#include "base/text.h"
#include "hotspot/objects/objects.h"

/* The frames from a park or a native method to the stream that called it. */
#define MOST_FRAMES 16
#define MOST_PATH_BYTES 108
#define JAVA_IPV4 1 /* InetAddress.IPv4 */

static bool is_io_class(const char *name) {
    return starts_with(name, "sun/nio/ch/") || starts_with(name, "java/net/") ||
           starts_with(name, "java/io/File") || starts_with(name, "java/io/RandomAccessFile");
}

static bool is_parking_class(const char *name) {
    return starts_with(name, "jdk/internal/") || starts_with(name, "java/lang/VirtualThread") ||
           starts_with(name, "java/lang/System$") ||
           starts_with(name, "java/util/concurrent/locks/LockSupport");
}

enum io_operation java_io_operation(const struct thread_stack *thread) {
    static const struct {
        const char *part;
        enum io_operation operation;
    } VERBS[] = {{"connect", IO_CONNECT}, {"accept", IO_ACCEPT},    {"read", IO_READ},
                 {"receive", IO_READ},    {"peek", IO_READ},        {"write", IO_WRITE},
                 {"send", IO_WRITE},      {"transferTo", IO_WRITE}, {"lock0", IO_LOCK}};
    for (size_t i = 0, depth = 0; i < thread->frame_count && depth < MOST_FRAMES; i++) {
        const struct java_method *method = thread->frames[i].site->method;
        depth += method != NULL;
        if (!method || is_parking_class(method->class_name))
            continue;
        if (!is_io_class(method->class_name) || strstr(method->class_name, "Selector"))
            break;
        for (size_t j = 0; j < COUNT_OF(VERBS); j++)
            if (strcasestr(method->method_name, VERBS[j].part))
                return VERBS[j].operation;
    }
    return IO_NONE;
}

static bool read_bytes(struct view *view, uint64_t array, void *bytes, size_t size) {
    uint64_t klass = array ? object_class(view, array) : 0;
    return is_class(view, klass) && class_is_array(view, klass) &&
           array_length(view, array) == size &&
           memory_read(&view->memory, array + array_header_size(view, klass), bytes, size);
}

/* Of an InetAddress. */
static const char *host_and_port(struct view *view, uint64_t address, int64_t port) {
    uint8_t bytes[16];
    uint64_t holder = object_at(view, address, "holder");
    if (port <= 0 || port > UINT16_MAX)
        return NULL;
    if (number_at(view, holder, "family") == JAVA_IPV4) {
        uint32_t number = htobe32((uint32_t)number_at(view, holder, "address"));
        return endpoint_text(view->arena, &number, sizeof number, (unsigned)port);
    }
    return read_bytes(view, object_at(view, object_at(view, address, "holder6"), "ipaddress"),
                      bytes, sizeof bytes)
               ? endpoint_text(view->arena, bytes, sizeof bytes, (unsigned)port)
               : NULL;
}

/* Of an InetSocketAddress or a UnixDomainSocketAddress. */
static const char *socket_address(struct view *view, uint64_t address, struct descriptor *socket) {
    uint64_t holder = object_at(view, address, "holder"), path = object_at(view, address, "path");
    if (!path)
        return host_and_port(view, object_at(view, holder, "addr"),
                             number_at(view, holder, "port"));
    char name[MOST_PATH_BYTES];
    uint64_t bytes = object_at(view, path, "path"), size = bytes ? array_length(view, bytes) : 0;
    socket->type = DESCRIPTOR_UNIX;
    return size && size <= sizeof name && read_bytes(view, bytes, name, size)
               ? text_from_utf8(view->arena, name, size)
               : NULL;
}

static void describe_channel(struct view *view, uint64_t channel, struct descriptor *socket) {
    uint64_t local = object_at(view, channel, "localAddress");
    socket->local = socket_address(view, local, socket);
    socket->peer = socket_address(view, object_at(view, channel, "remoteAddress"), socket);
    socket->local_port = (unsigned)number_at(view, object_at(view, local, "holder"), "port");
    socket->is_accepted = socket->type == DESCRIPTOR_UNIX && socket->local && !socket->peer;
}

/* A SocketImpl has one address: its own if it listens, and else its peer's. */
static void describe_socket(struct view *view, uint64_t impl, struct io_wait *io) {
    struct descriptor *socket = &io->descriptor;
    uint64_t address = object_at(view, impl, "address");
    int64_t port = number_at(view, impl, "localport");
    socket->local_port = (unsigned)port;
    if (io->operation == IO_ACCEPT)
        socket->local = host_and_port(view, address, port);
    else
        socket->peer = host_and_port(view, address, number_at(view, impl, "port"));
}

static void describe_old_datagram_socket(struct view *view, uint64_t impl,
                                         struct descriptor *socket) {
    socket->local_port = (unsigned)number_at(view, impl, "localPort");
    socket->peer = host_and_port(view, object_at(view, impl, "connectedAddress"),
                                 number_at(view, impl, "connectedPort"));
}

static bool describe_object_as_io(struct view *view, uint64_t object, uint64_t klass,
                                  struct io_wait *io) {
    struct descriptor *descriptor = &io->descriptor;
    const char *name = class_name(view, klass) ?: "";
    if (starts_with(name, "java/net/Socket") && ends_with(name, "putStream")) { /* to JDK 12 */
        object = object_at(view, object, "impl") ?: object;
        klass = object_class(view, object);
    }
    uint64_t holder = object_at(view, object, "fd");
    if (!holder)
        return false;
    if (class_ancestor_named(view, klass, "java/net/SocketImpl")) {
        descriptor->type = DESCRIPTOR_TCP;
        describe_socket(view, object, io);
    } else if (class_ancestor_named(view, klass, "java/net/DatagramSocketImpl")) {
        descriptor->type = DESCRIPTOR_UDP;
        describe_old_datagram_socket(view, object, descriptor);
    } else if (ends_with(name, "SocketChannelImpl") || ends_with(name, "DatagramChannelImpl")) {
        descriptor->type = strstr(name, "Datagram") ? DESCRIPTOR_UDP : DESCRIPTOR_TCP;
        describe_channel(view, object, descriptor);
    } else if (ends_with(name, "SourceChannelImpl") || ends_with(name, "SinkChannelImpl")) {
        descriptor->type = DESCRIPTOR_PIPE;
    } else if (is_io_class(name) && is_read(object_get(view, word_of(object), "path"))) {
        uint64_t path = object_at(view, object, "path");
        descriptor->path = path ? string_text(view, path) : NULL;
    } else {
        return false;
    }
    struct word fd = object_get(view, word_of(holder), "fd");
    io->fd = (int)fd.value;
    return is_read(fd);
}

bool java_io_describe(struct wait_graph *graph, const struct thread_stack *thread,
                      struct io_wait *io) {
    frame_object_list objects = frame_objects(graph, thread);
    bool has_closed = false;
    for (size_t i = 0; i < objects.count; i++) {
        const struct frame_object *object = &objects.items[i];
        const struct java_method *method = object->frame->site->method;
        struct io_wait found = {.operation = io->operation};
        /* With a number to check it by, an object of the application's frames will do too. */
        bool is_of_jdk = method && is_io_class(method->class_name);
        if ((!is_of_jdk && io->fd < 0) ||
            !describe_object_as_io(graph->view, object->address, object->klass, &found))
            continue;
        /* A transfer has two ends, and without a number a file may be the wrong one. */
        if (io->fd < 0 && found.descriptor.path && starts_with(method->method_name, "transfer"))
            continue;
        if (found.fd >= 0 && (io->fd < 0 || found.fd == io->fd)) {
            *io = found;
            return true;
        }
        if (found.fd < 0 && is_of_jdk && !has_closed) {
            has_closed = true;
            io->descriptor = found.descriptor;
        }
    }
    return io->is_closed = has_closed;
}
