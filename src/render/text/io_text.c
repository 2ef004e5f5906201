#include "render/text/io_text.h"

#include "analysis/io/io.h"

void write_io_wait(struct writer *out, const struct io_wait *io) {
    if (!io || io->fd < 0)
        return;
    const struct descriptor *descriptor = &io->descriptor;
    write_format(out, " (fd %d", io->fd);
    bool is_standard = descriptor->path && io->fd <= STDERR_FILENO;
    if (is_standard || descriptor->type)
        write_format(out, ", %s",
                     is_standard ? descriptor->path : descriptor_type_name(descriptor->type));
    if (descriptor->local && descriptor->peer)
        write_format(out, " %s -> %s", descriptor->local, descriptor->peer);
    if (descriptor->has_queues)
        write_format(out, ", %" PRIu32 " bytes to send, %" PRIu32 " to read",
                     descriptor->send_queue, descriptor->receive_queue);
    if (io->other.pid)
        write_format(out, ", %s by process %d (%s)", io->operation == IO_LOCK ? "held" : "read",
                     io->other.pid, io->other.name);
    write_literal(out, io->is_closed ? ", closed)" : ")");
}
