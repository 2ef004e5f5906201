#include "analysis/code/listing.h"

#include <inttypes.h>

#include "analysis/code/listing_parts.h"
#include "hotspot/classes/methods.h"
#include "hotspot/code/stubs.h"
#include "hotspot/layout/code_layout.h"
#include "native/function_bounds.h"
#include "native/symbols.h"

#define UNBOUNDED_SIZE 200 /* what jhsdb shows of code whose end is not known */
#define MAX_LISTED (64 * MIB)
#define MAX_ATTEMPTS 3

void listing_clear(struct listing *listing) {
    free(listing->lines.items);
    free(listing->marks.items);
    free(listing->records.items);
    free(listing->maps.items);
    *listing = (struct listing){0};
}

static bool choose_bytes(struct listing *listing, uint64_t address, uint64_t size,
                         struct error *error) {
    listing->range = (struct range){address, address + size};
    if (address > UINT64_MAX - size - MAX_INSTRUCTION_BYTES)
        return error_set(error, ERROR_BAD_INPUT, "0x%016" PRIx64 " is not mapped", address);
    return !listing->instruction_size || address % listing->instruction_size == 0 ||
           error_set(error, ERROR_BAD_INPUT,
                     "no instruction begins at 0x%016" PRIx64 ", which is not a multiple of %u",
                     address, listing->instruction_size);
}

static uint64_t neighbour_code(struct view *view, uint64_t address) {
    const struct named_code *codelet = codelet_at(view, address);
    return codelet ? codelet_code(view, codelet) : 0;
}

static void choose_codelet(struct listing *listing, struct view *view,
                           const struct named_code *codelet) {
    listing->kind = LISTING_CODELET;
    listing->name = codelet->name;
    listing->range = (struct range){codelet_code(view, codelet), codelet->range.end};
    listing->previous_codelet = neighbour_code(view, codelet->range.begin - 1);
    listing->next_codelet = neighbour_code(view, codelet->range.end);
}

/* A dispatch stub is known to end only where the next begins. */
static void choose_stub(struct listing *listing, struct view *view, const struct blob *blob,
                        uint64_t address) {
    struct named_code stub = stub_at(view, blob, address);
    if (stub.name == blob->info.name)
        return;
    listing->name = stub.name;
    listing->range = stub.range;
    for (uint64_t at = align_down(address, WORD) + WORD;
         holds_dispatch_stubs(blob) && at < listing->range.end; at += WORD)
        if (stub_at(view, blob, at).range.begin == at)
            listing->range.end = at;
}

static bool choose_generated(struct listing *listing, struct view *view,
                             struct listing_request request, struct error *error) {
    bool damaged;
    const struct blob *blob = code_cache_find(view, request.address, &damaged);
    if (!blob)
        return error_set(error, damaged ? ERROR_BAD_DATA : ERROR_NOT_FOUND,
                         "0x%016" PRIx64 " is in %s of the code cache", request.address,
                         damaged ? "an unreadable blob" : "free space");
    listing->kind = blob->info.nmethod ? LISTING_NMETHOD : LISTING_BLOB;
    listing->range = blob->info.code;
    listing->blob = &blob->info;
    const struct named_code *codelet = codelet_at(view, request.address);
    if (codelet)
        choose_codelet(listing, view, codelet);
    else if (!blob->info.nmethod && request.extent == EXTENT_ROUTINE)
        choose_stub(listing, view, blob, request.address);
    return true;
}

static bool choose_native(struct listing *listing, struct inspection *inspection, uint64_t address,
                          struct error *error) {
    struct module *module = modules_at(inspection->modules, address);
    if (module)
        listing->range = module_function_bounds(module, &inspection->view->memory, address);
    if (!module || !range_size(listing->range))
        return choose_bytes(listing, address, UNBOUNDED_SIZE, error);
    struct symbol symbol;
    listing->kind = LISTING_NATIVE;
    listing->name = module_symbol_at(module, address, &symbol)
                        ? symbol.name
                        : arena_printf(inspection->view->arena, "%s+0x%" PRIx64, module->name,
                                       listing->range.begin - module->bias);
    return true;
}

static bool choose(struct listing *listing, struct inspection *inspection,
                   struct listing_request request, struct error *error) {
    struct view *view = inspection->view;
    if (request.extent == EXTENT_BYTES)
        return choose_bytes(listing, request.address, request.size, error);
    if (code_cache_contains(view, request.address))
        return choose_generated(listing, view, request, error);
    const struct mapping *mapping = target_mapping_at(view->memory.target, request.address);
    if (mapping && mapping->executable)
        return choose_native(listing, inspection, request.address, error);
    const struct java_method *method = mapping ? method_at(view, request.address) : NULL;
    if (!method)
        return error_set(error, ERROR_NOT_FOUND, "0x%016" PRIx64 " is not %s", request.address,
                         mapping ? "in code; dis decodes any bytes" : "mapped");
    struct word code = view_read(view, method->address, entry_layout_of(view->layout)->method_code);
    if (is_null(code))
        return error_set(error, ERROR_NOT_FOUND, "%s is not compiled; try jdis", method->name);
    request.address = code.value;
    return is_read(code)
               ? choose_generated(listing, view, request, error)
               : error_set(error, ERROR_BAD_DATA, "the code of %s cannot be found", method->name);
}

static bool list_once(struct inspection *inspection, struct disassembler *disassembler,
                      struct listing_request request, struct listing *listing,
                      struct error *error) {
    struct view *view = inspection->view;
    inspection_refresh(inspection);
    listing_clear(listing);
    listing->instruction_size = view->arch->instruction_size;
    if (!choose(listing, inspection, request, error))
        return false;
    if (range_size(listing->range) > MAX_LISTED)
        return error_set(error, ERROR_BAD_DATA, "the code at 0x%016" PRIx64 " is too large to list",
                         request.address);
    struct blob *blob = blob_at(view, listing->blob ? listing->blob->whole.begin : request.address);
    return ((!blob || listing_add_marks(listing, view, blob)) &&
            listing_add_lines(listing, &inspection->classifier, disassembler, blob)) ||
           error_no_memory(error);
}

bool list_code(struct inspection *inspection, struct disassembler *disassembler,
               struct listing_request request, struct listing *listing, struct error *error) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (!list_once(inspection, disassembler, request, listing, error))
            return false;
        if (code_cache_unchanged(inspection->view))
            return true;
    }
    return error_set(error, ERROR_BAD_DATA,
                     "the code at 0x%016" PRIx64 " keeps changing: pause, and try again",
                     request.address);
}
