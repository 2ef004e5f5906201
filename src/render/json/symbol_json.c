#include "render/json/symbol_json.h"

#include "locate/location.h"
#include "render/json/json.h"

void render_symbol_json(struct writer *out, const void *result) {
    const struct symbol_address *symbol = result;
    AUTO_JSON yajl_gen json = json_create(out);
    if (!json)
        return;
    json_begin_record(json);
    json_address(json, "address", symbol->address);
    json_string(json, "module_path", symbol->module_path);
    json_offset(json, "module_offset", symbol->module_offset);
    json_end_record(json, out);
}
