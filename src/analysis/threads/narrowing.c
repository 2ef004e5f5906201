#include "analysis/threads/narrowing.h"

#include "analysis/locks/diagnosis.h"
#include "analysis/threads/idle.h"
#include "base/address_map.h"

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool list_named_threads(const struct dump *dump, struct arena *arena, text_list *names) {
    for (size_t i = 0; dump->diagnosis && i < dump->diagnosis->findings.list.count; i++) {
        text_list threads = dump->diagnosis->findings.list.items[i]->threads;
        for (size_t j = 0; j < threads.count; j++)
            if (!ARENA_APPEND(arena, names, threads.items[j]))
                return false;
    }
    if (names->count)
        qsort(names->items, names->count, sizeof(void *), compare_names);
    return true;
}

static bool is_among(text_list names, const char *name) {
    return names.count && bsearch(&name, names.items, names.count, sizeof name, compare_names);
}

static bool is_of_interest(const struct dump *dump, const struct thread_stack *thread,
                           text_list named) {
    return (dump->crash && dump->crash->thread->nid == thread->nid) || thread->did_not_stop ||
           (thread->java && thread->java->state == JAVA_BLOCKED) ||
           is_among(named, acting_name(thread)) || is_among(named, thread->name ?: "");
}

const bool *find_idle_threads(const struct dump *dump, struct arena *arena) {
    bool *idle = arena_array(arena, dump->thread_count + 1, sizeof *idle);
    text_list named = {0};
    if (!idle || !list_named_threads(dump, arena, &named))
        return NULL;
    struct address_map known = {0};
    for (size_t i = 0; i < dump->thread_count; i++)
        idle[i] = !is_of_interest(dump, &dump->threads[i], named) &&
                  waits_for_work(&dump->threads[i], &known);
    address_map_clear(&known);
    return idle;
}

bool hide_idle_threads(struct dump *dump, struct arena *arena) {
    const bool *idle = find_idle_threads(dump, arena);
    struct thread_stack *kept = arena_array(arena, dump->thread_count + 1, sizeof *kept);
    if (!idle || !kept)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < dump->thread_count; i++)
        if (!idle[i])
            kept[count++] = dump->threads[i];
    dump->hidden_idle = dump->thread_count - count;
    dump->threads = kept;
    dump->thread_count = count;
    return true;
}

static bool is_kept(const struct frame *frame) {
    return frame->site->method || frame->site->kind == FRAME_UNKNOWN;
}

static bool may_have_java_frames(const struct thread_stack *thread) {
    for (size_t i = 0; i < thread->frame_count; i++)
        if (thread->frames[i].site->method)
            return true;
    return thread->java && !thread->complete;
}

/* A lock of native code goes to the Java frame that has called it, or else to the outermost. */
static bool drop_other_frames(struct thread_stack *thread, struct arena *arena) {
    const struct thread_stack whole = *thread;
    size_t count = 0;
    for (size_t i = 0; i < whole.frame_count; i++)
        count += is_kept(&whole.frames[i]);
    if (count == whole.frame_count)
        return true;
    struct frame *frames = arena_array(arena, count + 1, sizeof *frames);
    struct frame_lock *locks = arena_array(arena, whole.lock_count + 1, sizeof *locks);
    struct frame_locals *locals =
        whole.locals ? arena_array(arena, count + 1, sizeof *locals) : NULL;
    size_t *numbers = whole.locals ? arena_array(arena, count + 1, sizeof *numbers) : NULL;
    if (!frames || !locks || (whole.locals && (!locals || !numbers)))
        return false;
    thread->frames = frames;
    thread->frame_count = count;
    thread->locks = locks;
    thread->lock_count = count ? whole.lock_count : 0;
    thread->locals = locals;
    thread->frame_numbers = numbers;
    for (size_t i = 0, kept = 0, lock = 0; count && i < whole.frame_count; i++) {
        for (; lock < whole.lock_count && whole.locks[lock].frame == i; lock++) {
            locks[lock] = whole.locks[lock];
            locks[lock].frame = MIN(kept, count - 1);
            if (whole.wait == &whole.locks[lock])
                thread->wait = &locks[lock];
        }
        if (whole.locals && is_kept(&whole.frames[i])) {
            locals[kept] = whole.locals[i];
            numbers[kept] = i;
        }
        if (is_kept(&whole.frames[i]))
            frames[kept++] = whole.frames[i];
        if (i < whole.virtual_frame_count)
            thread->virtual_frame_count = kept;
    }
    thread->virtual_frame_count = MIN(thread->virtual_frame_count, count);
    return true;
}

bool keep_java_frames(struct dump *dump, struct arena *arena) {
    struct thread_stack *kept = arena_array(arena, dump->thread_count + 1, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; kept && i < dump->thread_count; i++) {
        if (!may_have_java_frames(&dump->threads[i]))
            continue;
        kept[count] = dump->threads[i];
        if (!drop_other_frames(&kept[count++], arena))
            return false;
    }
    dump->hidden_without_java = dump->thread_count - count;
    dump->threads = kept;
    dump->thread_count = count;
    return kept;
}
