#include "analysis/process/process_facts.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>

#include "base/text.h"
#include "target/process/process.h"

#define LARGEST_FILE (16 * KIB)
#define ALLOWANCE_US 250000
/* The columns of /proc/PID/limits (proc_pid_limits in Linux's fs/proc/base.c). */
enum { SOFT_COLUMN = 26, HARD_COLUMN = 47, UNIT_COLUMN = 68 };

static const char *const SAVED_FILES[] = {"limits", "status"};

const char *process_file(struct target *target, const char *name, struct arena *arena) {
    char text[LARGEST_FILE];
    ssize_t length = target->can.use_procfs ? procfs_read(process_directory(target), target->pid,
                                                          name, text, sizeof text)
                                            : 0;
    for (size_t i = 0; target->snapshot && i < target->snapshot->saved->n_files; i++)
        if (strcmp(target->snapshot->saved->files[i]->name, name) == 0)
            return text_of_saved(arena, target->snapshot->saved->files[i]->content);
    return length > 0 ? text_from_utf8(arena, text, (size_t)length) : NULL;
}

static const char *trimmed(struct arena *arena, const char *text, size_t length) {
    while (length && text[length - 1] == ' ')
        length--;
    return length ? text_from_utf8(arena, text, length) : NULL;
}

static uint64_t limit_at(const char *text) {
    return isdigit((unsigned char)*text) ? strtoull(text, NULL, 10) : NO_LIMIT;
}

static bool parse_limits(const char *text, struct arena *arena, struct process_facts *facts) {
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        if (length < UNIT_COLUMN || !starts_with(text, "Max "))
            continue;
        struct resource_limit limit = {
            trimmed(arena, text + strlen("Max "), SOFT_COLUMN - strlen("Max ")) ?: "",
            limit_at(text + SOFT_COLUMN), limit_at(text + HARD_COLUMN),
            trimmed(arena, text + UNIT_COLUMN, length - UNIT_COLUMN)};
        if (!ARENA_APPEND(arena, &facts->limits, limit))
            return false;
    }
    return true;
}

static bool list_descriptors(struct target *target, struct arena *arena,
                             struct process_facts *facts) {
    struct descriptor_reader reader = {process_directory(target), arena,
                                       .allowance_us = ALLOWANCE_US};
    DIR *directory = fdopendir(openat(reader.process, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    bool succeeded = true;
    for (const struct dirent *entry; succeeded && directory && (entry = readdir(directory));) {
        if (!isdigit((unsigned char)*entry->d_name) ||
            facts->descriptor_count++ >= MOST_LISTED_DESCRIPTORS)
            continue;
        struct open_descriptor open = {.fd = (int)strtol(entry->d_name, NULL, 10)};
        if (descriptor_read(&reader, target->pid, open.fd, false, &open.descriptor) ||
            open.descriptor.path)
            succeeded = ARENA_APPEND(arena, &facts->descriptors, open);
        else
            facts->descriptor_count--; /* it has just been closed */
    }
    if (directory)
        closedir(directory);
    return succeeded;
}

struct descriptor descriptor_of_saved(const SavedDescriptor *saved, struct arena *arena) {
    return (struct descriptor){.type = saved->type <= DESCRIPTOR_UNIX
                                           ? (enum descriptor_type)saved->type
                                           : DESCRIPTOR_UNKNOWN,
                               .path = text_of_saved(arena, saved->path),
                               .local = text_of_saved(arena, saved->local),
                               .peer = text_of_saved(arena, saved->peer),
                               .local_port = saved->local_port,
                               .is_listening = saved->is_listening,
                               .is_closed_by_peer = saved->is_closed_by_peer,
                               .has_queues = saved->has_queues,
                               .send_queue = saved->send_queue,
                               .receive_queue = saved->receive_queue};
}

static bool restore_descriptors(const SavedJvm *saved, struct arena *arena,
                                struct process_facts *facts) {
    facts->descriptor_count = MAX(saved->descriptor_count, saved->n_descriptors);
    for (size_t i = 0; i < saved->n_descriptors; i++) {
        struct open_descriptor open = {saved->descriptors[i]->fd,
                                       descriptor_of_saved(saved->descriptors[i], arena)};
        if (!ARENA_APPEND(arena, &facts->descriptors, open))
            return false;
    }
    return true;
}

static struct cgroup cgroup_of(struct target *target) {
    if (!target->snapshot)
        return cgroup_read(process_directory(target));
    const SavedJvm *saved = target->snapshot->saved;
    struct cgroup group;
    for (size_t i = 0; i < CGROUP_FIGURE_COUNT; i++)
        group.figures[i] = i < saved->n_cgroup ? saved->cgroup[i] : CGROUP_UNKNOWN;
    return group;
}

bool process_facts_read(struct target *target, struct arena *arena, struct process_facts *facts,
                        struct error *error) {
    const char *limits = process_file(target, "limits", arena);
    if (!limits)
        return target->operations->check_alive(target, error) &&
               error_set(error, ERROR_UNSUPPORTED, "%s",
                         target->can.run
                             ? "/proc does not give the JVM's limits"
                             : "a core has no limits or descriptors; a snapshot of a live JVM has");
    facts->cgroup = cgroup_of(target);
    return (parse_limits(limits, arena, facts) &&
            (target->snapshot ? restore_descriptors(target->snapshot->saved, arena, facts)
                              : list_descriptors(target, arena, facts))) ||
           error_no_memory(error);
}

SavedDescriptor *save_descriptor(struct snapshot *snapshot, int fd,
                                 const struct descriptor *descriptor) {
    SavedDescriptor *saved = saved_message(snapshot, &saved_descriptor__descriptor);
    if (!saved)
        return NULL;
    saved->fd = fd;
    saved->type = descriptor->type;
    saved->path = saved_text(snapshot, descriptor->path);
    saved->local = saved_text(snapshot, descriptor->local);
    saved->peer = saved_text(snapshot, descriptor->peer);
    saved->local_port = descriptor->local_port;
    saved->is_listening = descriptor->is_listening;
    saved->is_closed_by_peer = descriptor->is_closed_by_peer;
    saved->has_queues = descriptor->has_queues;
    saved->send_queue = descriptor->send_queue;
    saved->receive_queue = descriptor->receive_queue;
    return saved;
}

bool save_process_facts(struct snapshot *snapshot, struct target *source) {
    struct process_facts facts = {0};
    struct error error = {0};
    if (!process_facts_read(source, &snapshot->arena, &facts, &error))
        return error.code != ERROR_NO_MEMORY;
    for (size_t i = 0; i < CGROUP_FIGURE_COUNT; i++)
        if (!SAVED_APPEND(snapshot, snapshot->saved, cgroup, facts.cgroup.figures[i]))
            return false;
    snapshot->saved->descriptor_count = (uint32_t)facts.descriptor_count;
    for (size_t i = 0; i < facts.descriptors.count; i++) {
        SavedDescriptor *saved = save_descriptor(snapshot, facts.descriptors.items[i].fd,
                                                 &facts.descriptors.items[i].descriptor);
        if (!saved || !SAVED_APPEND(snapshot, snapshot->saved, descriptors, saved))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(SAVED_FILES); i++) {
        SavedFile *file = SAVED_ADD(snapshot, snapshot->saved, files, saved_file);
        if (!file)
            return false;
        file->name = saved_text(snapshot, SAVED_FILES[i]);
        file->content =
            saved_text(snapshot, process_file(source, SAVED_FILES[i], &snapshot->arena));
    }
    return true;
}
