#include "formats/core/core_writer.h"

#include <elf.h>

#include "target/core/notes.h"

#define PIECE_BYTES (4 * MIB)
#define SMALLEST_PAGE (4 * KIB)

static void pad(struct writer *out, size_t size) {
    write_bytes(out, "\0\0\0", -size % 4);
}

void core_add_note(struct writer *notes, const char *owner, uint32_t type, const void *content,
                   size_t size) {
    Elf64_Nhdr header = {(Elf64_Word)strlen(owner) + 1, (Elf64_Word)size, type};
    write_bytes(notes, &header, sizeof header);
    write_bytes(notes, owner, header.n_namesz);
    pad(notes, header.n_namesz);
    write_bytes(notes, content, size);
    pad(notes, size);
}

/* The inverse of target_thread_load. Loading a set whose words are their own numbers gives its
 * order. */
static void store_registers(const struct arch *arch, const struct target_thread *thread,
                            uint64_t *words) {
    struct registers places;
    uint64_t numbers[MAX_USER_REGISTERS], pointer_place;
    for (size_t i = 0; i < MAX_USER_REGISTERS; i++)
        numbers[i] = i;
    arch->load_user_registers(numbers, &places, &pointer_place);
    memcpy(words + arch->first_status_register, thread->status_registers,
           (arch->user_register_count - arch->first_status_register) * WORD);
    words[arch->call_number_word] = (uint64_t)thread->call_number;
    for (unsigned i = 0; i < arch->register_count; i++)
        words[places.value[i]] = register_get(&thread->registers, i);
    words[places.pc] = thread->registers.pc;
    if (pointer_place)
        words[pointer_place] = thread->thread_pointer;
}

static void add_thread(struct writer *notes, const struct target *target,
                       const struct target_thread *thread) {
    const struct arch *arch = target->arch;
    uint64_t words[STATUS_REGISTERS / WORD + MAX_USER_REGISTERS + 1] = {0};
    uint8_t *status = (uint8_t *)words;
    if (thread->id == target->last_signal.thread_id) {
        memcpy(status, &target->last_signal.info.number, sizeof(int32_t));
        memcpy(status + STATUS_SIGNAL, &target->last_signal.info.number, sizeof(int16_t));
        words[STATUS_BLOCKED / WORD] = target->last_signal.blocked;
    }
    memcpy(status + STATUS_THREAD, &thread->id, sizeof(int32_t));
    words[STATUS_USER_TIME / WORD] = thread->cpu_ns / 1000000000;
    words[STATUS_USER_TIME / WORD + 1] = thread->cpu_ns / 1000 % 1000000;
    store_registers(arch, thread, words + STATUS_REGISTERS / WORD);
    core_add_note(notes, "CORE", NT_PRSTATUS, status,
                  STATUS_REGISTERS + (arch->user_register_count + 1) * WORD);
    uint64_t masks[] = {target->signature_mask, target->signature_mask};
    if (arch->thread_pointer_set)
        core_add_note(notes, "LINUX", arch->thread_pointer_set, &thread->thread_pointer, WORD);
    if (arch->signature_mask_set && target->signature_mask)
        core_add_note(notes, "LINUX", arch->signature_mask_set, masks, sizeof masks);
}

/* Its arguments are left out, as they may hold secrets. */
static void add_process(struct writer *notes, struct target *target) {
    struct arena arena = {0};
    char info[INFO_SIZE] = {0};
    const char *name = target->operations->thread_name(target, target->pid, &arena) ?: "java";
    memcpy(info + INFO_PROCESS, &target->pid, sizeof(int32_t));
    (void)snprintf(info + INFO_NAME, INFO_ARGUMENTS - INFO_NAME, "%s", name);
    memcpy(info + INFO_ARGUMENTS, info + INFO_NAME, INFO_ARGUMENTS - INFO_NAME);
    core_add_note(notes, "CORE", NT_PRPSINFO, info, sizeof info);
    arena_clear(&arena);
}

static void add_signal(struct writer *notes, const struct signal_info *signal) {
    struct {
        int32_t number, error, code;
        uint64_t address;
        int32_t system_call, rest[25];
    } info = {0};
    info.number = signal->number;
    info.code = signal->code;
    info.address = signal->address;
    info.system_call = signal->system_call;
    if (signal->has_code)
        core_add_note(notes, "CORE", NT_SIGINFO, &info, sizeof info);
}

static void add_files(struct writer *notes, const struct target *target) {
    AUTO_WRITER struct writer entries = {0}, paths = {0};
    uint64_t head[] = {0, SMALLEST_PAGE};
    write_bytes(&entries, head, sizeof head);
    for (size_t i = 0; i < target->mappings.count; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        if (!mapping->path || mapping->path[0] != '/')
            continue;
        uint64_t entry[] = {mapping->range.begin, mapping->range.end,
                            mapping->file_offset / SMALLEST_PAGE};
        write_bytes(&entries, entry, sizeof entry);
        write_literal(&paths, mapping->path);
        write_literal(&paths, mapping->deleted ? " (deleted)" : "");
        write_bytes(&paths, "", 1);
        head[0]++;
    }
    write_bytes(&entries, paths.bytes, paths.size);
    notes->out_of_memory |= entries.out_of_memory || paths.out_of_memory;
    if (!entries.out_of_memory)
        core_add_note(notes, "CORE", NT_FILE, memcpy(entries.bytes, head, sizeof head),
                      entries.size);
}

void core_add_standard_notes(struct writer *notes, struct target *target,
                             struct cursor auxiliary_vector) {
    for (size_t i = 0; i < target->threads.count; i++) {
        add_thread(notes, target, &target->threads.items[i]);
        if (i)
            continue;
        add_process(notes, target);
        add_signal(notes, &target->last_signal.info);
        core_add_note(notes, "CORE", NT_AUXV, auxiliary_vector.next, auxiliary_vector.left);
        add_files(notes, target);
    }
}

typedef ARRAY_OF(Elf64_Phdr) segment_list;

static bool list_segments(const struct target *target, span_list memory, segment_list *segments) {
    const struct mapping *previous = NULL;
    for (const struct span *piece = memory.items; piece < memory.items + memory.count; piece++) {
        const struct mapping *mapping = target_mapping_at(target, piece->address);
        Elf64_Phdr *last = &segments->items[segments->count - 1];
        if (piece == memory.items || mapping != previous ||
            last->p_vaddr + last->p_memsz != piece->address) {
            if (!(last = ARRAY_PUSH(segments)))
                return false;
            /* With an alignment of 1, elfutils finds no library (dwfl_link_map_report). */
            *last = (Elf64_Phdr){.p_type = PT_LOAD,
                                 .p_vaddr = piece->address,
                                 .p_align = WORD,
                                 .p_flags = PF_R | (mapping && mapping->writable ? PF_W : 0) |
                                            (mapping && mapping->executable ? PF_X : 0)};
        }
        last->p_filesz = last->p_memsz += piece->size;
        previous = mapping;
    }
    return true;
}

/* Past 65,534 segments, their number goes into a section header. Returns the file's size. */
static uint64_t write_headers(struct writer *out, const struct target *target,
                              segment_list segments) {
    bool has_many = segments.count >= PN_XNUM;
    Elf64_Shdr section = {.sh_info = (Elf64_Word)segments.count};
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = target->arch->elf_machine,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header + has_many * sizeof section,
        .e_shoff = has_many * sizeof header,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = (Elf64_Half)MIN(segments.count, PN_XNUM),
        .e_shentsize = sizeof section,
        .e_shnum = has_many};
    uint64_t offset = header.e_phoff + segments.count * sizeof(Elf64_Phdr);
    for (size_t i = 0; i < segments.count; i++) {
        segments.items[i].p_offset = offset;
        offset += i ? segments.items[i].p_filesz : align_up(segments.items[i].p_filesz, WORD);
    }
    write_bytes(out, &header, sizeof header);
    write_bytes(out, &section, has_many * sizeof section);
    write_bytes(out, segments.items, segments.count * sizeof(Elf64_Phdr));
    return offset;
}

/* Small pieces gather in `pending`, and large ones pass it by. */
static bool write_piece(struct output_stream *out, struct writer *pending, const void *bytes,
                        size_t size, struct error *error) {
    bool is_small = size && size <= SMALLEST_PAGE && pending->size < PIECE_BYTES;
    if (is_small)
        write_bytes(pending, bytes, size);
    if (pending->out_of_memory)
        return error_no_memory(error);
    size_t gathered = is_small ? 0 : pending->size;
    pending->size -= gathered;
    return is_small || (output_stream_write(out, pending->bytes, gathered, error) &&
                        output_stream_write(out, bytes, size, error));
}

static bool write_unread(struct output_stream *out, struct writer *pending, struct target *target,
                         uint64_t address, size_t size, struct error *error) {
    AUTO_FREE void *bytes = malloc(size);
    if (!bytes)
        return error_no_memory(error);
    return target_read(target, address, bytes, size)
               ? write_piece(out, pending, bytes, size, error)
               : error_set(error, ERROR_BAD_DATA, "the JVM's memory can no longer be read");
}

uint64_t core_write(struct output_stream *out, struct target *target, struct cursor notes,
                    span_list memory, struct core_progress progress, struct error *error) {
    AUTO_WRITER struct writer pending = {0};
    segment_list segments = {0};
    Elf64_Phdr note = {.p_type = PT_NOTE, .p_filesz = notes.left, .p_align = 4};
    bool is_listed = ARRAY_APPEND(&segments, &note, 1) && list_segments(target, memory, &segments);
    uint64_t total = is_listed ? write_headers(&pending, target, segments) : 0, done = 0;
    free(segments.items);
    bool succeeded = is_listed
                         ? write_piece(out, &pending, notes.next, notes.left, error) &&
                               write_piece(out, &pending, &(uint64_t){0}, -notes.left % WORD, error)
                         : error_no_memory(error);
    for (const struct span *piece = memory.items; piece < memory.items + memory.count; piece++) {
        for (size_t at = 0, size; succeeded && at < piece->size; at += size, done += size) {
            size = MIN(piece->size - at, PIECE_BYTES);
            succeeded =
                progress.report(progress.context, done, total, error) &&
                (piece->buffer
                     ? write_piece(out, &pending, (const uint8_t *)piece->buffer + at, size, error)
                     : write_unread(out, &pending, target, piece->address + at, size, error));
        }
    }
    return succeeded && write_piece(out, &pending, "", 0, error) && output_stream_finish(out, error)
               ? total
               : 0;
}
