#include "graph/jvm/returned_threads.h"

#include "session/unstopped.h"

static struct span copy_of(struct view *view, struct range range) {
    void *bytes = arena_alloc(view->arena, range_size(range) + 1);
    return target_read_span(view->memory.target, range.begin, bytes, bytes ? range_size(range) : 0);
}

static bool has_changed(struct view *view, const struct span *copy) {
    AUTO_FREE void *now = malloc(copy->done + 1);
    return now && copy->done &&
           (!target_read(view->memory.target, copy->address, now, copy->done) ||
            memcmp(now, copy->buffer, copy->done) != 0);
}

static bool has_moved(const struct view *view, const struct java_thread *java) {
    AUTO_VIEW struct view later;
    struct java_thread now;
    view_open_later(&later, view);
    return !java_thread_read(&later, java->address, &now) || now.vm_state != java->vm_state ||
           now.last_java_sp != java->last_java_sp || now.vm_state == VM_IN_JAVA;
}

static struct watched_thread watch_thread(struct view *view, const struct captured_thread *thread) {
    const struct java_thread *java = thread->java;
    struct watched_thread watched = {.thread = thread};
    watched.record = copy_of(
        view, (struct range){java->address, java->address + view->layout->size.java_thread});
    if (range_contains(java->stack, java->last_java_sp)) {
        watched.frames = copy_of(view, (struct range){java->last_java_sp, java->stack.end});
        watched.frames.done = range_size(java_frames_in(view, java->last_java_sp, &watched.frames));
    }
    watched.had_moved = has_moved(view, java);
    return watched;
}

bool return_watch_begin(struct return_watch *watch, struct inspection *inspection,
                        struct error *error) {
    struct view *view = inspection->view;
    *watch = (struct return_watch){0};
    for (size_t i = 0; view->memory.target->can.run && i < inspection->thread_count; i++) {
        const struct captured_thread *thread = &inspection->capture->threads.items[i];
        if (!is_left_alone(&thread->os))
            continue;
        watch->inspection = inspection;
        if (!thread->java)
            continue;
        struct watched_thread watched = watch_thread(view, thread);
        if (!ARRAY_APPEND(&watch->threads, &watched, 1))
            return error_no_memory(error);
    }
    return true;
}

void return_watch_clear(struct return_watch *watch) {
    free(watch->threads.items);
    *watch = (struct return_watch){0};
}

/* A thread that attaches, or is started, takes memory, whether or not it is still there. */
static bool has_allocated(struct view *view, const struct heap_map *before) {
    struct heap_map now;
    struct error ignored;
    AUTO_VIEW struct view later;
    view_open_later(&later, view);
    bool is_same =
        heap_map_read(&later, &now, &ignored) && now.extents.count == before->extents.count;
    for (size_t i = 0; is_same && i < now.extents.count; i++)
        is_same = now.extents.items[i].range.begin == before->extents.items[i].range.begin &&
                  now.extents.items[i].range.end == before->extents.items[i].range.end;
    heap_map_clear(&now);
    return !is_same;
}

struct returned_threads return_watch_check(struct return_watch *watch, const struct heap_map *map) {
    struct returned_threads returned = {0};
    if (!watch->inspection)
        return returned;
    struct view *view = watch->inspection->view;
    for (size_t i = 0; i < watch->threads.count; i++) {
        const struct watched_thread *watched = &watch->threads.items[i];
        if (!watched->had_moved && !has_changed(view, &watched->record) &&
            !has_changed(view, &watched->frames))
            continue;
        size_t index = (size_t)(watched->thread - watch->inspection->capture->threads.items);
        returned.name = returned.name ?: watch->inspection->threads[index].name;
        returned.count++;
    }
    if (!returned.count)
        returned.count = has_allocated(view, map);
    return returned;
}
