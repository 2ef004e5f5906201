#include "render/thread_groups.h"

#include <limits.h>

#include "analysis/locks/diagnosis.h"
#include "analysis/threads/code_origin.h"
#include "render/names.h"

/*
 * A frame that must be alike in all of a group. Between two of these lie the frames that depend on
 * how the Java code was compiled: stubs, and the calls by which the VM carries out a bytecode.
 */
struct key_frame {
    size_t index;
    size_t lock_count;
    int entry_bci; /* of a monitor, or -1 */
    bool calls_vm;
};

/* Threads whose frames are the very same. */
struct variant {
    const struct thread_stack *thread; /* the first */
    struct key_frame *keys;            /* outermost first */
    size_t key_count;
    size_t thread_count;
    size_t group;
};

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_texts(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

static int compare_outlines(const struct thread_stack *a, const struct thread_stack *b) {
    int order = compare_numbers(a->java != NULL, b->java != NULL);
    if (!order && a->java && b->java)
        order = compare_numbers(a->java->state, b->java->state)
                    ?: compare_numbers((uintptr_t)a->java->mounted, (uintptr_t)b->java->mounted);
    order = order ?: compare_numbers(a->stop_reason, b->stop_reason);
    order = order ?: compare_numbers(a->lock_count, b->lock_count);
    for (size_t i = 0; !order && i < a->lock_count; i++)
        order = compare_numbers(MAX(a->locks[i].state, LOCK_ELIMINATED),
                                MAX(b->locks[i].state, LOCK_ELIMINATED));
    return order;
}

static unsigned marks_of(const struct frame *frame) {
    return (frame->guessed ? 1U : 0) | (frame->approximate ? 2U : 0) |
           (frame->deoptimized ? 4U : 0);
}

static int compare_exactly(const struct thread_stack *a, const struct thread_stack *b) {
    int order = compare_numbers(a->frame_count, b->frame_count) ?: compare_outlines(a, b);
    for (size_t i = 0; !order && i < a->frame_count; i++) {
        const struct frame *left = &a->frames[i], *right = &b->frames[i];
        order = compare_numbers((uintptr_t)left->site, (uintptr_t)right->site);
        order = order ?: compare_numbers(left->pc, right->pc);
        order = order ?: compare_numbers(marks_of(left), marks_of(right));
    }
    for (size_t i = 0; !order && i < a->lock_count; i++)
        order = compare_numbers(a->locks[i].frame, b->locks[i].frame);
    return order;
}

static int compare_methods(const struct site *a, const struct site *b) {
    return compare_texts(a->name, b->name)
               ?: compare_texts(a->method ? a->method->signature : NULL,
                                b->method ? b->method->signature : NULL);
}

/* By Java method and line, and by native function. */
static int compare_places(const struct site *a, const struct site *b) {
    if (a == b)
        return 0;
    int order = compare_numbers(is_java_site(a) ? FRAME_JAVA : a->kind,
                                is_java_site(b) ? FRAME_JAVA : b->kind);
    if (order)
        return order;
    if (is_java_site(a))
        return compare_numbers((uint64_t)a->line, (uint64_t)b->line) ?: compare_methods(a, b);
    order = compare_texts(a->name, b->name) ?: compare_texts(a->module, b->module) ?: compare_texts(a->note, b->note);
    return order || a->name ? order : compare_numbers(a->module_offset, b->module_offset);
}

static bool find_keys(struct variant *variant, struct arena *arena) {
    const struct thread_stack *thread = variant->thread;
    struct key_frame *keys = variant->keys =
        arena_array(arena, thread->frame_count + 1, sizeof *keys);
    struct key_frame *caller = NULL; /* the last key, if it runs bytecode */
    for (size_t i = thread->frame_count, lock = thread->lock_count; keys && i-- > 0;) {
        const struct site *site = thread->frames[i].site;
        size_t lock_count = 0;
        for (; lock && thread->locks[lock - 1].frame == i; lock--)
            lock_count++;
        bool is_vm_call = caller && site->kind == FRAME_NATIVE &&
                          (caller->calls_vm || starts_with(site->module ?: "", "libjvm."));
        if (is_vm_call)
            caller->calls_vm = true;
        if (!lock_count && (is_vm_call || site->kind == FRAME_STUB))
            continue;
        caller = site->method && !site->method->is_native ? &keys[variant->key_count] : NULL;
        keys[variant->key_count++] = (struct key_frame){
            i, lock_count, lock_count ? monitor_entry_bci(thread, site) : -1, false};
    }
    return keys;
}

static int compare_keys(const struct variant *a, const struct variant *b) {
    int order =
        compare_numbers(a->key_count, b->key_count) ?: compare_outlines(a->thread, b->thread);
    for (size_t i = a->key_count; !order && i-- > 0;) {
        const struct key_frame *left = &a->keys[i], *right = &b->keys[i];
        const struct site *here = a->thread->frames[left->index].site;
        const struct site *there = b->thread->frames[right->index].site;
        order = left->entry_bci - right->entry_bci;
        order = order
                    ?: left->entry_bci < 0 ? compare_places(here, there)
                                           : compare_methods(here, there);
        order = order ?: compare_numbers(left->lock_count, right->lock_count);
        order = order ?: compare_numbers(left->calls_vm, right->calls_vm);
    }
    return order;
}

/* Takes out of `shared` whatever is not also true of `other`, which is at the same place. */
static void keep_shared_site(struct site *shared, struct nmethod_info *compilation,
                             const struct site *other) {
    /* Java lines differ only on entering a monitor, which the interpreter has stepped past. */
    if (is_java_site(shared) && other->kind != FRAME_INTERPRETED)
        shared->line = other->line;
    if (shared->kind != other->kind)
        shared->kind = FRAME_JAVA;
    if (shared->bci != other->bci)
        shared->bci = -1;
    if (compare_texts(shared->file, other->file))
        shared->file = NULL;
    if (!is_java_site(shared) && (shared->line != other->line || !shared->file))
        shared->line = 0;
    shared->offsets_differ |= shared->module_offset != other->module_offset;
    shared->inlined &= other->inlined;
    const struct nmethod_info *theirs = other->nmethod;
    if (!shared->nmethod || !theirs || compare_texts(compilation->compiler, theirs->compiler) ||
        compilation->tier != theirs->tier) {
        shared->nmethod = NULL;
        return;
    }
    compilation->is_osr &= theirs->is_osr;
    if (compilation->compile_id != theirs->compile_id)
        compilation->compile_id = 0;
}

struct merger {
    struct variant *const *variants;
    size_t count;
    struct arena *arena;
    struct frame *frames; /* the result so far, innermost first */
    size_t frame_count;
};

/* The frames that have called key number `key`, as far as the key before it. */
static struct range gap_below(const struct variant *variant, size_t key) {
    return (struct range){key < variant->key_count ? variant->keys[key].index + 1 : 0,
                          key ? variant->keys[key - 1].index : variant->thread->frame_count};
}

#define THE_KEY_ITSELF SSIZE_MAX

/* An offset counts from the gap's innermost frame, or if negative back from its end. */
static const struct frame *frame_in_gap(const struct variant *variant, size_t key, ssize_t offset) {
    if (offset == THE_KEY_ITSELF)
        return &variant->thread->frames[variant->keys[key].index];
    struct range gap = gap_below(variant, key);
    return variant->thread->frames + (offset < 0 ? gap.end : gap.begin) + offset;
}

static bool is_shared(const struct merger *merger, size_t key, ssize_t offset) {
    const struct site *site = frame_in_gap(merger->variants[0], key, offset)->site;
    for (size_t i = 1; i < merger->count; i++)
        if (compare_places(site, frame_in_gap(merger->variants[i], key, offset)->site))
            return false;
    return true;
}

/* A doubt about any member's frame is a doubt about the group's. */
static bool add_frame(struct merger *merger, size_t key, ssize_t offset) {
    struct {
        struct site site;
        struct nmethod_info compilation;
    } *shared = arena_alloc(merger->arena, sizeof *shared);
    if (!shared)
        return false;
    struct frame frame = *frame_in_gap(merger->variants[0], key, offset);
    shared->site = *frame.site;
    if (frame.site->nmethod) {
        shared->compilation = *frame.site->nmethod;
        shared->site.nmethod = &shared->compilation;
    }
    frame.site = &shared->site;
    for (size_t i = 1; i < merger->count; i++) {
        const struct frame *other = frame_in_gap(merger->variants[i], key, offset);
        keep_shared_site(&shared->site, &shared->compilation, other->site);
        frame.pc = frame.pc == other->pc ? frame.pc : 0;
        frame.guessed |= other->guessed;
        frame.approximate |= other->approximate;
        frame.deoptimized &= other->deoptimized;
    }
    merger->frames[merger->frame_count++] = frame;
    return true;
}

static bool has_native_between(const struct merger *merger, size_t key, size_t inner,
                               size_t outer) {
    for (size_t i = 0; i < merger->count; i++) {
        struct range gap = gap_below(merger->variants[i], key);
        for (size_t index = gap.begin + inner; index < gap.end - outer; index++)
            if (merger->variants[i]->thread->frames[index].site->kind == FRAME_NATIVE)
                return true;
    }
    return false;
}

/* Keeps the frames at either end that all have. */
static bool add_gap(struct merger *merger, size_t key) {
    static const struct site VARIOUS = {.kind = FRAME_NATIVE,
                                        .bci = -1,
                                        .note = "calls in the JVM that differ between the threads"};
    ssize_t shortest = SSIZE_MAX, inner = 0, outer = 0;
    for (size_t i = 0; i < merger->count; i++)
        shortest = MIN(shortest, (ssize_t)range_size(gap_below(merger->variants[i], key)));
    for (; inner < shortest && is_shared(merger, key, inner); inner++)
        if (!add_frame(merger, key, inner))
            return false;
    while (inner + outer < shortest && is_shared(merger, key, -outer - 1))
        outer++;
    if (has_native_between(merger, key, (size_t)inner, (size_t)outer))
        merger->frames[merger->frame_count++] = (struct frame){.site = &VARIOUS};
    for (; outer; outer--)
        if (!add_frame(merger, key, -outer))
            return false;
    return true;
}

/* NULL without memory. */
static const struct thread_stack *merge_variants(struct variant *const *variants, size_t count,
                                                 struct arena *arena) {
    const struct variant *first = variants[0];
    if (count == 1)
        return first->thread;
    struct thread_stack *shared = arena_copy(arena, first->thread, sizeof *shared);
    if (!shared)
        return NULL;
    struct merger merger = {
        variants, count, arena,
        arena_array(arena, shared->frame_count + first->key_count + 1, sizeof(struct frame)), 0};
    struct frame_lock *locks = arena_array(arena, shared->lock_count + 1, sizeof *locks);
    if (!merger.frames || !locks || !add_gap(&merger, first->key_count))
        return NULL;
    for (size_t key = first->key_count, lock = 0; key-- > 0;) {
        for (size_t i = 0; i < first->keys[key].lock_count; i++, lock++) {
            locks[lock] = shared->locks[lock];
            locks[lock].frame = merger.frame_count;
        }
        if (!add_frame(&merger, key, THE_KEY_ITSELF) || !add_gap(&merger, key))
            return NULL;
    }
    shared->frames = merger.frames;
    shared->frame_count = merger.frame_count;
    shared->locks = locks;
    return shared;
}

struct shared_lock group_lock(const struct thread_group *group, size_t index) {
    const struct thread_stack *first = group->members[0];
    struct shared_lock shared = {.lock = first->locks[index],
                                 .waiter = first->wait == &first->locks[index] ? first : NULL};
    struct java_object *object = &shared.lock.object;
    for (size_t i = 1; i < group->count; i++) {
        const struct thread_stack *other = group->members[i];
        shared.states_differ |= other->locks[index].state != shared.lock.state;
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

static bool lock_line_tells_wait(const struct thread_stack *thread) {
    return thread->wait && (thread->owner || thread->awaited.owner.kind == OWNER_EXITED ||
                            (is_held_up(thread) && thread->wait->state != LOCK_PARKED_FOR));
}

/* Many descriptors may lead to one peer. */
static bool read_alike(const struct resource *a, const struct resource *b) {
    return a == b || (b && a->kind == b->kind && a->object == b->object && !a->holders.count &&
                      !b->holders.count && a->has_unknown_holders == b->has_unknown_holders &&
                      !compare_texts(a->name, b->name) && !compare_texts(a->doing, b->doing));
}

bool group_resource(const struct thread_group *group, struct resource *shared) {
    const struct thread_stack *first = group->members[0];
    if (!first->resource || lock_line_tells_wait(first))
        return false;
    *shared = *first->resource;
    for (size_t i = 1; i < group->count; i++) {
        const struct resource *other = group->members[i]->resource;
        if (!read_alike(first->resource, other))
            return false;
        if (compare_texts(shared->state, other->state))
            shared->state = NULL;
    }
    return true;
}

static int by_frames_then_position(const void *left, const void *right) {
    const struct thread_stack *a = *(const struct thread_stack *const *)left;
    const struct thread_stack *b = *(const struct thread_stack *const *)right;
    return compare_exactly(a, b) ?: compare_numbers((uintptr_t)a, (uintptr_t)b);
}

static int by_keys_then_position(const void *left, const void *right) {
    const struct variant *a = *(struct variant *const *)left, *b = *(struct variant *const *)right;
    return compare_keys(a, b) ?: compare_numbers((uintptr_t)a->thread, (uintptr_t)b->thread);
}

static int by_size_then_position(const void *left, const void *right) {
    const struct thread_group *a = left, *b = right;
    return compare_numbers(b->count, a->count)
               ?: compare_numbers((uintptr_t)a->members[0], (uintptr_t)b->members[0]);
}

typedef ARENA_LIST(struct variant *) variant_list;

/* Comparing pointers is cheap, and leaves few stacks to be compared by name. */
static bool find_variants(const struct dump *dump, const struct thread_stack **threads,
                          struct variant **by_thread, variant_list *variants, struct arena *arena) {
    qsort(threads, dump->thread_count, sizeof(void *), by_frames_then_position);
    struct variant *variant = NULL;
    for (size_t i = 0; i < dump->thread_count; i++) {
        if (!variant || compare_exactly(variant->thread, threads[i])) {
            variant = arena_copy(arena, &(struct variant){.thread = threads[i]}, sizeof *variant);
            if (!variant || !find_keys(variant, arena) || !ARENA_APPEND(arena, variants, variant))
                return false;
        }
        variant->thread_count++;
        by_thread[threads[i] - dump->threads] = variant;
    }
    if (variants->count)
        qsort(variants->items, variants->count, sizeof(void *), by_keys_then_position);
    return true;
}

/* `threads` becomes the members of each group in turn. */
static bool merge_threads(struct thread_groups *groups, const struct thread_stack **threads,
                          struct arena *arena) {
    const struct dump *dump = groups->dump;
    struct variant **by_thread = arena_array(arena, dump->thread_count, sizeof(void *));
    variant_list variants = {0};
    if (!by_thread || !find_variants(dump, threads, by_thread, &variants, arena))
        return false;
    groups->count = 0;
    for (size_t begin = 0, end = 0; begin < variants.count; begin = end) {
        struct thread_group *group = &groups->items[groups->count];
        *group = (struct thread_group){.members = threads};
        for (; end < variants.count && !compare_keys(variants.items[begin], variants.items[end]);
             end++) {
            variants.items[end]->group = groups->count;
            threads += variants.items[end]->thread_count;
        }
        if (!(group->shared = merge_variants(variants.items + begin, end - begin, arena)))
            return false;
        groups->count++;
    }
    for (size_t i = 0; i < dump->thread_count; i++) {
        struct thread_group *group = &groups->items[by_thread[i]->group];
        group->members[group->count++] = &dump->threads[i];
    }
    qsort(groups->items, groups->count, sizeof *groups->items, by_size_then_position);
    return true;
}

const char *group_stop_detail(const struct thread_group *group) {
    for (size_t i = 1; i < group->count; i++)
        if (compare_texts(group->members[i]->stop_detail, group->members[0]->stop_detail))
            return NULL;
    return group->members[0]->stop_detail;
}

bool group_threads(const struct dump *dump, bool merge, struct arena *arena,
                   struct thread_groups *groups) {
    size_t count = dump->thread_count;
    const struct thread_stack **threads = arena_array(arena, count + 1, sizeof(void *));
    struct thread_group *items = arena_array(arena, count + 1, sizeof *items);
    if (!threads || !items)
        return false;
    for (size_t i = 0; i < count; i++) {
        threads[i] = &dump->threads[i];
        items[i] = (struct thread_group){&threads[i], 1, threads[i]};
    }
    *groups = (struct thread_groups){dump, merge, items, count};
    return !merge || merge_threads(groups, threads, arena);
}
