#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "commands/framework/command.h"
#include "commands/io/output_file.h"
#include "compat/perf_map.h"
#include "render/json/code_map_json.h"
#include "session/request.h"
#include "target/files.h"
#include "target/process/process.h"
#include "target/process/procfs.h"

struct perfmap_options {
    const char *output;
};

static bool write_to(const char *path, const struct writer *text) {
    struct output_file file;
    if (!output_file_open(&file, path, O_NOFOLLOW))
        return false;
    write_bytes(output_file_writer(&file), text->bytes, text->size);
    return output_file_close(&file);
}

static void render_path(struct writer *out, const void *path) {
    write_line(out, "%s", (const char *)path);
}

/* `root` is "" for our own. */
static bool place_under(struct invocation *call, const char *root, int pid,
                        const struct writer *text) {
    char name[32];
    (void)snprintf(name, sizeof name, "perf-%d.map", pid);
    AUTO_CLOSE int top = open(*root ? root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int directory = open_directory_in_root(top, "tmp");
    struct atomic_file file;
    bool placed =
        directory >= 0 && atomic_file_open(&file, directory, name, IF_EXISTS_REPLACE, 0, 0644);
    if (placed)
        fchmod(file.fd, 0644); /* whatever the umask, since perf may run as another user */
    placed = placed && atomic_file_end_with(&file, text->bytes, text->size);
    if (placed)
        emit_with(call, (renderer[FORMAT_COUNT]){render_path},
                  arena_printf(call->arena, "%s/tmp/%s", root, name));
    else
        console_warning("cannot write %s/tmp/%s: %s", root, name, strerror(errno));
    return placed;
}

/* perf looks in a container's own /tmp first, and then in ours, which outlasts the container. */
static bool place_for_perf(struct invocation *call, const struct writer *text) {
    int pid = debuggee_summary(call->shell->debuggee)->pid;
    char root[32];
    struct target *target = call->shell->debuggee->target;
    (void)snprintf(root, sizeof root, "/proc/%d/root", pid);
    int own_pid = target->operations->own_thread_id(target, pid);
    bool placed = own_pid && procfs_in_other_namespace(process_directory(target), pid, "mnt") &&
                  place_under(call, root, own_pid, text);
    placed |= place_under(call, "", pid, text);
    return placed || console_error("the map was not written: give -o FILE for another place");
}

/* The text is a file for perf, perhaps in two places, and what we print is where it went. */
static bool make_map(struct invocation *call, void *result) {
    (void)result;
    const struct perfmap_options *options = call->options;
    code_map map = {0};
    bool is_mapped = debuggee_map_code(call->shell->debuggee, &map, call->error);
    report_warnings(call->shell->debuggee);
    AUTO_WRITER struct writer text = {0};
    call->command->render[call->format](&text, &map);
    free(map.items);
    if (!is_mapped || (text.out_of_memory && !out_of_memory()))
        return false;
    return options->output || call->format != FORMAT_TEXT ? write_to(options->output, &text)
                                                          : place_for_perf(call, &text);
}

static const struct command_option OPTIONS[] = {
    {"output", 'o', "FILE", "write there, and not where perf looks; - is standard output",
     SETS_TEXT(struct perfmap_options, output), .kind = OPERAND_FILE},
    {0},
};

const struct command PERFMAP_COMMAND = {
    .name = "perfmap",
    .offered = AS_MODE,
    .target = ONE_PROCESS,
    .operands = "[-o FILE]",
    .summary = "write the map from which perf names Java methods and stubs",
    .details = "It prints the map's path, and does not stop the JVM. Without -o, JSON is printed "
               "instead.\n",
    .mode_examples = "perf record -p 4242 sleep 10; jhsdb-c perfmap 4242; perf report\n",
    .options = OPTIONS,
    .options_size = sizeof(struct perfmap_options),
    .need = NEEDS_JVM,
    .run = make_map,
    .render = {[FORMAT_TEXT] = render_perf_map, [FORMAT_JSON] = render_code_map_json},
};
