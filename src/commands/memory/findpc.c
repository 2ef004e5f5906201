#include "commands/io/line_input.h"
#include "commands/io/signals.h"
#include "commands/memory/address_report.h"

#define SEPARATORS BLANKS ",;\"'[]<>()"

struct findpc_options {
    uint64_t *addresses;
    size_t count;
    bool reads_input;
    size_t input_position; /* the number of addresses that come before the "-" */
};

typedef ARRAY_OF(uint64_t) address_list;

static bool parse_addresses(struct invocation *call) {
    struct findpc_options *options = call->options;
    if (!call->operands.count)
        return call->where == AT_PROMPT
                   ? usage_error(call)
                   : console_error("no address: give some, or - to read them from standard input");
    options->addresses = arena_array(call->arena, (size_t)call->operands.count, sizeof(uint64_t));
    if (!options->addresses)
        return out_of_memory();
    for (char **word = call->operands.items; *word; word++) {
        if (call->where == AS_MODE && is_word(*word, "-")) {
            options->reads_input = true;
            options->input_position = options->count;
        } else if (!parse_address(*word, &options->addresses[options->count++])) {
            return false;
        }
    }
    return true;
}

/* Takes pc=0x1234 and 0x1234: too, but not pid=1234. */
static bool add_address(address_list *addresses, char *word) {
    uint64_t address;
    char *value = strcasestr(word, "=0x");
    word = value ? value + 1 : word;
    if (word[1] && strchr(":.", word[strlen(word) - 1]))
        word[strlen(word) - 1] = '\0';
    return parse_address(word, &address) &&
           (ARRAY_APPEND(addresses, &address, 1) || out_of_memory());
}

/* A line is taken up to its first malformed word. */
static bool add_line(address_list *addresses, const struct line *line) {
    AUTO_FREE char *text = strndup(line->text, strcspn(line->text, "#"));
    bool well_formed = text || out_of_memory();
    console_set_origin(line->file, line->number);
    for (char *rest = text, *word; well_formed && (word = strsep(&rest, SEPARATORS));)
        well_formed = !*word || strcmp(word, ":") == 0 || add_address(addresses, word);
    console_set_origin(NULL, 0);
    return well_formed;
}

/* Answers whatever has arrived at once: a slow writer gets prompt answers, a fast one few stops. */
static bool locate_input(struct invocation *call) {
    if (!claim_standard_input(&call->shell->target, "the addresses"))
        return false;
    AUTO_LINE_INPUT struct line_input input = {.fd = STDIN_FILENO, .name = STANDARD_INPUT_NAME};
    bool well_formed = true;
    while (!input.ended) {
        AUTO_LINES struct lines ready = {0};
        address_list addresses = {0};
        console_flush();
        if (!console_closed())
            signals_wait(input.fd, NO_DEADLINE);
        if (console_closed() || !lines_add_ready(&ready, &input))
            return false;
        for (size_t i = 0; i < ready.list.count; i++)
            well_formed &= add_line(&addresses, &ready.list.items[i]);
        AUTO_FREE uint64_t *items = addresses.items;
        if (!emit_locations(call, items, addresses.count))
            return false;
    }
    return well_formed;
}

static bool locate_addresses(struct invocation *call, void *result) {
    (void)result;
    const struct findpc_options *options = call->options;
    size_t before = options->input_position;
    bool succeeded = emit_locations(call, options->addresses, before) &&
                     (!options->reads_input || locate_input(call));
    return emit_locations(call, options->addresses + before, options->count - before) && succeeded;
}

#define LOCATES_ADDRESSES                                                                          \
    .operands = "ADDRESS...", .options_size = sizeof(struct findpc_options),                       \
    .max_operands = ANY_NUMBER, .operand_kind = OPERAND_ADDRESS, .parse = parse_addresses,         \
    .need = NEEDS_INSTANT, .reads_hs_err = true, .run = locate_addresses,                          \
    .more_formats = TEXT_AND_JSON

const struct command FINDPC_COMMAND = {
    .name = "findpc",
    .offered = EVERYWHERE,
    .target = ONE_TARGET,
    .summary = "say what each address is",
    .details =
        "It may be compiled code, with its inline chain, or a stub, a native symbol, a stack, an\n"
        "object or one of the VM's structures. Addresses are hexadecimal, with or without 0x.\n"
        "Except at the prompt, - reads them from standard input, also as logs have them: pc=0x12,\n"
        "[0x12], <0x12> or 0x12:.\n",
    .examples = "findpc 0x00007f3a0d8a1c40\n",
    .mode_examples = "jhsdb-c findpc 4242 0x00007f3a0d8a1c40\n"
                     "jhsdb-c findpc 4242 - --format json < addresses.txt\n",
    LOCATES_ADDRESSES,
};

const struct command WHATIS_COMMAND = {
    .name = "whatis",
    .offered = AT_PROMPT,
    .summary = "the same as findpc",
    .examples = "whatis 7f3a0d8a1c40\n",
    LOCATES_ADDRESSES,
};
