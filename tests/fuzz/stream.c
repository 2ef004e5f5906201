/* The input is one of HotSpot's compressed streams: plain numbers, or a line table. */
#include "hotspot/stream.h"
#include "fuzz.h"
#include "hotspot/classes/methods.h"

#define MAX_NUMBER_BYTES 5

static void read_numbers(struct stream stream) {
    while (!stream.failed) {
        uint64_t before = stream.left.begin;
        uint32_t number = stream_number(&stream);
        uint64_t used = stream.left.begin - before;
        assert(stream.failed ? number == 0 : used >= 1);
        assert(used <= MAX_NUMBER_BYTES && stream.left.begin <= stream.left.end);
    }
}

/* As HotSpot's UNSIGNED5::write_uint does. */
static size_t encode(uint32_t value, unsigned excluded_byte, uint8_t *bytes) {
    const uint32_t low_codes = 192 - excluded_byte, high_codes = 64;
    size_t size = 0;
    for (; value >= low_codes && size < MAX_NUMBER_BYTES - 1; value /= high_codes) {
        value -= low_codes;
        bytes[size++] = (uint8_t)(excluded_byte + low_codes + value % high_codes);
    }
    bytes[size++] = (uint8_t)(excluded_byte + value);
    return size;
}

static void check_round_trip(int32_t value, unsigned excluded_byte) {
    uint8_t bytes[MAX_NUMBER_BYTES];
    uint32_t zigzag = (uint32_t)value << 1 ^ (uint32_t)(value >> 31);
    struct fuzz_memory memory = {.bytes = cursor_over(bytes, encode(zigzag, excluded_byte, bytes))};
    struct stream stream = {fuzz_reader(&memory), fuzz_range(&memory), excluded_byte, false};
    assert(stream_signed(&stream) == value && !stream.failed && !range_size(stream.left));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor input = cursor_over(data, size);
    unsigned excluded_byte = cursor_byte(&input) & 1;
    int32_t number = (int32_t)cursor_number(&input, 4);
    check_round_trip(number, excluded_byte);

    struct fuzz_memory memory = {0x1000, input};
    struct stream stream = {fuzz_reader(&memory), fuzz_range(&memory), excluded_byte, false};
    read_numbers(stream);
    int line = line_table_find(&stream, number);
    assert(line >= 0 && line <= UINT16_MAX);
    return 0;
}
