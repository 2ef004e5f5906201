#include "analysis/hs_err/crash_log.h"
#include "analysis/threads/narrowing.h"
#include "commands/framework/usage.h"
#include "commands/io/pager.h"
#include "commands/io/signals.h"
#include "commands/threads/thread_filter.h"
#include "compat/thread_print.h"
#include "render/folded.h"
#include "render/json/stack_json.h"
#include "render/text/changes_text.h"
#include "render/text/stack_text.h"

#define DEFAULT_INTERVAL_US 1000000
#define NOT_GIVEN UINT64_MAX

struct stack_options {
    struct words threads;
    enum unwinder unwinder;
    bool all, group, strict, verbose, all_virtual, kernel, locals, java, hide_idle;
    uint64_t count; /* 0 if not given */
    uint64_t interval_us;
};

/* Each dump is rendered as it is taken, except in the folded format, which adds them all up. */
struct stack_series {
    struct thread_groups groups; /* of the latest */
    struct folded_profile folded;
    struct thread_filter filter;
    const struct changes *changes; /* at the end of the text */
    bool verbose;
};

struct source {
    const struct debuggee_options *target; /* NULL at the prompt, whose JVM is open already */
    struct debuggee *debuggee;
    struct crash_log *log; /* in place of that */
    bool is_dropped;
    struct changes changes;
};

static bool check_options(struct invocation *call) {
    const struct stack_options *options = call->options;
    if (call->operands.count)
        return console_error("stack takes only options here; try stack --thread '%s'",
                             call->operands.items[0]);
    const char *not_in_jcmd = options->group       ? "group"
                              : options->kernel    ? "kernel"
                              : options->java      ? "java"
                              : options->hide_idle ? "hide-idle"
                                                   : NULL;
    if (call->format == FORMAT_JCMD && not_in_jcmd)
        return console_error("--format jcmd has no place for --%s", not_in_jcmd);
    if (options->java && options->kernel)
        return console_error("--java has no place for --kernel, whose frames are not Java's");
    if (options->locals && options->group)
        return console_error("--group has no place for --locals, which differ between threads");
    if (options->locals && call->format != FORMAT_TEXT && call->format != FORMAT_JSON)
        return console_error("--locals needs the format text or json");
    if (options->interval_us != NOT_GIVEN && !options->count)
        return console_error("--interval needs --count, the number of dumps to take");
    return call->where == AT_PROMPT || options->all || call->targets.list.count ||
           console_error(NO_TARGET_GIVEN);
}

/* False without memory. */
static bool add_dump(struct invocation *call, struct stack_series *series, struct source *source,
                     struct dump dump, struct arena *arena) {
    const struct stack_options *options = call->options;
    bool tracks_changes =
        call->format == FORMAT_TEXT && options->count > 1 && !dump.is_of_core && !dump.is_of_hs_err;
    if (!thread_filter_prefer_exact(&series->filter, &dump, arena) ||
        (tracks_changes && !changes_add(&source->changes, &dump, !series->filter.count)) ||
        (options->hide_idle && !hide_idle_threads(&dump, arena)) ||
        (options->java && !keep_java_frames(&dump, arena)))
        return false;
    for (size_t i = 0; options->strict && i < dump.thread_count; i++)
        if (!dump.threads[i].complete)
            call->status = worse_status(call->status, STATUS_STRICT);
    if (call->format == FORMAT_FOLDED)
        return folded_add(&series->folded, &dump);
    if (!group_threads(&dump, options->group, arena, &series->groups))
        return false;
    emit(call, series);
    series->groups.dump = NULL;
    return true;
}

static bool add_crash_log(struct invocation *call, struct stack_series *series,
                          struct source *source) {
    const struct stack_options *options = call->options;
    if (options->locals || call->format == FORMAT_JCMD)
        return console_error("%s needs a JVM or its core, and not an hs_err file",
                             options->locals ? "--locals" : "--format jcmd");
    struct dump dump = source->log->dump;
    return (series->filter.count && !thread_filter_try(dump.threads, &series->filter)) ||
           add_dump(call, series, source, dump, call->arena) || out_of_memory();
}

static bool dump_source(struct invocation *call, struct stack_series *series,
                        struct source *source) {
    const struct stack_options *options = call->options;
    if (!source->debuggee && !source->log)
        source->debuggee = target_open(source->target, &source->log);
    if (!source->debuggee)
        return source->log && add_crash_log(call, series, source);
    struct dump_request request = {.unwinder = options->unwinder,
                                   .kernel_frames = options->kernel,
                                   .cpu_times =
                                       call->format == FORMAT_TEXT || call->format == FORMAT_JSON,
                                   .locals = options->locals,
                                   .details = call->format == FORMAT_JCMD};
    /* Only the findings tell which idle threads must stay. */
    bool needs_findings = call->format != FORMAT_FOLDED || options->hide_idle;
    enum dump_extent extent = options->all_virtual ? WITH_ALL_VIRTUAL
                              : needs_findings     ? WITH_DIAGNOSIS
                                                   : STACKS_ALONE;
    const struct dump *dump = dump_filtered(source->debuggee, request, extent, &series->filter,
                                            call->shell->virtual_index);
    struct arena arena = {0};
    bool succeeded = dump && (!dump->thread_count ||
                              add_dump(call, series, source, *dump, &arena) || out_of_memory());
    arena_clear(&arena);
    return succeeded;
}

static void drop(struct source *source) {
    if (source->target) {
        debuggee_close(source->debuggee);
        crash_log_close(source->log);
    }
    source->log = NULL;
    source->debuggee = NULL;
    source->is_dropped = true;
}

static bool sleep_until(uint64_t deadline_us) {
    console_checkpoint();
    while (!console_closed() && monotonic_us() < deadline_us)
        signals_wait(-1, deadline_us);
    return !console_closed();
}

/* A source that fails is reported and dropped, and the others go on. False if all fail at once. */
static bool take_dumps(struct invocation *call, struct stack_series *series, struct source *sources,
                       size_t count) {
    const struct stack_options *options = call->options;
    uint64_t interval_us =
        options->interval_us == NOT_GIVEN ? DEFAULT_INTERVAL_US : options->interval_us;
    bool has_dump = false;
    for (uint64_t round = 1;; round++) {
        uint64_t next_start_us = monotonic_us() + interval_us;
        bool any_left = false;
        for (size_t i = 0; i < count && !console_closed(); i++) {
            if (sources[i].is_dropped)
                continue;
            bool is_dumped = dump_source(call, series, &sources[i]);
            call->status = worse_status(call->status, status_of(is_dumped));
            has_dump |= is_dumped;
            if (is_dumped && round < options->count)
                any_left = true;
            else
                drop(&sources[i]);
        }
        if (!any_left || console_closed() || !sleep_until(next_start_us))
            return has_dump;
    }
}

static void render_changes(struct writer *out, const void *part) {
    const struct stack_series *series = part;
    write_changes(out, series->changes, series->verbose);
}

static void emit_changes(struct invocation *call, struct stack_series *series,
                         struct changes *changes) {
    static const renderer RENDER[FORMAT_COUNT] = {[FORMAT_TEXT] = render_changes};
    series->changes = changes;
    if (changes->dumps > 1 && changes_conclude(changes))
        emit_with(call, RENDER, series);
    else if (changes->dumps > 1)
        call->status = status_of(out_of_memory());
    changes_clear(changes);
}

/* Ctrl-C ends a series early, but what it has gathered is still worth having. */
static void emit_totals(struct invocation *call, struct stack_series *series,
                        struct source *sources, size_t count) {
    bool has_totals = call->format == FORMAT_FOLDED;
    for (size_t i = 0; i < count; i++)
        has_totals |= sources[i].changes.dumps > 1;
    bool is_interrupted = has_totals && signals_take_interrupt();
    if (call->format == FORMAT_FOLDED)
        emit(call, series);
    for (size_t i = 0; i < count; i++)
        emit_changes(call, series, &sources[i].changes);
    if (is_interrupted) {
        console_checkpoint();
        (void)raise(SIGINT);
    }
}

static bool dump_stacks(struct invocation *call, void *result) {
    (void)result;
    const struct stack_options *options = call->options;
    struct stack_series series = {.verbose = options->verbose || call->shell->verbose};
    if ((options->all && !targets_add_running(&call->targets)) ||
        !thread_filter_init(&series.filter, call->arena, options->threads))
        return false;
    size_t count = call->targets.list.count ?: 1;
    struct source *sources = arena_array(call->arena, count, sizeof *sources);
    if (!sources)
        return out_of_memory();
    sources->debuggee = call->shell->debuggee;
    sources->log = call->shell->crash_log;
    for (size_t i = 0; i < call->targets.list.count; i++)
        sources[i].target = &call->targets.list.items[i];
    /* Dumps of a held JVM would all be the same, and it would be held while we sleep. */
    if (options->count > 1) {
        shell_release(call->shell);
        pager_end(); /* which would upset the interval */
    }
    bool has_dump = take_dumps(call, &series, sources, count);
    for (size_t i = 0; i < count; i++)
        drop(&sources[i]);
    emit_totals(call, &series, sources, count);
    folded_deinit(&series.folded);
    return !has_dump || thread_filter_all_matched(&series.filter);
}

static void render_text(struct writer *out, const void *part) {
    const struct stack_series *series = part;
    write_stack_text(out, &series->groups, series->verbose);
}

static void render_json(struct writer *out, const void *part) {
    write_stack_json(out, &((const struct stack_series *)part)->groups);
}

static void render_folded(struct writer *out, const void *part) {
    write_folded(out, &((const struct stack_series *)part)->folded);
}

static void render_jcmd(struct writer *out, const void *part) {
    write_thread_print(out, ((const struct stack_series *)part)->groups.dump);
}

static const struct command_option OPTIONS[] = {
    {"all", 0, NULL, "every JVM that list shows", SETS_FLAG(struct stack_options, all),
     .only = AS_MODE},
    {"thread", 0, "NAME|ID", "only this thread, or a pattern such as 'http-*'; may be repeated",
     ADDS_TEXT(struct stack_options, threads), .kind = OPERAND_ANY_THREAD},
    {"group", 0, NULL, "threads at the same lines once, with a count, the largest group first",
     SETS_FLAG(struct stack_options, group)},
    {"java", 0, NULL, "only Java frames, and the threads that have any",
     SETS_FLAG(struct stack_options, java)},
    {"hide-idle", 0, NULL, "leave out, and count, the threads that only wait for work",
     SETS_FLAG(struct stack_options, hide_idle)},
    {"virtual", 0, NULL, "also the virtual threads that are not mounted",
     SETS_FLAG(struct stack_options, all_virtual)},
    {"kernel", 0, NULL, "put the kernel's frames on top, if permitted",
     SETS_FLAG(struct stack_options, kernel)},
    {"locals", 0, NULL, "number the frames, and show the variables of Java ones",
     SETS_FLAG(struct stack_options, locals)},
    {"count", 0, "N", "take N dumps of each JVM, which runs in between even if it was paused",
     SETS_COUNT(struct stack_options, count, UINT32_MAX)},
    {"interval", 0, "T", "the time from one's start to the next: 500ms, 2s, 1m (default 1s)",
     SETS_MICROSECONDS(struct stack_options, interval_us)},
    {"unwinder", 0, "libdw|libunwind", "the first to try on native frames (default libdw)",
     SETS_CHOICE(struct stack_options, unwinder)},
    {"strict", 0, NULL, "exit with status 3 if any stack is incomplete",
     SETS_FLAG(struct stack_options, strict)},
    {"verbose", 'v', NULL,
     "add pcs, compile ids, JavaThreads, VM states and all members of a group",
     SETS_FLAG(struct stack_options, verbose)},
    {0},
};

const struct command STACK_COMMAND = {
    .name = "stack",
    .offered = EVERYWHERE,
    .target = MANY_TARGETS,
    .operands = "[OPTION]...",
    .summary = "print all threads' mixed stacks, their locks and any deadlock",
    .details = THREAD_HELP
    "The format json has one line for each dump, folded is for flame graph tools, and jcmd is\n"
    "that of Thread.print. If one target of several fails, the others are still dumped.\n",
    .examples = "stack --group\n"
                "stack --thread main --thread \"Reference Handler\" -v\n",
    .mode_examples = "jhsdb-c stack 4242 --thread main\n"
                     "jhsdb-c stack --all --group\n"
                     "jhsdb-c stack 4242 --java --hide-idle --group --count 3\n"
                     "jhsdb-c stack 4242 --count 100 --interval 50ms --format folded\n",
    .options = OPTIONS,
    .options_size = sizeof(struct stack_options),
    .defaults = &(const struct stack_options){.interval_us = NOT_GIVEN},
    .max_operands = ANY_NUMBER,
    .parse = check_options,
    .need = NEEDS_INSTANT,
    .reads_hs_err = true,
    .diagnoses = true,
    .run = dump_stacks,
    .render = {[FORMAT_TEXT] = render_text,
               [FORMAT_JSON] = render_json,
               [FORMAT_FOLDED] = render_folded,
               [FORMAT_JCMD] = render_jcmd},
};
