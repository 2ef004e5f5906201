#include <errno.h>

#include "analysis/hs_err/crash_log.h"
#include "base/text.h"
#include "commands/io/signals.h"
#include "commands/memory/address_report.h"
#include "commands/memory/mentions.h"
#include "render/json/location_json.h"
#include "render/text/location_label.h"

/* Each piece of text takes one stop of the JVM, so pieces are large unless the writer pauses. */
#define LARGEST_PIECE (2 * MIB)
/* Without a target it is one piece, since a report lists its libraries after its frames. */
#define LARGEST_TEXT (256 * MIB)
#define WRITER_PAUSE_US 50000
#define LONGEST_DELAY_US 1000000

/* Some of a piece, with at most one crash report in it. */
struct part {
    const char *text; /* of the piece */
    size_t begin, end;
    const struct mention *mentions;
    struct location *locations; /* of those */
    size_t count;
    uint64_t lines_before;
};

struct namer {
    struct debuggee *debuggee; /* may be NULL */
    struct libraries
        *libraries; /* those that the text lists, or the hs_err file that is the target */
    struct warnings notes;
};

static bool read_more(struct text_piece *piece, size_t capacity) {
    ssize_t size = read(STDIN_FILENO, piece->text + piece->size, capacity - piece->size);
    if (size < 0 && errno != EINTR && errno != EAGAIN)
        return console_error("cannot read standard input: %s", strerror(errno));
    piece->size += (size_t)MAX(size, 0);
    piece->is_last = size == 0;
    return true;
}

static bool read_piece(struct text_piece *piece) {
    signals_wait(STDIN_FILENO, NO_DEADLINE);
    uint64_t deadline_us = monotonic_us() + LONGEST_DELAY_US;
    while (piece->size < LARGEST_PIECE && !piece->is_last &&
           signals_wait(STDIN_FILENO, MIN(monotonic_us() + WRITER_PAUSE_US, deadline_us)) ==
               WAKE_INPUT &&
           monotonic_us() < deadline_us)
        if (!read_more(piece, LARGEST_PIECE))
            return false;
    return true;
}

static bool read_all(struct text_piece *piece) {
    while (!piece->is_last && !console_closed()) {
        if (piece->size == LARGEST_TEXT)
            return console_error("without a target, annotate takes less than %" PRIu64
                                 " MiB: cut the crash out of the log",
                                 LARGEST_TEXT / MIB);
        if (signals_wait(STDIN_FILENO, NO_DEADLINE) == WAKE_INPUT &&
            !read_more(piece, LARGEST_TEXT))
            return false;
    }
    return true;
}

static bool is_named(const struct part *part, size_t index) {
    enum location_kind kind = part->locations[index].kind;
    /* The heap may lie low enough for a time or a count to fall within it. */
    return kind != LOCATION_UNKNOWN &&
           !(part->mentions[index].may_be_decimal && kind == LOCATION_JAVA_HEAP);
}

static uint64_t count_lines(const char *text, size_t begin, size_t end) {
    uint64_t count = 0;
    for (const char *at = text + begin; (at = memchr(at, '\n', (size_t)(text + end - at))); at++)
        count++;
    return count;
}

static void render_text(struct writer *out, const void *result) {
    const struct part *part = result;
    size_t copied = part->begin;
    for (size_t i = 0; i < part->count; i++) {
        if (!is_named(part, i))
            continue;
        write_bytes(out, part->text + copied, part->mentions[i].end - copied);
        write_location_label(out, &part->locations[i]);
        copied = part->mentions[i].end;
    }
    write_bytes(out, part->text + copied, part->end - copied);
}

static void render_json(struct writer *out, const void *result) {
    const struct part *part = result;
    uint64_t line = part->lines_before + 1;
    for (size_t i = 0; i < part->count; i++) {
        line += count_lines(part->text, i ? part->mentions[i - 1].end : part->begin,
                            part->mentions[i].end);
        if (!is_named(part, i))
            continue;
        JSON_RECORD (json, out) {
            json_unsigned(json, "input_line", line);
            json_location_members(json, &part->locations[i]);
        }
    }
}

/* Returns the address for the target to name, or 0 once it has set `location` itself. */
static uint64_t name_in_library(struct namer *namer, const char *name, uint64_t offset,
                                struct location *location) {
    struct library *library = library_named(namer->libraries, name);
    struct range loaded;
    const char *path;
    /* A library at another address is another process's, and may be of another build. */
    if (namer->debuggee && debuggee_find_library(namer->debuggee, name, &loaded, &path) &&
        (!library || !library->range.begin || library->range.begin == loaded.begin)) {
        warnings_add(&namer->notes, "%s is taken to be the target's %s", name, path);
        return offset < range_size(loaded) ? loaded.begin + offset : 0;
    }
    if (library) {
        *location = library_locate(namer->libraries, library, offset, FILE_UNCHECKED);
        library->is_mentioned = true;
    }
    return 0;
}

static bool name_mentions(struct namer *namer, struct part *part, struct arena *arena) {
    uint64_t *addresses = arena_array(arena, part->count, sizeof *addresses);
    if (!addresses || !(part->locations = arena_array(arena, part->count, sizeof *part->locations)))
        return out_of_memory();
    for (size_t i = 0; i < part->count; i++) {
        const struct mention *mention = &part->mentions[i];
        if (mention->library_length)
            addresses[i] = name_in_library(
                namer,
                text_from_utf8(arena, part->text + mention->library, mention->library_length),
                mention->value, &part->locations[i]);
        else if (namer->debuggee)
            addresses[i] = mention->value;
        else
            part->locations[i] = libraries_locate(namer->libraries, mention->value, FILE_SAME);
    }
    for (size_t i = 0; i < namer->libraries->all.count; i++)
        if (namer->libraries->all.items[i]->is_mentioned)
            warnings_add(&namer->notes, "%s",
                         library_verdict(namer->libraries, namer->libraries->all.items[i]));
    const struct location *found =
        namer->debuggee ? classify_addresses(namer->debuggee, addresses, part->count) : NULL;
    for (size_t i = 0; found && i < part->count; i++)
        if (addresses[i])
            part->locations[i] = found[i];
    return found || !namer->debuggee;
}

static bool annotate_part(struct invocation *call, struct namer *namer, struct part *part) {
    struct shell *shell = call->shell;
    const struct debuggee_options *options =
        shell->has_target ? &shell->target : &call->targets.shared;
    struct arena arena = {0};
    struct hs_err report;
    struct libraries listed = {0};
    namer->libraries = shell->crash_log ? &shell->crash_log->libraries : &listed;
    bool succeeded =
        !part->count ||
        ((shell->crash_log ||
          ((hs_err_read(cursor_over(part->text + part->begin, part->end - part->begin), &arena,
                        &report) ||
            error_no_memory(call->error)) &&
           libraries_open(&listed, &report, options, &arena, &namer->notes, call->error))) &&
         name_mentions(namer, part, &arena));
    if (succeeded)
        emit(call, part);
    namer->libraries = NULL;
    libraries_close(&listed);
    arena_clear(&arena);
    return succeeded;
}

static bool annotate_piece(struct invocation *call, struct namer *namer, struct text_piece *piece,
                           uint64_t *lines) {
    if (!find_mentions(piece))
        return out_of_memory();
    size_t next = 0;
    for (struct cursor rest = cursor_over(piece->text, piece->finished);
         rest.left && !console_closed();) {
        struct part part = {piece->text, piece->finished - rest.left, .lines_before = *lines};
        part.end = part.begin + hs_err_take_part(&rest).left;
        while (next + part.count < piece->mentions.count &&
               piece->mentions.items[next + part.count].end <= part.end)
            part.count++;
        part.mentions = part.count ? &piece->mentions.items[next] : NULL;
        if (!annotate_part(call, namer, &part))
            return false;
        next += part.count;
        *lines += count_lines(piece->text, part.begin, part.end);
    }
    console_flush();
    for (const char *note; (note = warnings_take(&namer->notes));)
        console_note("%s", note);
    drop_finished(piece);
    return true;
}

static bool annotate(struct invocation *call, void *result) {
    (void)result;
    if (!claim_standard_input(&call->shell->target, "the text"))
        return false;
    bool has_target = call->shell->has_target;
    AUTO_FREE char *text = malloc(has_target ? LARGEST_PIECE : LARGEST_TEXT);
    if (!text)
        return out_of_memory();
    if (isatty(STDIN_FILENO))
        console_note("Paste the text, then press Ctrl-D");
    struct text_piece piece = {.text = text};
    struct namer namer = {.debuggee = call->shell->debuggee};
    uint64_t lines = 0;
    bool succeeded = true;
    while (succeeded && !piece.is_last)
        succeeded = (has_target ? read_piece(&piece) : read_all(&piece)) && !console_closed() &&
                    annotate_piece(call, &namer, &piece, &lines);
    free(piece.mentions.items);
    warnings_clear(&namer.notes);
    return succeeded;
}

static bool refuse_file(struct invocation *call) {
    return !call->operands.count ||
           console_error("annotate reads its text from standard input: put < before '%.80s'",
                         call->operands.items[0]);
}

const struct command ANNOTATE_COMMAND = {
    .name = "annotate",
    .offered = AS_MODE,
    .target = OPTIONAL_TARGET,
    .summary = "copy standard input, naming the addresses in it",
    .details = "It also names [libfoo.so+0x1234]. That needs no target: the libraries are then "
               "those that\n"
               "the text lists, or those in --lib-path, --sysroot or the JDK of --exe.\n",
    .mode_examples = "jhsdb-c annotate < hs_err_pid4242.log\n"
                     "jhsdb-c annotate --core core.4242 < hs_err_pid4242.log\n"
                     "perf script | jhsdb-c annotate 4242\n"
                     "jcmd 4242 VM.native_memory detail | jhsdb-c annotate 4242\n",
    .max_operands = ANY_NUMBER,
    .parse = refuse_file,
    .need = NEEDS_JVM,
    .reads_hs_err = true,
    .run = annotate,
    .render = {[FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json},
};
