#include "analysis/locks/wait_graph.h"
#include "hotspot/objects/objects.h"

/* A signature tells apart the objects that one word may mean under ZGC. */
static frame_object_list list_objects(struct wait_graph *graph, const struct thread_stack *thread,
                                      const char *class_name) {
    struct view *view = graph->view;
    AUTO_WALKER struct walker walker = {.view = view, .reads_references = true};
    struct thread_stack again = {.java = thread->java};
    size_t index = (size_t)(thread - graph->threads);
    const char *signature = class_name ? graph_text(graph, "L%s;", class_name) : "[";
    frame_object_list found = {0};
    if (!thread->java || view->is_collecting)
        return found;
    if (index >= graph->kernel_count)
        walker_walk_unmounted(&walker, &again);
    else if (graph->debuggee->capture.threads.items[index].copy.buffer || view->is_still)
        walker_walk(&walker, &graph->debuggee->capture.threads.items[index], &again);
    for (size_t i = 0; i < walker.references.count && !(class_name && found.count); i++) {
        struct frame_reference word = walker.references.items[i];
        if (word.kind == REFERENCE_HANDLES || word.frame >= again.frame_count)
            continue;
        uint64_t address = declared_object_of(view, word.bits, word.is_narrow, signature);
        if (address % WORD || !range_size(heap_range_at(view, address)))
            continue;
        struct frame_object object = {address, object_class(view, address),
                                      &again.frames[word.frame]};
        if (is_class(view, object.klass) &&
            (!class_name || class_ancestor_named(view, object.klass, class_name)))
            graph->out_of_memory |= !ARENA_APPEND(view->arena, &found, object);
    }
    return found;
}

frame_object_list frame_objects(struct wait_graph *graph, const struct thread_stack *thread) {
    return list_objects(graph, thread, NULL);
}

uint64_t frame_object_of_class(struct wait_graph *graph, const struct thread_stack *thread,
                               const char *class_name) {
    frame_object_list found = list_objects(graph, thread, class_name);
    return found.count ? found.items->address : 0;
}
