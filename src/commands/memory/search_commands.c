/* The commands that look for a value in the JVM's memory. */
#include "commands/framework/arguments.h"
#include "commands/heap/heap_walk_commands.h"
#include "compat/clhsdb/search_text.h"

static bool search_threads(const struct invocation *call, struct search *search) {
    struct error error;
    bool succeeded = search_stacks(call->inspection, search, &error);
    shell_end_inspection(call->shell, call->inspection);
    write_stack_hits(console_out(), search);
    return succeeded || console_report(&error);
}

static bool search_code_cache(const struct invocation *call, struct search *search) {
    struct blob_cursor cursor = {0};
    struct error error;
    do {
        if (!search_next_blob(call->inspection, &cursor, search, &error))
            return console_report(&error);
        write_blob_hits(console_out(), search);
    } while (search->hits.count && !console_closed());
    return true;
}

static enum status search_area(struct invocation call, uint64_t value, bool is_of_threads) {
    AUTO_SEARCH struct search search = {.value = value};
    struct inspection inspection;
    call.inspection = &inspection;
    bool succeeded = shell_begin_inspection(call.shell, &inspection, is_of_threads) &&
                     (is_of_threads ? search_threads : search_code_cache)(&call, &search);
    shell_end_inspection(call.shell, &inspection);
    if (search.unreadable)
        succeeded = console_error("some memory cannot be read, the first at " ADDRESS_FORMAT,
                                  search.unreadable);
    return status_of(succeeded);
}

static enum status command_search(const struct invocation *call) {
    enum { THREADS, CODE_CACHE, HEAP, RAW_HEAP, PERM, AREAS };
    static const char *const NAMES[AREAS] = {"threads", "codecache", "heap", "rawheap", "perm"};
    size_t area = 0;
    uint64_t value;
    while (call->words.count == 3 && area < AREAS && !is_word(call->words.items[1], NAMES[area]))
        area++;
    if (call->words.count != 3 || area == AREAS)
        return command_usage(call);
    if (area == PERM)
        return status_of(console_error(
            "search perm is not supported: no JVM since JDK 7 has a permanent generation"));
    if (!parse_address(call->words.items[2], &value))
        return STATUS_FAILED;
    return area >= HEAP ? search_heap(call, value, area == RAW_HEAP)
                        : search_area(*call, value, area == THREADS);
}

const struct command SEARCH_COMMAND = {
    .name = "search",
    .offered = AT_PROMPT,
    .operands = "{threads | codecache | heap | rawheap} VALUE",
    .summary = "where memory holds a value",
    .details = "VALUE is a 64-bit word, in hexadecimal. In the heap, a reference to it counts in "
               "any form.\n"
               "heap names each object once, and rawheap every place.\n",
    .examples = "search threads 0x00000000fe0412a8\n"
                "search codecache 0x00007f3a1831e900\n",
    .operand_kind = OPERAND_ADDRESS,
    .keywords = "threads codecache heap rawheap",
    .need = NEEDS_INSTANT,
    .legacy = command_search,
};
