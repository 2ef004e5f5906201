#include "graph/jvm/roots.h"

#include "base/chain.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/layout/root_layout.h"
#include "hotspot/objects/objects.h"
#include "target/snapshot/snapshot.h"
#include "unwind/walker.h"

#define MAX_HANDLE_BLOCKS 4000000
#define MAX_STORAGES 64
#define MAX_BLOCKS (16 * MIB)
#define MAX_VARIABLE_BYTES (64 * MIB)

struct root_search {
    struct heap_walk *walk;
    struct view *view;
    root_visitor *visit;
    void *context;
    enum strength weakest;
    bool is_ended;
    const char *missing;
    struct zgc_colour stack_colour; /* of the thread in hand, if it is stale */
};

static void offer_root(struct root_search *search, struct graph_root root) {
    root.object = heap_map_address(&search->walk->map, root.object);
    if (root.object && root_strength(root.kind) <= search->weakest && !search->is_ended)
        search->is_ended = !search->visit(search->context, &root);
}

/* A reused chain has stale blocks after the first that is not full (JNIHandleBlock::oops_do). */
static void offer_handle_blocks(struct root_search *search, uint64_t block, struct graph_root like,
                                void (*offer)(struct root_search *, struct graph_root like,
                                              uint64_t word)) {
    struct view *view = search->view;
    const struct handle_layout *layout = handle_layout_of(view->layout);
    uint64_t deleted = view_pointer(view, 0, layout->deleted), outer = 0;
    for (struct chain chain = {0}; block && !search->is_ended;) {
        uint64_t words[HANDLES_PER_BLOCK], used = view_pointer(view, block, layout->used);
        if (!chain_goes_on(&chain, block, MAX_HANDLE_BLOCKS) || used > HANDLES_PER_BLOCK ||
            !memory_read(&view->memory, block, words, sizeof words)) {
            search->missing = "some JNI references";
            return;
        }
        /* A free handle may hold a tagged link to the next (jniHandles.cpp). */
        for (size_t i = 0; i < used; i++)
            if (words[i] && words[i] != deleted && words[i] % WORD == 0)
                offer(search, like, words[i]);
        uint64_t link = block + layout->next.place;
        outer = outer ?: memory_pointer(&view->memory, link + OUTER_BLOCK_AFTER_NEXT * WORD);
        block = used == HANDLES_PER_BLOCK ? memory_pointer(&view->memory, link) : 0;
        if (!block) {
            block = outer;
            outer = 0;
        }
    }
}

/* A snapshot has neither the unused heap nor what is no class, and a wrong guess is no lack of it.
 */
static bool looks_like_object(struct view *view, uint64_t address) {
    struct snapshot *snapshot = view->memory.target->snapshot;
    size_t misses = snapshot ? snapshot->misses : 0;
    bool is_object = is_in_heap(view, address) && is_class(view, object_class(view, address));
    if (snapshot && !is_object)
        snapshot->misses = misses;
    return is_object;
}

/* ZGC updates a stack lazily (zStackWatermark.cpp), so a word may predate a relocation. */
static void offer_word(struct root_search *search, struct graph_root root,
                       struct frame_reference word) {
    struct view *view = search->view;
    uint64_t bits = word.is_narrow ? widen_reference(view, (uint32_t)word.bits) : word.bits;
    uint64_t meanings[MAX_ZGC_MEANINGS] = {bits};
    size_t count = 1;
    if (search->stack_colour.mask && zgc_is_uncoloured(view, bits))
        meanings[0] =
            zgc_resolve(view, bits << search->stack_colour.shift | search->stack_colour.bits);
    else if (zgc_is_uncoloured(view, bits))
        count = word.is_current ? 1 : zgc_meanings(view, bits, meanings);
    else if (may_be_reference(view, bits))
        meanings[0] = object_now(view, bits);
    root.is_guess |= count > 1;
    for (size_t i = 0; i < count; i++) {
        /* A word that is no longer in use keeps a good colour when its object moves. */
        root.object = root.is_guess && uses_zgc(view) && is_in_heap(view, meanings[i])
                          ? zgc_newest_copy(view, meanings[i])
                          : meanings[i];
        if (!root.is_guess || looks_like_object(view, root.object))
            offer_root(search, root);
    }
}

static void offer_local_handle(struct root_search *search, struct graph_root like, uint64_t word) {
    if (may_be_reference(search->view, word))
        offer_word(search, like, (struct frame_reference){.bits = word});
}

static void offer_local_handles(struct root_search *search, const struct thread_stack *thread,
                                uint64_t block) {
    offer_handle_blocks(search, block,
                        (struct graph_root){0, ROOT_JNI_LOCAL, NULL, thread, .frame = SIZE_MAX},
                        offer_local_handle);
}

static void offer_last_walk(struct root_search *search, const struct walker *walker,
                            const struct thread_stack *thread, uint64_t thread_object) {
    offer_root(search,
               (struct graph_root){thread_object, ROOT_THREAD, NULL, thread, .frame = SIZE_MAX});
    for (size_t i = 0; i < walker->references.count; i++) {
        struct frame_reference word = walker->references.items[i];
        if (word.kind == REFERENCE_HANDLES)
            offer_local_handles(search, thread, word.bits);
        else
            offer_word(search,
                       (struct graph_root){0, ROOT_JAVA_FRAME, NULL, thread,
                                           word.frame < thread->frame_count ? word.frame : SIZE_MAX,
                                           .is_guess = word.kind == REFERENCE_GUESSED},
                       word);
    }
}

static void offer_thread_roots(struct root_search *search) {
    struct inspection *inspection = search->walk->inspection;
    struct view *view = search->view;
    for (size_t i = 0; i < inspection->thread_count && !search->is_ended; i++) {
        struct thread_stack *thread = &inspection->threads[i];
        const struct java_thread *java = thread->java;
        if (!java)
            continue;
        AUTO_WALKER struct walker walker = {.view = view, .reads_references = true};
        walker_walk(&walker, &inspection->capture->threads.items[i], thread);
        uint8_t last;
        /* Native code that no Java code has called has nothing but its handles. */
        bool is_native =
            inspection->capture->threads.items[i].os.left_running && java->vm_state == VM_IN_NATIVE;
        if (!thread->has_ended &&
            (!memory_read(&view->memory, java->stack.end - 1, &last, sizeof last) ||
             (!is_native && thread->stop_reason == STOP_NO_REGISTERS)))
            search->missing = "some stacks";
        search->stack_colour = zgc_stale_colour(view, java);
        offer_last_walk(search, &walker, thread,
                        object_of_root(view, java->object_root, view->layout->field.thread_object));
        offer_local_handles(
            search, thread,
            view_pointer(view, java->address, handle_layout_of(view->layout)->of_thread));
    }
    if (inspection->capture->java.damaged)
        search->missing = "some threads";
}

bool visit_frozen_roots(struct heap_walk *walk, const struct frozen_stack *frozen,
                        uint64_t thread_object, root_visitor *visit, void *context) {
    struct root_search search = {walk, walk->view, visit, .context = context};
    AUTO_WALKER struct walker walker = {.view = search.view, .reads_references = true};
    bool is_whole = walker_walk_frozen(&walker, frozen);
    struct thread_stack thread = {.frames = walker.frames.items,
                                  .frame_count = walker.frames.count};
    offer_last_walk(&search, &walker, &thread, thread_object);
    return is_whole;
}

static void offer_global(struct root_search *search, struct graph_root like, uint64_t word) {
    if (may_be_reference(search->view, word))
        like.object = object_now(search->view, word);
    offer_root(search, like);
}

/*
 * The roots in the VM's OopStorages (oopStorageSet.hpp). vmStructs exports only two, so they are
 * found by their shape: libjvm's variables point to each, and each of its blocks points back to it.
 */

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

static void offer_storage_roots(struct root_search *search) {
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
    size_t misses = target->snapshot ? target->snapshot->misses : 0;
    for (size_t i = 0; i < target->mappings.count; i++) {
        struct range mapped = target->mappings.items[i].range;
        if (target->mappings.items[i].writable)
            search_variables(
                view,
                (struct range){MAX(mapped.begin, library.begin), MIN(mapped.end, library.end)},
                &found);
    }
    if (target->snapshot) /* a candidate that it lacks was none when it was taken */
        target->snapshot->misses = misses;
    bool is_whole = found.count;
    for (size_t i = 0; i < found.count; i++)
        is_whole &= offer_storage(search, found.items[i]);
    if (!is_whole)
        search->missing = "some of the VM's own references";
}

static void offer_classes(struct root_search *search) {
    struct view *view = search->view;
    struct loaded_classes classes;
    struct error error;
    if (!loaded_classes_list(view, &classes, &error))
        search->missing = "some classes";
    for (size_t i = 0; i < classes.count && !search->is_ended; i++) {
        const struct loaded_class *class = &classes.items[i];
        offer_root(search,
                   (struct graph_root){
                       class_mirror(view, class->address),
                       class_is_permanent(view, class->address) ? ROOT_CLASS : ROOT_WEAK,
                       "the list of classes", .frame = SIZE_MAX,
                       .is_held_by_loader = class_loader_object(view, class->address) != 0});
    }
}

/* Older releases keep roots in static fields (JDK 8's universe.hpp); later ones use OopStorages. */
static void offer_static_fields(struct root_search *search) {
    const struct vmstructs *tables = &search->view->layout->tables;
    for (size_t i = 0; i < tables->fields.count; i++) {
        const struct vm_field_entry *field = &tables->fields.items[i];
        if (field->is_static && (strcmp(field->type, "oop") == 0 || ends_with(field->type, "Oop")))
            offer_root(search, (struct graph_root){object_in_handle(search->view, field->place),
                                                   ROOT_VM, field->full_name, .frame = SIZE_MAX});
    }
}

const char *visit_jvm_roots(struct heap_walk *walk, enum strength weakest, bool with_classes,
                            root_visitor *visit, void *context) {
    struct root_search search = {walk, walk->view, visit, context, .weakest = weakest};
    if (handle_layout_of(search.view->layout)->missing)
        search.missing = "JNI references";
    if (with_classes)
        offer_classes(&search);
    offer_thread_roots(&search);
    offer_storage_roots(&search);
    offer_static_fields(&search);
    return search.missing;
}
