/* The commands that show words of memory. */
#include "analysis/addresses/words.h"
#include "commands/memory/address_report.h"
#include "compat/clhsdb/memory_text.h"
#include "render/json/memory_json.h"

/* So that each part ends with a whole line. */
#define WORDS_PER_PART ((size_t)1024 * EXAMINE_WORDS_PER_LINE)

struct span_options {
    uint64_t address, count;
    bool verbose;
};

#define SPAN_OPERANDS "ADDRESS[/COUNT] | BEGIN,END"

static bool parse_span(struct invocation *call) {
    struct span_options *span = call->options;
    const char *text = joined_operands(call);
    int length = (int)strcspn(text, "/,");
    span->count = 1;
    if (!parse_address(arena_printf(call->arena, "%.*s", length, text), &span->address))
        return false;
    if (text[length] == '/')
        return parse_positive(text + length + 1, "count", UINT32_MAX, &span->count);
    if (text[length] == ',') {
        uint64_t end;
        if (!parse_address(text + length + 1, &end))
            return false;
        if (end <= span->address)
            return console_error("the end of '%s' is not after its beginning", text);
        span->count = (end - span->address - 1) / WORD + 1;
    }
    return true;
}

static bool read_span(struct invocation *call, void *result) {
    (void)result;
    const struct span_options *span = call->options;
    struct debuggee *debuggee = call->shell->debuggee;
    /* jhsdb's text begins with what the address itself is. */
    if (span->verbose && call->format == FORMAT_TEXT && !emit_locations(call, &span->address, 1))
        return false;
    uint64_t values[WORDS_PER_PART];
    for (uint64_t done = 0; done < span->count && !call->is_partial; done += WORDS_PER_PART) {
        struct memory_words words = {span->address + done * WORD, values,
                                     .count = MIN(span->count - done, WORDS_PER_PART)};
        call->is_partial = !memory_words_read(debuggee, &words, call->error);
        if (span->verbose && words.count &&
            !(words.locations = classify_words(debuggee, values, words.count)))
            return false;
        if (!emit(call, &words))
            break;
    }
    return true;
}

static const struct command_option MEM_OPTIONS[] = {
    {NULL, 'v', NULL, "say what each word points to", SETS_FLAG(struct span_options, verbose)},
    {0},
};

const struct command EXAMINE_COMMAND = {
    .name = "examine",
    .offered = AT_PROMPT,
    .operands = SPAN_OPERANDS,
    .summary = "words of memory, three to a line",
    .details = "COUNT is decimal, and END is not included.\n",
    .examples = "examine 0x7f3a1402a940/6\n"
                "examine 0x7f3a1402a940,0x7f3a1402a970\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_INSTANT,
    .options_size = sizeof(struct span_options),
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .parse = parse_span,
    .run = read_span,
    .render = {[FORMAT_TEXT] = render_examine_text, [FORMAT_JSON] = render_words_json},
};

const struct command MEM_COMMAND = {
    .name = "mem",
    .offered = AT_PROMPT,
    .operands = "[-v] " SPAN_OPERANDS,
    .summary = "words of memory, one to a line",
    .examples = "mem -v 0x7f3a1831e900/30\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_INSTANT,
    .options = MEM_OPTIONS,
    .options_size = sizeof(struct span_options),
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .parse = parse_span,
    .run = read_span,
    .render = {[FORMAT_TEXT] = render_mem_text, [FORMAT_JSON] = render_words_json},
};
