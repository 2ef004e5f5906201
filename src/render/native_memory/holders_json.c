#include "render/native_memory/holders_output.h"

static void json_owner(yajl_gen json, const struct holder_owner *owner) {
    static const char *const STATES[] = {"alive", "garbage", "lost"};
    json_string(json, "state", STATES[owner->state]);
    json_string(json, "owner", owner->name);
    json_unsigned(json, "bytes", owner->amount.bytes);
    json_unsigned(json, "count", owner->amount.count);
    json_string(json, "strength", owner->strength ? strength_name(owner->strength) : NULL);
    if (owner->path.count)
        JSON_ARRAY (json, "path")
            for (size_t i = 0; i < owner->path.count; i++)
                json_string(json, NULL, owner->path.items[i]);
}

static void json_particulars(yajl_gen json, const struct holder *holder, bool has_owners) {
    if (holder->kind == HOLDER_NETTY) {
        json_bool(json, "counts_itself", holder->counts_itself);
        json_unsigned(json, "pooled", holder->pools.bytes);
        json_unsigned(json, "used", holder->pools.used);
        if (has_owners)
            json_unsigned(json, "unclaimed", holder->pools.unclaimed);
    } else if (holder->kind == HOLDER_CLASS_LOADERS) {
        json_unsigned(json, "classes", holder->classes);
        json_positive(json, "used", (int64_t)holder->used);
    } else if (holder->kind == HOLDER_TEMPORARY_BUFFERS) {
        json_unsigned(json, "threads", holder->threads);
    } else if (holder->kind == HOLDER_MALLOC_CHUNKS) {
        json_bool(json, "hint", true);
        json_unsigned(json, "size", holder->chunk_size);
        json_unsigned(json, "samples", holder->samples);
    }
}

static void json_holder(yajl_gen json, const struct holder *holder, bool has_owners) {
    json_string(json, "kind", holder_kind_name(holder->kind));
    json_string(json, "name", holder->name);
    json_unsigned(json, "bytes", holder->amount.bytes);
    json_unsigned(json, "count", holder->amount.count);
    json_positive(json, "limit", (int64_t)holder->limit);
    json_positive(json, "in_direct_buffers", (int64_t)holder->counted.bytes);
    json_string(json, "missing", holder->missing);
    json_particulars(json, holder, has_owners);
    if (has_owners && holder->kind != HOLDER_CLASS_LOADERS)
        JSON_ARRAY (json, "owners")
            for (size_t i = 0; i < holder->owners.count; i++)
                JSON_OBJECT (json, NULL)
                    json_owner(json, holder->owners.items[i]);
}

void json_holders(yajl_gen json, const struct holders *holders) {
    JSON_ARRAY (json, "holders")
        for (size_t i = 0; i < holders->list.count; i++)
            JSON_OBJECT (json, NULL)
                json_holder(json, holders->list.items[i], holders->has_owners);
}
