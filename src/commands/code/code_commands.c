/* The commands that show machine code and registers. */
#include "commands/code/code_commands.h"

#include "analysis/addresses/location_details.h"
#include "analysis/code/live_nmethods.h"
#include "commands/framework/arguments.h"
#include "commands/framework/usage.h"
#include "commands/threads/thread_filter.h"
#include "compat/clhsdb/listing_text.h"
#include "compat/clhsdb/thread_context_text.h"
#include "hotspot/code/blob_cursor.h"

#define DEFAULT_BYTES 16
#define MOST_BYTES MIB

static struct disassembler *open_disassembler(const struct invocation *call) {
    struct error error;
    struct disassembler *disassembler = disassembler_create(call->inspection->view->arch, &error);
    if (!disassembler)
        console_report(&error);
    return disassembler;
}

/* Disassembling is slow, and needs no hold. */
static bool let_jvm_run(const struct invocation *call) {
    if (!call->inspection->capture)
        return true;
    shell_end_inspection(call->shell, call->inspection);
    return shell_begin_inspection(call->shell, call->inspection, false);
}

static bool show_listing(const struct listing *listing, uint64_t marked) {
    if (listing->lines.count || !listing->is_cut)
        write_listing(console_out(), listing, marked);
    return !listing->is_cut ||
           console_error("the memory at " ADDRESS_FORMAT " cannot be read", listing->unreadable);
}

static enum status show_code(const struct invocation *call, struct listing_request request) {
    AUTO_DISASSEMBLER struct disassembler *disassembler =
        let_jvm_run(call) ? open_disassembler(call) : NULL;
    if (!disassembler)
        return STATUS_FAILED;
    AUTO_LISTING struct listing listing = {0};
    struct error error;
    if (!list_code(call->inspection, disassembler, request, &listing, &error))
        return status_of(console_report(&error));
    return status_of(show_listing(&listing, listing.kind == LISTING_RAW ? 0 : request.address));
}

enum status print_code_blob(const struct invocation *call, uint64_t address) {
    return show_code(call, (struct listing_request){.address = address, .extent = EXTENT_BLOB});
}

static enum status command_dis(const struct invocation *call) {
    struct words words = call->words;
    if (words.count != 2 && words.count != 3)
        return command_usage(call);
    struct listing_request request = {.extent = EXTENT_BYTES, .size = DEFAULT_BYTES};
    if (!parse_address(words.items[1], &request.address) ||
        (words.count == 3 && !parse_positive(words.items[2], "count", MOST_BYTES, &request.size)))
        return STATUS_FAILED;
    return show_code(call, request);
}

static enum status command_disassemble(const struct invocation *call) {
    struct listing_request request = {.extent = EXTENT_ROUTINE};
    return parse_sole_address(call, &request.address) ? show_code(call, request) : STATUS_FAILED;
}

/* One of many, which may have been freed since it was found. An id of 0 stands for any blob. */
static bool show_blob(const struct invocation *call, struct disassembler *disassembler,
                      struct nmethod_identity wanted) {
    struct listing_request request = {.address = wanted.address, .extent = EXTENT_BLOB};
    AUTO_LISTING struct listing listing = {0};
    struct error error;
    bool listed = list_code(call->inspection, disassembler, request, &listing, &error);
    if (!listed && error.code != ERROR_NOT_FOUND)
        return console_report(&error);
    const struct nmethod_info *nmethod = listed ? listing.blob->nmethod : NULL;
    if (listed && (!wanted.compile_id || (nmethod && nmethod->compile_id == wanted.compile_id)))
        return show_listing(&listing, 0);
    console_warning("the code at " ADDRESS_FORMAT " has been freed", wanted.address);
    return true;
}

static enum status command_livenmethods(const struct invocation *call) {
    struct live_nmethods live = {0};
    struct error error;
    bool found = find_live_nmethods(call->inspection, &live, &error) || console_report(&error);
    AUTO_FREE struct nmethod_identity *nmethods = live.found.items;
    AUTO_DISASSEMBLER struct disassembler *disassembler =
        found && let_jvm_run(call) ? open_disassembler(call) : NULL;
    if (!disassembler)
        return STATUS_FAILED;
    bool succeeded = true;
    for (size_t i = 0; i < live.found.count && !console_closed(); i++)
        succeeded &= show_blob(call, disassembler, nmethods[i]);
    if (live.incomplete_stacks)
        console_warning("methods may be missing, since %zu of the stacks could not be walked fully",
                        live.incomplete_stacks);
    return status_of(succeeded);
}

static enum status command_dumpcodecache(const struct invocation *call) {
    struct view *view = call->inspection->view;
    AUTO_DISASSEMBLER struct disassembler *disassembler = open_disassembler(call);
    if (!disassembler)
        return STATUS_FAILED;
    struct blob_cursor cursor = {0};
    bool succeeded = true;
    for (const struct blob *blob; !console_closed() && (blob = next_blob(view, &cursor));)
        succeeded &= show_blob(call, disassembler,
                               (struct nmethod_identity){.address = blob->info.whole.begin});
    struct error error;
    return status_of((all_blobs_read(&cursor, &error) || console_report(&error)) && succeeded);
}

static bool is_java_thread(const struct thread_stack *thread, void *context) {
    (void)context;
    return thread->java != NULL;
}

static enum status command_threadcontext(const struct invocation *call) {
    struct words words = call->words;
    bool leads = words.count > 1 && is_word(words.items[1], "-v");
    bool trails = !leads && is_word(words.items[words.count - 1], "-v"), verbose = leads || trails;
    words.count -= trails;
    if (words.count == 1 + leads)
        return command_usage(call);
    AUTO_WRITER struct writer storage = {0};
    const char *name = join_words(words, 1 + leads, &storage);
    bool all = is_word(name, "-a");
    struct thread_filter filter = {&(struct thread_selector){.text = name}, !all};
    struct inspection *inspection = call->inspection;
    struct thread_contexts contexts;
    if (!read_thread_contexts(inspection, all ? is_java_thread : thread_filter_try, &filter,
                              &contexts) ||
        (verbose && !add_fleeting_details(inspection, contexts.locations, contexts.location_count)))
        return status_of(console_error("out of memory"));
    shell_end_inspection(call->shell, inspection);
    add_structure_details(inspection, contexts.locations, contexts.location_count);
    for (size_t i = 0; i < contexts.count; i++)
        write_thread_context(console_out(), &contexts.items[i], verbose);
    return status_of(thread_filter_all_matched(&filter));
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
    .legacy = command_dis,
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
    .legacy = command_disassemble,
};

const struct command LIVENMETHODS_COMMAND = {
    .name = "livenmethods",
    .offered = AT_PROMPT,
    .summary = "the disassembly of each compiled method that is on a stack",
    .examples = "livenmethods > live.txt\n",
    .need = NEEDS_STILLNESS,
    .legacy = command_livenmethods,
};

const struct command DUMPCODECACHE_COMMAND = {
    .name = "dumpcodecache",
    .offered = AT_PROMPT,
    .summary = "the disassembly of every blob in the code cache",
    .details = "The JVM need not stop for it.\n",
    .examples = "dumpcodecache > code.txt\n",
    .need = NEEDS_READING,
    .legacy = command_dumpcodecache,
};

const struct command THREADCONTEXT_COMMAND = {
    .name = "threadcontext",
    .offered = AT_PROMPT,
    .operands = "[-v] {-a | THREAD}",
    .summary = "the registers of one thread, or of all Java threads",
    .details = THREAD_HELP "-v says all that findpc would of each register.\n",
    .examples = "threadcontext main\n"
                "threadcontext -v -a\n",
    .operand_kind = OPERAND_THREAD,
    .keywords = "-a -v",
    .need = NEEDS_STILLNESS,
    .legacy = command_threadcontext,
};
