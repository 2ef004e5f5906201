/* Netty's direct memory. A shaded copy has another package, but the same classes and fields. */
#include "analysis/holders/reading.h"
#include "base/chain.h"

#define MAX_CHUNKS 1000000
#define MAX_COPIES 1000
#define PLATFORM "/util/internal/PlatformDependent"
#define ALLOCATOR "/buffer/PooledByteBufAllocator"

void note_netty_class(struct holders *holders, const char *name, uint64_t klass,
                      uint64_t loader_data) {
    bool is_platform = ends_with(name, PLATFORM);
    if (!is_platform && !ends_with(name, ALLOCATOR))
        return;
    int length = (int)(strlen(name) - strlen(is_platform ? PLATFORM : ALLOCATOR));
    struct netty_copy added = {arena_printf(holders->arena, "%.*s/", length, name),
                               .loader_data = loader_data};
    size_t at = 0;
    while (at < holders->netties.count &&
           (holders->netties.items[at].loader_data != loader_data ||
            strcmp(holders->netties.items[at].package, added.package) != 0))
        at++;
    if (at == holders->netties.count &&
        (at == MAX_COPIES || !ARENA_APPEND(holders->arena, &holders->netties, added)))
        return;
    struct netty_copy *copy = &holders->netties.items[at];
    *(is_platform ? &copy->platform : &copy->allocator) = klass;
}

static const char *package_name(struct arena *arena, const struct netty_copy *copy) {
    char *name = arena_copy(arena, copy->package, strlen(copy->package));
    if (!name)
        return "";
    name[strlen(copy->package) - 1] = '\0';
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

/* Under OSGi each of Netty's jars has a loader of its own, so any of that package will do. */
struct holder *netty_holder_of(struct holder_reader *reader, uint64_t klass) {
    struct view *view = reader->view;
    const struct holders *holders = reader->holders;
    uint64_t loader_data = view_pointer(view, klass, view->layout->field.class_loader_data);
    struct holder *found = NULL;
    for (size_t i = 0; i < holders->list.count; i++) {
        struct holder *holder = holders->list.items[i];
        if (holder->kind == HOLDER_NETTY && (!found || holder->loader_data == loader_data) &&
            starts_with(class_java_name(view, klass) ?: "",
                        arena_printf(view->arena, "%s.", holder->name)))
            found = holder;
    }
    return found;
}

uint64_t netty_field(struct holder_reader *reader, uint64_t object, const char *name) {
    struct view *view = reader->view;
    if (!object)
        return 0;
    uint64_t klass = object_class(view, object), key = klass ^ (uint64_t)(uintptr_t)name << 40;
    const struct java_field *known = address_map_get(&reader->fields, key);
    struct java_field field = known ? *known : (struct java_field){0};
    if (!known) {
        reader->heap.has_failed |= !is_class(view, klass);
        for (struct lineage up = lineage_of(view, klass);
             up.klass && !field.offset && !reader->heap.has_failed; lineage_climb(&up))
            field = class_field(view, up.klass, name);
        /* Without memory it is only slower. */
        address_map_put(&reader->fields, key,
                        arena_copy(&reader->fields.arena, &field, sizeof field));
    }
    struct word value = object_field(view, object, field);
    reader->heap.has_failed |= value.status == READ_UNREADABLE;
    return value.value;
}

void count_netty_arena(struct holder_reader *reader, struct holder *holder, uint64_t arena,
                       block_visitor *visit, void *context) {
    static const char *const LISTS[] = {"qInit", "q000", "q025", "q050", "q075", "q100"};
    struct netty_pools *pools = &holder->pools;
    uint64_t huge = counter_value(reader, netty_field(reader, arena, "activeBytesHuge"));
    pools->bytes += huge;
    pools->used += huge;
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        struct chain chain = {0};
        for (uint64_t chunk = netty_field(reader, netty_field(reader, arena, LISTS[i]), "head");
             chunk && chain_goes_on(&chain, chunk, MAX_CHUNKS);
             chunk = netty_field(reader, chunk, "next")) {
            uint64_t size = netty_field(reader, chunk, "chunkSize");
            pools->chunks++;
            pools->bytes += size;
            pools->used += size - MIN(size, netty_field(reader, chunk, "freeBytes"));
            if (visit)
                visit(context,
                      &(struct native_block){HOLDER_NETTY, holder->name, size,
                                             .keeper = netty_field(reader, chunk, "memory")});
        }
    }
}

static void read_counter(struct holder_reader *reader, const struct netty_copy *copy) {
    struct holders *holders = reader->holders;
    struct holder *holder = holder_add(holders, HOLDER_NETTY, package_name(holders->arena, copy));
    uint64_t counter = static_value(reader, copy->platform, "DIRECT_MEMORY_COUNTER");
    holder->loader_data = copy->loader_data;
    holder->counts_itself = static_value(reader, copy->platform, "USE_DIRECT_BUFFER_NO_CLEANER");
    if (counter) {
        holder->amount.bytes = counter_value(reader, counter);
        holder->limit = static_value(reader, copy->platform, "DIRECT_MEMORY_LIMIT");
    }
}

static void read_default_pool(struct holder_reader *reader, const struct netty_copy *copy) {
    struct holder *holder = netty_holder_of(reader, copy->allocator);
    uint64_t allocator = holder ? static_value(reader, copy->allocator, "DEFAULT") : 0;
    struct heap_array arenas =
        open_array(&reader->heap, netty_field(reader, allocator, "directArenas"));
    for (uint64_t i = 0; holder && i < arenas.length && reader_is_sound(&reader->heap); i++)
        count_netty_arena(reader, holder, follow_element(&reader->heap, arenas, i), NULL, NULL);
}

void read_netty(struct holder_reader *reader) {
    struct holders *holders = reader->holders;
    const struct netty_copy *copies = holders->netties.items;
    for (size_t i = 0; i < holders->netties.count; i++)
        if (copies[i].platform)
            read_counter(reader, &copies[i]);
    if (reader->is_walking)
        return;
    for (size_t i = 0; i < holders->netties.count; i++)
        if (copies[i].allocator)
            read_default_pool(reader, &copies[i]);
    for (size_t i = 0; i < holders->list.count; i++) {
        struct holder *holder = holders->list.items[i];
        if (holder->kind != HOLDER_NETTY)
            continue;
        holder->amount.count = holder->pools.chunks;
        if (!holder->limit) {
            holder->amount.bytes = holder->pools.bytes;
            holder->missing = "all but the default allocator's pool, " NEEDS_WALK;
        }
    }
}
