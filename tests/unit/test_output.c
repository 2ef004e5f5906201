/* The formats, on results that a healthy JVM does not readily produce. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/locks/diagnosis.h"
#include "analysis/threads/narrowing.h"
#include "render/folded.h"
#include "render/json/stack_json.h"
#include "render/names.h"
#include "render/profile_formats.h"
#include "render/text/stack_text.h"

static const struct jvm_summary JVM = {.pid = 7, .version = "21", .arch = "x86_64"};
static const struct site AWKWARD = {
    .kind = FRAME_NATIVE, .name = "a;b\nc", .module = "lib.so", .name_offset = 4};
static const struct site NAMELESS = {.kind = FRAME_NATIVE, .module = "lib.so", .module_offset = 16};
static const struct site GAP = {.kind = FRAME_UNKNOWN, .note = "frames are missing"};
static const struct frame FRAMES[] = {
    {.pc = 1, .site = &AWKWARD},
    {.pc = 1, .site = &AWKWARD, .guessed = true, .approximate = true},
    {.site = &GAP},
    {.pc = 2, .site = &NAMELESS},
};
static const struct thread_stack THREADS[] = {
    {.name = "a",
     .nid = 8,
     .namespace_nid = 1,
     .frames = FRAMES,
     .frame_count = COUNT_OF(FRAMES),
     .stop_reason = STOP_GAP,
     .stop_detail = "no unwind data"},
    {.name = "b", .nid = 9, .stop_reason = STOP_NO_REGISTERS, .stop_detail = "it has exited"},
};
static const struct dump DUMP = {.jvm = &JVM, .threads = THREADS, .thread_count = 2};

static void assert_escapes(const char *text, const char *expected) {
    AUTO_WRITER struct writer out = {0};
    write_escaped(&out, text);
    assert_string_equal(writer_string(&out), expected);
}

static void test_invalid_utf8_is_escaped_byte_by_byte(void **state) {
    (void)state;
    assert_escapes("\xc0\x9b", "\\xc0\\x9b");                   /* an overlong ESC */
    assert_escapes("\xed\xa0\xbd", "\\xed\\xa0\\xbd");          /* a surrogate */
    assert_escapes("\xf0\x9f\x9a", "\\xf0\\x9f\\x9a");          /* cut short */
    assert_escapes("\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"); /* beyond Unicode */
    assert_escapes("\xf0\x9f\x9a\x80\xc3\xa9", "\xf0\x9f\x9a\x80\xc3\xa9");
}

static void test_every_byte_is_judged_at_every_position(void **state) {
    (void)state;
    for (int byte = 1; byte <= UINT8_MAX; byte++) {
        for (size_t at = 0; at < 20; at++) {
            char text[] = " ~ ~~  ~ ~~~   ~ ~ ~";
            text[at] = (char)byte;
            AUTO_WRITER struct writer out = {0};
            write_escaped(&out, text);
            assert_int_equal(strcmp(writer_string(&out), text) == 0, byte >= ' ' && byte <= '~');
        }
    }
}

static void assert_spells(const char *signature, const char *expected) {
    AUTO_WRITER struct writer out = {0};
    write_return_type(&out, signature);
    write_parameter_types(&out, signature);
    assert_string_equal(writer_string(&out), expected);
}

static void test_signatures_even_malformed(void **state) {
    (void)state;
    assert_spells("([[BLa/b/C;ZS)[La/D;", "a.D[](byte[][], a.b.C, boolean, short)");
    assert_spells("(La/unterminated", "?(a.unterminated)");
    assert_spells("([", "?(?[])");
    assert_spells("", "?()");
    assert_spells(NULL, "?()");
}

static void test_folded_keeps_its_separators_to_itself(void **state) {
    (void)state;
    AUTO_WRITER struct writer out = {0};
    struct folded_profile profile = {0};
    for (int i = 0; i < 2; i++)
        assert_true(folded_add(&profile, &DUMP));
    write_folded(&out, &profile);
    folded_deinit(&profile);
    assert_string_equal(writer_string(&out),
                        "[incomplete] 2\n[incomplete];lib.so+0x10;[unknown];a:b\\nc;a:b\\nc 2\n");
}

static void test_folded_names_are_not_misread(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"itable stub for index 0", "itable stub for index_0"},
        {"Spec.speaks HTTP 1.1", "Spec.speaks HTTP_1.1"},
        {"Spec.takes\u00a0\u0663", "Spec.takes_\u0663"},
        {"Spec.reads row_[j]", "Spec.reads row-[j]"},
        {"Spec.ends in a blank ", "Spec.ends in a blank_"},
        {"f(int, char [4])", "f(int, char [4])"},
        {"C1 stub 2x", "C1 stub 2x"},
        {"sha256", "sha256"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct site site = {.kind = FRAME_STUB, .name = CASES[i][0]};
        const struct thread_stack thread = {
            .frames = &(struct frame){.site = &site}, .frame_count = 1, .complete = true};
        AUTO_WRITER struct writer out = {0};
        AUTO_WRITER struct writer expected = {0};
        struct folded_profile profile = {0};
        assert_true(folded_add(&profile, &(struct dump){.threads = &thread, .thread_count = 1}));
        write_folded(&out, &profile);
        folded_deinit(&profile);
        write_line(&expected, "%s 1", CASES[i][1]);
        assert_string_equal(writer_string(&out), writer_string(&expected));
    }
}

static void test_markers_and_gaps(void **state) {
    (void)state;
    AUTO_WRITER struct writer text = {0};
    AUTO_WRITER struct writer json = {0};
    struct arena arena = {0};
    struct thread_groups groups;
    assert_true(group_threads(&DUMP, false, &arena, &groups));
    write_stack_text(&text, &groups, false);
    write_stack_json(&json, &groups);
    arena_clear(&arena);
    assert_string_equal(writer_string(&text),
                        "JVM 7 (21, x86_64): 2 threads\n\n"
                        "\"a\" nid=8 ns_nid=1 (not a Java thread)\n"
                        "  native      a;b\\nc+0x4 in lib.so\n"
                        "  native      a;b\\nc+0x4 in lib.so [approximate] [guessed]\n"
                        "  unknown     ... (frames are missing)\n"
                        "  native      lib.so+0x10\n"
                        "  incomplete: no unwind data\n\n"
                        "\"b\" nid=9 (not a Java thread)\n"
                        "  incomplete: it has exited\n\n");
    assert_non_null(strstr(writer_string(&json),
                           ",\"guessed\":true,\"approximate\":true},"
                           "{\"kind\":\"unknown\",\"note\":\"frames are missing\"},"));
}

static void test_java_frames_keep_their_gaps_and_the_locks_of_native_code(void **state) {
    (void)state;
    const struct site java = {
        .kind = FRAME_INTERPRETED, .name = "A.b", .method = &(struct java_method){0}, .bci = -1};
    const struct frame frames[] = {FRAMES[0], {.site = &java}, FRAMES[2], FRAMES[3]};
    const struct frame_lock lock = {.state = LOCK_ENTERING};
    struct thread_stack threads[] = {THREADS[0], THREADS[1]};
    threads[0].frames = frames;
    threads[0].locks = &lock;
    threads[0].lock_count = 1;
    struct dump dump = {.jvm = &JVM, .threads = threads, .thread_count = 2};
    AUTO_WRITER struct writer text = {0};
    struct arena arena = {0};
    struct thread_groups groups;
    assert_true(keep_java_frames(&dump, &arena) && group_threads(&dump, true, &arena, &groups));
    write_stack_text(&text, &groups, false);
    arena_clear(&arena);
    assert_string_equal(writer_string(&text), "JVM 7 (21, x86_64): 1 thread, 1 distinct stack\n"
                                              "Not shown: 1 thread without Java frames\n\n"
                                              "\"a\" nid=8 ns_nid=1 (not a Java thread)\n"
                                              "  interpreted A.b\n"
                                              "              - waiting to lock <unknown>\n"
                                              "  unknown     ... (frames are missing)\n"
                                              "  incomplete: no unwind data\n\n");
}

static void test_an_idle_thread_that_a_finding_names_is_not_hidden(void **state) {
    (void)state;
    const struct site site = {.kind = FRAME_INTERPRETED,
                              .name = "java.util.concurrent.ThreadPoolExecutor.getTask",
                              .method = &(struct java_method){0}};
    const struct frame frame = {.site = &site};
    const struct thread_stack threads[] = {{.name = "a", .frames = &frame, .frame_count = 1},
                                           {.name = "b", .frames = &frame, .frame_count = 1}};
    struct arena arena = {0};
    struct diagnosis diagnosis = {.findings.arena = &arena};
    finding_add_thread(
        finding_add(&diagnosis.findings, FINDING_EXIT_BLOCKED, SEVERITY_NOTE, "it stays"), "b");
    struct dump dump = {.threads = threads, .thread_count = 2, .diagnosis = &diagnosis};
    assert_true(hide_idle_threads(&dump, &arena));
    assert_int_equal(dump.hidden_idle, 1);
    assert_string_equal(dump.threads[0].name, "b");
    arena_clear(&arena);
}

static void test_only_one_is_singular(void **state) {
    (void)state;
    static const char *const EXPECTED[] = {": 0 times,", ": 1 time,", ": 2 times,"};
    for (size_t stops = 0; stops < COUNT_OF(EXPECTED); stops++) {
        AUTO_WRITER struct writer out = {0};
        write_summary_line(&out, &(struct profile){.summary.stops = stops}, 2);
        assert_non_null(strstr(writer_string(&out), EXPECTED[stops]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_invalid_utf8_is_escaped_byte_by_byte),
        cmocka_unit_test(test_every_byte_is_judged_at_every_position),
        cmocka_unit_test(test_signatures_even_malformed),
        cmocka_unit_test(test_folded_keeps_its_separators_to_itself),
        cmocka_unit_test(test_folded_names_are_not_misread),
        cmocka_unit_test(test_markers_and_gaps),
        cmocka_unit_test(test_java_frames_keep_their_gaps_and_the_locks_of_native_code),
        cmocka_unit_test(test_an_idle_thread_that_a_finding_names_is_not_hidden),
        cmocka_unit_test(test_only_one_is_singular),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
