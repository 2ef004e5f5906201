/* The roots in stacks. */
#include "graph/jvm/root_search.h"
#include "hotspot/layout/root_layout.h"
#include "hotspot/objects/objects.h"
#include "unwind/walker.h"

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
        if (!root.is_guess ||
            (is_in_heap(view, root.object) && is_class(view, object_class(view, root.object))))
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
                        (struct graph_root){0, ROOT_JNI_LOCAL, NULL, thread, SIZE_MAX, false},
                        offer_local_handle);
}

static void offer_last_walk(struct root_search *search, const struct walker *walker,
                            const struct thread_stack *thread, uint64_t thread_object) {
    offer_root(search,
               (struct graph_root){thread_object, ROOT_THREAD, NULL, thread, SIZE_MAX, false});
    for (size_t i = 0; i < walker->references.count; i++) {
        struct frame_reference word = walker->references.items[i];
        if (word.kind == REFERENCE_HANDLES)
            offer_local_handles(search, thread, word.bits);
        else
            offer_word(search,
                       (struct graph_root){0, ROOT_JAVA_FRAME, NULL, thread,
                                           word.frame < thread->frame_count ? word.frame : SIZE_MAX,
                                           word.kind == REFERENCE_GUESSED},
                       word);
    }
}

void offer_thread_roots(struct root_search *search) {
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
        if (!memory_read(&view->memory, java->stack.end - 1, &last, sizeof last) ||
            (!is_native && thread->stop_reason == STOP_NO_REGISTERS))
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
