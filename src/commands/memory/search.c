#include "analysis/addresses/search.h"
#include "commands/heap/heap_walk_commands.h"
#include "compat/clhsdb/memory_text.h"
#include "render/json/memory_json.h"

enum area { AREA_THREADS, AREA_CODE_CACHE, AREA_HEAP, AREA_RAW_HEAP, AREA_PERM, AREA_COUNT };

struct search_options {
    enum area area;
    uint64_t value;
};

static bool parse_search(struct invocation *call) {
    static const char *const NAMES[AREA_COUNT] = {"threads", "codecache", "heap", "rawheap",
                                                  "perm"};
    struct search_options *options = call->options;
    while (options->area < AREA_COUNT && !is_word(call->operands.items[0], NAMES[options->area]))
        options->area++;
    if (options->area == AREA_COUNT)
        return usage_error(call);
    if (options->area == AREA_PERM)
        return console_error(
            "search perm is not supported: no JVM since JDK 7 has a permanent generation");
    return parse_address(call->operands.items[1], &options->value);
}

static bool search_threads(struct invocation *call, void *result) {
    struct search *search = result;
    search->value = *(const uint64_t *)call->options;
    call->is_partial = !search_stacks(call->inspection, search, call->error);
    return true;
}

/* Each blob's hits are a part, and none are left at the end. */
static bool search_code_cache(struct invocation *call, void *result) {
    struct search *search = result;
    search->value = *(const uint64_t *)call->options;
    struct blob_cursor cursor = {0};
    do
        call->is_partial = !search_next_blob(call->inspection, &cursor, search, call->error);
    while (search->hits.count && emit(call, search));
    search->hits.count = 0;
    return true;
}

static bool check_all_read(struct invocation *call, const void *result) {
    (void)call;
    const struct search *search = result;
    return !search->unreadable ||
           console_error("some memory cannot be read, the first at " ADDRESS_FORMAT,
                         search->unreadable);
}

static void clear_search(void *result) {
    struct search *search = result;
    free(search->hits.items);
}

static bool search_area(struct invocation *call, void *result) {
    (void)result;
    struct search_options *options = call->options;
    if (options->area >= AREA_HEAP)
        return search_heap(call, options->value, options->area == AREA_RAW_HEAP);
    const struct command step = {
        .need = options->area == AREA_THREADS ? NEEDS_STILLNESS : NEEDS_READING,
        .run = options->area == AREA_THREADS ? search_threads : search_code_cache,
        .result_size = sizeof(struct search),
        .render = {[FORMAT_TEXT] = render_hits_text, [FORMAT_JSON] = render_hits_json},
        .conclude = check_all_read,
        .clear = clear_search,
    };
    return run_step(call, &step, &options->value);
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
    .options_size = sizeof(struct search_options),
    .min_operands = 2,
    .max_operands = 2,
    .parse = parse_search,
    .run = search_area,
    .more_formats = TEXT_AND_JSON,
};
