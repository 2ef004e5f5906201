#include "render/json/memory_json.h"

#include "analysis/addresses/search.h"
#include "analysis/addresses/words.h"
#include "analysis/threads/thread_context.h"
#include "render/json/location_json.h"
#include "render/json/stack_json.h"

/* `target` may be NULL. */
static void put_word(yajl_gen json, uint64_t value, const struct location *target) {
    json_address(json, "value", value);
    if (target && target->kind != LOCATION_UNKNOWN)
        JSON_OBJECT (json, "target")
            json_location_members(json, target);
}

void render_words_json(struct writer *out, const void *result) {
    const struct memory_words *words = result;
    for (size_t i = 0; i < words->count; i++)
        JSON_RECORD (json, out) {
            json_address(json, "address", words->address + i * WORD);
            put_word(json, words->values[i], words->locations ? &words->locations[i] : NULL);
        }
}

static void put_context(yajl_gen json, const struct thread_context *context) {
    JSON_OBJECT (json, "thread")
        json_thread_members(json, context->thread);
    JSON_ARRAY (json, "registers")
        for (size_t i = 0; i < context->count; i++)
            JSON_OBJECT (json, NULL) {
                const struct register_value *shown = &context->registers[i];
                json_string(json, "name", shown->name);
                if (shown->is_known)
                    put_word(json, shown->value, shown->location);
            }
}

void render_contexts_json(struct writer *out, const void *result) {
    const struct thread_contexts *contexts = result;
    for (size_t i = 0; i < contexts->count; i++)
        JSON_RECORD (json, out)
            put_context(json, &contexts->items[i]);
}

static void put_stack_hit(yajl_gen json, const struct hit *hit) {
    json_address(json, "address", hit->address);
    json_string(json, "kind", "thread_stack");
    JSON_OBJECT (json, "thread")
        json_thread_members(json, hit->thread);
    json_numbered_frame(json, hit->place.frame, hit->place.number);
    json_string(json, "note", hit->place.remark);
}

void render_hits_json(struct writer *out, const void *result) {
    const struct search *search = result;
    for (size_t i = 0; i < search->hits.count; i++)
        JSON_RECORD (json, out) {
            const struct hit *hit = &search->hits.items[i];
            if (hit->thread)
                put_stack_hit(json, hit);
            else
                json_location_members(json, hit->location);
        }
}

void render_symbol_json(struct writer *out, const void *result) {
    const struct symbol_address *symbol = result;
    JSON_RECORD (json, out) {
        json_address(json, "address", symbol->address);
        json_string(json, "module_path", symbol->module_path);
        json_offset(json, "module_offset", symbol->module_offset);
    }
}
