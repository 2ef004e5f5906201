/* The headers and notes of a small core that is laid out by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <sys/procfs.h>

#include "target/core/core_file.h"

#define NOTE(type)                                                                                 \
    struct {                                                                                       \
        Elf64_Nhdr header;                                                                         \
        char owner[8];                                                                             \
        type content;                                                                              \
    } __attribute__((packed, aligned(4)))
#define HEAD(number, type) {sizeof "CORE", sizeof(type), number}, "CORE"
#define DATA 0x10000

struct files {
    uint64_t count, page_size, entries[2][3];
    char paths[32];
};

struct auxiliary_vector {
    uint64_t pairs[3][2];
};

/* The C library's own declarations of the notes are the oracle for our offsets. */
struct image {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    NOTE(struct elf_prstatus) first;
    NOTE(siginfo_t) fault;
    NOTE(struct elf_prpsinfo) process;
    NOTE(struct auxiliary_vector) vector;
    NOTE(struct files) files;
    NOTE(struct elf_prstatus) second;
    char data[16];
    Elf64_Shdr section;
};

#define AT(member) offsetof(struct image, member)

static struct image image;
static struct core_file core;
static struct target target;
static struct error error;

static int lay_out(void **state) {
    (void)state;
    image = (struct image){
        {{ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         ET_CORE,
         (uint16_t)arch_host()->elf_machine,
         .e_phoff = AT(segments),
         .e_shoff = AT(section),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = 3},
        {{PT_NOTE, .p_offset = AT(first), .p_filesz = AT(data) - AT(first)},
         {PT_LOAD, PF_R, AT(data), DATA, .p_filesz = sizeof image.data, .p_memsz = 4096},
         {PT_LOAD, PF_X, AT(section), 0x8000, .p_memsz = 4096}},
        {HEAD(NT_PRSTATUS, struct elf_prstatus), {.pr_cursig = SIGSEGV, .pr_pid = 43}},
        {HEAD(NT_SIGINFO, siginfo_t),
         {.si_signo = SIGSEGV, .si_code = SEGV_MAPERR, .si_addr = (void *)0xdead}},
        {HEAD(NT_PRPSINFO, struct elf_prpsinfo), {.pr_pid = 42, .pr_fname = "java"}},
        {HEAD(NT_AUXV, struct auxiliary_vector), {{{AT_PAGESZ, 64 * KIB}, {AT_ENTRY, 0x8040}}}},
        {HEAD(NT_FILE, struct files),
         {2, 4096, {{0x8000, 0x9000, 0}, {DATA, DATA + 4096, 3}}, "/bin/java\0/old.so (deleted)"}},
        {HEAD(NT_PRSTATUS, struct elf_prstatus), {.pr_cursig = SIGABRT, .pr_pid = 42}},
        "0123456789abcde",
        {.sh_info = 2},
    };
    return 0;
}

static int close_core(void **state) {
    (void)state;
    core_file_close(&core);
    free(target.threads.items);
    target = (struct target){0};
    return 0;
}

static bool open_core(size_t size) {
    AUTO_CLOSE int fd = memfd_create("core", MFD_CLOEXEC);
    assert_int_equal(write(fd, &image, size), size);
    struct seekable_input input = {.name = "core", .fd = fd, .size = size};
    return core_file_open(&core, &input, &target, &error);
}

static void test_notes(void **state) {
    (void)state;
    assert_true(open_core(sizeof image));
    assert_int_equal(target.pid, 42);
    assert_string_equal(core.program, "java");
    assert_int_equal(target.threads.count, 2);
    assert_true(target.threads.items[0].id == 43 && target.threads.items[1].id == 42);
    assert_true(target.last_signal.info.number == SIGSEGV && target.last_signal.thread_id == 43);
    assert_true(signal_has_address(&target.last_signal.info) &&
                target.last_signal.info.address == 0xdead);
    assert_true(core.page_size == 64 * KIB && core.entry_point == 0x8040);
    assert_int_equal(core.files.count, 2);
    const struct mapping *old = &core.files.items[1];
    assert_string_equal(old->path, "/old.so");
    assert_true(old->deleted && !core.files.items[0].deleted);
    assert_true(old->range.begin == DATA && old->file_offset == 12 * KIB);
}

static void test_only_what_was_dumped_can_be_read(void **state) {
    (void)state;
    char bytes[32];
    assert_true(open_core(sizeof image));
    assert_int_equal(core_file_read(&core, DATA + 10, bytes, sizeof bytes), 6);
    assert_string_equal(bytes, "abcde");
    assert_int_equal(core_file_read(&core, DATA + 16, bytes, 1), 0);
    assert_int_equal(core_file_segment(&core, 0x8000)->flags, PF_X);
    assert_int_equal(core_file_read(&core, 0x8000, bytes, 1), 0);
}

static void test_a_truncated_segment_keeps_its_beginning(void **state) {
    (void)state;
    assert_true(open_core(AT(data) + 4));
    assert_int_equal(core.expected_size, AT(data) + sizeof image.data);
    const struct core_segment *segment = core_file_segment(&core, DATA);
    assert_true(segment->dumped == sizeof image.data && segment->held == 4);
}

static void test_a_note_that_is_too_long_ends_the_notes(void **state) {
    (void)state;
    image.files.header.n_descsz = KIB;
    assert_true(open_core(sizeof image));
    assert_true(target.pid == 42 && target.threads.count == 1 && !core.files.count);
}

static void test_the_notes_of_another_owner_are_passed_over(void **state) {
    (void)state;
    image.first.owner[0] = 'M';
    assert_true(open_core(sizeof image));
    assert_true(target.threads.count == 1 && target.last_signal.info.number == SIGABRT);
    assert_false(signal_has_address(&target.last_signal.info));
}

static void test_very_many_segments_are_counted_in_a_section_header(void **state) {
    (void)state;
    image.header.e_phnum = PN_XNUM;
    assert_true(open_core(sizeof image));
    assert_int_equal(core.segments.count, 1);
}

static void test_without_that_header_their_table_ends_where_the_notes_begin(void **state) {
    (void)state;
    image.header.e_phnum = PN_XNUM;
    assert_true(open_core(AT(section)));
    assert_true(core.segments.count == 2 && core.expected_size <= core.size);
}

static void test_another_architecture_is_named(void **state) {
    (void)state;
    image.header.e_machine = EM_RISCV;
    assert_false(open_core(sizeof image));
    assert_true(error.code == ERROR_UNSUPPORTED && strstr(error.message, "RISC-V"));
}

#define CORE_TEST(name) cmocka_unit_test_setup_teardown(name, lay_out, close_core)

int main(void) {
    const struct CMUnitTest tests[] = {
        CORE_TEST(test_notes),
        CORE_TEST(test_only_what_was_dumped_can_be_read),
        CORE_TEST(test_a_truncated_segment_keeps_its_beginning),
        CORE_TEST(test_a_note_that_is_too_long_ends_the_notes),
        CORE_TEST(test_the_notes_of_another_owner_are_passed_over),
        CORE_TEST(test_very_many_segments_are_counted_in_a_section_header),
        CORE_TEST(test_without_that_header_their_table_ends_where_the_notes_begin),
        CORE_TEST(test_another_architecture_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
