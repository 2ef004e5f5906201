/*
 * The roots in the VM's OopStorages (oopStorageSet.hpp). vmStructs exports only two, so they are
 * found by their shape: libjvm's variables point to each, and each of its blocks points back to it.
 */
#include "graph/jvm/root_search.h"
#include "hotspot/layout/root_layout.h"
#include "hotspot/objects/objects.h"

#define MAX_STORAGES 64
#define MAX_BLOCKS (16 * MIB)
#define MAX_VARIABLE_BYTES (64 * MIB)

static void offer_global(struct root_search *search, struct graph_root like, uint64_t word) {
    if (may_be_reference(search->view, word))
        like.object = object_now(search->view, word);
    offer_root(search, like);
}

/* Its array may be newer than our list of mappings. A mapped file is not paged in for a guess. */
static bool may_be_array(const struct target *target, uint64_t address) {
    const struct mapping *mapping = target_mapping_at(target, address);
    return address && address % WORD == 0 && (!mapping || !mapping->path || mapping->writable);
}

/* It reads past the cache, since most candidates are something else. */
static bool is_storage(struct target *target, uint64_t address) {
    struct storage_head head;
    struct {
        struct storage_array array;
        uint64_t first;
    } blocks;
    uint64_t owner;
    const struct mapping *mapping = address % WORD ? NULL : target_mapping_at(target, address);
    return mapping && mapping->writable && !mapping->executable &&
           target_read(target, address, &head, sizeof head) && head.name &&
           may_be_array(target, head.blocks) &&
           target_read(target, head.blocks, &blocks, sizeof blocks) && blocks.array.count &&
           blocks.array.count <= MIN(blocks.array.capacity, MAX_BLOCKS) &&
           target_read(target, blocks.first + offsetof(struct storage_block, owner), &owner,
                       WORD) &&
           owner == address;
}

struct storages {
    uint64_t items[MAX_STORAGES];
    size_t count;
};

static void search_variables(struct view *view, struct range range, struct storages *found) {
    uint64_t words[4 * KIB / WORD], previous = 0;
    for (uint64_t page = range.begin; page < MIN(range.end, range.begin + MAX_VARIABLE_BYTES);
         page += sizeof words) {
        if (!target_read(view->memory.target, page, words, sizeof words))
            continue;
        for (size_t i = 0; i < COUNT_OF(words) && found->count < MAX_STORAGES; i++) {
            size_t known = 0;
            if (words[i] < 4 * KIB || words[i] == previous ||
                range_contains(view->jvm->libjvm->range, words[i]))
                continue;
            previous = words[i];
            while (known < found->count && found->items[known] != words[i])
                known++;
            if (known == found->count && is_storage(view->memory.target, words[i]))
                found->items[found->count++] = words[i];
        }
    }
}

static bool offer_storage(struct root_search *search, uint64_t address) {
    struct view *view = search->view;
    struct storage_head head;
    struct storage_array array;
    if (!memory_read(&view->memory, address, &head, sizeof head) ||
        !memory_read(&view->memory, head.blocks, &array, sizeof array))
        return false;
    struct graph_root like = {
        .kind = ROOT_VM, .holder = view_string(view, head.name, view->arena), .frame = SIZE_MAX};
    if (address == view_pointer(view, 0, handle_layout_of(view->layout)->globals))
        like.kind = ROOT_JNI_GLOBAL;
    else if (strcasestr(like.holder ?: "", "weak"))
        like.kind = ROOT_WEAK;
    if (root_strength(like.kind) > search->weakest)
        return true;
    for (uint64_t i = 0; i < array.count && !search->is_ended; i++) {
        struct storage_block block;
        uint64_t at = memory_pointer(&view->memory, head.blocks + sizeof array + i * WORD);
        if (!memory_read(&view->memory, at, &block, sizeof block) || block.owner != address)
            return false;
        for (size_t slot = 0; slot < COUNT_OF(block.slots); slot++)
            if (block.used >> slot & 1 && !is_null_reference(view, block.slots[slot]))
                offer_global(search, like, block.slots[slot]);
    }
    return true;
}

void offer_storage_roots(struct root_search *search) {
    struct view *view = search->view;
    const struct handle_layout *layout = handle_layout_of(view->layout);
    if (!layout->storage.size) {
        offer_handle_blocks(search, view_pointer(view, 0, layout->globals),
                            (struct graph_root){.kind = ROOT_JNI_GLOBAL, .frame = SIZE_MAX},
                            offer_global);
        return;
    }
    struct storages found = {0};
    const struct target *target = view->memory.target;
    struct range library = view->jvm->libjvm->range;
    for (size_t i = 0; i < target->mappings.count; i++) {
        struct range mapped = target->mappings.items[i].range;
        if (target->mappings.items[i].writable)
            search_variables(
                view,
                (struct range){MAX(mapped.begin, library.begin), MIN(mapped.end, library.end)},
                &found);
    }
    bool is_whole = found.count;
    for (size_t i = 0; i < found.count; i++)
        is_whole &= offer_storage(search, found.items[i]);
    if (!is_whole)
        search->missing = "some of the VM's own references";
}
