#include <malloc.h>

#include "analysis/waits/waits.h"
#include "base/quantity.h"
#include "commands/incident/watch_incident.h"
#include "commands/io/signals.h"
#include "session/request.h"

/* It leaves 75 ms of a stall of 200 ms in which to stop the JVM. */
#define POLL_US 125000
#define QUICK_POLL_US 25000
#define IDLE_COUNT_US 1000000 /* of blocked threads, if only the report wants it */
#define DEFAULT_LIMIT (1024 * MIB)
/* However a condition flaps, the JVM is stopped for no more than a fiftieth of the time. */
#define REST_PER_PAUSE 50
#define REST_ON_CREDIT_US 20000000
#define LAST_SECONDS 10

struct watch_options {
    struct words when;
    const char *folder, *max_size;
    uint64_t count;
    bool heap;

    condition_list conditions;
    uint64_t limit;
};

struct watch {
    struct invocation *call;
    struct watch_options *options;
    struct folder folder;
    struct vitals_reader *reader;
    struct blocked_counter *counter;
    struct deadlock_watch deadlocks;
    struct vitals vitals;
    struct history history;
    struct scheduling usual;
    const struct condition **due;
    bool asks[MEASURE_COUNT], is_doubted[MEASURE_COUNT];
    uint64_t known_us[MEASURE_COUNT]; /* when each was last measured */
    uint64_t began_us;                /* the present reading */
    uint64_t next_count_us, rests_until_us;
    uint64_t incidents;
};

static bool parse(struct invocation *call) {
    struct watch_options *options = call->options;
    const char *text = arena_printf(call->arena, "%s %s", join_words(call->arena, options->when, 0),
                                    joined_operands(call));
    return parse_conditions(text, call->arena, &options->conditions) &&
           (!options->max_size || parse_size(options->max_size, &options->limit)) &&
           ((options->folder && strcmp(options->folder, "-") != 0) ||
            console_error("watch needs -o DIR, the folder for its snapshots and reports"));
}

static int pid_of(const struct watch *watch) {
    return debuggee_summary(watch->call->shell->debuggee)->pid;
}

static bool begin(struct watch *watch) {
    struct invocation *call = watch->call;
    const struct watch_options *options = watch->options;
    if (!folder_open(&watch->folder, call->error) ||
        !(watch->reader = vitals_open(call->shell->debuggee, call->error)))
        return false;
    if (!(watch->counter = blocked_counter_open(call->shell->debuggee)) ||
        !(watch->due = arena_array(call->arena, options->conditions.count, sizeof(void *))))
        return error_no_memory(call->error);
    bool has_heap = vitals_read(watch->reader, &watch->vitals) && options->heap &&
                    is_measured(watch->vitals.heap_max);
    watch->folder.limit = options->limit ?: DEFAULT_LIMIT + (has_heap ? watch->vitals.heap_max : 0);
    open_files_before_hold(&call->shell->debuggee->modules);
    AUTO_WRITER struct writer wanted = {0};
    for (size_t i = 0; i < options->conditions.count; i++) {
        watch->asks[options->conditions.items[i].measure] = true;
        watch->known_us[options->conditions.items[i].measure] = monotonic_us();
        write_format(&wanted, "%s%s", i ? " or " : "", options->conditions.items[i].text);
    }
    console_note("Watching JVM %d for %s. Up to %s of incidents go to %s.", pid_of(watch),
                 writer_string(&wanted), spell_size(watch->folder.limit).text, watch->folder.path);
    return true;
}

static double count_if_due(struct watch *watch) {
    uint64_t count, now_us = watch->began_us;
    if (now_us < watch->next_count_us || !count_blocked(watch->counter, &count))
        return UNMEASURED;
    watch->next_count_us = now_us + (watch->asks[MEASURE_BLOCKED] ? POLL_US : IDLE_COUNT_US);
    return (double)count;
}

/* Nobody should trust a watch that cannot fire. */
static void warn_of_blind_spots(struct watch *watch) {
    const uint64_t patience_us = 15000000, now_us = monotonic_us();
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (watch->history.now.of[measure] >= 0)
            watch->known_us[measure] = now_us;
        if (!watch->asks[measure] || watch->is_doubted[measure] ||
            now_us - watch->known_us[measure] < patience_us)
            continue;
        watch->is_doubted[measure] = true;
        console_warning(
            "%s cannot be measured in this JVM, and its condition cannot fire until it can",
            MEASURES[measure].name);
    }
}

/* False once the JVM has ended. */
static bool measure(struct watch *watch) {
    struct debuggee *debuggee = watch->call->shell->debuggee;
    struct error error;
    if (watch->asks[MEASURE_DEADLOCK] &&
        !deadlock_watch_poll(&watch->deadlocks, debuggee, &error) &&
        error.code != ERROR_NO_TARGET && error.code != ERROR_CANCELLED)
        console_warning("could not look for a deadlock: %s", error.message);
    double blocked = count_if_due(watch);
    if (!vitals_read(watch->reader, &watch->vitals))
        return false;
    history_add(&watch->history, &watch->vitals, blocked, watch->deadlocks.is_deadlocked);
    warn_of_blind_spots(watch);
    return true;
}

static void fire_if_due(struct watch *watch) {
    const struct watch_options *options = watch->options;
    struct incident incident = {watch->due,
                                0,
                                &watch->history,
                                options->heap,
                                .heap_used = watch->vitals.heap_used,
                                .usual = &watch->usual};
    bool rests = monotonic_us() + REST_ON_CREDIT_US < watch->rests_until_us;
    for (size_t i = 0; i < options->conditions.count; i++) {
        struct condition *condition = &options->conditions.items[i];
        if (condition_follow(condition, &watch->history.now) && !rests) {
            condition->has_fired = true;
            watch->due[incident.fired_count++] = condition;
        }
    }
    if (!incident.fired_count)
        return;
    record_incident(watch->call, &watch->folder, &incident);
    watch->incidents++;
    watch->rests_until_us =
        MAX(watch->rests_until_us, watch->vitals.time_us) + incident.pause_us * REST_PER_PAUSE;
    if (!incident.is_saved)
        watch->call->status = STATUS_FAILED;
    malloc_trim(0);
    prefer_prompt_wakeups();
}

static void render_end_text(struct writer *out, const void *part) {
    const struct watch *watch = part;
    write_line(out, "JVM %d has ended, after %" PRIu64 " %s. Its last measures:", pid_of(watch),
               watch->incidents, plural(watch->incidents, "incident", "incidents"));
    write_measure_history(out, &watch->history, LAST_SECONDS);
}

static void render_end_json(struct writer *out, const void *part) {
    const struct watch *watch = part;
    JSON_RECORD (json, out) {
        json_string(json, "event", "ended");
        json_number(json, "pid", pid_of(watch));
        json_unsigned(json, "incidents", watch->incidents);
        json_history(json, &watch->history);
    }
}

/* A safepoint is timed by these readings, from the first that sees it. */
static uint64_t period_us(const struct watch *watch) {
    const condition_list *conditions = &watch->options->conditions;
    uint64_t period = POLL_US;
    for (size_t i = 0; i < conditions->count; i++)
        if (conditions->items[i].measure == MEASURE_SAFEPOINT)
            period = watch->history.now.of[MEASURE_SAFEPOINT] > 0
                         ? 0
                         : MIN(period, (uint64_t)conditions->items[i].threshold / 4);
    return MAX(period, QUICK_POLL_US);
}

static void keep_watch(struct watch *watch) {
    const struct watch_options *options = watch->options;
    while (!console_closed()) {
        uint64_t began_us = watch->began_us = monotonic_us();
        if (!measure(watch)) {
            emit(watch->call, watch);
            return;
        }
        fire_if_due(watch);
        report_warnings(watch->call->shell->debuggee);
        console_flush();
        if (options->count && watch->incidents >= options->count)
            return;
        signals_wait(-1, MIN(began_us + period_us(watch),
                             watch->asks[MEASURE_BLOCKED] && watch->next_count_us > began_us
                                 ? watch->next_count_us
                                 : NO_DEADLINE));
    }
}

static bool run(struct invocation *call, void *result) {
    (void)result;
    struct watch_options *options = call->options;
    struct watch watch = {call, options, .folder = {options->folder, .fd = -1}};
    /* Stalls come when the machine is busy. */
    watch.usual = prefer_prompt_wakeups();
    bool has_begun = begin(&watch);
    if (has_begun)
        keep_watch(&watch);
    restore_scheduling(&watch.usual);
    deadlock_watch_clear(&watch.deadlocks);
    blocked_counter_close(watch.counter);
    vitals_close(watch.reader);
    close_variable(&watch.folder.fd);
    return has_begun;
}

static const struct command_option OPTIONS[] = {
    {"when", 0, "CONDITION", "fire when this becomes true; any one of several is enough",
     ADDS_TEXT(struct watch_options, when)},
    {"output", 'o', "DIR", "the folder for the snapshots and reports",
     SETS_TEXT(struct watch_options, folder), .kind = OPERAND_FOLDER},
    {"count", 0, "N", "end after so many incidents",
     SETS_COUNT(struct watch_options, count, UINT32_MAX)},
    {"heap", 0, NULL, "put the heap in each snapshot, for which the JVM is stopped longer",
     SETS_FLAG(struct watch_options, heap)},
    {"max-size", 0, "SIZE",
     "the limit of the folder (default 1g, plus the largest heap with --heap)",
     SETS_TEXT(struct watch_options, max_size)},
    {0},
};

const struct command WATCH_COMMAND = {
    .name = "watch",
    .offered = AS_MODE,
    .target = ONE_PROCESS,
    .operands = "--when CONDITION... -o DIR [OPTION]...",
    .summary = "write a snapshot and a report each time a condition becomes true",
    .details =
        "A CONDITION is deadlock, or a measure, a comparison and a value, in quotes:\n"
        "  'blocked>=4'       threads that wait for a monitor or a lock\n"
        "  'threads>2000'     threads of the process\n"
        "  'cpu>90%'          of all processors that the JVM may use, over 1 s; or 'cpu>1.5cores'\n"
        "  'gc>20%'           of the time, over 5 s\n"
        "  'heap>90%'         of its maximum, after the latest collection; or 'heap>2g'\n"
        "  'rss>6g'           resident memory\n"
        "  'safepoint>500ms'  a safepoint that is still under way\n"
        "It polls without stopping the JVM, and ends when the JVM does.\n",
    .mode_examples =
        "jhsdb-c watch 4242 --when 'blocked>=4' -o incidents\n"
        "jhsdb-c watch 4242 --when deadlock --when 'heap>90%' --count 1 --heap -o incidents\n",
    .options = OPTIONS,
    .options_size = sizeof(struct watch_options),
    .max_operands = ANY_NUMBER,
    .parse = parse,
    .need = NEEDS_INSTANT,
    .run = run,
    .render = {[FORMAT_TEXT] = render_end_text, [FORMAT_JSON] = render_end_json},
};
