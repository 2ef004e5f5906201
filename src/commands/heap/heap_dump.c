/* `dumpheap` and `jmap --binaryheap`. */
#include <errno.h>
#include <fcntl.h>

#include "base/output/atomic_file.h"
#include "commands/heap/heap_hold.h"
#include "commands/heap/heap_walk_commands.h"
#include "commands/io/signals.h"
#include "compat/heap_walk_text.h"
#include "render/json/heap_json.h"

static bool parse_dump(struct invocation *call) {
    struct heap_dump_options *options = call->options;
    for (int i = 0; i < call->operands.count; i++) {
        const char *word = call->operands.items[i];
        bool is_level = strncasecmp(word, "gz=", 3) == 0;
        if (is_level ? options->gzip_level : options->path != NULL)
            return usage_error(call);
        uint64_t level;
        if (is_level && call->shell->is_clhsdb &&
            (!read_number(word + 3, 10, &level) || level < 1 || level > HIGHEST_GZIP_LEVEL))
            return usage_error(call);
        if (is_level &&
            !parse_positive(word + 3, GZIP_LEVEL_NOUN, HIGHEST_GZIP_LEVEL, &options->gzip_level))
            return false;
        if (!is_level)
            options->path = expand_home(call->arena, word);
    }
    return true;
}

static bool write_dump(struct jvm_graph *graph, const void *file, void *dump, struct error *error) {
    return write_heap_dump(graph, file, dump, error);
}

static bool dump_heap(struct invocation *call, void *result) {
    const struct heap_dump_options *options = call->options;
    const char *path = options->path ?: options->gzip_level ? "heap.bin.gz" : "heap.bin";
    /* A heap holds secrets. A pipe or a device, which could block with the JVM held, exists too. */
    struct atomic_file draft;
    if (!atomic_file_open(&draft, AT_FDCWD, path, IF_EXISTS_FAIL, 0, 0600))
        return error_set(call->error, ERROR_SYSTEM, "cannot write %s: %s", path,
                         errno == EEXIST ? "it exists, and a dump replaces nothing"
                                         : strerror(errno));
    struct heap_dump_file file = {path, draft.fd, (int)options->gzip_level};
    if (!check_room_for_heap_file(call->shell->debuggee, draft.fd, path, call->error) ||
        !walk_heap(call, write_dump, READS_FIELDS, &file, result)) {
        atomic_file_discard(&draft);
        if (signals_cancelled())
            console_last_words("the dump was interrupted, so no file was written");
        return false;
    }
    int failure = atomic_file_end(&draft, 0);
    return !failure ||
           error_set(call->error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(failure));
}

static bool conclude_dump(struct invocation *call, const void *result) {
    const struct heap_dump *dump = result;
    if (dump->cut_arrays)
        console_warning("%" PRIu64 " %s cut short, because a record holds at most 4 GB",
                        dump->cut_arrays, plural(dump->cut_arrays, "array was", "arrays were"));
    return report_coverage(call, result);
}

const struct command DUMPHEAP_COMMAND = {
    .name = "dumpheap",
    .offered = AT_PROMPT,
    .operands = "[gz=1..9] [FILE]",
    .summary = "write the heap to a new file, in the HPROF format",
    .details = "FILE is heap.bin, or with gz= heap.bin.gz, unless it is given.\n" HOLD_HELP,
    .examples = "dumpheap gz=1 /var/tmp/orders.hprof.gz\n",
    .options_size = sizeof(struct heap_dump_options),
    .max_operands = 2,
    .operand_kind = OPERAND_FILE,
    .parse = parse_dump,
    .need = NEEDS_INSTANT,
    .run = dump_heap,
    .result_size = sizeof(struct heap_dump),
    .render = {[FORMAT_TEXT] = render_heap_dump_text, [FORMAT_JSON] = render_heap_dump_json},
    .conclude = conclude_dump,
};
