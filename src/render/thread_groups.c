#include "render/thread_groups.h"

#include "render/names.h"

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_texts(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

static uint64_t compile_id_of(const struct site *site) {
    return site->nmethod ? (uint64_t)site->nmethod->compile_id : 0;
}

static int compare_sites(const struct site *a, const struct site *b) {
    if (a == b)
        return 0;
    int order = compare_numbers(a->kind, b->kind);
    order = order ?: compare_numbers((uint64_t)a->bci, (uint64_t)b->bci);
    order = order ?: compare_numbers((uint64_t)a->line, (uint64_t)b->line);
    order = order ?: compare_numbers(compile_id_of(a), compile_id_of(b));
    return order ?: compare_texts(a->name, b->name);
}

static int compare_frames(const struct frame *a, const struct frame *b) {
    int order = compare_sites(a->site, b->site);
    /* A Java frame is identified by its bci: several pcs may serve one bytecode. */
    if (!order && !is_java_site(a->site))
        order = compare_numbers(a->pc, b->pc);
    order = order ?: compare_numbers(a->guessed, b->guessed);
    order = order ?: compare_numbers(a->approximate, b->approximate);
    return order ?: compare_numbers(a->deoptimized, b->deoptimized);
}

static int compare_stacks(const struct thread_stack *a, const struct thread_stack *b) {
    int order = compare_numbers(a->frame_count, b->frame_count);
    order = order ?: compare_numbers(a->java != NULL, b->java != NULL);
    if (!order && a->java && b->java)
        order = compare_numbers(a->java->state, b->java->state)
                    ?: compare_numbers((uintptr_t)a->java->mounted, (uintptr_t)b->java->mounted);
    order = order ?: compare_numbers(a->stop_reason, b->stop_reason);
    for (size_t i = 0; !order && i < a->frame_count; i++)
        order = compare_frames(&a->frames[i], &b->frames[i]);
    order = order ?: compare_numbers(a->lock_count, b->lock_count);
    for (size_t i = 0; !order && i < a->lock_count; i++)
        order = compare_numbers(a->locks[i].frame, b->locks[i].frame)
                    ?: compare_numbers(a->locks[i].state, b->locks[i].state);
    return order;
}

struct shared_lock group_lock(const struct thread_group *group, size_t index) {
    const struct thread_stack *first = group->members[0];
    struct shared_lock shared = {.lock = first->locks[index],
                                 .waiter = first->wait == &first->locks[index] ? first : NULL};
    struct java_object *object = &shared.lock.object;
    for (size_t i = 1; i < group->count; i++) {
        const struct thread_stack *other = group->members[i];
        shared.objects_differ |= other->locks[index].object.address != object->address;
        if (compare_texts(other->locks[index].object.type, object->type))
            object->type = NULL;
        if (other->owner != first->owner || (!other->owner && shared.objects_differ))
            shared.waiter = NULL;
    }
    if (shared.objects_differ)
        object->address = 0;
    return shared;
}

static int by_stack_then_position(const void *left, const void *right) {
    const struct thread_stack *a = *(const struct thread_stack *const *)left;
    const struct thread_stack *b = *(const struct thread_stack *const *)right;
    return compare_stacks(a, b) ?: compare_numbers((uintptr_t)a, (uintptr_t)b);
}

static int by_size_then_position(const void *left, const void *right) {
    const struct thread_group *a = left, *b = right;
    return compare_numbers(b->count, a->count)
               ?: compare_numbers((uintptr_t)a->members[0], (uintptr_t)b->members[0]);
}

bool group_threads(const struct dump *dump, bool merge, struct arena *arena,
                   struct thread_groups *groups) {
    size_t count = dump->thread_count;
    const struct thread_stack **threads = arena_array(arena, count, sizeof(void *));
    struct thread_group *items = arena_array(arena, count, sizeof *items);
    if (!threads || !items)
        return false;
    for (size_t i = 0; i < count; i++)
        threads[i] = &dump->threads[i];
    if (merge)
        qsort(threads, count, sizeof(void *), by_stack_then_position);

    size_t group_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (merge && i > 0 && compare_stacks(threads[i - 1], threads[i]) == 0)
            items[group_count - 1].count++;
        else
            items[group_count++] = (struct thread_group){&threads[i], 1};
    }
    if (merge)
        qsort(items, group_count, sizeof *items, by_size_then_position);
    *groups = (struct thread_groups){dump, merge, items, group_count};
    return true;
}
