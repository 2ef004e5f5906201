#include "render/json/location_json.h"

#include "render/json/stack_json.h"
#include "render/names.h"

static void put_method(yajl_gen json, const struct java_method *method) {
    if (!method)
        return;
    json_string(json, "name", method->name);
    json_string(json, "signature", method->signature);
    json_address(json, "method", method->address);
}

static void put_nmethod(yajl_gen json, const struct location *location) {
    const struct nmethod_info *nmethod = location->blob->nmethod;
    put_method(json, nmethod->method);
    json_compilation_members(json, nmethod);
    if (nmethod->is_osr)
        json_number(json, "osr_bci", nmethod->osr_bci);
    json_flag(json, "native_wrapper", nmethod->is_native_wrapper);
    json_string(json, "state", nmethod->state);
    json_flag(json, "approximate", location->approximate);
    if (!location->site_count)
        return;
    json_open_array(json, "frames");
    for (size_t i = 0; i < location->site_count; i++) {
        json_open_object(json, NULL);
        json_string(json, "kind", frame_kind_name(location->sites[i].kind));
        json_site_members(json, &location->sites[i]);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_blob(yajl_gen json, const struct blob_info *blob) {
    json_open_object(json, "blob");
    json_string(json, "name", blob->name);
    json_range(json, "range", blob->whole);
    json_range(json, "code", blob->code);
    json_positive(json, "frame_bytes", (int64_t)blob->frame_bytes);
    json_close_object(json);
}

static void put_object(yajl_gen json, const struct location_detail *detail) {
    AUTO_WRITER struct writer name = {0};
    write_class_name(&name, detail->object.class_name ?: "?");
    json_open_object(json, "object");
    json_address(json, "address", detail->object.bits);
    json_string(json, "class", writer_string(&name));
    json_number(json, "bytes", (int64_t)detail->object_size);
    json_flag(json, "guessed", detail->is_guess);
    json_close_object(json);
}

static void put_detail(yajl_gen json, const struct location_detail *detail) {
    if (detail->object.bits)
        put_object(json, detail);
    json_string(json, "field", detail->field);
    json_flag(json, "static", detail->is_static);
    if (detail->is_element)
        json_number(json, "element", detail->index);
    if (detail->frame) {
        json_open_object(json, "frame");
        json_number(json, "number", (int64_t)detail->frame_number);
        json_string(json, "kind", frame_kind_name(detail->frame->site->kind));
        json_site_members(json, detail->frame->site);
        json_close_object(json);
    }
    json_string(json, "note", detail->remark);
}

static void put_location(yajl_gen json, const struct location *location) {
    json_number(json, "schema", JSON_SCHEMA);
    json_address(json, "address", location->address | location->signature);
    if (location->signature)
        json_address(json, "unsigned_address", location->address);
    json_string(json, "kind", location_kind_name(location->kind));
    switch (location->kind) {
    case LOCATION_NMETHOD_CODE:
    case LOCATION_NMETHOD_DATA:
        put_nmethod(json, location);
        break;
    case LOCATION_NATIVE:
        json_site_members(json, &location->sites[location->site_count - 1]);
        json_string(json, "module_path", location->module_path);
        break;
    case LOCATION_METHOD:
        put_method(json, location->method);
        break;
    default:
        json_string(json, "name", location->name);
        json_string(json, "note", location->note);
    }
    json_string(json, location->kind == LOCATION_VM_STRUCTURE ? "of" : "part", location->part);
    if (location->detail)
        put_detail(json, location->detail);
    if (location->kind == LOCATION_INTERPRETER && location->bytecode >= 0)
        json_number(json, "bytecode", location->bytecode);
    json_range(json, "range", location->range);
    if (location->blob)
        put_blob(json, location->blob);
    if (location->thread) {
        json_open_object(json, "thread");
        json_thread_members(json, location->thread);
        json_close_object(json);
    }
}

void write_locations_json(struct writer *out, const struct location *locations, size_t count) {
    AUTO_JSON yajl_gen json = json_create_buffered(out);
    for (size_t i = 0; json && i < count; i++) {
        json_open_object(json, NULL);
        put_location(json, &locations[i]);
        json_close_object(json);
        json_end_buffered_line(json, out);
    }
}
