#include "commands/vm/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/quantity.h"
#include "commands/heap/heap_hold.h"
#include "commands/io/output_file.h"
#include "render/json/json.h"
#include "session/request.h"

struct snapshot_arguments {
    const char *path;
    struct snapshot_options options;
};

static bool check_output(struct invocation *call) {
    const struct snapshot_arguments *arguments = call->options;
    if (!arguments->path)
        return console_error("snapshot needs -o FILE");
    return !is_standard_output(arguments->path) ||
           (call->where == AS_MODE && !isatty(STDOUT_FILENO)) ||
           console_error("a snapshot is binary: give -o FILE, or redirect the output");
}

struct writing {
    const struct debuggee *debuggee;
    uint64_t most_bytes;
};

static bool report_progress(void *context, uint64_t done, uint64_t total, struct error *error) {
    const struct writing *writing = context;
    if (total > writing->most_bytes)
        return error_set(error, ERROR_SYSTEM, "the snapshot takes %s, and there is room for %s",
                         spell_size(total).text, spell_size(writing->most_bytes).text);
    console_progress_in_bytes("writing", done, total);
    return check_not_cancelled(writing->debuggee, error);
}

static uint64_t write_snapshot_to(int fd, const char *path, struct taken_snapshot *taken,
                                  uint64_t most_bytes, struct error *error) {
    AUTO_OUTPUT_STREAM struct output_stream stream;
    console_delay_progress();
    uint64_t size =
        output_stream_begin(&stream, fd, path, error)
            ? snapshot_write(taken, &stream,
                             (struct core_progress){report_progress,
                                                    &(struct writing){taken->copy, most_bytes}},
                             error)
            : 0;
    console_progress(NULL);
    struct stat status;
    return size && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size
                                                                      : size;
}

/* A new file takes the place of an old one, whose mode might let others read it. */
static bool open_output(struct invocation *call, const char *path, struct atomic_file *file) {
    struct stat old, core;
    bool exists = stat(path, &old) == 0, is_stream = exists && !S_ISREG(old.st_mode);
    const char *source = call->shell->target.core.path;
    if (exists && source && stat(source, &core) == 0 && core.st_dev == old.st_dev &&
        core.st_ino == old.st_ino)
        return error_set(call->error, ERROR_BAD_INPUT,
                         "%s is the core itself: write the snapshot to another file", path);
    if (is_stream && !S_ISDIR(old.st_mode) && hold_is_active(&call->shell->hold))
        return error_set(call->error, ERROR_BAD_INPUT,
                         "%s is not a file, and writing to it could keep the JVM held", path);
    return atomic_file_open(file, AT_FDCWD, path,
                            is_stream ? IF_EXISTS_OVERWRITE : IF_EXISTS_REPLACE, 0, 0600) ||
           error_set(call->error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

struct taking {
    struct invocation *call;
    struct taken_snapshot taken;
    struct virtual_index *index;
    struct heap_hold hold;
};

/* If it fails, it is tried again with the rest. */
static void dump_held(void *context) {
    struct taking *taking = context;
    struct error ignored;
    snapshot_dump_held(&taking->taken, taking->call->shell->debuggee, taking->index, &ignored);
}

static bool hold_heap(struct taking *taking, int fd) {
    struct shell *shell = taking->call->shell;
    struct stat status;
    if (!check_room_for_heap_file(shell->debuggee, fd, "the snapshot", taking->call->error))
        return false;
    taking->index = debuggee_runs(shell->debuggee) ? virtual_index_create(shell->debuggee) : NULL;
    if (!heap_hold_share(&taking->hold, shell, READS_EVERYTHING,
                         (struct held_step){dump_held, taking}))
        return false;
    shell->classes = NULL;
    taking->taken.is_heap_copied = taking->hold.copy.place;
    return taking->hold.copy.place || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) ||
           error_set(taking->call->error, ERROR_BAD_INPUT,
                     "the heap was not copied, and writing it to a stream could keep the JVM held: "
                     "give -o FILE");
}

bool snapshot_to(struct invocation *call, int fd, struct snapshot_options options,
                 uint64_t most_bytes, struct snapshot_result *result) {
    struct debuggee *debuggee = call->shell->debuggee;
    struct taking taking = {.call = call};
    struct taken_snapshot *taken = &taking.taken;
    bool holds = options.heap && debuggee->target->can.run, ran = debuggee_runs(debuggee);
    if ((!holds || hold_heap(&taking, fd)) &&
        snapshot_take(taken, debuggee, options, call->error)) {
        result->pid = taken->dump->jvm->pid;
        result->threads = taken->dump->thread_count;
        result->pause_us = taken->pause_us;
        result->has_heap = options.heap;
        result->bytes = write_snapshot_to(fd, result->path ?: "standard output", taken, most_bytes,
                                          call->error);
    }
    taken_snapshot_clear(taken);
    if (holds && ran && call->shell->policy != HOLD_ALWAYS) {
        shell_release(call->shell);
        result->pause_us = debuggee->stop.pause_us;
    }
    virtual_index_destroy(taking.index);
    heap_hold_clear(&taking.hold);
    return result->bytes != 0;
}

static bool run(struct invocation *call, void *untyped) {
    const struct snapshot_arguments *arguments = call->options;
    struct snapshot_result *result = untyped;
    struct atomic_file file = {.fd = -1};
    if (is_standard_output(arguments->path))
        return snapshot_to(call, STDOUT_FILENO, arguments->options, UINT64_MAX, result);
    result->path =
        call->where == AT_PROMPT ? expand_home(call->arena, arguments->path) : arguments->path;
    if (!open_output(call, result->path, &file))
        return false;
    if (!snapshot_to(call, file.fd, arguments->options, UINT64_MAX, result)) {
        atomic_file_discard(&file);
        return false;
    }
    int failure = atomic_file_end(&file, 0);
    return !failure || error_set(call->error, ERROR_SYSTEM, "cannot write %s: %s", result->path,
                                 strerror(failure));
}

static void render_text(struct writer *out, const void *untyped) {
    const struct snapshot_result *result = untyped;
    if (!result->path)
        return;
    write_format(out, "Wrote %s: %s, with %zu %s of JVM %d%s", result->path,
                 spell_size(result->bytes).text, result->threads,
                 plural(result->threads, "thread", "threads"), result->pid,
                 result->has_heap ? " and its heap" : "");
    if (result->pause_us)
        write_format(out, ", paused for %.2f ms", (double)result->pause_us / 1000);
    write_literal(out, "\n");
}

static void render_json(struct writer *out, const void *untyped) {
    const struct snapshot_result *result = untyped;
    if (!result->path)
        return;
    JSON_RECORD (json, out) {
        json_string(json, "file", result->path);
        json_positive(json, "pid", result->pid);
        json_unsigned(json, "bytes", result->bytes);
        json_unsigned(json, "threads", result->threads);
        json_bool(json, "heap", result->has_heap);
        json_positive(json, "pause_us", (int64_t)result->pause_us);
    }
}

static const struct command_option OPTIONS[] = {
    {"output", 'o', "FILE",
     "write there, compressed if it ends in .zst or .gz; - is standard output",
     SETS_TEXT(struct snapshot_arguments, path), .kind = OPERAND_FILE},
    {"heap", 0, NULL, "also the used heap and the classes, so that every heap command works",
     SETS_FLAG(struct snapshot_arguments, options.heap)},
    {"virtual", 0, NULL, "also the unmounted virtual threads if there are over 2,000",
     SETS_FLAG(struct snapshot_arguments, options.all_virtual)},
    {0},
};

const struct command SNAPSHOT_COMMAND = {
    .name = "snapshot",
    .offered = EVERYWHERE,
    .target = ONE_TARGET,
    .operands = "-o FILE [OPTION]...",
    .summary = "save the stacks and findings as a small core, which opens anywhere",
    .details = "Open it with --core FILE; it needs no JDK and no libraries. It has the threads' "
               "stacks as raw\n"
               "memory, but no environment, no system properties, and only the bytes of the heap "
               "that a dump reads.\n"
               "With --heap it has all that the heap holds, secrets included.\n",
    .examples = "snapshot -o orders.snapshot\n",
    .mode_examples = "jhsdb-c snapshot 4242 -o orders.snapshot\n"
                     "jhsdb-c snapshot --core core.4242 -o crash.snapshot.gz\n",
    .options = OPTIONS,
    .options_size = sizeof(struct snapshot_arguments),
    .parse = check_output,
    .need = NEEDS_INSTANT,
    .run = run,
    .result_size = sizeof(struct snapshot_result),
    .render = {[FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json},
};
