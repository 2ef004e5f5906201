#include <ctype.h>
#include <errno.h>

#include "commands/framework/command.h"
#include "commands/framework/targets.h"
#include "commands/io/signals.h"
#include "commands/memory/address_report.h"
#include "render/text/location_label.h"

/* Each piece of text takes one stop of the JVM, so pieces are large unless the writer pauses. */
#define LARGEST_PIECE (2 * MIB)
#define WRITER_PAUSE_US 50000
#define LONGEST_DELAY_US 1000000
#define LONGEST_WORD (sizeof "0x" + 16)
/* Without 0x, shorter ones are mostly sizes, hashes and words. */
#define FEWEST_BARE_DIGITS 10
#define FEWEST_DIGITS 5

struct mention {
    size_t end;
    bool may_be_decimal;
};

struct piece {
    char text[LARGEST_PIECE];
    size_t size;
    bool starts_within_word, is_last;
    uint64_t addresses[LARGEST_PIECE / (sizeof "0x" + FEWEST_DIGITS) + 1];
    struct mention mentions[LARGEST_PIECE / (sizeof "0x" + FEWEST_DIGITS) + 1];
    size_t count;
};

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

static bool read_piece(struct piece *piece) {
    signals_wait(STDIN_FILENO, NO_DEADLINE);
    uint64_t deadline_us = monotonic_us() + LONGEST_DELAY_US;
    while (piece->size < LARGEST_PIECE && !piece->is_last &&
           signals_wait(STDIN_FILENO, MIN(monotonic_us() + WRITER_PAUSE_US, deadline_us)) ==
               WAKE_INPUT &&
           monotonic_us() < deadline_us) {
        ssize_t size = read(STDIN_FILENO, piece->text + piece->size, LARGEST_PIECE - piece->size);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return console_error("cannot read standard input: %s", strerror(errno));
        piece->size += (size_t)MAX(size, 0);
        piece->is_last = size == 0;
    }
    return true;
}

static void note_if_address(struct piece *piece, size_t begin, size_t end) {
    char word[LONGEST_WORD] = "";
    if (end - begin >= sizeof word || (begin == 0 && piece->starts_within_word))
        return;
    memcpy(word, piece->text + begin, end - begin);
    bool is_marked = strncasecmp(word, "0x", 2) == 0;
    const char *digits = is_marked ? word + 2 : word;
    if (strlen(digits) < (is_marked ? FEWEST_DIGITS : FEWEST_BARE_DIGITS) ||
        !read_number(digits, 16, &piece->addresses[piece->count]))
        return;
    piece->mentions[piece->count++] = (struct mention){end, !word[strspn(word, "0123456789")]};
}

/* The letter that ends an escape sequence is no part of the word after it. */
static size_t skip_colour(const struct piece *piece, size_t begin) {
    size_t end = begin;
    while (end < piece->size && piece->text[end] && strchr("[;0123456789", piece->text[end]))
        end++;
    return end > begin && end < piece->size && isalpha((unsigned char)piece->text[end]) ? end + 1
                                                                                        : begin;
}

/* Returns how much of the text is settled: its last word may have more to come. */
static size_t find_addresses(struct piece *piece) {
    piece->count = 0;
    for (size_t begin = 0, end = 0; begin < piece->size; begin = ++end) {
        if (begin && piece->text[begin - 1] == '\033')
            begin = end = skip_colour(piece, begin);
        while (end < piece->size && is_in_word(piece->text[end]))
            end++;
        if (end == piece->size && !piece->is_last && end - begin < LONGEST_WORD)
            return begin;
        note_if_address(piece, begin, end);
    }
    return piece->size;
}

static bool annotate_piece(struct debuggee *debuggee, struct piece *piece) {
    size_t settled = find_addresses(piece), copied = 0;
    const struct location *locations =
        piece->count ? classify_addresses(debuggee, piece->addresses, piece->count) : NULL;
    if (piece->count && !locations)
        return false;
    for (size_t i = 0; i < piece->count; i++) {
        /* The heap may lie low enough for a time or a count to fall within it. */
        if (piece->mentions[i].may_be_decimal && locations[i].kind == LOCATION_JAVA_HEAP)
            continue;
        write_bytes(console_out(), piece->text + copied, piece->mentions[i].end - copied);
        write_location_label(console_out(), &locations[i]);
        copied = piece->mentions[i].end;
    }
    write_bytes(console_out(), piece->text + copied, settled - copied);
    console_flush();
    if (settled)
        piece->starts_within_word = is_in_word(piece->text[settled - 1]);
    piece->size -= settled;
    memmove(piece->text, piece->text + settled, piece->size);
    return true;
}

static bool annotate(const struct debuggee_options *target) {
    AUTO_FREE struct piece *piece = calloc(1, sizeof *piece);
    if (!piece)
        return console_error("out of memory");
    struct debuggee *debuggee = target_open(target);
    bool succeeded = debuggee != NULL;
    if (succeeded && isatty(STDIN_FILENO))
        console_note("Paste the text, then press Ctrl-D");
    while (succeeded && !piece->is_last)
        succeeded = read_piece(piece) && !console_closed() && annotate_piece(debuggee, piece);
    debuggee_close(debuggee);
    return succeeded;
}

static enum status mode_annotate(struct words arguments) {
    AUTO_TARGETS struct targets targets = {0};
    if (!targets_parse_options(&targets, &arguments) || !targets_take_one(&targets, &arguments))
        return STATUS_USAGE;
    if (!arguments.count)
        return status_of(annotate(&targets.list.items[0]));
    console_error("annotate reads its text from standard input: put < before '%.80s'",
                  arguments.items[0]);
    return STATUS_USAGE;
}

const struct command ANNOTATE_MODE = {
    .name = "annotate",
    .offered = AS_MODE,
    .operands = "TARGET",
    .summary = "copy standard input, naming the addresses in it",
    .mode_examples = "jhsdb-c annotate --core core.4242 < hs_err_pid4242.log\n"
                     "perf script | jhsdb-c annotate 4242\n"
                     "jcmd 4242 VM.native_memory detail | jhsdb-c annotate 4242\n",
    .legacy_mode = mode_annotate,
};
