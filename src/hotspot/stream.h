/* HotSpot's compressed streams of numbers (unsigned5.hpp), read from the target within bounds. */
#pragma once

#include "base/reader.h"
#include "base/util.h"

struct stream {
    struct reader memory;
    struct range left;
    unsigned excluded_byte; /* see struct vm_quirks */
    bool failed;            /* stays set; reads then give zeros */
};

uint8_t stream_byte(struct stream *stream);
uint32_t stream_number(struct stream *stream);
int32_t stream_signed(struct stream *stream);
