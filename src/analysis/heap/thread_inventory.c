#include "analysis/heap/thread_inventory.h"

#include "hotspot/objects/objects.h"

struct pass {
    const struct thread_inventory *inventory;
    listed_stack_visitor *visit_stack;
    listed_root_visitor *visit_root;
    void *context;
    uint32_t number; /* of the thread in hand */
};

bool thread_inventory_read(struct jvm_graph *scan, struct thread_inventory *inventory,
                           struct error *error) {
    static const struct object_query QUERY = {.type = "java/lang/VirtualThread",
                                              .is_unlimited = true};
    *inventory = (struct thread_inventory){.scan = scan};
    return !jvm_has_virtual_threads(scan->walk.view) ||
           search_objects(scan, &QUERY, &inventory->virtual_threads, error);
}

void thread_inventory_clear(struct thread_inventory *inventory) {
    free(inventory->virtual_threads.items);
}

static void visit_unmounted(struct pass *pass, root_visitor *visit) {
    const object_hits *threads = &pass->inventory->virtual_threads;
    struct jvm_graph *scan = pass->inventory->scan;
    struct inspection *inspection = scan->inspection;
    struct view *view = inspection->view;
    struct error error;
    for (size_t i = 0; i < threads->count && inspection_goes_on(inspection, &error); i++) {
        uint64_t object = threads->items[i].address;
        struct arena arena = {0};
        if (thread_has_ended(view, object) || object_at(view, object, "carrierThread"))
            continue;
        struct frozen_stack frozen = frozen_stack_read(view, object, &arena);
        pass->number = (uint32_t)(inspection->thread_count + i + 1);
        if ((frozen.newest || frozen.is_damaged) &&
            !visit_frozen_roots(inspection, &frozen, object, visit, pass))
            scan->coverage.missing_roots = "the stacks of some virtual threads";
        arena_clear(&arena);
    }
}

/* A thread's first root comes with its frames. */
static bool take_stack(void *context, const struct heap_root *root) {
    struct pass *pass = context;
    pass->visit_stack(pass->context, pass->number, root->thread);
    return false;
}

void visit_listed_stacks(const struct thread_inventory *inventory, listed_stack_visitor *visit,
                         void *context) {
    struct inspection *inspection = inventory->scan->inspection;
    for (size_t i = 0; i < inspection->thread_count; i++) {
        if (inspection->threads[i].java)
            visit(context, (uint32_t)i + 1, inspection_walk(inspection, &inspection->threads[i]));
    }
    visit_unmounted(&(struct pass){inventory, .visit_stack = visit, .context = context},
                    take_stack);
}

static bool take_root(void *context, const struct heap_root *root) {
    struct pass *pass = context;
    const struct jvm_graph *scan = pass->inventory->scan;
    if (root->thread && root->thread->java)
        pass->number = (uint32_t)(root->thread - scan->inspection->threads) + 1;
    struct heap_root listed = *root;
    listed.object = scanned_address(scan, root->object);
    pass->visit_root(pass->context, pass->number, &listed);
    return true;
}

void visit_listed_roots(const struct thread_inventory *inventory, listed_root_visitor *visit,
                        void *context) {
    struct jvm_graph *scan = inventory->scan;
    struct pass pass = {inventory, .visit_root = visit, .context = context};
    const char *missing = visit_dumped_roots(scan->inspection, take_root, &pass);
    scan->coverage.missing_roots = scan->coverage.missing_roots ?: missing;
    visit_unmounted(&pass, take_root);
}
