/* Which waits can never end, and the cycles that are the cause. Each pass is linear. */
#include "analysis/locks/wait_graph.h"

/*
 * A thread has one resource, so the graph is one of resources: an edge leads to the resource of
 * each holder that waits without a timeout.
 */
struct node {
    size_t stuck_holders;
    size_t first_user, user_count;     /* in `users`: the resources that lead to this one */
    size_t order, lowest, next_holder; /* for Tarjan's search; `order` counts from 1 */
    size_t component;                  /* from 1 */
};

struct search {
    struct wait_graph *graph;
    struct resource **resources;
    struct node *nodes;
    size_t *users, *path, *pending;
    size_t pending_count, visits, components;
};

static struct resource *awaited_for_good(const struct thread_stack *thread) {
    return thread->has_timeout ? NULL : thread->resource;
}

static void list_users(struct search *search, size_t count) {
    for (unsigned fills = 0; fills < 2; fills++) {
        for (size_t i = 0, first = 0; fills && i < count; i++) {
            search->nodes[i].first_user = first;
            first += search->nodes[i].user_count;
            search->nodes[i].user_count = 0;
        }
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; j < search->resources[i]->holders.count; j++) {
                const struct resource *next =
                    awaited_for_good(search->resources[i]->holders.items[j]);
                struct node *node = next ? &search->nodes[next->number] : NULL;
                if (node && fills)
                    search->users[node->first_user + node->user_count] = i;
                if (node)
                    node->user_count++;
                search->nodes[i].stuck_holders += node && fills;
            }
        }
    }
}

static bool stays_stuck(const struct resource *resource, size_t stuck_holders) {
    if (resource->dead_end)
        return true;
    return resource->needs_any ? stuck_holders && stuck_holders == resource->holders.count &&
                                     !resource->has_unknown_holders
                               : stuck_holders > 0;
}

/* Everything counts as stuck until some thread that can go on is found to free it. */
static void mark_stuck(struct search *search, size_t count) {
    size_t freed = 0;
    for (size_t i = 0; i < count; i++)
        if (!(search->resources[i]->is_stuck =
                  stays_stuck(search->resources[i], search->nodes[i].stuck_holders)))
            search->pending[freed++] = i;
    while (freed) {
        const struct node *node = &search->nodes[search->pending[--freed]];
        for (size_t i = 0; i < node->user_count; i++) {
            size_t user = search->users[node->first_user + i];
            struct resource *resource = search->resources[user];
            if (resource->is_stuck &&
                !(resource->is_stuck = stays_stuck(resource, --search->nodes[user].stuck_holders)))
                search->pending[freed++] = user;
        }
    }
}

static bool is_in_component(const struct search *search, const struct thread_stack *thread) {
    return is_stuck(thread) &&
           search->nodes[thread->resource->number].component == search->components;
}

/* The members in the order of their waits, from the first in the dump's order. */
static thread_list order_members(struct search *search, const struct thread_stack *first) {
    struct wait_graph *graph = search->graph;
    struct address_map seen = {0};
    thread_list members = {0};
    add_to_list(graph, &members, first);
    address_map_put(&seen, (uintptr_t)first, first);
    for (size_t i = 0; i < members.count; i++) {
        const struct resource *resource = members.items[i]->resource;
        if (address_map_get(&seen, (uintptr_t)resource))
            continue;
        address_map_put(&seen, (uintptr_t)resource, resource);
        for (size_t j = 0; j < resource->holders.count; j++) {
            const struct thread_stack *holder = resource->holders.items[j];
            if (is_in_component(search, holder) && !address_map_get(&seen, (uintptr_t)holder) &&
                address_map_put(&seen, (uintptr_t)holder, holder))
                add_to_list(graph, &members, holder);
        }
    }
    address_map_clear(&seen);
    return members;
}

/* A pool that has workers outside the cycle is stuck only because those are. */
static void add_deadlock(struct search *search, const size_t *numbers, size_t count) {
    struct wait_graph *graph = search->graph;
    const struct thread_stack *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct resource *resource = search->resources[numbers[i]];
        for (size_t j = 0; j < resource->holders.count; j++) {
            const struct thread_stack *holder = resource->holders.items[j];
            if (is_in_component(search, holder))
                first = first ? MIN(first, holder) : holder;
            else if (resource->needs_any)
                return;
        }
    }
    if (!first)
        return;
    struct deadlock deadlock = {DEADLOCK_CYCLE, order_members(search, first)};
    for (size_t i = 0; i < deadlock.threads.count; i++)
        if (!deadlock.threads.items[i]->owner)
            deadlock.kind = DEADLOCK_WAITS;
    graph->out_of_memory |=
        !ARENA_APPEND(graph->view->arena, &graph->diagnosis->deadlocks, deadlock);
}

static void close_component(struct search *search, size_t root) {
    size_t end = search->pending_count;
    search->components++;
    do
        search->nodes[search->pending[--search->pending_count]].component = search->components;
    while (search->pending[search->pending_count] != root);
    add_deadlock(search, search->pending + search->pending_count, end - search->pending_count);
}

/* Tarjan's strongly connected components, without recursion, since a chain may be very long. */
static void find_cycles_from(struct search *search, size_t start) {
    size_t depth = 0;
    for (search->path[depth++] = start; depth;) {
        size_t number = search->path[depth - 1];
        struct node *node = &search->nodes[number];
        const thread_list *holders = &search->resources[number]->holders;
        if (!node->order) {
            node->order = node->lowest = ++search->visits;
            search->pending[search->pending_count++] = number;
        }
        if (node->next_holder == holders->count) {
            if (node->lowest == node->order)
                close_component(search, number);
            depth--;
            continue;
        }
        const struct thread_stack *holder = holders->items[node->next_holder];
        const struct node *next =
            is_stuck(holder) ? &search->nodes[holder->resource->number] : NULL;
        if (next && !next->order) {
            search->path[depth++] = holder->resource->number;
            continue;
        }
        if (next && !next->component)
            node->lowest = MIN(node->lowest, next->lowest);
        node->next_holder++;
    }
}

void find_deadlocks(struct wait_graph *graph) {
    size_t count = graph->resources.count, edges = 0;
    for (size_t i = 0; i < count; i++)
        edges += graph->resources.items[i]->holders.count;
    AUTO_FREE struct node *nodes = calloc(count + 1, sizeof *nodes);
    AUTO_FREE size_t *numbers = calloc(edges + 2 * count + 1, sizeof *numbers);
    if (!nodes || !numbers) {
        graph->out_of_memory = true;
        return;
    }
    struct search search = {graph,   graph->resources.items, nodes,
                            numbers, numbers + edges,        .pending = numbers + edges + count};
    list_users(&search, count);
    mark_stuck(&search, count);
    for (size_t i = 0; i < count; i++)
        if (search.resources[i]->is_stuck && !nodes[i].order)
            find_cycles_from(&search, i);
}
