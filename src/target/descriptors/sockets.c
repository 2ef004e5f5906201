/*
 * No table is indexed by a TCP or UDP socket's inode, so each is read whole. sock_diag is several
 * times as fast as /proc/net and tells more, but it sees only our own network namespace.
 */
#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/text.h"
#include "target/descriptors/descriptors.h"

#define PORT_COUNT 65536
#define FIRST_SYN_TIMEOUT_MS 1000U /* TCP_TIMEOUT_INIT in include/net/tcp.h */

struct table {
    const char *protocol; /* as the attribute system.sockprotoname begins */
    const char *file;
    enum descriptor_type type;
    uint8_t family;
};

static const struct table TABLES[] = {
    {"TCPv6", "net/tcp6", DESCRIPTOR_TCP, AF_INET6}, {"TCP", "net/tcp", DESCRIPTOR_TCP, AF_INET},
    {"UDPv6", "net/udp6", DESCRIPTOR_UDP, AF_INET6}, {"UDP", "net/udp", DESCRIPTOR_UDP, AF_INET},
    {"UNIX", "net/unix", DESCRIPTOR_UNIX, AF_UNIX},
};

struct socket_entry {
    uint64_t inode;
    const struct table *table;
    const char *path;
    struct inet_diag_msg facts; /* /proc/net is translated into this */
};

const char *endpoint_text(struct arena *arena, const void *address, size_t size, unsigned port) {
    static const uint8_t MAPPED[12] = {[10] = 0xff, 0xff};
    char host[INET6_ADDRSTRLEN] = "";
    bool is_mapped = size > sizeof MAPPED && memcmp(address, MAPPED, sizeof MAPPED) == 0;
    bool is_short = is_mapped || size == sizeof(struct in_addr);
    inet_ntop(is_short ? AF_INET : AF_INET6, (const char *)address + is_mapped * sizeof MAPPED,
              host, sizeof host);
    return arena_printf(arena, is_short ? "%s:%u" : "[%s]:%u", host, port);
}

static void add_entry(struct descriptor_reader *reader, struct socket_entry entry) {
    unsigned port = ntohs(entry.facts.id.idiag_sport);
    if (entry.table->type == DESCRIPTOR_TCP && entry.facts.idiag_state == TCP_LISTEN)
        reader->listening_ports[port / 8] |= (uint8_t)(1 << port % 8);
    if (entry.inode)
        (void)ARENA_APPEND(reader->arena, &reader->sockets, entry);
}

/* A socket on which the answer can be read, or -1. */
static int ask_kernel(const void *request, size_t size, uint16_t flags) {
    struct nlmsghdr header = {(uint32_t)NLMSG_LENGTH(size), SOCK_DIAG_BY_FAMILY,
                              .nlmsg_flags = NLM_F_REQUEST | flags};
    char message[NLMSG_SPACE(sizeof(struct inet_diag_req_v2))];
    memcpy(message, &header, sizeof header);
    memcpy(message + NLMSG_HDRLEN, request, size);
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (fd >= 0 && send(fd, message, header.nlmsg_len, 0) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

union answer {
    struct nlmsghdr first;
    char bytes[32 * KIB];
};

/* False if the kernel has no sock_diag for it. */
static bool dump_table(struct descriptor_reader *reader, const struct table *table,
                       bool only_listens, uint64_t until_us) {
    struct inet_diag_req_v2 request = {
        table->family, table->type == DESCRIPTOR_TCP ? IPPROTO_TCP : IPPROTO_UDP,
        .idiag_states =
            only_listens ? 1U << TCP_LISTEN : (2U << TCP_CLOSING) - 1 - (1U << TCP_TIME_WAIT)};
    AUTO_CLOSE int fd = ask_kernel(&request, sizeof request, NLM_F_DUMP);
    union answer answer;
    size_t count = 0;
    for (ssize_t left; own_cpu_us() < until_us && (left = recv(fd, &answer, sizeof answer, 0)) > 0;)
        for (struct nlmsghdr *each = &answer.first; NLMSG_OK(each, left);
             each = NLMSG_NEXT(each, left), count++) {
            const struct inet_diag_msg *facts = NLMSG_DATA(each);
            if (each->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return count;
            add_entry(reader, (struct socket_entry){facts->idiag_inode, table, .facts = *facts});
        }
    return count;
}

/* Each number is followed by one separator. */
static uint32_t next_number(char **text, int base) {
    uint32_t number = (uint32_t)strtoul(*text, text, base);
    *text += **text != '\0';
    return number;
}

/* The address is in words of eight digits, each as it lies in memory. */
static uint16_t next_endpoint(char **text, uint32_t address[4]) {
    for (size_t i = 0; i < 4 && strcspn(*text, ":") >= 8; i++, *text += 8) {
        char digits[9] = "";
        address[i] = (uint32_t)strtoul(memcpy(digits, *text, 8), NULL, 16);
    }
    *text += **text != '\0';
    return htons((uint16_t)next_number(text, 16));
}

/* SLOT: LOCAL PEER STATE SEND:RECEIVE TIMER:TICKS RETRANSMITS UID PROBES INODE */
static void parse_inet_line(char *line, struct socket_entry *entry) {
    struct inet_diag_msg *facts = &entry->facts;
    next_number(&line, 10);
    line += strspn(line, " ");
    facts->id.idiag_sport = next_endpoint(&line, facts->id.idiag_src);
    facts->id.idiag_dport = next_endpoint(&line, facts->id.idiag_dst);
    facts->idiag_state = (uint8_t)next_number(&line, 16);
    facts->idiag_wqueue = next_number(&line, 16);
    facts->idiag_rqueue = next_number(&line, 16);
    facts->idiag_timer = (uint8_t)next_number(&line, 16);
    facts->idiag_expires = next_number(&line, 16) * (uint32_t)(1000 / sysconf(_SC_CLK_TCK));
    facts->idiag_retrans = (uint8_t)next_number(&line, 16);
    next_number(&line, 10);
    next_number(&line, 10);
    entry->inode = next_number(&line, 10);
}

/* ADDRESS: REFERENCES PROTOCOL FLAGS TYPE STATE INODE [PATH] */
static void parse_unix_line(char *line, struct socket_entry *entry, struct arena *arena) {
    const uint32_t accepts = 1 << 16, connected = 3;
    uint32_t fields[6];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = next_number(&line, 16);
    entry->facts.idiag_state = fields[3] & accepts      ? TCP_LISTEN
                               : fields[5] == connected ? TCP_ESTABLISHED
                                                        : TCP_CLOSE;
    entry->inode = next_number(&line, 10);
    entry->path = *line ? text_from_utf8(arena, line, strcspn(line, "\n")) : NULL;
}

static void parse_table(struct descriptor_reader *reader, int thread_id, const struct table *table,
                        bool only_listens, uint64_t until_us) {
    AUTO_FCLOSE FILE *stream = procfs_open_stream(reader->process, thread_id, table->file);
    char line[512];
    bool has_heading = stream && fgets(line, sizeof line, stream);
    while (has_heading && own_cpu_us() < until_us && fgets(line, sizeof line, stream)) {
        struct socket_entry entry = {.table = table};
        if (table->type == DESCRIPTOR_UNIX)
            parse_unix_line(line, &entry, reader->arena);
        else
            parse_inet_line(line, &entry);
        if (only_listens && entry.facts.idiag_state != TCP_LISTEN)
            return; /* those come first */
        add_entry(reader, entry);
    }
}

static bool shares_our_network(int process, int thread_id) {
    char link[64], our_link[64];
    struct stat ours, theirs;
    (void)snprintf(link, sizeof link, "task/%d/ns/net", thread_id);
    (void)snprintf(our_link, sizeof our_link, "/proc/self/task/%d/ns/net", gettid());
    return stat(our_link, &ours) == 0 && fstatat(process, link, &theirs, 0) == 0 &&
           ours.st_ino == theirs.st_ino;
}

static void read_table(struct descriptor_reader *reader, int thread_id, const struct table *table,
                       bool only_listens) {
    unsigned parts = (only_listens ? 1U : 3U) << 2 * (table - TABLES);
    uint64_t until_us = own_cpu_us() + reader->allowance_us;
    reader->listening_ports = reader->listening_ports ?: arena_alloc(reader->arena, PORT_COUNT / 8);
    if ((reader->tables_read & parts) == parts || !reader->listening_ports)
        return;
    reader->tables_read |= parts;
    if (table->type == DESCRIPTOR_UNIX || !shares_our_network(reader->process, thread_id) ||
        !dump_table(reader, table, only_listens, until_us))
        parse_table(reader, thread_id, table, only_listens, until_us);
    if (reader->sockets.count)
        sort_by_address(reader->sockets.items, reader->sockets.count, sizeof(struct socket_entry));
    reader->allowance_us = until_us - MIN(until_us, own_cpu_us());
}

static const struct socket_entry *find_entry(const struct descriptor_reader *reader,
                                             uint64_t inode) {
    const struct socket_entry *entry =
        find_at_or_before(reader->sockets.items, reader->sockets.count, sizeof *entry, inode);
    return entry && entry->inode == inode ? entry : NULL;
}

/* An abstract name begins with a NUL, which is written as @ as /proc does. */
static const char *unix_name(struct arena *arena, const char *name, size_t size) {
    return name[0] ? text_from_utf8(arena, name, strnlen(name, size))
                   : arena_printf(arena, "@%s",
                                  text_from_utf8(arena, name + 1, strnlen(name + 1, size - 1)));
}

/* It can be asked for by its inode. False if it is of another namespace. */
static bool query_unix(struct arena *arena, struct descriptor *socket, uint32_t *peer) {
    struct unix_diag_req request = {AF_UNIX, .udiag_ino = (uint32_t)socket->inode,
                                    .udiag_show =
                                        UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_RQLEN,
                                    .udiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    AUTO_CLOSE int fd = ask_kernel(&request, sizeof request, 0);
    union answer answer;
    struct unix_diag_msg *facts = NLMSG_DATA(&answer.first);
    ssize_t left = recv(fd, &answer, sizeof answer, 0) - (ssize_t)NLMSG_LENGTH(sizeof *facts);
    if (left < 0 || answer.first.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return false;
    socket->is_listening = facts->udiag_state == TCP_LISTEN;
    for (struct rtattr *each = (void *)(facts + 1); RTA_OK(each, left);
         each = RTA_NEXT(each, left)) {
        const struct unix_diag_rqlen *queues = RTA_DATA(each);
        if (each->rta_type == UNIX_DIAG_NAME && RTA_PAYLOAD(each))
            socket->local = unix_name(arena, RTA_DATA(each), RTA_PAYLOAD(each));
        if (each->rta_type == UNIX_DIAG_PEER)
            memcpy(peer, RTA_DATA(each), sizeof *peer);
        if (each->rta_type == UNIX_DIAG_RQLEN) {
            socket->has_queues = !socket->is_listening;
            socket->receive_queue = queues->udiag_rqueue;
            socket->send_queue = queues->udiag_wqueue;
        }
    }
    socket->is_accepted = socket->local && facts->udiag_state == TCP_ESTABLISHED;
    return true;
}

static bool describe_unix(struct arena *arena, struct descriptor *socket) {
    uint32_t peer_inode = 0;
    if (!query_unix(arena, socket, &peer_inode))
        return false;
    struct descriptor peer = {.inode = peer_inode};
    if (peer_inode && query_unix(arena, &peer, &peer_inode))
        socket->peer = peer.local;
    return true;
}

static void describe_entry(struct descriptor_reader *reader, const struct socket_entry *entry,
                           struct descriptor *socket) {
    const struct inet_diag_msg *facts = &entry->facts;
    size_t size =
        entry->table->family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    unsigned port = ntohs(facts->id.idiag_sport), peer_port = ntohs(facts->id.idiag_dport);
    socket->type = entry->table->type;
    socket->is_listening = facts->idiag_state == TCP_LISTEN;
    if (socket->type == DESCRIPTOR_UNIX) {
        socket->local = entry->path;
        socket->is_accepted = entry->path && facts->idiag_state == TCP_ESTABLISHED;
        return;
    }
    socket->local = endpoint_text(reader->arena, facts->id.idiag_src, size, port);
    socket->local_port = port;
    if (peer_port)
        socket->peer = endpoint_text(reader->arena, facts->id.idiag_dst, size, peer_port);
    socket->is_closed_by_peer = facts->idiag_state == TCP_CLOSE_WAIT;
    socket->is_connecting = facts->idiag_state == TCP_SYN_SENT;
    socket->is_accepted = socket->type == DESCRIPTOR_TCP && peer_port &&
                          reader->listening_ports[port / 8] >> port % 8 & 1;
    /* Those of the other states count connections or the SYN, and not bytes. */
    socket->has_queues = !socket->is_listening && !socket->is_connecting;
    socket->send_queue = facts->idiag_wqueue;
    socket->receive_queue = facts->idiag_rqueue;
    if (socket->is_connecting && facts->idiag_timer)
        socket->unanswered_ms =
            FIRST_SYN_TIMEOUT_MS -
            (facts->idiag_retrans ? 0 : MIN(facts->idiag_expires, FIRST_SYN_TIMEOUT_MS));
}

static const struct table *table_of(int process, const char *link) {
    char path[128], protocol[32] = "";
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d/%s", process, link);
    if (getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0)
        for (const struct table *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++)
            if (starts_with(protocol, table->protocol))
                return table;
    return NULL;
}

void socket_describe(struct descriptor_reader *reader, int thread_id, const char *link,
                     bool only_listens, struct descriptor *socket) {
    const struct socket_entry *entry = find_entry(reader, socket->inode);
    const struct table *table = entry ? NULL : table_of(reader->process, link);
    if (table) {
        socket->type = table->type;
        if (table->type == DESCRIPTOR_UNIX && describe_unix(reader->arena, socket))
            return;
        read_table(reader, thread_id, table, only_listens && table->type == DESCRIPTOR_TCP);
        entry = find_entry(reader, socket->inode);
    }
    if (entry)
        describe_entry(reader, entry, socket);
}
