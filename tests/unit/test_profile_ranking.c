/* The text of a profile, on the stacks of frameworks that the test apps do not have. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "profile/ranking.h"

struct fixture {
    struct profile profile;
    struct arena arena;
    struct profile_rankings rankings;
};

static int set_up(void **state) {
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    return !fixture || !profile_init(&fixture->profile, DETAIL_KINDS);
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    profile_deinit(&fixture->profile);
    arena_clear(&fixture->arena);
    free(fixture);
    return 0;
}

/* Root first, between spaces. A name without a dot is libjvm's, and one after a ! is libc's. */
static void add(struct fixture *fixture, enum thread_role role, uint64_t samples,
                const char *stack) {
    struct profile *profile = &fixture->profile;
    AUTO_FREE char *copy = strdup(stack);
    uint32_t node = 0;
    for (char *rest = copy, *name; (name = strsep(&rest, " "));) {
        struct profile_frame frame = {.name = name,
                                      .kind = strchr(name, '.') ? PROFILE_COMPILED : PROFILE_VM};
        if (*name == '!')
            frame = (struct profile_frame){
                .name = name + 1, .kind = PROFILE_NATIVE, .module = "libc.so.6"};
        node = profile_child(profile, node, profile_frame(profile, frame));
    }
    uint32_t count = profile_count(profile, node, profile_thread_in_role(profile, "t", role));
    profile->counts.items[count].samples += samples;
}

static const struct thread_rankings *rank(struct fixture *fixture, bool hides_idle) {
    assert_true(rank_profile(&fixture->profile, hides_idle, &fixture->arena, &fixture->rankings));
    return &fixture->rankings.application;
}

static void assert_names(const struct ranking *ranking, const char *const *names) {
    size_t count = 0;
    for (; names[count]; count++)
        assert_string_equal(count < ranking->count ? ranking->ranks[count].name : "", names[count]);
    assert_int_equal(ranking->count, count);
}

static void test_totals_keep_the_application_between_unknown_libraries(void **state) {
#define FRAMEWORK                                                                                  \
    "x.web.Server.run x.web.Chain.next x.web.Auth.filter x.web.Chain.next x.web.Gzip.filter "      \
    "x.web.Chain.next x.web.Router.route"
    add(*state, ROLE_APPLICATION, 1, "x.web.Server.run x.web.Chain.next x.web.Auth.filter");
    add(*state, ROLE_APPLICATION, 99,
        FRAMEWORK " com.acme.Cart.get com.acme.Cart.load com.acme.db.Dao.find y.sql.Query.run "
                  "y.sql.Row.parse y.sql.Row.read");
    assert_names(&rank(*state, false)->total,
                 (const char *[]){"x.web.Server.run", "x.web.Router.route", "com.acme.db.Dao.find",
                                  "y.sql.Row.read", NULL});
}

static void test_totals_keep_each_caller_of_a_shared_method(void **state) {
    add(*state, ROLE_APPLICATION, 60, "a.Main.run a.Main.buy a.Main.pay a.Main.log");
    add(*state, ROLE_APPLICATION, 40, "a.Main.run a.Main.sell a.Main.log");
    assert_names(&rank(*state, false)->total,
                 (const char *[]){"a.Main.run", "a.Main.log", "a.Main.buy", "a.Main.pay",
                                  "a.Main.sell", NULL});
}

static void test_a_stack_without_the_application_goes_to_the_next_best(void **state) {
    add(*state, ROLE_APPLICATION, 4,
        "io.netty.Loop.run a.Cart.get a.Dao$$SpringCGLIB$$0.find org.hibernate.Query.list");
    add(*state, ROLE_APPLICATION, 3, "java.lang.Thread.run io.netty.Loop.run java.util.Map.get");
    add(*state, ROLE_APPLICATION, 2, "java.lang.Thread.run java.util.Map.get !memcpy");
    add(*state, ROLE_APPLICATION, 1, "worker !memcpy");
    add(*state, ROLE_GC, 9, "worker !memcpy");
    assert_names(
        &rank(*state, false)->methods,
        (const char *[]){"a.Cart.get", "io.netty.Loop.run", "java.util.Map.get", "memcpy", NULL});
}

static void test_what_is_idle(void **state) {
    static const struct {
        bool is_idle;
        enum thread_role role;
        const char *stack;
    } CASES[] = {
        {true, ROLE_APPLICATION,
         "org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask jdk.internal.misc.Unsafe.park"},
        {true, ROLE_APPLICATION,
         "org.apache.tomcat.util.net.NioEndpoint$Poller.run sun.nio.ch.SelectorImpl.select"},
        {false, ROLE_APPLICATION,
         "org.apache.tomcat.util.net.NioEndpoint$Poller.run java.util.HashSet.iterator"},
        {true, ROLE_APPLICATION,
         "shaded.io.netty.channel.nio.NioEventLoop.select sun.nio.ch.SelectorImpl.select"},
        {false, ROLE_APPLICATION, "a.Client.call sun.nio.ch.SelectorImpl.select !epoll_wait"},
        {false, ROLE_APPLICATION,
         "java.util.TimerThread.mainLoop a.Task.run java.lang.Object.wait !pthread_cond_wait"},
        {true, ROLE_APPLICATION, "java.lang.Thread.run sun.net.Reaper.run !nanosleep"},
        {false, ROLE_APPLICATION, "java.lang.Thread.run sun.net.Reaper.run"},
        {false, ROLE_APPLICATION, "[incomplete] sun.nio.ch.Net.poll !poll"},
        {false, ROLE_APPLICATION, "native_worker !pthread_cond_wait"},
        {false, ROLE_VM, "java.lang.ref.Finalizer.run a.File.finalize !pthread_cond_wait"},
        {true, ROLE_GC, "worker !libc.so.6+0x10 !libc.so.6+0x20"},
        {false, ROLE_GC, "worker !libc.so.6+0x30"},
        {false, ROLE_JIT, "compile !malloc !libc.so.6+0x40"},
    };
    struct fixture *fixture = *state;
    uint64_t idle = 0;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        add(fixture, CASES[i].role, 1, CASES[i].stack);
        rank(fixture, true);
        idle += CASES[i].is_idle;
        if (fixture->rankings.idle_samples != idle)
            fail_msg("misjudged: %s", CASES[i].stack);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(test_totals_keep_the_application_between_unknown_libraries),
        TEST(test_totals_keep_each_caller_of_a_shared_method),
        TEST(test_a_stack_without_the_application_goes_to_the_next_best),
        TEST(test_what_is_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
