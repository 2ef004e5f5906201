#include "render/json/code_map_json.h"

#include "analysis/code/code_map.h"
#include "render/json/location_json.h"

void render_code_map_json(struct writer *out, const void *result) {
    const code_map *map = result;
    for (size_t i = 0; i < map->count; i++) {
        const struct java_method *method = map->items[i].method;
        JSON_RECORD (json, out) {
            json_range(json, "range", map->items[i].range);
            if (!method)
                json_string(json, "name", map->items[i].name);
            json_method_members(json, method);
        }
    }
}
