/* After a collection nearly every pointer has a stale colour, so the usual one takes no lock. */
#include "graph/jvm/stale_colours.h"

#include "hotspot/gc/zgc_pointers.h"
#include "target/direct.h"

/* Damage must not cost a route for each wild pointer. */
#define MOST_ROUTES (1 << 20)

/* What becomes of the pointers of one colour into one granule. */
struct stale_route {
    uint64_t key;
    bool is_lost, is_unmoved;
    struct zgc_moves moves;
};

static struct stale_route read_route(struct view *view, uint64_t bits, uint64_t key) {
    struct stale_route route = {.key = key};
    struct zgc_moves *moves = &route.moves;
    uint64_t address = zgc_find_moves(view, bits, moves);
    route.is_lost = !address;
    route.is_unmoved = address && !zgc_has_moves_from(view, address);
    struct span run =
        moves->length ? target_direct_span(view->memory.target, moves->entries) : (struct span){0};
    uint64_t offset = moves->entries - run.address;
    if (offset < run.done && moves->length <= (run.done - offset) / WORD)
        moves->bytes = (const uint8_t *)run.buffer + offset;
    return route;
}

/* NULL if there is no room for it. */
static const struct stale_route *route_of(struct heap_walk *walk, uint64_t bits, uint64_t key) {
    pthread_mutex_lock(&walk->lock);
    const struct stale_route *route = address_map_get(&walk->routes, key);
    if (!route && walk->routes.count < MOST_ROUTES) {
        struct stale_route read = read_route(walk->view, bits, key);
        route = arena_copy(&walk->routes.arena, &read, sizeof read);
        address_map_put(&walk->routes, key, route);
    }
    pthread_mutex_unlock(&walk->lock);
    return route;
}

uint64_t resolve_stale_colour(struct heap_walk *walk, uint64_t bits) {
    struct view *view = walk->view;
    bool is_older = view->layout->collector == COLLECTOR_Z;
    uint64_t address = is_older ? (bits & ~walk->coding.test_mask) | walk->coding.test_bits
                                : zgc_uncolour(&view->layout->zgc, bits);
    if (!address)
        return LOST_OBJECT;
    uint64_t granule = (is_older ? bits : address) / ZGC_GRANULE;
    uint64_t colour = is_older ? 0 : bits & ZGC_DECIDING_BITS, key = granule << 16 | colour;
    const struct stale_route *_Atomic *recent =
        &walk->recent_routes[(granule + (colour | granule >> 16) * 61) % RECENT_ROUTES];
    const struct stale_route *route = *recent;
    if (!route || route->key != key)
        *recent = route = route_of(walk, bits, key);
    if (route && route->is_unmoved)
        return address;
    if (route && !route->is_lost && (route->moves.bytes || !route->moves.length))
        return heap_map_address(&walk->map, zgc_moved_address(view, &route->moves, address));
    pthread_mutex_lock(&walk->lock);
    uint64_t object = zgc_resolve(view, bits);
    pthread_mutex_unlock(&walk->lock);
    return object ? heap_map_address(&walk->map, object) : LOST_OBJECT;
}
