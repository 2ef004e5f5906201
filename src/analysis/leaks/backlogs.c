/* Objects that a collection has found dead, and that wait for a finalizer's or a Cleaner's thread.
 */
#include "analysis/leaks/leaks.h"
#include "base/quantity.h"

#define LEAST_NOTED 100
#define ALARMING_COUNT 1000
#define MOST_CLASSES 3

/* It is null until a collection has found the referent dead. */
static const struct field_name QUEUED_NEXT = {REFERENCE_CLASS, "next"};
/* It is the Finalizer itself once its turn has come. */
static const struct field_name REGISTERED_NEXT = {"java/lang/ref/Finalizer", "next"};
static const struct field_name CLEANER_QUEUE = {"jdk/internal/ref/CleanerImpl", "queue"};
static const struct field_name QUEUE_HEAD = {"java/lang/ref/ReferenceQueue", "head"};
static const struct field_name ACTION = {"jdk/internal/ref/CleanerImpl$PhantomCleanableRef",
                                         "action"};

/* `item` is what waits, and may be the Reference itself, which also retains its neighbours. */
static bool add_waiting(struct leak_search *search, struct leak_group *group, uint32_t reference,
                        uint32_t item) {
    group->leak.count++;
    group->overhead += node_shallow(search->tree, reference);
    group->example = item;
    return item == reference || group_add(search, group, item);
}

/* Its innermost Java frame, and the outermost that is not the JDK's own loop. */
static void add_activity(struct retention *retention, struct finding *finding,
                         const struct thread_stack *thread) {
    const char *top = NULL, *work = NULL;
    for (size_t i = 0; thread && i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        if (!frame->site || !frame->site->name || frame->site->kind > FRAME_JAVA)
            continue;
        const char *name = frame->site->name, *phrase = frame_place(retention->arena, thread, i);
        top = top ?: phrase;
        if (ends_with(name, ".finalize") ||
            !(starts_with(name, "java.") || starts_with(name, "jdk.") || starts_with(name, "sun.")))
            work = phrase;
    }
    if (!top) {
        finding_add_evidence(finding, "what their thread does is not known");
        return;
    }
    finding_add_thread(finding, arena_string(retention->arena, thread->name ?: ""));
    finding_add_evidence(finding, "thread \"%s\" is in %s%s%s", thread->name ?: "", top,
                         work && work != top ? ", called from " : "",
                         work && work != top ? work : "");
}

static void add_classes(struct retention *retention, struct leak_group *group,
                        struct finding *finding) {
    for (size_t i = 0; i < group->nodes.count; i++)
        tally_add(retention, group->nodes.items[i]);
    tally_sort(retention);
    group->leak.class_name =
        retention->tallied.count
            ? tally_share(retention, 0).class_name
            : source_name(retention, node_class(retention->tree, group->example)->name);
    for (size_t i = 0; i < MIN(retention->tallied.count, MOST_CLASSES); i++) {
        struct class_share share = tally_share(retention, i);
        finding_add_evidence(finding, "%s %s %s %s", spell_count(share.objects).text,
                             share.class_name, plural(share.objects, "retains", "retain"),
                             spell_size(share.retained).text);
    }
    tally_clear(retention);
}

static bool report_backlog(struct leak_search *search, struct leak_group *group, const char *what,
                           const struct thread_stack *thread) {
    struct retention *retention = search->retention;
    struct heap_leak *leak = &group->leak;
    enum severity severity = group->is_harmless ? SEVERITY_NOTE
                             : leak->count >= ALARMING_COUNT
                                 ? SEVERITY_SUSPECT
                                 : severity_of_size(retention, leak->retained);
    if (!leak->count ||
        (severity == SEVERITY_NOTE && (leak->count < LEAST_NOTED || group->is_harmless) &&
         !explains_suspect(search, group)))
        return true;
    struct finding *finding =
        finding_add(&retention->report->findings, FINDING_HEAP_SUSPECT, severity, "%s", what);
    add_classes(retention, group, finding);
    finding->summary = arena_printf(retention->arena, "%s objects, above all %s, %s, and retain %s",
                                    spell_count(leak->count).text, leak->class_name, what,
                                    share_phrase(retention, leak->retained));
    if (group->is_harmless) {
        finding->next =
            "The next collection hands them to the finalizer thread, so this is no leak.";
    } else {
        add_activity(retention, finding, thread);
        finding->next = "One thread works through them all, and their memory is not freed until it "
                        "has. Run stack to see whether it is stuck or only slow. Closing such "
                        "objects explicitly spares it the work.";
    }
    return add_leak(search, group, finding);
}

static const struct thread_stack *finalizer_thread(const struct dominator_tree *tree) {
    for (const struct graph_root *root = tree->roots.items;
         root && root < tree->roots.items + tree->roots.count; root++)
        if (root->kind == ROOT_THREAD && is_of_class(tree, node_at(tree, root->object),
                                                     "java/lang/ref/Finalizer$FinalizerThread"))
            return root->thread;
    return NULL;
}

static bool find_finalizers(struct leak_search *search) {
    const node_list *nodes = &search->nodes[ROLE_FINALIZER];
    struct leak_group queued = {.leak.kind = "finalizers"},
                      unseen = {.leak.kind = "uncollected_finalizers", .is_harmless = true};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < nodes->count; i++) {
        uint32_t finalizer = nodes->items[i], object = node_in(search, finalizer, &REFERENT);
        if (object && node_strength(search->tree, object) > WEAKEST_ALIVE &&
            node_in(search, finalizer, &REGISTERED_NEXT) != finalizer)
            succeeded =
                add_waiting(search, bits_in(search, finalizer, &QUEUED_NEXT) ? &queued : &unseen,
                            finalizer, object);
        succeeded = succeeded && search_goes_on(search);
    }
    succeeded =
        succeeded &&
        report_backlog(search, &queued, "wait to be finalised", finalizer_thread(search->tree)) &&
        report_backlog(search, &unseen, "are finalisable garbage that no collection has met yet",
                       NULL);
    free(queued.nodes.items);
    free(unseen.nodes.items);
    return succeeded;
}

/* The thread runs a method of its Cleaner. */
static const struct thread_stack *cleaner_thread(const struct dominator_tree *tree,
                                                 uint32_t cleaner) {
    const struct graph_root *roots;
    for (size_t i = roots_at(tree, node_address(tree, cleaner), &roots); i-- > 0;)
        if (roots[i].kind == ROOT_JAVA_FRAME)
            return roots[i].thread;
    return NULL;
}

/* The last in a queue is its own next. `*room` bounds all queues together. */
static bool find_cleanables(struct leak_search *search, uint32_t cleaner, uint64_t *room) {
    struct leak_group group = {.leak.kind = "cleaner"};
    bool succeeded = true;
    for (uint32_t last = 0,
                  at = node_in(search, node_in(search, cleaner, &CLEANER_QUEUE), &QUEUE_HEAD);
         succeeded && at && at != last && *room;
         last = at, at = node_in(search, at, &QUEUED_NEXT)) {
        uint32_t action = node_in(search, at, &ACTION);
        succeeded = search_goes_on(search) &&
                    add_waiting(search, &group, at,
                                action && node_dominates(search->tree, at, action) ? action : at);
        group.example = action ?: at;
        --*room;
    }
    succeeded = succeeded && report_backlog(search, &group, "wait for a Cleaner to run them",
                                            cleaner_thread(search->tree, cleaner));
    free(group.nodes.items);
    return succeeded;
}

bool find_backlogs(struct leak_search *search) {
    const node_list *cleaners = &search->nodes[ROLE_CLEANER];
    uint64_t room = search->tree->count;
    bool succeeded = find_finalizers(search);
    for (size_t i = 0; succeeded && i < cleaners->count; i++)
        succeeded = find_cleanables(search, cleaners->items[i], &room);
    return succeeded;
}
