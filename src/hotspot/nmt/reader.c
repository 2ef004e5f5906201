#include "hotspot/nmt/reader.h"

#include "native/symbols.h"

struct range nmt_symbol(const struct nmt_reader *reader, const char *linker_name) {
    return module_find_extent(reader->view->jvm->libjvm, linker_name);
}

static void read_or_clear(struct nmt_reader *reader, uint64_t address, void *buffer, size_t size) {
    if (memory_read(&reader->memory, address, buffer, size))
        return;
    memset(buffer, 0, size);
    reader->failed = true;
}

uint64_t nmt_word(struct nmt_reader *reader, uint64_t address) {
    uint64_t value;
    read_or_clear(reader, address, &value, sizeof value);
    return value;
}

uint32_t nmt_int(struct nmt_reader *reader, uint64_t address) {
    uint32_t value;
    read_or_clear(reader, address, &value, sizeof value);
    return value;
}

struct nmt_counter nmt_counter_at(struct nmt_reader *reader, uint64_t address) {
    struct nmt_counter counter = {0};
    read_or_clear(reader, address, &counter, reader->counter_size);
    reader->failed |=
        (counter.count | counter.size | counter.peak_count | counter.peak_size) >= NMT_MAX_BYTES;
    return counter;
}

struct nmt_mmap nmt_mmap_at(struct nmt_reader *reader, uint64_t address) {
    struct nmt_mmap mmap = {0};
    read_or_clear(reader, address, &mmap, reader->mmap_size);
    reader->failed |= (mmap.reserved | mmap.committed | mmap.peak) >= NMT_MAX_BYTES;
    return mmap;
}

struct nmt_stack nmt_stack_at(struct nmt_reader *reader, uint64_t address) {
    struct nmt_stack stack;
    read_or_clear(reader, address, &stack, sizeof stack);
    for (size_t i = 1; i < NMT_STACK_DEPTH; i++)
        if (!stack.pcs[i - 1])
            stack.pcs[i] = 0;
    return stack;
}

/* A tag is an int in old releases and a byte in new ones, so its first byte serves both. */
struct nmt_category *nmt_category_at(struct nmt_reader *reader, uint64_t address) {
    uint8_t tag;
    read_or_clear(reader, address, &tag, sizeof tag);
    if (tag < reader->nmt->category_count)
        return &reader->nmt->categories[tag];
    reader->failed = true;
    return reader->nmt->by_role[NMT_NONE];
}

void nmt_reader_refresh(struct nmt_reader *reader) {
    memory_deinit(&reader->memory);
    reader->memory = (struct memory){.target = reader->view->memory.target};
    reader->failed = false;
}
