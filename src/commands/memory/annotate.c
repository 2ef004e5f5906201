#include <ctype.h>
#include <errno.h>

#include "commands/io/signals.h"
#include "commands/memory/address_report.h"
#include "render/json/location_json.h"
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
    const struct location *locations; /* of those */
    size_t finished;                  /* all the text but a last word that may have more to come */
    uint64_t lines_before;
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

/* Returns how much of the text is finished. */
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

static bool is_named(const struct piece *piece, size_t index) {
    enum location_kind kind = piece->locations[index].kind;
    /* The heap may lie low enough for a time or a count to fall within it. */
    return kind != LOCATION_UNKNOWN &&
           !(piece->mentions[index].may_be_decimal && kind == LOCATION_JAVA_HEAP);
}

static uint64_t count_lines(const struct piece *piece, size_t begin, size_t end) {
    uint64_t count = 0;
    for (const char *at = piece->text + begin;
         (at = memchr(at, '\n', (size_t)(piece->text + end - at))); at++)
        count++;
    return count;
}

static void render_text(struct writer *out, const void *part) {
    const struct piece *piece = part;
    size_t copied = 0;
    for (size_t i = 0; i < piece->count; i++) {
        if (!is_named(piece, i))
            continue;
        write_bytes(out, piece->text + copied, piece->mentions[i].end - copied);
        write_location_label(out, &piece->locations[i]);
        copied = piece->mentions[i].end;
    }
    write_bytes(out, piece->text + copied, piece->finished - copied);
}

static void render_json(struct writer *out, const void *part) {
    const struct piece *piece = part;
    uint64_t line = piece->lines_before + 1;
    for (size_t i = 0; i < piece->count; i++) {
        line += count_lines(piece, i ? piece->mentions[i - 1].end : 0, piece->mentions[i].end);
        if (!is_named(piece, i))
            continue;
        JSON_RECORD (json, out) {
            json_unsigned(json, "input_line", line);
            json_location_members(json, &piece->locations[i]);
        }
    }
}

static bool annotate_piece(struct invocation *call, struct piece *piece) {
    size_t finished = piece->finished = find_addresses(piece);
    if (piece->count && !(piece->locations = classify_addresses(call->shell->debuggee,
                                                                piece->addresses, piece->count)))
        return false;
    emit(call, piece);
    console_flush();
    if (finished)
        piece->starts_within_word = is_in_word(piece->text[finished - 1]);
    piece->lines_before += count_lines(piece, 0, finished);
    piece->size -= finished;
    memmove(piece->text, piece->text + finished, piece->size);
    return true;
}

static bool annotate(struct invocation *call, void *result) {
    (void)result;
    if (!claim_standard_input(&call->shell->target, "the text"))
        return false;
    AUTO_FREE struct piece *piece = calloc(1, sizeof *piece);
    if (!piece)
        return out_of_memory();
    if (isatty(STDIN_FILENO))
        console_note("Paste the text, then press Ctrl-D");
    while (!piece->is_last)
        if (!read_piece(piece) || console_closed() || !annotate_piece(call, piece))
            return false;
    return true;
}

static bool refuse_file(struct invocation *call) {
    return !call->operands.count ||
           console_error("annotate reads its text from standard input: put < before '%.80s'",
                         call->operands.items[0]);
}

const struct command ANNOTATE_COMMAND = {
    .name = "annotate",
    .offered = AS_MODE,
    .target = ONE_TARGET,
    .summary = "copy standard input, naming the addresses in it",
    .mode_examples = "jhsdb-c annotate --core core.4242 < hs_err_pid4242.log\n"
                     "perf script | jhsdb-c annotate 4242\n"
                     "jcmd 4242 VM.native_memory detail | jhsdb-c annotate 4242\n",
    .max_operands = ANY_NUMBER,
    .parse = refuse_file,
    .need = NEEDS_JVM,
    .run = annotate,
    .render = {[FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json},
};
