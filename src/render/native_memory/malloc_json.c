#include "render/native_memory/malloc_output.h"

static void json_total(yajl_gen json, const char *key, struct chunk_total total) {
    JSON_OBJECT (json, key) {
        json_unsigned(json, "count", total.count);
        json_unsigned(json, "bytes", total.bytes);
        json_unsigned(json, "resident", total.resident);
    }
}

static void json_usage(yajl_gen json, const struct malloc_usage *usage) {
    json_total(json, "used", usage->used);
    json_total(json, "free", usage->free);
    json_total(json, "unknown", usage->unknown);
    json_total(json, "fastbins", usage->fast);
    json_total(json, "tcache", usage->tcache);
    json_total(json, "top", usage->top);
}

static void json_damage(yajl_gen json, const struct malloc_damage *damage) {
    JSON_OBJECT (json, "corrupt") {
        json_address(json, "chunk", damage->chunk);
        json_string(json, "field", damage->field);
        json_address(json, "value", damage->word);
        json_pointer(json, "previous", damage->previous);
        json_flag(json, "locked", damage->was_locked);
    }
}

static void json_arena(yajl_gen json, const struct malloc_arena *arena) {
    json_address(json, "address", arena->address);
    json_flag(json, "main", arena->is_main);
    json_unsigned(json, "heaps", arena->heaps);
    json_unsigned(json, "size", arena->size);
    json_usage(json, &arena->usage);
    JSON_ARRAY (json, "commonest")
        for (size_t i = 0; i < COMMONEST_SIZES && arena->commonest[i].count; i++)
            JSON_OBJECT (json, NULL) {
                json_unsigned(json, "size", arena->commonest[i].size);
                json_unsigned(json, "count", arena->commonest[i].count);
            }
    if (arena->damage.chunk)
        json_damage(json, &arena->damage);
}

static void json_group(yajl_gen json, const struct chunk_group *group) {
    const struct owner_hint *hint = &group->hint;
    json_unsigned(json, "size", group->size);
    json_unsigned(json, "count", group->total.count);
    json_unsigned(json, "resident", group->total.resident);
    JSON_ARRAY (json, "samples")
        for (unsigned i = 0; i < group->sample_count; i++)
            json_address(json, NULL, group->samples[i]);
    if (!hint->library)
        return;
    JSON_OBJECT (json, "hint") {
        json_string(json, "library", hint->library);
        json_string(json, "symbol", hint->symbol);
        json_offset(json, "library_offset", hint->library_offset);
        json_flag(json, "function", hint->is_function);
        json_unsigned(json, "field_offset", hint->field_offset);
        json_unsigned(json, "matches", hint->matches);
    }
}

static void json_glibc(yajl_gen json, const struct malloc_report *report) {
    json_total(json, "mapped", report->mapped);
    if (report->has_own_counts)
        JSON_OBJECT (json, "mapped_by_own_count") {
            json_unsigned(json, "count", report->own_mapped_count);
            json_unsigned(json, "bytes", report->own_mapped_bytes);
        }
    JSON_ARRAY (json, "arenas")
        for (size_t i = 0; i < report->arenas.count; i++)
            JSON_OBJECT (json, NULL)
                json_arena(json, &report->arenas.items[i]);
    JSON_ARRAY (json, "groups")
        for (size_t i = 0; i < report->groups.count; i++)
            JSON_OBJECT (json, NULL)
                json_group(json, &report->groups.items[i]);
}

void json_malloc(yajl_gen json, const struct malloc_report *report) {
    JSON_OBJECT (json, "malloc") {
        json_usage(json, &report->usage);
        if (report->has_glibc)
            json_glibc(json, report);
        if (report->replacement)
            JSON_OBJECT (json, "replacement") {
                json_string(json, "name", report->replacement);
                json_string(json, "path", report->replacement_path);
                json_unsigned(json, "bytes", report->replaced.bytes);
                json_unsigned(json, "resident", report->replaced.resident);
            }
    }
}
