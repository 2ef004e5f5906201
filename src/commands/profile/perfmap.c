#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "commands/framework/command.h"
#include "commands/framework/targets.h"
#include "commands/io/output_file.h"
#include "compat/perf_map.h"
#include "target/files.h"
#include "target/process/procfs.h"

struct perfmap_options {
    struct targets targets;
    const char *output;
};

static bool take_option(void *context, int option, const char *value) {
    struct perfmap_options *options = context;
    if (is_target_option(option))
        return targets_take_option(&options->targets, option, value);
    options->output = value;
    return true;
}

static bool write_to(const char *path, const struct writer *text) {
    struct output_file file;
    if (!output_file_open(&file, path, O_NOFOLLOW))
        return false;
    write_bytes(output_file_writer(&file), text->bytes, text->size);
    return output_file_close(&file);
}

/* `root` is "" for our own. */
static bool place_under(const char *root, int pid, const struct writer *text) {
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
        write_line(console_out(), "%s/tmp/%s", root, name);
    else
        console_warning("cannot write %s/tmp/%s: %s", root, name, strerror(errno));
    return placed;
}

static bool shares_our_mounts(int pid) {
    char path[32];
    struct stat ours, theirs;
    (void)snprintf(path, sizeof path, "/proc/%d/ns/mnt", pid);
    return stat("/proc/self/ns/mnt", &ours) != 0 || stat(path, &theirs) != 0 ||
           ours.st_ino == theirs.st_ino;
}

/* perf looks in a container's own /tmp first, and then in ours, which outlasts the container. */
static bool place_for_perf(int pid, const struct writer *text) {
    char root[32];
    struct task_status status;
    (void)snprintf(root, sizeof root, "/proc/%d/root", pid);
    bool placed = !shares_our_mounts(pid) && procfs_status_of(pid, &status) &&
                  place_under(root, status.own_id, text);
    placed |= place_under("", pid, text);
    return placed || console_error("the map was not written: give -o FILE for another place");
}

static bool make_map(const struct perfmap_options *options) {
    struct debuggee *debuggee = target_open(&options->targets.list.items[0]);
    if (!debuggee)
        return false;
    code_map map = {0};
    struct error error;
    AUTO_WRITER struct writer text = {0};
    bool succeeded = debuggee_map_code(debuggee, &map, &error) || console_report(&error);
    report_warnings(debuggee);
    write_perf_map(&text, &map);
    succeeded = succeeded && (!text.out_of_memory || console_error("out of memory")) &&
                (options->output ? write_to(options->output, &text)
                                 : place_for_perf(debuggee_summary(debuggee)->pid, &text));
    free(map.items);
    debuggee_close(debuggee);
    return succeeded;
}

static enum status mode_perfmap(struct words arguments) {
    static const struct option LONG_OPTIONS[] = {
        TARGET_OPTIONS, {"output", required_argument, NULL, 'o'}, {0}};
    static const struct option_syntax SYNTAX = {":o:", LONG_OPTIONS, take_option};
    struct perfmap_options options = {0};
    bool is_valid = parse_options(&arguments, &SYNTAX, &options) &&
                    targets_take_only_process(&options.targets, arguments, "perfmap");
    enum status status = is_valid ? status_of(make_map(&options)) : STATUS_USAGE;
    targets_deinit(&options.targets);
    return status;
}

const struct command PERFMAP_MODE = {
    .name = "perfmap",
    .offered = AS_MODE,
    .operands = "PID [-o FILE]",
    .summary = "write the map from which perf names Java methods and stubs",
    .details = "  -o, --output FILE   write there, and not where perf looks; - is standard "
               "output\n" PID_HELP READING_HELP,
    .mode_examples = "perf record -p 4242 sleep 10; jhsdb-c perfmap 4242; perf report\n",
    .legacy_mode = mode_perfmap,
};
