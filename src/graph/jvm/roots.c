#include "base/chain.h"
#include "graph/jvm/root_search.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/layout/root_layout.h"
#include "hotspot/objects/objects.h"

#define MAX_HANDLE_BLOCKS 4000000

void offer_root(struct root_search *search, struct graph_root root) {
    root.object = heap_map_address(&search->walk->map, root.object);
    if (root.object && root_strength(root.kind) <= search->weakest && !search->is_ended)
        search->is_ended = !search->visit(search->context, &root);
}

/* A reused chain has stale blocks after the first that is not full (JNIHandleBlock::oops_do). */
void offer_handle_blocks(struct root_search *search, uint64_t block, struct graph_root like,
                         word_offer *offer) {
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

static void offer_classes(struct root_search *search) {
    struct view *view = search->view;
    struct loaded_classes classes;
    struct error error;
    if (!loaded_classes_list(view, &classes, &error))
        search->missing = "some classes";
    for (size_t i = 0; i < classes.count && !search->is_ended; i++) {
        const struct loaded_class *class = &classes.items[i];
        offer_root(search, (struct graph_root){class_mirror(view, class->address),
                                               class_is_permanent(view, class->address) ? ROOT_CLASS
                                                                                        : ROOT_WEAK,
                                               "the list of classes", .frame = SIZE_MAX});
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
