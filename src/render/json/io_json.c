#include "render/json/io_json.h"

#include "analysis/io/io.h"

void json_descriptor_members(yajl_gen json, int fd, const struct descriptor *descriptor) {
    if (fd >= 0)
        json_number(json, "fd", fd);
    json_string(json, "type", descriptor_type_name(descriptor->type));
    json_string(json, "path", descriptor->path);
    json_string(json, "local", descriptor->local);
    json_positive(json, "local_port", descriptor->local_port);
    json_string(json, "peer", descriptor->peer);
    if (descriptor->has_queues) {
        json_number(json, "send_queue", descriptor->send_queue);
        json_number(json, "receive_queue", descriptor->receive_queue);
    }
    json_flag(json, "listening", descriptor->is_listening);
}

void json_io_wait(yajl_gen json, const struct io_wait *io) {
    if (!io)
        return;
    JSON_OBJECT (json, "io") {
        json_string(json, "operation", io_operation_name(io->operation));
        json_descriptor_members(json, io->fd, &io->descriptor);
        json_positive(json, "other_pid", io->other.pid);
        json_string(json, "other_name", io->other.name);
        json_flag(json, "closed", io->is_closed);
    }
}
