/* Paths are resolved as the kernel resolves them for a process whose root that is. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/util.h"
#include "target/files.h"

static char top[] = "/tmp/jhsdb-c-test-XXXXXX";
static int root;

static void put(const char *path, char mark) {
    AUTO_CLOSE int fd = openat(root, path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(fd, &mark, 1), 1);
}

/* The mark of the file that is found, or minus the error. */
static int found_at(const char *path) {
    AUTO_CLOSE int fd = open_regular_file_in_root(root, path);
    char mark = 0;
    return fd < 0 || read(fd, &mark, 1) != 1 ? -errno : mark;
}

static int make_tree(void **state) {
    (void)state;
    static const char *const LINKS[][2] = {{"a/absolute", "/file"}, {"a/climbing", "../../../file"},
                                           {"deep", "a/b"},         {"a/up", ".."},
                                           {"a/b/top", "/"},        {"loop", "loop"},
                                           {"broken", "x"},         {"dir", "a/"}};
    AUTO_CLOSE int outside = open(mkdtemp(top), O_PATH);
    mkdirat(outside, "root", 0700);
    root = openat(outside, "root", O_PATH);
    mkdirat(root, "a", 0700);
    mkdirat(root, "a/b", 0700);
    put("../file", 'O');
    put("../only-outside", 'O');
    put("file", 'R');
    put("a/file", 'A');
    for (size_t i = 0; i < COUNT_OF(LINKS); i++)
        assert_int_equal(symlinkat(LINKS[i][1], root, LINKS[i][0]), 0);
    return symlinkat(top, root, "host");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_tree(void **state) {
    (void)state;
    return nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void test_each_path_leads_where_it_would_after_a_chroot(void **state) {
    (void)state;
    static const struct {
        const char *path;
        int expected;
    } CASES[] = {
        {"file", 'R'},          {"//a/./file", 'A'},          {"../file", 'R'},
        {"/a/../../file", 'R'}, {"a/absolute", 'R'},          {"a/climbing", 'R'},
        {"deep/../file", 'A'},  {"deep/top/../file", 'R'},    {"a/up/a/up/../file", 'R'},
        {"dir/file", 'A'},      {"../only-outside", -ENOENT}, {"host/file", -ENOENT},
        {"loop", -ELOOP},       {"broken", -ENOENT},          {"x/../file", -ENOENT},
        {"file/", -ENOTDIR},    {"file/../file", -ENOTDIR},   {"a/absolute/", -ENOTDIR},
        {"", -ENOENT},          {"..", -EMEDIUMTYPE},         {"deep", -EMEDIUMTYPE},
    };
    int first_free = dup(root);
    close(first_free);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        if (found_at(CASES[i].path) != CASES[i].expected)
            fail_msg("\"%s\" gives %d", CASES[i].path, found_at(CASES[i].path));
    assert_int_equal(fcntl(first_free, F_GETFD), -1);
}

static void test_a_directory_stays_inside_too(void **state) {
    (void)state;
    AUTO_CLOSE int directory = open_directory_in_root(root, "a/up/..");
    assert_int_equal(faccessat(directory, "a/file", F_OK, 0), 0);
    assert_int_equal(open_directory_in_root(root, "host"), -1);
    assert_int_equal(open_directory_in_root(root, "file"), -1);
}

static void test_an_overlong_path_is_not_cut_short(void **state) {
    (void)state;
    char path[PATH_MAX + 8] = "";
    memset(path, '/', PATH_MAX);
    memcpy(path + PATH_MAX - sizeof "file", "file-2", sizeof "file-2");
    assert_int_equal(found_at(path), -ENAMETOOLONG);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_path_leads_where_it_would_after_a_chroot),
        cmocka_unit_test(test_a_directory_stays_inside_too),
        cmocka_unit_test(test_an_overlong_path_is_not_cut_short),
    };
    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
