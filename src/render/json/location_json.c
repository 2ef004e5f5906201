#include "render/json/location_json.h"

#include "render/json/stack_json.h"
#include "render/names.h"

void json_method_members(yajl_gen json, const struct java_method *method) {
    if (!method)
        return;
    json_string(json, "name", method->name);
    json_string(json, "signature", method->signature);
    json_address(json, "method", method->address);
}

void json_nmethod_members(yajl_gen json, const struct nmethod_info *nmethod) {
    json_method_members(json, nmethod->method);
    json_compilation_members(json, nmethod);
    if (nmethod->is_osr)
        json_number(json, "osr_bci", nmethod->osr_bci);
    json_flag(json, "native_wrapper", nmethod->is_native_wrapper);
    json_string(json, "state", nmethod_state_name(nmethod->state));
}

static void put_nmethod(yajl_gen json, const struct location *location) {
    json_nmethod_members(json, location->blob->nmethod);
    json_flag(json, "approximate", location->approximate);
    if (!location->site_count)
        return;
    JSON_ARRAY (json, "frames") {
        for (size_t i = 0; i < location->site_count; i++)
            JSON_OBJECT (json, NULL) {
                json_string(json, "kind", frame_kind_name(location->sites[i].kind));
                json_site_members(json, &location->sites[i]);
            }
    }
}

void json_blob(yajl_gen json, const struct blob_info *blob) {
    JSON_OBJECT (json, "blob") {
        json_string(json, "name", blob->name);
        json_range(json, "range", blob->whole);
        json_range(json, "code", blob->code);
        json_positive(json, "frame_bytes", (int64_t)blob->frame_bytes);
    }
}

static void put_object(yajl_gen json, const struct location_detail *detail) {
    JSON_OBJECT (json, "object") {
        json_address(json, "address", detail->object.bits);
        JSON_WRITTEN(json, "class", write_class_name, detail->object.class_name ?: "?");
        json_number(json, "bytes", (int64_t)detail->object_size);
        json_flag(json, "guessed", detail->is_guess);
    }
}

void json_numbered_frame(yajl_gen json, const struct frame *frame, size_t number) {
    if (!frame)
        return;
    JSON_OBJECT (json, "frame") {
        json_number(json, "number", (int64_t)number);
        json_string(json, "kind", frame_kind_name(frame->site->kind));
        json_site_members(json, frame->site);
    }
}

static void put_detail(yajl_gen json, const struct location_detail *detail) {
    if (detail->object.bits)
        put_object(json, detail);
    json_string(json, "field", detail->field);
    json_flag(json, "static", detail->is_static);
    if (detail->is_element)
        json_number(json, "element", detail->index);
    json_numbered_frame(json, detail->frame, detail->frame_number);
    json_string(json, "note", detail->remark);
}

void json_location_members(yajl_gen json, const struct location *location) {
    if (location->address || location->kind != LOCATION_NATIVE)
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
        json_flag(json, "unchecked", location->is_unchecked);
        break;
    case LOCATION_METHOD:
        json_method_members(json, location->method);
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
        json_blob(json, location->blob);
    if (location->thread)
        JSON_OBJECT (json, "thread")
            json_thread_members(json, location->thread);
}

void write_locations_json(struct writer *out, const struct location *locations, size_t count) {
    AUTO_JSON yajl_gen json = json_create_buffered(out);
    for (size_t i = 0; json && i < count; i++) {
        json_begin_record(json);
        json_location_members(json, &locations[i]);
        json_end_buffered_record(json, out);
    }
}
