#include "target/core/notes.h"

#include <elf.h>

#include "target/elf_note.h"
#include "target/snapshot/snapshot.h"

#define MAX_NOTE_SIZE (256 * MIB)

static uint64_t number_at(struct cursor content, size_t offset, size_t size) {
    cursor_take(&content, offset);
    return cursor_number(&content, size);
}

static uint64_t timeval_ns_at(struct cursor content, size_t offset) {
    return (number_at(content, offset, WORD) * 1000000 + number_at(content, offset + WORD, WORD)) *
           1000;
}

static bool read_thread(struct cursor content, struct target *target) {
    uint64_t words[MAX_USER_REGISTERS];
    struct cursor registers = content;
    cursor_take(&registers, STATUS_REGISTERS);
    for (size_t i = 0; i < target->arch->user_register_count; i++)
        words[i] = cursor_number(&registers, WORD);
    if (registers.failed || target->threads.count >= MAX_THREADS)
        return true;
    struct target_thread *thread = ARRAY_PUSH(&target->threads);
    if (!thread)
        return false;
    thread->id = (int)number_at(content, STATUS_THREAD, 4);
    thread->cpu_ns =
        timeval_ns_at(content, STATUS_USER_TIME) + timeval_ns_at(content, STATUS_SYSTEM_TIME);
    target_thread_load(thread, target->arch, words);
    /* The kernel writes the thread that took the signal first. */
    if (target->threads.count == 1)
        target->last_signal =
            (struct last_signal){.info.number = (int)number_at(content, STATUS_SIGNAL, 2),
                                 .thread_id = thread->id,
                                 .blocked = number_at(content, STATUS_BLOCKED, WORD)};
    return true;
}

static void read_process(struct core_file *core, struct cursor content, struct target *target) {
    target->pid = (int)number_at(content, INFO_PROCESS, 4);
    cursor_take(&content, INFO_NAME);
    const uint8_t *name = cursor_take(&content, sizeof core->program - 1);
    if (name)
        memcpy(core->program, name, sizeof core->program - 1);
}

static void read_auxiliary_vector(struct core_file *core, struct cursor content,
                                  struct target *target) {
    memcpy(target->auxiliary_vector, content.next,
           MIN(content.left, sizeof target->auxiliary_vector - 2 * WORD));
    for (uint64_t type; (type = cursor_number(&content, WORD)) != AT_NULL;) {
        uint64_t value = cursor_number(&content, WORD);
        if (type == AT_ENTRY)
            core->entry_point = value;
        else if (type == AT_SYSINFO_EHDR)
            core->vdso = value;
        else if (type == AT_HWCAP)
            core->capabilities = value;
        else if (type == AT_PAGESZ && (value == 16 * KIB || value == 64 * KIB))
            core->page_size = value;
    }
}

/* A count and a page size; then each mapping's begin, end and page offset; then their paths. */
static bool read_files(struct core_file *core, struct cursor entries) {
    uint64_t count = cursor_number(&entries, WORD), page_size = cursor_number(&entries, WORD);
    struct cursor paths = entries;
    cursor_take(&paths, MIN(count, MAX_NOTE_SIZE) * 3 * WORD);
    for (uint64_t i = 0; i < count && !paths.failed && paths.left; i++) {
        size_t size = strnlen((const char *)paths.next, paths.left) + 1;
        const uint8_t *bytes = cursor_take(&paths, size);
        if (!bytes)
            break;
        char *path = arena_copy(&core->paths, bytes, size);
        struct mapping *mapping = path ? ARRAY_PUSH(&core->files) : NULL;
        if (!mapping)
            return false;
        mapping->range.begin = cursor_number(&entries, WORD);
        mapping->range.end = cursor_number(&entries, WORD);
        mapping->file_offset = cursor_number(&entries, WORD) * page_size;
        mapping->deleted = cut_deleted_mark(path);
        mapping->path = path;
    }
    return true;
}

static void read_signal(struct cursor content, struct signal_info *signal) {
    struct signal_info told = signal_info_read(content);
    if (told.number == signal->number)
        *signal = told;
}

static bool read_note(struct core_file *core, const struct elf_note *note, struct target *target) {
    /* A thread's other register sets follow its status. */
    if (elf_note_is_from(note, "LINUX") && target->threads.count)
        target_load_optional_set(target, &target->threads.items[target->threads.count - 1],
                                 note->type, note->content);
    if (!elf_note_is_from(note, "CORE"))
        return true;
    if (note->type == NT_PRSTATUS)
        return read_thread(note->content, target);
    if (note->type == NT_FILE)
        return read_files(core, note->content);
    if (note->type == NT_PRPSINFO)
        read_process(core, note->content, target);
    else if (note->type == NT_AUXV)
        read_auxiliary_vector(core, note->content, target);
    else if (note->type == NT_SIGINFO && target->threads.count == 1)
        read_signal(note->content, &target->last_signal.info);
    return true;
}

static bool is_wanted(const struct arch *arch, uint32_t type) {
    return type == NT_PRSTATUS || type == NT_FILE || type == NT_PRPSINFO || type == NT_AUXV ||
           type == NT_SIGINFO || type == arch->thread_pointer_set ||
           type == arch->signature_mask_set || type == arch->vector_length_set;
}

/* One at a time, as most of their bulk is vector registers, which we never use. */
bool core_notes_read(struct core_file *core, struct range notes, struct target *target) {
    Elf64_Nhdr header;
    while (range_size(notes) >= sizeof header &&
           pread(core->fd, &header, sizeof header, (off_t)notes.begin) == sizeof header) {
        size_t size = sizeof header + align_up(header.n_namesz, 4) + align_up(header.n_descsz, 4);
        if (header.n_type == SNAPSHOT_NOTE_TYPE && header.n_namesz == sizeof SNAPSHOT_NOTE_OWNER) {
            uint64_t content = notes.begin + sizeof header + align_up(header.n_namesz, 4);
            core->snapshot_note = (struct range){content, content + header.n_descsz};
        }
        if (!header.n_namesz || size > range_size(notes) ||
            (size > MAX_NOTE_SIZE && is_wanted(target->arch, header.n_type)))
            break;
        if (is_wanted(target->arch, header.n_type)) {
            AUTO_FREE uint8_t *bytes = malloc(size);
            if (!bytes)
                return false;
            ssize_t done = pread(core->fd, bytes, size, (off_t)notes.begin);
            struct cursor input = cursor_over(bytes, (size_t)MAX(done, 0));
            struct elf_note note;
            if (elf_note_next(&input, &note) && !read_note(core, &note, target))
                return false;
        }
        notes.begin += size;
    }
    return true;
}
