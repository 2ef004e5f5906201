/*
 * Finds the holders' objects in the heap. A buffer is counted by its cleaner, which it has only
 * one of, however many slices there are, and which lasts until its memory is freed.
 */
#include "analysis/holders/owners.h"
#include "base/quantity.h"

#define NODES_PER_REPORT 65536
#define MOST_CACHED_BYTES (32 * KIB) /* io.netty.allocator.maxCachedBufferCapacity */

enum role {
    ROLE_NONE,
    /* The first pass, which claims direct buffers */
    ROLE_BUFFER_CACHE,
    ROLE_NETTY_ARENA,
    /* The second */
    ROLE_CLEANER,
    ROLE_SEGMENT,
    ROLE_POOLED_BUFFER,
    ROLE_UNPOOLED_BUFFER,
    ROLE_CACHE_ENTRY,
    /* Wherever they are, since no cleaner keeps the dead ones */
    ROLE_SESSION,
};

struct class_role {
    enum role role;
    struct holder *netty;
};

struct global_segment {
    struct range range;
    uint32_t node;
};

struct heap_search {
    struct owner_search owners;
    struct class_role *roles; /* by the tree's numbers */
    ARRAY_OF(struct global_segment) globals;
    ARRAY_OF(uint64_t) sessions[GRAPH_WORKERS];
    bool has_sessions;
};

static bool is_session_class(const char *name) {
    static const char *const NAMES[] = {"ConfinedSession", "SharedSession", "ConfinedScope",
                                        "SharedScope"};
    const char *package = "jdk/internal/foreign/";
    for (size_t i = 0; starts_with(name, package) && i < COUNT_OF(NAMES); i++)
        if (strcmp(name + strlen(package), NAMES[i]) == 0)
            return true;
    return false;
}

static enum role netty_role(struct view *view, uint64_t klass) {
    static const struct {
        const char *ending;
        enum role role;
    } ROLES[] = {{"/buffer/PoolArena$DirectArena", ROLE_NETTY_ARENA},
                 {"/buffer/PooledUnsafeDirectByteBuf", ROLE_POOLED_BUFFER},
                 {"/buffer/PooledDirectByteBuf", ROLE_POOLED_BUFFER},
                 {"/buffer/UnpooledDirectByteBuf", ROLE_UNPOOLED_BUFFER},
                 {"/buffer/UnpooledUnsafeDirectByteBuf", ROLE_UNPOOLED_BUFFER},
                 {"/buffer/PoolThreadCache$MemoryRegionCache$Entry", ROLE_CACHE_ENTRY}};
    for (struct lineage up = lineage_of(view, klass); up.klass; lineage_climb(&up))
        for (size_t i = 0; i < COUNT_OF(ROLES); i++)
            if (ends_with(class_name(view, up.klass) ?: "", ROLES[i].ending))
                return ROLES[i].role;
    return ROLE_NONE;
}

static struct class_role role_of_class(struct holder_reader *reader,
                                       const struct graph_class *class) {
    if (class->id == reader->holders->classes[JDK_BUFFER_CACHE])
        return (struct class_role){.role = ROLE_BUFFER_CACHE};
    if (is_cleaner_class(class->name))
        return (struct class_role){.role = ROLE_CLEANER};
    if (is_session_class(class->name))
        return (struct class_role){.role = ROLE_SESSION};
    if (strcmp(class->name, "jdk/internal/foreign/NativeMemorySegmentImpl") == 0)
        return (struct class_role){.role = ROLE_SEGMENT};
    enum role role = strstr(class->name, "/buffer/") ? netty_role(reader->view, class->id) : 0;
    struct holder *netty = role ? netty_holder_of(reader, class->id) : NULL;
    return (struct class_role){netty ? role : ROLE_NONE, netty};
}

static void claim_buffer(void *context, const struct native_block *block) {
    struct owner_search *search = context;
    uint32_t node = node_of(search, block->keeper);
    const char *name =
        block->kind == HOLDER_NETTY ? "Netty's pools" : "threads' caches of temporary buffers";
    search->holders->out_of_memory |= !address_map_put(&search->claims, node, name);
    if (block->kind == HOLDER_TEMPORARY_BUFFERS)
        owner_add(search, holder_for(search->holders, block->kind, NULL), name, OWNER_ALIVE, node,
                  block->bytes);
}

static void add_block(struct owner_search *search, const struct native_block *block,
                      enum owner_state if_dead) {
    struct holders *holders = search->holders;
    uint32_t node = node_of(search, block->keeper);
    bool has_counter = block->kind == HOLDER_DIRECT_BUFFERS || block->kind == HOLDER_MAPPED_BUFFERS;
    struct holder *holder =
        has_counter ? holder_for(holders, block->kind, NULL) : holder_count_block(holders, block);
    const char *claim = is_alive(search, node) ? address_map_get(&search->claims, node) : NULL;
    if (claim)
        owner_add(search, holder, claim, OWNER_ALIVE, 0, block->bytes);
    else
        owner_add_node(search, holder, node, if_dead, block->bytes);
    if (block->is_counted)
        owner_add_node(search, holder_for(holders, HOLDER_DIRECT_BUFFERS, NULL), node, if_dead,
                       block->bytes);
}

static void add_cleaned_block(void *context, const struct native_block *block) {
    add_block(context, block, OWNER_GARBAGE);
}

static void add_closeable_block(void *context, const struct native_block *block) {
    add_block(context, block, OWNER_LOST);
}

/* The global arena keeps no list, so only its segments tell. One of a buffer has another scope. */
static void note_segment(struct heap_search *search, uint32_t node, uint64_t segment) {
    struct holder_reader *reader = &search->owners.reader;
    struct heap_reader *heap = &reader->heap;
    uint64_t scope = object_at(reader->view, segment, "scope");
    if (!ends_with(class_name_of(reader, scope), "/GlobalSession") ||
        object_at(reader->view, scope, "ref"))
        return;
    uint64_t begin = follow_field(heap, segment, "min"),
             size = follow_field(heap, segment, "length");
    const struct target *target = reader->view->memory.target;
    const struct mapping *first = target_mapping_at(target, begin);
    /* A pointer that C has returned may have been given any size. */
    if (size && begin + size > begin && first && first->writable &&
        target_mapping_at(target, begin + size - 1))
        search->owners.holders->out_of_memory |= !ARRAY_APPEND(
            &search->globals, &((struct global_segment){{begin, begin + size}, node}), 1);
}

/* Slices overlap their segment, and count once. */
static void add_global_segments(struct heap_search *search) {
    struct global_segment *segments = search->globals.items;
    size_t count = search->globals.count;
    if (count)
        sort_by_address(segments, count, sizeof *segments);
    for (size_t first = 0, next = 0; first < count; first = next) {
        struct global_segment whole = segments[first];
        for (next = first + 1; next < count && segments[next].range.begin < whole.range.end; next++)
            if (segments[next].range.end > whole.range.end) {
                whole.range.end = segments[next].range.end;
                whole.node = segments[next].node;
            }
        struct native_block block = {HOLDER_FFM_ARENAS, "global", .bytes = range_size(whole.range)};
        struct holder *holder = holder_count_block(search->owners.holders, &block);
        holder->missing = "segments that Java has dropped, of which the global arena keeps no list";
        owner_add_node(&search->owners, holder, whole.node, OWNER_LOST, block.bytes);
    }
}

static void add_netty_buffer(struct owner_search *search, struct class_role role, uint32_t node,
                             uint64_t buffer) {
    struct holder_reader *reader = &search->reader;
    bool is_pooled = role.role == ROLE_POOLED_BUFFER;
    if (!netty_field(reader, buffer, is_pooled ? "memory" : "buffer") ||
        netty_field(reader, buffer, "doNotFree"))
        return;
    uint64_t bytes = netty_field(reader, buffer, is_pooled ? "maxLength" : "capacity");
    *(is_pooled ? &role.netty->pools.pooled_held : &role.netty->pools.unpooled_held) += bytes;
    owner_add_node(search, role.netty, node, OWNER_LOST, bytes);
}

static void sum_netty(struct holder *holder) {
    struct netty_pools *pools = &holder->pools;
    uint64_t known = pools->bytes + pools->unpooled_held;
    holder->amount.count = pools->chunks;
    if (!holder->limit)
        holder->amount.bytes = known;
    pools->unclaimed = pools->used - MIN(pools->used, pools->pooled_held) + holder->amount.bytes -
                       MIN(holder->amount.bytes, known);
}

static void visit_node(struct heap_search *search, uint32_t node, struct class_role role) {
    struct owner_search *owners = &search->owners;
    struct holder_reader *reader = &owners->reader;
    uint64_t object = node_address(owners->tree, node);
    if (role.role == ROLE_BUFFER_CACHE)
        count_buffer_cache(reader, object, claim_buffer, owners);
    else if (role.role == ROLE_NETTY_ARENA)
        count_netty_arena(reader, role.netty, object, claim_buffer, owners);
    else if (role.role == ROLE_CLEANER)
        visit_cleaner(reader, object, add_cleaned_block, owners);
    else if (role.role == ROLE_SEGMENT)
        note_segment(search, node, object);
    else if (role.role != ROLE_CACHE_ENTRY)
        add_netty_buffer(owners, role, node, object);
    else if (ends_with(
                 class_name_of(reader,
                               netty_field(reader, netty_field(reader, object, "chunk"), "arena")),
                 "$DirectArena"))
        role.netty->pools.cached += MOST_CACHED_BYTES;
}

static bool visit_nodes(struct heap_search *search, enum role first, enum role last) {
    struct owner_search *owners = &search->owners;
    struct object_graph *graph = owners->tree->graph;
    for (uint32_t node = 1; node < owners->tree->count; node++) {
        struct class_role role = search->roles[node_class_number(owners->tree, node)];
        if (role.role >= first && role.role <= last && is_alive(owners, node))
            visit_node(search, node, role);
        /* One damaged object must not hide the rest. */
        owners->reader.is_torn |= owners->reader.heap.has_failed;
        owners->reader.heap.has_failed = false;
        if (node % NODES_PER_REPORT == 0 &&
            !graph->operations->report_progress(graph, "Looking for owners", graph->coverage.total,
                                                owners->retention.error))
            return false;
    }
    return true;
}

static bool note_sessions(void *context, unsigned worker, const struct graph_object *objects,
                          size_t count, struct error *error) {
    struct heap_search *search = context;
    for (size_t i = 0; i < count; i++)
        if (is_session_class(objects[i].class->name) &&
            !ARRAY_APPEND(&search->sessions[worker], &objects[i].address, 1))
            return error_no_memory(error);
    return true;
}

/* A dead session's list may be gone: a young collection frees it, and not an old session. */
static bool add_sessions(struct heap_search *search) {
    struct owner_search *owners = &search->owners;
    struct object_graph *graph = owners->tree->graph;
    if (search->has_sessions &&
        !graph->operations->visit_objects(graph, (struct range){0}, note_sessions, search,
                                          owners->retention.error))
        return false;
    for (size_t worker = 0; worker < GRAPH_WORKERS; worker++)
        for (size_t i = 0; i < search->sessions[worker].count; i++) {
            owners->reader.heap.has_failed = false;
            visit_session(&owners->reader, search->sessions[worker].items[i], add_closeable_block,
                          owners);
        }
    return true;
}

static bool search_heap(struct heap_search *search) {
    struct owner_search *owners = &search->owners;
    struct holders *holders = owners->holders;
    const struct dominator_tree *tree = owners->tree;
    holders_keep_loaders(holders);
    read_buffer_counters(&owners->reader);
    read_netty(&owners->reader);
    if (!(search->roles = calloc(tree->classes.count + 1, sizeof *search->roles)))
        return error_no_memory(owners->retention.error);
    for (size_t i = 0; i < tree->classes.count; i++)
        if (tree->classes.items[i]) {
            search->roles[i] = role_of_class(&owners->reader, tree->classes.items[i]);
            search->has_sessions |= search->roles[i].role == ROLE_SESSION;
        }
    search->has_sessions |= holders->classes[JDK_ARENA_CLEANUP] != 0;
    if (!visit_nodes(search, ROLE_BUFFER_CACHE, ROLE_NETTY_ARENA) ||
        !visit_nodes(search, ROLE_CLEANER, ROLE_CACHE_ENTRY) || !add_sessions(search))
        return false;
    add_global_segments(search);
    for (size_t i = 0; i < holders->list.count; i++)
        if (holders->list.items[i]->kind == HOLDER_NETTY)
            sum_netty(holders->list.items[i]);
    return find_chunk_pointers(owners) && describe_owners(owners);
}

bool holders_find_owners(struct holders *holders, const struct owner_request *request,
                         struct error *error) {
    struct view *view = request->graph->walk.view;
    struct heap_search search = {
        .owners = {.reader = {{view, .steps_left = UINT64_MAX}, view, holders, .is_walking = true},
                   .holders = holders,
                   .request = request,
                   .tree = request->tree,
                   .retention = {request->tree, .arena = holders->arena, .error = error}}};
    struct owner_search *owners = &search.owners;
    bool succeeded = retention_begin(&owners->retention) && search_heap(&search);
    holders->has_owners = succeeded;
    holders->is_torn = owners->reader.is_torn;
    holders_sort(holders);
    retention_end(&owners->retention);
    address_map_clear(&owners->reader.fields);
    address_map_clear(&owners->names);
    address_map_clear(&owners->groups);
    address_map_clear(&owners->claims);
    free(owners->climbed.items);
    free(search.roles);
    free(search.globals.items);
    for (size_t i = 0; i < GRAPH_WORKERS; i++)
        free(search.sessions[i].items);
    return succeeded && (!holders->out_of_memory || error_no_memory(error));
}
