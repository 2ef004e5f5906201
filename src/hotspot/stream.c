#include "hotspot/stream.h"

#define MAX_BYTES 5
#define FIRST_CONTINUATION_BYTE 192

uint8_t stream_byte(struct stream *stream) {
    uint8_t byte = 0;
    stream->failed = stream->failed || !range_size(stream->left) ||
                     !reader_read(stream->memory, stream->left.begin++, &byte, 1);
    return stream->failed ? 0 : byte;
}

uint32_t stream_number(struct stream *stream) {
    uint32_t sum = 0;
    for (unsigned i = 0; i < MAX_BYTES; i++) {
        unsigned byte = stream_byte(stream);
        stream->failed |= byte < stream->excluded_byte;
        sum += (byte - stream->excluded_byte) << (6 * i);
        if (byte < FIRST_CONTINUATION_BYTE)
            break;
    }
    return stream->failed ? 0 : sum;
}

int32_t stream_signed(struct stream *stream) {
    uint32_t zigzag = stream_number(stream);
    return (int32_t)((zigzag >> 1) ^ -(zigzag & 1));
}
