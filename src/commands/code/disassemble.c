/* The commands that show machine code. */
#include "commands/code/disassemble.h"

#include "analysis/code/listing.h"
#include "analysis/code/live_nmethods.h"
#include "commands/all.h"
#include "compat/clhsdb/listing_text.h"
#include "hotspot/code/blob_cursor.h"
#include "render/json/listing_json.h"

#define DEFAULT_BYTES 16
#define MOST_BYTES MIB

static bool parse_bytes(struct invocation *call) {
    struct listing_request *request = call->options;
    *request = (struct listing_request){.extent = EXTENT_BYTES, .size = DEFAULT_BYTES};
    return parse_address(call->operands.items[0], &request->address) &&
           (call->operands.count == 1 ||
            parse_positive(call->operands.items[1], "count", MOST_BYTES, &request->size));
}

static bool parse_routine(struct invocation *call) {
    struct listing_request *request = call->options;
    request->extent = EXTENT_ROUTINE;
    return parse_address(call->operands.items[0], &request->address);
}

static bool check_whole(const struct listing *listing, struct error *error) {
    return !listing->is_cut ||
           error_set(error, ERROR_BAD_DATA, "the memory at " ADDRESS_FORMAT " cannot be read",
                     listing->unreadable);
}

static bool list_requested(struct invocation *call, void *result) {
    const struct listing_request *request = call->options;
    struct listing *listing = result;
    AUTO_DISASSEMBLER struct disassembler *disassembler =
        disassembler_create(call->inspection->view->arch, call->error);
    if (!disassembler || !list_code(call->inspection, disassembler, *request, listing, call->error))
        return false;
    listing->requested = listing->kind == LISTING_RAW ? 0 : request->address;
    call->is_partial = !check_whole(listing, call->error);
    return listing->lines.count || !call->is_partial;
}

static void clear_listing(void *result) {
    listing_clear(result);
}

bool disassemble_blob(struct invocation *call, uint64_t address) {
    shell_end_inspection(call->shell, call->inspection); /* disassembling is slow */
    return run_step(call, &DISASSEMBLE_COMMAND,
                    &(struct listing_request){.address = address, .extent = EXTENT_BLOB});
}

/* One of many, which may have been freed since it was found. An id of 0 stands for any blob. */
static void emit_blob(struct invocation *call, struct disassembler *disassembler,
                      struct nmethod_identity wanted) {
    struct listing_request request = {.address = wanted.address, .extent = EXTENT_BLOB};
    AUTO_LISTING struct listing listing = {0};
    struct error error;
    bool listed = list_code(call->inspection, disassembler, request, &listing, &error);
    const struct nmethod_info *nmethod = listed ? listing.blob->nmethod : NULL;
    if (listed ? wanted.compile_id && (!nmethod || nmethod->compile_id != wanted.compile_id)
               : error.code == ERROR_NOT_FOUND) {
        console_warning("the code at " ADDRESS_FORMAT " has been freed", wanted.address);
        return;
    }
    if (listed && (listing.lines.count || !listing.is_cut))
        emit(call, &listing);
    if (!listed || !check_whole(&listing, &error))
        call->status = status_of(console_report(&error));
}

static bool list_live_nmethods(struct invocation *call, void *result) {
    (void)result;
    struct live_nmethods live = {0};
    bool found = find_live_nmethods(call->inspection, &live, call->error);
    AUTO_FREE struct nmethod_identity *nmethods = live.found.items;
    shell_end_inspection(call->shell, call->inspection); /* disassembling is slow */
    if (!found || !shell_begin_inspection(call->shell, call->inspection, false))
        return false;
    AUTO_DISASSEMBLER struct disassembler *disassembler =
        disassembler_create(call->inspection->view->arch, call->error);
    if (!disassembler)
        return false;
    for (size_t i = 0; i < live.found.count && !console_closed(); i++)
        emit_blob(call, disassembler, nmethods[i]);
    if (live.incomplete_stacks)
        console_warning("methods may be missing, since %zu of the stacks could not be walked fully",
                        live.incomplete_stacks);
    return true;
}

static bool list_code_cache(struct invocation *call, void *result) {
    (void)result;
    AUTO_DISASSEMBLER struct disassembler *disassembler =
        disassembler_create(call->inspection->view->arch, call->error);
    if (!disassembler)
        return false;
    struct blob_cursor cursor = {0};
    for (const struct blob *blob;
         !console_closed() && (blob = next_blob(call->inspection->view, &cursor));)
        emit_blob(call, disassembler, (struct nmethod_identity){.address = blob->info.whole.begin});
    return all_blobs_read(&cursor, call->error);
}

const struct command DIS_COMMAND = {
    .name = "dis",
    .offered = AT_PROMPT,
    .operands = "ADDRESS [COUNT]",
    .summary = "the instructions from an address on",
    .details = "COUNT is a decimal number of bytes, 16 if it is left out.\n",
    .examples = "dis 0x00007f3a0d8a1c40 64\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_READING,
    .options_size = sizeof(struct listing_request),
    .min_operands = 1,
    .max_operands = 2,
    .parse = parse_bytes,
    .run = list_requested,
    .result_size = sizeof(struct listing),
    .render = {[FORMAT_TEXT] = render_listing_text, [FORMAT_JSON] = render_listing_json},
    .clear = clear_listing,
};

const struct command DISASSEMBLE_COMMAND = {
    .name = "disassemble",
    .offered = AT_PROMPT,
    .operands = "ADDRESS",
    .summary = "the whole nmethod, stub, codelet or native function at an address",
    .details =
        "A Method* stands for its compiled code, and a blob's own address for all of its stubs.\n",
    .examples = "disassemble 0x00007f3a0d8a1c40\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_READING,
    .options_size = sizeof(struct listing_request),
    .min_operands = 1,
    .max_operands = 1,
    .parse = parse_routine,
    .run = list_requested,
    .result_size = sizeof(struct listing),
    .render = {[FORMAT_TEXT] = render_listing_text, [FORMAT_JSON] = render_listing_json},
    .clear = clear_listing,
};

const struct command LIVENMETHODS_COMMAND = {
    .name = "livenmethods",
    .offered = AT_PROMPT,
    .summary = "the disassembly of each compiled method that is on a stack",
    .examples = "livenmethods > live.txt\n",
    .need = NEEDS_STILLNESS,
    .run = list_live_nmethods,
    .render = {[FORMAT_TEXT] = render_listing_text, [FORMAT_JSON] = render_listing_json},
};

const struct command DUMPCODECACHE_COMMAND = {
    .name = "dumpcodecache",
    .offered = AT_PROMPT,
    .summary = "the disassembly of every blob in the code cache",
    .details = "The JVM need not stop for it.\n",
    .examples = "dumpcodecache > code.txt\n",
    .need = NEEDS_READING,
    .run = list_code_cache,
    .render = {[FORMAT_TEXT] = render_listing_text, [FORMAT_JSON] = render_listing_json},
};
