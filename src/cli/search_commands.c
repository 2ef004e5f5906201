/* The commands that look for a value in the JVM's memory. */
#include "cli/arguments.h"
#include "cli/commands.h"
#include "output/search_text.h"

static bool search_threads(const struct invocation *call, struct search *search) {
    struct error error;
    bool succeeded = search_stacks(call->inspection, search, &error);
    session_end_inspection(call->session, call->inspection);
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

static const struct search_area {
    const char *name;
    bool (*run)(const struct invocation *call, struct search *search); /* NULL if unsupported */
    bool needs_stillness;
    const char *excuse;
} AREAS[] = {
    {"threads", search_threads, true, NULL},
    {"codecache", search_code_cache, false, NULL},
    {"heap", NULL, false, " yet"},
    {"rawheap", NULL, false, " yet"},
    {"perm", NULL, false, ": no JVM since JDK 7 has a permanent generation"},
};

static enum status search_area(struct invocation call, const struct search_area *area) {
    if (!area->run)
        return status_of(console_error("search %s is not supported%s", area->name, area->excuse));
    AUTO_SEARCH struct search search = {0};
    if (!parse_address(call.words.items[2], &search.value))
        return STATUS_FAILED;
    struct inspection inspection;
    call.inspection = &inspection;
    bool succeeded = session_begin_inspection(call.session, &inspection, area->needs_stillness) &&
                     area->run(&call, &search);
    session_end_inspection(call.session, &inspection);
    if (search.unreadable)
        succeeded = console_error("some memory cannot be read, the first at " ADDRESS_FORMAT,
                                  search.unreadable);
    return status_of(succeeded);
}

static enum status command_search(const struct invocation *call) {
    for (size_t i = 0; call->words.count == 3 && i < COUNT_OF(AREAS); i++)
        if (is_word(call->words.items[1], AREAS[i].name))
            return search_area(*call, &AREAS[i]);
    return command_usage(call);
}

const struct command SEARCH_COMMANDS[] = {
    {"search", "{threads | codecache} VALUE", "where the stacks or the code cache hold a value",
     "VALUE is a 64-bit word, in hexadecimal.\n"
     "Examples:\n  search threads 0x00000000fe0412a8\n  search codecache 0x00007f3a1831e900\n",
     command_search, NEEDS_INSTANT, OPERAND_OTHER, "threads codecache"},
    {0},
};
