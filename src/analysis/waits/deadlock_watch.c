/*
 * A deadlock lasts, so there is no hurry. A survey lists the waits that could be part of one, and
 * the JVM is stopped when one of them has lasted and no stop has seen it yet. After each stop that
 * proves nothing, a wait must last twice as long.
 */
#include <sys/syscall.h>

#include "analysis/waits/blockers.h"
#include "base/log.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/thread_objects.h"
#include "hotspot/threads/virtual_threads.h"
#include "session/request.h"
#include "target/process/process.h"
#include "target/process/procfs.h"

#define LEAST_SURVEY_GAP_US 250000
#define LEAST_PATIENCE_US 500000
#define MOST_DOUBLINGS 9
#define FORGETTING_US ((uint64_t)1800 * 1000000)

struct lasting_wait {
    uint64_t java_id;
    uint64_t mark; /* differs if it waits for something else, or the owner of that does */
    uint64_t since_us;
    bool is_examined, is_in_deadlock;
};

struct survey {
    struct view *view;
    struct poller poller;
    struct java_threads threads;
    struct stack_place {
        struct range stack;
        const struct java_thread *thread;
    } * stacks;
    struct address_map by_address, by_id;
    struct address_map kernel_ids; /* by the JVM's own, if it has a PID namespace */
    size_t joiners;
    typeof(((struct deadlock_watch *)0)->waits) waits;
    bool out_of_memory;
};

static int kernel_id_of(struct survey *survey, int own_id) {
    struct target *target = survey->view->memory.target;
    if (!survey->kernel_ids.count) {
        if (target->operations->own_thread_id(target, own_id) == own_id)
            return own_id;
        thread_ids ids = {0};
        procfs_list_threads(process_directory(target), &ids);
        for (size_t i = 0; i < ids.count; i++)
            address_map_put(&survey->kernel_ids,
                            (uint64_t)target->operations->own_thread_id(target, ids.items[i]),
                            (const void *)(uintptr_t)ids.items[i]);
        free(ids.items);
    }
    return (int)(uintptr_t)address_map_get(&survey->kernel_ids, (uint64_t)own_id);
}

/* The word that native code waits on with no timeout, or 0. */
static uint64_t awaited_futex(struct survey *survey, const struct java_thread *thread) {
    struct blocked_call call;
    return thread->vm_state == VM_IN_NATIVE && thread->last_java_sp &&
                   procfs_blocked_call(process_directory(survey->view->memory.target),
                                       kernel_id_of(survey, thread->os_id), &call) &&
                   call.number == SYS_futex && !call.arguments[3]
               ? call.arguments[0]
               : 0;
}

/* As for a class that another thread initialises. The Reference Handler idles in the same way. */
static bool waits_inside_vm(const struct java_thread *thread) {
    return thread->state == JAVA_RUNNABLE && thread->vm_state == VM_BLOCKED &&
           thread->last_java_sp && thread->os_state != OS_RUNNABLE &&
           strcmp(thread->name ?: "", "Reference Handler") != 0;
}

/* 0 if it runs, or will go on by itself. */
static uint64_t mark_of_wait(struct survey *survey, const struct java_thread *thread) {
    if (thread->state == JAVA_BLOCKED || thread->state == JAVA_WAITING || waits_inside_vm(thread))
        return (thread->awaited.monitor ?: thread->awaited.object) + thread->last_java_sp + 1;
    return awaited_futex(survey, thread);
}

static const struct java_thread *find_owner(struct survey *survey, struct lock_owner owner) {
    if (owner.kind != OWNER_BY_ADDRESS)
        return owner.kind == OWNER_BY_ID ? address_map_get(&survey->by_id, owner.value) : NULL;
    const struct stack_place *place =
        find_containing(survey->stacks, survey->threads.list.count, sizeof *place, owner.value);
    return place ? place->thread : address_map_get(&survey->by_address, owner.value);
}

static bool is_joining(struct view *view, const struct java_thread *thread) {
    return thread->state == JAVA_WAITING && thread->awaited.kind == WAITS_FOR_NOTIFY &&
           class_extends(view, thread->awaited.klass,
                         view_pointer(view, 0, view->layout->field.thread_class));
}

/* 0 if no deadlock needs this wait to be noticed. */
static uint64_t mark_of_suspect(struct survey *survey, const struct java_thread *thread) {
    uint64_t mark = mark_of_wait(survey, thread), blocker = thread->awaited.object;
    if (!mark || thread->state == JAVA_RUNNABLE)
        return mark;
    enum blocker_kind kind = thread->awaited.kind == WAITS_PARKED
                                 ? blocker_kind_of(&survey->poller, survey->view, blocker)
                                 : BLOCKER_OTHER;
    if (thread->state != JAVA_BLOCKED && !is_held_as_lock(survey->view, blocker, kind))
        return kind == BLOCKER_FUTURE || (survey->joiners > 1 && is_joining(survey->view, thread))
                   ? mark
                   : 0;
    const struct java_thread *owner = find_owner(survey, thread->awaited.owner);
    if (!owner)
        return mark;
    uint64_t owner_mark = mark_of_wait(survey, owner);
    return owner_mark ? mark * 31 + owner_mark : 0;
}

static void note_wait(void *context, struct view *view, const struct java_thread *thread) {
    struct survey *survey = context;
    (void)view;
    struct lasting_wait wait = {(uint64_t)(thread->mounted ?: thread)->java_id,
                                mark_of_suspect(survey, thread), .since_us = monotonic_us()};
    survey->out_of_memory |= wait.mark && !ARRAY_APPEND(&survey->waits, &wait, 1);
}

static bool list_waits(struct survey *survey) {
    struct view *view = survey->view;
    java_threads_read(view, &survey->threads);
    struct java_thread *threads = survey->threads.list.items;
    size_t count = survey->threads.list.count;
    if (survey->threads.damaged ||
        !(survey->stacks = arena_array(view->arena, count + 1, sizeof *survey->stacks)))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct java_thread *thread = &threads[i];
        thread_object_read(view, thread);
        mounted_thread_read(view, thread);
        awaited_read(view, thread);
        survey->joiners += is_joining(view, thread);
        survey->stacks[i] = (struct stack_place){thread->stack, thread};
        survey->out_of_memory |=
            !address_map_put(&survey->by_address, thread->address, thread) ||
            !address_map_put(&survey->by_id, (uint64_t)(thread->mounted ?: thread)->java_id,
                             thread);
    }
    sort_by_address(survey->stacks, count, sizeof *survey->stacks);
    name_anonymous_owners(view, &survey->threads);
    for (size_t i = 0; i < count; i++)
        note_wait(survey, view, &threads[i]);
    visit_waiting_virtual(view, &survey->threads, note_wait, survey);
    sort_by_address(survey->waits.items, survey->waits.count, sizeof *survey->waits.items);
    return !survey->out_of_memory;
}

static struct lasting_wait *wait_of(const struct deadlock_watch *watch, uint64_t java_id) {
    struct lasting_wait *wait =
        find_at_or_before(watch->waits.items, watch->waits.count, sizeof *wait, java_id);
    return wait && wait->java_id == java_id ? wait : NULL;
}

static void take_waits(struct deadlock_watch *watch, struct survey *survey) {
    watch->is_deadlocked = false;
    for (size_t i = 0; i < survey->waits.count; i++) {
        struct lasting_wait *wait = &survey->waits.items[i];
        const struct lasting_wait *earlier = wait_of(watch, wait->java_id);
        if (earlier && (earlier->mark == wait->mark || earlier->is_in_deadlock))
            *wait = *earlier;
        watch->is_deadlocked |= wait->is_in_deadlock;
    }
    typeof(watch->waits) spent = watch->waits;
    watch->waits = survey->waits;
    survey->waits = spent;
}

/* False if a collection has spoilt it. */
static bool survey_waits(struct deadlock_watch *watch, struct jvm *jvm) {
    struct view view;
    struct survey survey = {.view = &view};
    struct heap_activity before = {0}, after = {0};
    poller_open_view(&survey.poller, jvm, &view);
    heap_activity_now(&view, &before);
    bool is_sound = !before.collecting && list_waits(&survey);
    heap_activity_now(&view, &after);
    /* A few wrong waits do no harm, except that they could seem to end a deadlock. */
    is_sound &= !watch->is_deadlocked || after.collections == before.collections;
    if (is_sound)
        take_waits(watch, &survey);
    free(survey.waits.items);
    free(survey.threads.list.items);
    address_map_clear(&survey.by_address);
    address_map_clear(&survey.by_id);
    address_map_clear(&survey.kernel_ids);
    view_close(&view);
    poller_clear(&survey.poller);
    return is_sound;
}

static bool is_worth_a_stop(struct deadlock_watch *watch) {
    uint64_t now = monotonic_us();
    if (now - watch->last_stop_us > FORGETTING_US)
        watch->vain_stops = 0;
    uint64_t patience = (uint64_t)LEAST_PATIENCE_US << MIN(watch->vain_stops, MOST_DOUBLINGS);
    for (size_t i = 0; i < watch->waits.count && now - watch->last_stop_us >= patience; i++)
        if (!watch->waits.items[i].is_examined && now - watch->waits.items[i].since_us >= patience)
            return true;
    return false;
}

static bool examine(struct deadlock_watch *watch, struct debuggee *debuggee, struct error *error) {
    log_debug("watch: stopping the JVM, as %zu lasting waits may be a deadlock",
              watch->waits.count);
    const struct dump *dump = debuggee_diagnose(debuggee, &(struct dump_request){0},
                                                (struct diagnosis_options){0}, error);
    watch->last_stop_us = monotonic_us();
    watch->vain_stops++;
    if (!dump)
        return false;
    const struct diagnosis *diagnosis = dump->diagnosis;
    bool is_doubted = false;
    for (size_t i = 0; i < diagnosis->findings.list.count; i++) {
        const struct finding *finding = diagnosis->findings.list.items[i];
        if (finding->kind == FINDING_DEADLOCK)
            *(finding->severity == SEVERITY_PROBLEM ? &watch->is_deadlocked : &is_doubted) = true;
    }
    for (size_t i = 0; i < watch->waits.count && (watch->is_deadlocked || !is_doubted); i++)
        watch->waits.items[i].is_examined = true;
    for (size_t i = 0; i < diagnosis->deadlocks.count && watch->is_deadlocked; i++) {
        thread_list members = diagnosis->deadlocks.items[i].threads;
        for (size_t j = 0; j < members.count; j++) {
            const struct java_thread *java = acting_thread(members.items[j]);
            struct lasting_wait *wait = java ? wait_of(watch, (uint64_t)java->java_id) : NULL;
            if (wait)
                wait->is_in_deadlock = true;
        }
        watch->vain_stops = 0;
    }
    return true;
}

bool deadlock_watch_poll(struct deadlock_watch *watch, struct debuggee *debuggee,
                         struct error *error) {
    if (monotonic_us() < watch->next_survey_us)
        return true;
    uint64_t began_us = own_cpu_us();
    bool is_sound = survey_waits(watch, &debuggee->jvm);
    watch->next_survey_us = MAX(next_affordable_us(began_us), monotonic_us() + LEAST_SURVEY_GAP_US);
    return !is_sound || watch->is_deadlocked || !is_worth_a_stop(watch) ||
           examine(watch, debuggee, error);
}

void deadlock_watch_clear(struct deadlock_watch *watch) {
    free(watch->waits.items);
}
