#include "target/process/process_list.h"

#include <dirent.h>
#include <errno.h>
#include <pwd.h>

#include "base/text.h"
#include "base/util.h"
#include "target/process/procfs.h"

enum maps_verdict { MAPS_EMPTY, MAPS_NO_JVM, MAPS_JVM };

static const char *valid_text(struct arena *arena, const char *text) {
    return text_from_utf8(arena, text, strlen(text));
}

/* Only an executable mapping counts: a debugger maps libjvm too, to read its symbols. */
static bool take_libjvm_mapping(char *line, struct arena *arena, struct jvm_process *jvm) {
    const char *permissions = strchr(line, ' ');
    char *path = strchr(line, '/');
    if (!permissions || !path || !starts_with(permissions, " r-x"))
        return false;
    path[strcspn(path, "\n")] = '\0';
    bool deleted = cut_deleted_mark(path);
    if (!ends_with(path, "/libjvm.so"))
        return false;
    jvm->libjvm = valid_text(arena, path);
    jvm->libjvm_deleted = deleted;
    return true;
}

static enum maps_verdict read_maps(int process, int thread_id, struct arena *arena,
                                   struct jvm_process *jvm) {
    AUTO_FCLOSE FILE *maps = procfs_open_stream(process, thread_id, "maps");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    enum maps_verdict verdict = MAPS_EMPTY;
    while (maps && verdict != MAPS_JVM && getline(&line, &capacity, maps) > 0)
        verdict = take_libjvm_mapping(line, arena, jvm) ? MAPS_JVM : MAPS_NO_JVM;
    return verdict;
}

/* A thread that has exited has no maps, and the main thread may be one. Sets `thread_id`. */
static bool find_libjvm(int process, int *thread_id, struct arena *arena, struct jvm_process *jvm) {
    thread_ids threads = {0};
    enum maps_verdict verdict = MAPS_EMPTY;
    bool listed = procfs_list_threads(process, &threads);
    for (size_t i = 0; listed && verdict == MAPS_EMPTY && i < threads.count; i++) {
        *thread_id = threads.items[i];
        verdict = read_maps(process, *thread_id, arena, jvm);
    }
    free(threads.items);
    return verdict == MAPS_JVM;
}

static const char *user_name(struct arena *arena, uid_t uid) {
    struct passwd entry, *found = NULL;
    char buffer[4096];
    (void)getpwuid_r(uid, &entry, buffer, sizeof buffer, &found);
    return found ? valid_text(arena, found->pw_name) : arena_printf(arena, "%u", uid);
}

static bool takes_separate_value(const char *option) {
    static const char *const OPTIONS[] = {
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--add-modules",
        "--add-exports",
        "--add-opens",
        "--add-reads",
        "--limit-modules",
        "--patch-module",
        "--upgrade-module-path",
        "--source",
        "--enable-native-access",
    };
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (strcmp(option, OPTIONS[i]) == 0)
            return true;
    return false;
}

/* The launcher's first operand is what it runs, also after -jar, -m and --module. */
static void read_main(int process, int thread_id, struct arena *arena, struct jvm_process *jvm) {
    static const char MODULE[] = "--module=";
    AUTO_FCLOSE FILE *arguments = procfs_open_stream(process, thread_id, "cmdline");
    AUTO_FREE char *word = NULL;
    size_t capacity = 0;
    if (!arguments || getdelim(&word, &capacity, '\0', arguments) <= 0 || !*word)
        return;
    jvm->main = valid_text(arena, basename(word));
    if (strcmp(jvm->main, "java") != 0)
        return;
    for (bool is_value = false; getdelim(&word, &capacity, '\0', arguments) > 0;) {
        if (!is_value && starts_with(word, MODULE)) {
            jvm->main = valid_text(arena, word + strlen(MODULE));
            return;
        }
        if (!is_value && *word != '-') {
            jvm->main = valid_text(arena, word);
            if (*word != '@') /* an argument file may hold the main class, or only options */
                return;
        }
        is_value = !is_value && takes_separate_value(word);
    }
}

static bool add_if_jvm(struct process_list *list, int pid, struct error *error) {
    int thread_id = pid;
    struct jvm_process jvm = {.pid = pid};
    struct task_status status;
    AUTO_CLOSE int process = procfs_open(pid);
    if (process < 0 || !find_libjvm(process, &thread_id, &list->arena, &jvm) ||
        !procfs_status(process, pid, &status))
        return true;
    jvm.namespace_pid = status.own_id == pid ? 0 : status.own_id;
    jvm.uid = status.uid;
    jvm.user = user_name(&list->arena, status.uid);
    jvm.main = valid_text(&list->arena, status.name);
    read_main(process, thread_id, &list->arena, &jvm);
    struct jvm_process *added = ARRAY_PUSH(&list->jvms);
    if (!added)
        return error_no_memory(error);
    *added = jvm;
    return true;
}

bool process_list_scan(struct process_list *list, struct error *error) {
    if (!procfs_require(error))
        return false;
    DIR *processes = opendir("/proc"); /* which lists them by ascending pid */
    if (!processes)
        return error_set(error, ERROR_SYSTEM, "cannot read /proc: %s", strerror(errno));
    bool succeeded = true;
    for (const struct dirent *entry; succeeded && (entry = readdir(processes));) {
        int pid = (int)strtol(entry->d_name, NULL, 10);
        succeeded = pid <= 0 || add_if_jvm(list, pid, error);
    }
    closedir(processes);
    return succeeded;
}

void process_list_deinit(struct process_list *list) {
    free(list->jvms.items);
    arena_clear(&list->arena);
    *list = (struct process_list){0};
}
