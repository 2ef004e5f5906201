/* Many threads that wait for one thing, or at one place. Nothing proves such a wait wrong. */
#include "analysis/locks/pile_ups.h"

#include "analysis/io/io.h"
#include "analysis/tasks/tasks.h"
#include "analysis/threads/code_origin.h"
#include "hotspot/objects/objects.h"

/* A consumer's loop lies within so many frames of its thread's start, outside the JDK. */
#define CONSUMER_DEPTH 3
/* Fewer may well be consumers, or callers that each wait for a reply of their own. */
#define FEWEST_UNNAMED_BORROWERS 8
/* The search for suspects reads other threads' objects, so it serves only so many pile-ups. */
#define MOST_EXPLAINED 4
#define MOST_FOLLOWED 4 /* holders, each of the one before */
#define FEWEST_STUCK 4
#define MOST_CALL_SITES 3
#define MOST_COMPARED 256

static const struct {
    size_t for_note, for_suspect;
} FEWEST_WAITERS[] = {
    [RESOURCE_LOCK] = {2, 2},
    [RESOURCE_CAPACITY] = {1, 3},
    [RESOURCE_EVENT] = {4, 8},
    [RESOURCE_SUPPLY] = {3, 3},
};

enum taker { CONSUMER, DEEP_TAKER, NAMED_BORROWER };

/* An idle consumer and a request that wants a pooled connection wait in the same way. */
static enum taker kind_of_taker(const struct thread_stack *thread) {
    static const char *const VERBS[] = {"borrow", "acquire",       "lease",      "checkout",
                                        "obtain", "getconnection", "getresource"};
    size_t depth = 0;
    for (size_t i = 0; i < thread->frame_count && depth <= CONSUMER_DEPTH; i++) {
        const struct java_method *method = thread->frames[i].site->method;
        if (!method || java_code_origin(method->name) == ORIGIN_JDK ||
            strstr(method->name, "$$Lambda"))
            continue;
        depth++;
        for (size_t j = 0; j < COUNT_OF(VERBS); j++)
            if (strncasecmp(method->method_name, VERBS[j], strlen(VERBS[j])) == 0)
                return NAMED_BORROWER;
    }
    return depth > CONSUMER_DEPTH ? DEEP_TAKER : CONSUMER;
}

/* Its holder waits without a timeout for something of that kind, which no known thread gives. */
static bool holder_awaits(const struct resource *resource, enum resource_kind kind) {
    const struct thread_stack *holder = resource->holders.count ? resource->holders.items[0] : NULL;
    return resource->kind == RESOURCE_LOCK && holder && !holder->has_timeout && holder->resource &&
           holder->resource->kind == kind && holder->resource->has_unknown_holders;
}

/* Acceptors of one server socket take turns: one waits for a client, and the rest for its lock. */
static bool takes_turns_to_accept(const struct pile_up *pile) {
    const thread_list *holders = &pile->resource->holders;
    const struct thread_stack *holder = holders->count == 1 ? holders->items[0] : NULL;
    if (!holder || !holder->io || holder->io->operation != IO_ACCEPT)
        return false;
    const struct site *accepting = telling_site(holder);
    for (size_t i = 0; i < pile->waiters.count; i++) {
        const struct site *site = telling_site(pile->waiters.items[i]);
        if (!accepting || !site || strcmp(site->name, accepting->name) != 0)
            return false;
    }
    return true;
}

static bool is_handed_over(const struct resource *resource) {
    return resource->kind == RESOURCE_LOCK && !resource->holders.count &&
           !resource->has_unknown_holders;
}

static bool is_news(const struct pile_up *pile) {
    const struct resource *resource = pile->resource;
    if (is_handed_over(resource))
        return pile->count >= FEWEST_IN_BOTTLENECK;
    if (takes_turns_to_accept(pile))
        return false;
    /* Even a lone waiter may be the very thread that should end the holder's wait. */
    if (holder_awaits(resource, RESOURCE_EVENT) || holder_awaits(resource, RESOURCE_SUPPLY))
        return true;
    return pile->count >= FEWEST_WAITERS[resource->kind].for_note &&
           (resource->kind != RESOURCE_SUPPLY || kind_of_taker(pile->waiters.items[0]) != CONSUMER);
}

static size_t fewest_for_suspect(const struct pile_up *pile) {
    enum resource_kind kind = pile->resource->kind;
    const struct frame_lock *wait = pile->waiters.items[0]->wait;
    if (wait && wait->state == LOCK_CLASS_INIT && holder_awaits(pile->resource, RESOURCE_EVENT))
        return 1; /* as with a parallel stream in a static initialiser */
    return kind == RESOURCE_SUPPLY && kind_of_taker(pile->waiters.items[0]) == DEEP_TAKER
               ? FEWEST_UNNAMED_BORROWERS
               : FEWEST_WAITERS[kind].for_suspect;
}

bool has_running_holder(const struct pile_up *pile) {
    const thread_list *holders = &pile->resource->holders;
    return holders->count == 1 && is_on_its_way(holders->items[0]);
}

/* A waiter that has a latch or a future to itself joins those that wait at the same line. */
static uint64_t key_of(const struct resource *resource) {
    const struct site *site = telling_site(resource->waiters.items[0]);
    if (resource->kind == RESOURCE_LOCK || resource->waiters.count > 1 || resource->holders.count ||
        !site || !site->method)
        return (uintptr_t)resource;
    return (site->method->bytecodes.begin + (uint64_t)site->bci) << 3 | resource->kind << 1 | 1;
}

static void gather(struct wait_graph *graph) {
    struct address_map by_key = {0};
    for (size_t i = 0; i < graph->resources.count; i++) {
        struct resource *resource = graph->resources.items[i];
        if (resource->finding || resource->kind >= COUNT_OF(FEWEST_WAITERS))
            continue;
        uint64_t key = key_of(resource);
        struct pile_up *pile = address_map_get(&by_key, key);
        if (!pile) {
            pile = arena_copy(graph->view->arena, &(struct pile_up){.resource = resource},
                              sizeof *pile);
            graph->out_of_memory |= !address_map_put(&by_key, key, pile) ||
                                    !ARENA_APPEND(graph->view->arena, &graph->pile_ups, pile);
        }
        for (size_t j = 0; pile && j < resource->waiters.count; j++)
            add_to_list(graph, &pile->waiters, resource->waiters.items[j]);
        if (pile)
            pile->count += resource->waiters.count + resource->unlisted;
    }
    address_map_clear(&by_key);
}

/* The innermost frame outside the JDK may be a pool's helper, and its caller then says more. */
static const char *caller_phrase(struct wait_graph *graph, const struct thread_stack *thread) {
    const struct site *site = telling_site(thread);
    bool is_past = false;
    for (size_t i = 0; site && site->method && i < thread->frame_count; i++) {
        const struct java_method *method = thread->frames[i].site->method;
        if (is_past && method && method->class_address != site->method->class_address &&
            java_code_origin(method->name) != ORIGIN_JDK && !strstr(method->name, "$$Lambda"))
            return graph_text(graph, ", called from %s", method->name);
        is_past |= thread->frames[i].site == site;
    }
    return "";
}

static void add_holders(struct wait_graph *graph, struct finding *finding,
                        const struct resource *resource) {
    const struct thread_stack *holder = resource->holders.items[0];
    finding->summary =
        graph_text(graph, "%s; %s %s%s %s", finding->summary, resource->relation ?: "held by",
                   threads_phrase(graph, resource->holders),
                   resource->holders.count == 1 ? ", which is" : "; the first is",
                   doing_phrase(graph, holder));
    for (size_t i = 0; i < MIN(resource->holders.count, MOST_FOLLOWED); i++)
        finding_add_evidence(finding, "%s", wait_phrase(graph, resource->holders.items[i]));
    for (size_t i = 0; i < MOST_FOLLOWED && holder->resource && holder->resource->holders.count;
         i++)
        finding_add_evidence(finding, "%s",
                             wait_phrase(graph, holder = holder->resource->holders.items[0]));
    add_callers(graph, finding, holder);
    if (holder->resource && holder->resource->state)
        finding_add_evidence(finding, "for %s, %s", thread_phrase(graph, holder),
                             holder->resource->state);
    if (holder->resource && holder->resource->kind == RESOURCE_IO && !holder->resource->finding)
        holder->resource->finding = finding;
    finding->next =
        graph_text(graph, "Look at why %s takes so long%s.%s", thread_phrase(graph, holder),
                   place_phrase(graph, holder),
                   resource->kind == RESOURCE_LOCK ? " Do slow work outside the lock." : "");
    finding_add_threads(finding, resource->holders);
}

static bool is_resource_pool(const struct pile_up *pile) {
    enum resource_kind kind = pile->resource->kind;
    return (kind == RESOURCE_SUPPLY || kind == RESOURCE_CAPACITY) &&
           kind_of_taker(pile->waiters.items[0]) == NAMED_BORROWER;
}

/* Threads wait for a latch to start or to end, but for a reply only in the course of their work. */
static bool awaits_replies(const struct pile_up *pile) {
    const struct thread_stack *first = pile->waiters.items[0];
    const struct site *own = application_site(first);
    if (pile->count < FEWEST_STUCK || !own)
        return false;
    if (pile->resource->kind == RESOURCE_SUPPLY)
        return own != telling_site(first); /* else they consume the application's own queue */
    /* A periodic task rests on its stop signal, with a timeout. */
    bool may_rest = first->has_timeout && own == telling_site(first) &&
                    java_frame_named(first, "java.util.concurrent.CountDownLatch.", WAIT_DEPTH);
    return (runs_task(first) && !may_rest) ||
           java_frame_named(first, "java.util.concurrent.CompletableFuture.", WAIT_DEPTH) ||
           java_frame_named(first, "java.util.concurrent.FutureTask.get", WAIT_DEPTH);
}

/* Those that come from elsewhere may be asking for a second one. */
static void add_other_callers(struct wait_graph *graph, struct finding *finding,
                              thread_list waiters) {
    const struct site *seen[MOST_CALL_SITES] = {application_site(waiters.items[0])};
    for (size_t i = 1, count = 1;
         seen[0] && i < MIN(waiters.count, MOST_COMPARED) && count < MOST_CALL_SITES; i++) {
        const struct site *site = application_site(waiters.items[i]);
        bool is_new = site;
        for (size_t j = 0; is_new && j < count; j++)
            is_new =
                site->line != seen[j]->line || site->method->address != seen[j]->method->address;
        if (is_new) {
            seen[count++] = site;
            add_callers(graph, finding, waiters.items[i]);
        }
    }
}

static void describe_pool(struct wait_graph *graph, const struct pile_up *pile) {
    struct finding *finding = pile->finding;
    finding->kind = FINDING_STARVED_POOL;
    finding->weight = 1; /* it is why any executor is starved too */
    add_other_callers(graph, finding, pile->waiters);
    if (finding->severity == SEVERITY_NOTE || pile->resource->suspects.count)
        return;
    finding->summary = graph_text(
        graph, "%s; the pool is empty, and no other thread seems to be using what it has lent",
        finding->summary);
    finding->next = "Look for code that does not give back what it borrows, and for code that "
                    "borrows a second one while it holds the first. Check also that the pool can "
                    "make new ones.";
}

static void report(struct wait_graph *graph, struct pile_up *pile, bool explains) {
    struct resource *resource = pile->resource;
    const struct thread_stack *first = pile->waiters.items[0];
    bool is_suspect = pile->count >= fewest_for_suspect(pile) && !is_handed_over(resource);
    bool is_shared = resource->waiters.count == pile->waiters.count;
    struct finding *finding = pile->finding = finding_add(
        graph->findings, FINDING_CONTENTION, is_suspect ? SEVERITY_SUSPECT : SEVERITY_NOTE,
        "%zu %s for %s%s%s%s", pile->count, plural(pile->count, "thread waits", "threads wait"),
        resource->name, is_shared ? "" : " or one like it", place_phrase(graph, first),
        caller_phrase(graph, first));
    finding->is_bad_if_stuck = awaits_replies(pile);
    finding->next = resource->next ?: "Find the threads that should end this wait.";
    if ((finding->is_handed_over = is_handed_over(resource))) {
        finding_add_evidence(finding, "the lock is being handed over, so nobody holds it just now");
        finding->next = "If its threads keep queueing, take the lock less often. If none gets "
                        "through, see what keeps the first from running.";
    }
    if (resource->state)
        finding_add_evidence(finding, "%s", resource->state);
    if (resource->holders.count)
        add_holders(graph, finding, resource);
    finding_add_threads(finding, pile->waiters);
    for (size_t i = 0; i < pile->waiters.count; i++)
        pile->waiters.items[i]->resource->finding = finding;
    thread_list queue = {0};
    if (explains && first->awaited.kind == WAITS_PARKED &&
        (first->awaited.is_lock || resource->kind == RESOURCE_LOCK))
        queue = front_of_queue(graph, resource->object, NULL);
    if (queue.count)
        finding_add_evidence(finding, "its queue begins with %s", threads_phrase(graph, queue));
    else
        finding_add_evidence(finding, "%s: %s",
                             plural(pile->count, "the waiter is", "the waiters are"),
                             threads_phrase(graph, pile->waiters));
    add_callers(graph, finding, first);
    if (resource->symptom && pile->count >= CROWD) {
        finding_add_evidence(finding, "as a result, %s", resource->symptom->summary);
        finding_remove(resource->symptom);
    }
    if (!resource->has_unknown_holders)
        return;
    if (!resource->holders.count && resource->state)
        finding->summary = graph_text(graph, "%s; %s", finding->summary, resource->state);
    finding_add_evidence(finding, "%s is not recorded",
                         resource->kind == RESOURCE_LOCK ? "its holder"
                                                         : "the thread that should end this wait");
    if (explains && is_suspect)
        add_suspects(graph, finding, resource, pile->waiters);
    if (explains && is_resource_pool(pile))
        describe_pool(graph, pile);
}

static int compare_pile_ups(const void *left, const void *right) {
    const struct pile_up *a = *(struct pile_up *const *)left, *b = *(struct pile_up *const *)right;
    return (a->count < b->count) - (a->count > b->count)
               ?: (a->resource->number > b->resource->number) -
                      (a->resource->number < b->resource->number);
}

void report_pile_ups(struct wait_graph *graph) {
    size_t kept = 0;
    gather(graph);
    for (size_t i = 0; i < graph->pile_ups.count; i++)
        if (is_news(graph->pile_ups.items[i]))
            graph->pile_ups.items[kept++] = graph->pile_ups.items[i];
    graph->pile_ups.count = kept;
    if (kept)
        qsort(graph->pile_ups.items, kept, sizeof(void *), compare_pile_ups);
    for (size_t i = 0; i < kept; i++)
        report(graph, graph->pile_ups.items[i], i < MOST_EXPLAINED);
}
