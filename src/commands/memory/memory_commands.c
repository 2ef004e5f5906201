/* The commands that take or give addresses. */
#include "commands/framework/command.h"
#include "commands/framework/targets.h"
#include "commands/memory/address_report.h"
#include "compat/clhsdb/memory_words.h"

#define WORDS_PER_READ ((size_t)1024 * EXAMINE_WORDS_PER_LINE)

struct word_span {
    uint64_t address, count;
};

/* ADDRESS, ADDRESS/COUNT or BEGIN,END */
static bool parse_span(const char *text, struct word_span *span) {
    size_t length = strcspn(text, "/,");
    AUTO_FREE char *first = strndup(text, length);
    if (!first)
        return console_error("out of memory");
    span->count = 1;
    if (!parse_address(first, &span->address))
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

/* The number of words before the first that cannot be read, which `error` then explains. */
static size_t read_words(struct debuggee *debuggee, uint64_t address, uint64_t *values,
                         size_t count, struct error *error) {
    if (debuggee_read(debuggee, address, values, count * WORD, error))
        return count;
    size_t done = 0;
    while (done < count &&
           debuggee_read(debuggee, address + done * WORD, &values[done], WORD, error))
        done++;
    return done;
}

static bool show_words(struct debuggee *debuggee, struct word_span span, size_t per_line,
                       bool classify) {
    uint64_t values[WORDS_PER_READ];
    for (uint64_t done = 0; done < span.count && !console_closed(); done += WORDS_PER_READ) {
        size_t wanted = MIN(span.count - done, WORDS_PER_READ);
        struct memory_words words = {.address = span.address + done * WORD, .values = values};
        struct error error;
        words.count = read_words(debuggee, words.address, values, wanted, &error);
        if (classify && words.count &&
            !(words.locations = classify_words(debuggee, values, words.count)))
            return false;
        write_memory_words(console_out(), &words, per_line);
        if (words.count < wanted)
            return console_report(&error);
    }
    return true;
}

static enum status show_memory(const struct invocation *call, size_t per_line, bool verbose) {
    int first_operand = verbose ? 2 : 1;
    if (call->words.count == first_operand)
        return command_usage(call);
    struct debuggee *debuggee = call->shell->debuggee;
    AUTO_WRITER struct writer storage = {0};
    struct word_span span = {0};
    if (!parse_span(join_words(call->words, first_operand, &storage), &span))
        return STATUS_FAILED;
    if (verbose && !emit_locations(&(struct invocation){.shell = call->shell, .out = console_out()},
                                   &span.address, 1))
        return STATUS_FAILED;
    return status_of(show_words(debuggee, span, per_line, verbose));
}

static enum status command_examine(const struct invocation *call) {
    return show_memory(call, EXAMINE_WORDS_PER_LINE, false);
}

static enum status command_mem(const struct invocation *call) {
    return show_memory(call, 1, call->words.count > 1 && is_word(call->words.items[1], "-v"));
}

#define RANGE_OPERANDS "ADDRESS[/COUNT] | BEGIN,END"

const struct command EXAMINE_COMMAND = {
    .name = "examine",
    .offered = AT_PROMPT,
    .operands = RANGE_OPERANDS,
    .summary = "words of memory, three to a line",
    .details = "COUNT is decimal, and END is not included.\n",
    .examples = "examine 0x7f3a1402a940/6\n"
                "examine 0x7f3a1402a940,0x7f3a1402a970\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_INSTANT,
    .legacy = command_examine,
};

const struct command MEM_COMMAND = {
    .name = "mem",
    .offered = AT_PROMPT,
    .operands = "[-v] " RANGE_OPERANDS,
    .summary = "words of memory, one to a line",
    .details = "-v says what each word points to.\n",
    .examples = "mem -v 0x7f3a1831e900/30\n",
    .operand_kind = OPERAND_ADDRESS,
    .keywords = "-v",
    .need = NEEDS_INSTANT,
    .legacy = command_mem,
};
