#include "compat/clhsdb/location_text.h"

#include "compat/jdk_threads.h"
#include "render/names.h"
#include "render/text/value_text.h"

#define INDENT "   "

static void write_range(struct writer *out, const char *label, struct range range) {
    write_literal(out, label);
    write_literal(out, " [");
    write_address(out, range.begin);
    write_literal(out, ", ");
    write_address(out, range.end);
    write_literal(out, ")");
}

static void write_internal_method_name(struct writer *out, const struct java_method *method) {
    if (method)
        write_format(out, "%s.%s%s", method->class_name ?: "?", method->method_name ?: "?",
                     method->signature ?: "");
    else
        write_literal(out, "an unloaded method");
}

static void write_native_summary(struct writer *out, const struct location *location) {
    /* The last site is the function itself; any others are inlined into it. */
    const struct site *site = &location->sites[location->site_count - 1];
    uint64_t offset = site->name ? site->name_offset : site->module_offset;
    write_escaped(out, site->name ?: location->module_path ?: site->module ?: "?");
    if (offset || !site->name)
        write_format(out, " + 0x%" PRIx64, offset);
}

static const char *klass_type(const char *name) {
    if (name[0] != '[')
        return "InstanceKlass";
    return name[1] == 'L' || name[1] == '[' ? "ObjArrayKlass" : "TypeArrayKlass";
}

void write_location_summary(struct writer *out, const struct location *location) {
    const char *name = location->name ?: "?";
    switch (location->kind) {
    case LOCATION_UNKNOWN:
        write_literal(out, "In unknown location");
        break;
    case LOCATION_NMETHOD_CODE:
        write_literal(out, "In code in NMethod for ");
        write_internal_method_name(out, location->blob->nmethod->method);
        break;
    case LOCATION_NMETHOD_DATA:
        write_format(out, "In %s (not code) of NMethod for ", location->part ?: "data");
        write_internal_method_name(out, location->blob->nmethod->method);
        break;
    case LOCATION_INTERPRETER:
        write_format(out, "In interpreter codelet: %s", name);
        write_range(out, "", location->range);
        write_format(out, "  %" PRIu64 " bytes", range_size(location->range));
        break;
    case LOCATION_STUB:
        if (location->part)
            write_format(out, "In %s (not code) of stub %s", location->part, name);
        else
            write_format(out, "In code in stub %s", name);
        break;
    case LOCATION_FREE_CODE_CACHE:
        write_literal(out, "In free space of the CodeCache");
        break;
    case LOCATION_NATIVE:
        write_native_summary(out, location);
        break;
    case LOCATION_METHOD:
        write_literal(out, "Method ");
        write_internal_method_name(out, location->method);
        write_format(out, "@" ADDRESS_FORMAT, location->method->address);
        break;
    case LOCATION_KLASS:
        write_format(out, "%s for %s", klass_type(name), name);
        break;
    case LOCATION_JAVA_THREAD:
        write_literal(out, "Is of type JavaThread");
        break;
    case LOCATION_THREAD_STACK:
        write_format(out, "In %s stack for thread \"%s\"",
                     location->thread->java ? "java" : "native", location->thread->name ?: "");
        break;
    case LOCATION_JAVA_HEAP:
        write_literal(out, "In Java heap");
        break;
    case LOCATION_VM_STRUCTURE:
        if (location->address == location->range.begin)
            write_format(out, "Is of type %s", name);
        else
            write_format(out, "In %s@" ADDRESS_FORMAT " + 0x%" PRIx64, name, location->range.begin,
                         location->address - location->range.begin);
        break;
    }
}

void write_compilation(struct writer *out, const struct nmethod_info *nmethod) {
    if (nmethod->is_native_wrapper)
        write_literal(out, INDENT "native wrapper");
    else
        write_format(out, INDENT "%s, tier %d", nmethod->compiler ?: "unknown compiler",
                     nmethod->tier);
    write_format(out, ", compile id %d", nmethod->compile_id);
    if (nmethod->is_osr)
        write_format(out, ", OSR at bci %d", nmethod->osr_bci);
    if (nmethod->state)
        write_format(out, ", %s", nmethod_state_name(nmethod->state));
}

static void write_place_in_nmethod(struct writer *out, const struct location *location) {
    const struct blob_info *blob = location->blob;
    write_compilation(out, blob->nmethod);
    if (location->kind == LOCATION_NMETHOD_CODE)
        write_format(out, "; code + 0x%" PRIx64, location->address - blob->code.begin);
    else
        write_format(out, "; nmethod " ADDRESS_FORMAT " + 0x%" PRIx64, blob->whole.begin,
                     location->address - blob->whole.begin);
    if (location->kind == LOCATION_NMETHOD_CODE && location->part)
        write_format(out, ", in its %s", location->part);
    write_literal(out, "\n");
}

static void write_inline_chain(struct writer *out, const struct location *location) {
    for (size_t i = 0; i < location->site_count; i++) {
        const struct site *site = &location->sites[i];
        write_literal(out, i == 0 ? INDENT "at " : INDENT "inlined into ");
        write_site_name(out, site);
        write_source_position(out, site);
        if (is_java_site(site) && site->bci >= 0)
            write_format(out, " bci=%d", site->bci);
        write_literal(out, location->approximate ? " [approximate]\n" : "\n");
    }
}

static void write_sections(struct writer *out, const struct blob_info *blob) {
    write_range(out, " content:", blob->content);
    write_range(out, ",  code:", blob->code);
    write_range(out, ",  data:", blob->data);
    if (blob->nmethod)
        write_range(out, ",  oops:", blob->nmethod->oops);
    write_line(out, ",  frame size: %" PRIu64, blob->frame_bytes);
}

void write_blob_summary(struct writer *out, const struct blob_info *blob) {
    write_escaped(out, blob->nmethod ? "NMethod for " : blob->name);
    if (blob->nmethod)
        write_internal_method_name(out, blob->nmethod->method);
    write_sections(out, blob);
}

static void write_nmethod_detail(struct writer *out, const struct location *location) {
    write_sections(out, location->blob);
    write_place_in_nmethod(out, location);
    write_inline_chain(out, location);
}

static void write_stub_detail(struct writer *out, const struct location *location) {
    write_range(out, "", location->range);
    write_literal(out, "\n");
    if (!location->blob)
        return;
    write_literal(out, INDENT);
    if (!location->part)
        write_format(out, "stub + 0x%" PRIx64 ", ", location->address - location->range.begin);
    write_format(out, "in code blob \"%s\"", location->blob->name ?: "");
    write_range(out, "", location->blob->whole);
    write_literal(out, "\n");
}

static void write_native_detail(struct writer *out, const struct location *location) {
    const struct site *site = &location->sites[location->site_count - 1];
    write_literal(out, "\n");
    if (site->name && location->module_path)
        write_line(out, INDENT "in %s + 0x%" PRIx64, location->module_path, site->module_offset);
    if (location->sites[0].file)
        write_inline_chain(out, location);
}

static void write_owning_thread(struct writer *out, const struct thread_stack *thread) {
    write_literal(out, "\n" INDENT);
    if (thread->java)
        write_jstack_header(out, thread);
    else
        write_line(out, "\"%s\" nid=%d", thread->name ?: "", thread->nid);
}

static void write_java_stack(struct writer *out, const struct location *location) {
    const struct java_thread *java = location->thread->java;
    write_format(out,
                 "In java stack [" ADDRESS_FORMAT "," ADDRESS_FORMAT "," ADDRESS_FORMAT
                 "] for thread JavaThread@" ADDRESS_FORMAT ":",
                 location->range.end, java->last_java_sp, location->range.begin, java->address);
}

static void write_member(struct writer *out, const struct location_detail *detail) {
    if (detail->field)
        write_format(out, INDENT "%sfield %s", detail->is_static ? "static " : "", detail->field);
    else
        write_format(out, INDENT "element %u", detail->index);
    if (detail->value.type) {
        write_literal(out, " = ");
        write_java_value(out, &detail->value);
    }
    write_literal(out, "\n");
}

void write_place_in_frame(struct writer *out, uint64_t address, const struct frame *frame,
                          size_t number) {
    write_format(out, "sp + 0x%" PRIx64 " in frame %zu: %s ", address - frame->sp, number,
                 frame_kind_name(frame->site->kind));
    write_site_name(out, frame->site);
    write_source_position(out, frame->site);
}

static void write_detail(struct writer *out, const struct location *location) {
    const struct location_detail *detail = location->detail;
    uint64_t offset = location->address - detail->object.bits;
    if (detail->object.bits) {
        write_literal(out, detail->is_guess ? INDENT "probably " : INDENT);
        if (offset)
            write_format(out, "0x%" PRIx64 " into the ", offset);
        write_format(out, "object of %" PRIu64 " bytes: ", detail->object_size);
        write_java_value(out, &detail->object);
        write_literal(out, "\n");
    }
    if (detail->field || detail->is_element)
        write_member(out, detail);
    if (detail->frame) {
        write_literal(out, INDENT);
        write_place_in_frame(out, location->address, detail->frame, detail->frame_number);
        write_literal(out, "\n");
    }
    if (detail->remark)
        write_line(out, INDENT "%s", detail->remark);
}

void write_location_text(struct writer *out, const struct location *location, const char *first) {
    write_literal(out, "Address ");
    if (first && !(location->address | location->signature))
        write_literal(out, "0x0");
    else
        write_address(out, location->address | location->signature);
    write_literal(out, ": ");
    if (first && *first) {
        write_literal(out, first);
        write_literal(out, INDENT);
    }
    write_location_answer(out, location);
}

void write_location_answer(struct writer *out, const struct location *location) {
    if (location->kind == LOCATION_THREAD_STACK && location->thread->java)
        write_java_stack(out, location);
    else
        write_location_summary(out, location);

    switch (location->kind) {
    case LOCATION_NMETHOD_CODE:
    case LOCATION_NMETHOD_DATA:
        write_nmethod_detail(out, location);
        break;
    case LOCATION_INTERPRETER:
        write_literal(out, "\n");
        if (location->bytecode >= 0)
            write_line(out, INDENT "for bytecode %d", location->bytecode);
        break;
    case LOCATION_STUB:
        write_stub_detail(out, location);
        break;
    case LOCATION_NATIVE:
        write_native_detail(out, location);
        break;
    case LOCATION_JAVA_THREAD:
    case LOCATION_THREAD_STACK:
        write_owning_thread(out, location->thread);
        break;
    case LOCATION_JAVA_HEAP:
        write_range(out, "", location->range);
        write_literal(out, "\n");
        break;
    case LOCATION_VM_STRUCTURE:
        write_literal(out, "\n");
        if (location->part)
            write_line(out, INDENT "of %s", location->part);
        break;
    default:
        write_literal(out, "\n");
    }
    if (location->detail)
        write_detail(out, location);
    if (location->signature)
        write_line(out, INDENT "a signed return address for " ADDRESS_FORMAT, location->address);
    if (location->note)
        write_line(out, INDENT "%s", location->note);
}
