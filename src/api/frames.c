#include "api/api.h"
#include "locate/kind_names.h"

jhsdb_frame_kind_t jhsdb_frame_kind(const jhsdb_frame *frame) {
    switch (frame->site->kind) {
        PUBLISHED(FRAME_INTERPRETED);
        PUBLISHED(FRAME_COMPILED);
        PUBLISHED(FRAME_INLINED);
        PUBLISHED(FRAME_STUB);
        PUBLISHED(FRAME_NATIVE);
        PUBLISHED(FRAME_SIGNAL);
    case FRAME_JAVA:
    case FRAME_KERNEL: /* a capture does not ask for them */
    case FRAME_UNKNOWN:
        break;
    }
    return JHSDB_FRAME_UNKNOWN;
}

const char *jhsdb_frame_kind_name(const jhsdb_frame *frame) {
    return frame_kind_name(frame->site->kind);
}

uint64_t jhsdb_frame_pc(const jhsdb_frame *frame) {
    return frame->pc;
}

const char *jhsdb_frame_name(const jhsdb_frame *frame) {
    return frame->site->name;
}

const char *jhsdb_frame_module(const jhsdb_frame *frame) {
    return frame->site->module;
}

const char *jhsdb_frame_file(const jhsdb_frame *frame) {
    return frame->site->file;
}

int jhsdb_frame_line(const jhsdb_frame *frame) {
    return frame->site->line;
}

bool jhsdb_frame_is_guessed(const jhsdb_frame *frame) {
    return frame->guessed;
}

bool jhsdb_frame_is_approximate(const jhsdb_frame *frame) {
    return frame->approximate;
}
