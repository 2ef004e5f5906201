/* Reading /proc leaves the files of the program around us alone. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>

#include "target/process/procfs.h"

/* Closing any descriptor of a file drops all of the process's locks on it. */
static void test_a_lock_on_standard_error_survives(void **state) {
    (void)state;
    AUTO_FCLOSE FILE *log = tmpfile();
    assert_non_null(log);
    AUTO_CLOSE int process = procfs_open(getpid());
    AUTO_CLOSE int saved = dup(STDERR_FILENO);
    struct flock lock = {.l_type = F_WRLCK};

    dup2(fileno(log), STDERR_FILENO);
    int locked = fcntl(STDERR_FILENO, F_SETLK, &lock);
    procfs_reserve_descriptors(process, 100);
    int asked = fcntl(STDERR_FILENO, F_OFD_GETLK, &lock);
    dup2(saved, STDERR_FILENO);

    assert_true(locked == 0 && asked == 0);
    assert_int_equal(lock.l_type, F_WRLCK);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_lock_on_standard_error_survives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
