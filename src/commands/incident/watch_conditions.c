#include "commands/incident/watch_conditions.h"

#include <ctype.h>

#include "commands/io/console.h"

/* To clear, a measure must stay this far on the other side of its threshold, for this long. */
#define MARGIN 0.05
#define CLEARING_US 200000
#define TREND_CLEARING_US 2000000

#define BLANKS " \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define LARGEST_AMOUNT 1e18
#define LEAST_BARE_SIZE MIB /* a smaller number has surely lost its unit */

static const struct unit_spelling {
    enum unit unit;
    const char *names; /* each between spaces */
    double factor;
} UNITS[] = {
    {UNIT_COUNT, " k ", 1000},
    {UNIT_PERCENT, " % percent ", 1},
    {UNIT_CORES, " core cores cpus ", 1},
    {UNIT_BYTES, " b bytes ", 1},
    {UNIT_BYTES, " k kb ki kib ", 0x1p10},
    {UNIT_BYTES, " m mb mi mib ", 0x1p20},
    {UNIT_BYTES, " g gb gi gib ", 0x1p30},
    {UNIT_BYTES, " t tb ti tib ", 0x1p40},
    {UNIT_MICROSECONDS, " us ", 1},
    {UNIT_MICROSECONDS, " ms msec ", 1e3},
    {UNIT_MICROSECONDS, " s sec second seconds ", 1e6},
    {UNIT_MICROSECONDS, " m min ", 60e6},
};

static const char *const EXAMPLES[MEASURE_COUNT] = {[MEASURE_BLOCKED] = "blocked>=4",
                                                    [MEASURE_THREADS] = "threads>2000",
                                                    [MEASURE_CPU] = "cpu>90%",
                                                    [MEASURE_GC] = "gc>20%",
                                                    [MEASURE_HEAP] = "heap>90%",
                                                    [MEASURE_RSS] = "rss>6g",
                                                    [MEASURE_SAFEPOINT] = "safepoint>500ms"};

struct amount {
    double number;
    char unit[16]; /* between spaces, or empty */
};

static const char *skip_blanks(const char *text) {
    return text + strspn(text, BLANKS);
}

static bool is_word_at(const char *text, const char *word) {
    return starts_with(text, word) && !isalpha((unsigned char)text[strlen(word)]);
}

/* MEASURE_COUNT if none is named there. */
static enum measure measure_at(const char *text) {
    enum measure measure = 0;
    while (measure < MEASURE_COUNT && !is_word_at(text, MEASURES[measure].name))
        measure++;
    return measure;
}

/* Returns its end, or NULL. */
static const char *read_amount(const char *text, struct amount *amount) {
    char digits[32], *end;
    size_t length = strspn(text, "0123456789.");
    (void)snprintf(digits, sizeof digits, "%.*s", (int)length, text);
    *amount = (struct amount){.number = strtod(digits, &end)};
    if (!length || length != (size_t)(end - digits) || amount->number > LARGEST_AMOUNT)
        return NULL;
    const char *unit = skip_blanks(text + length);
    size_t letters = *unit == '%' ? 1 : strspn(unit, LETTERS);
    if (!letters || measure_at(unit) != MEASURE_COUNT || is_word_at(unit, "or"))
        return text + length;
    (void)snprintf(amount->unit, sizeof amount->unit, " %.*s ", (int)letters, unit);
    return unit + letters;
}

/* Negative if it is not in that unit, or makes no sense there. */
static double value_in(struct amount amount, enum unit unit) {
    bool may_be_bare = unit == UNIT_COUNT || unit == UNIT_PERCENT ||
                       (unit == UNIT_BYTES && amount.number >= (double)LEAST_BARE_SIZE);
    double value = !*amount.unit && may_be_bare ? amount.number : -1;
    for (size_t i = 0; *amount.unit && i < COUNT_OF(UNITS); i++)
        if (UNITS[i].unit == unit && strstr(UNITS[i].names, amount.unit))
            value = amount.number * UNITS[i].factor;
    return value > (unit == UNIT_PERCENT ? 100 : LARGEST_AMOUNT) ? -1 : value;
}

static char *lower_in_place(char *text) {
    for (char *letter = text; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return text;
}

bool parse_size(const char *text, uint64_t *bytes) {
    AUTO_FREE char *lower = lower_in_place(strdup(text));
    struct amount amount;
    const char *end = lower ? read_amount(skip_blanks(lower), &amount) : NULL;
    if (!end || *skip_blanks(end) || value_in(amount, UNIT_BYTES) < 1)
        return console_error("'%.80s' is not a size: give one like 500m or 2g", text);
    *bytes = (uint64_t)value_in(amount, UNIT_BYTES);
    return true;
}

static bool holds_at(const struct condition *condition, double value, double threshold) {
    return condition->is_below ? value < threshold || (condition->or_equal && value <= threshold)
                               : value > threshold || (condition->or_equal && value >= threshold);
}

/* `text` follows the name. Returns its end, or NULL after an error. */
static const char *parse_comparison(const char *text, struct condition *condition) {
    const char *name = MEASURES[condition->measure].name, *example = EXAMPLES[condition->measure];
    if (*text != '>' && *text != '<') {
        if (*text == '=' || *text == '!')
            console_error("compare %s with >, >=, < or <=, as in --when '%s'", name, example);
        else
            console_error("'%s' has no comparison. Without quotes the shell takes > as a "
                          "redirection, and makes a file of the rest: write --when '%s'",
                          name, example);
        return NULL;
    }
    condition->is_below = *text == '<';
    text = skip_blanks(text + 1);
    condition->or_equal = *text == '=';
    text = skip_blanks(text + condition->or_equal);
    struct amount amount;
    const char *end = read_amount(text, &amount);
    if (end && *end == ',' && isdigit((unsigned char)end[1]))
        end = NULL;
    for (enum measure measure = condition->measure;
         end && strcmp(MEASURES[measure].name, name) == 0; measure++) {
        condition->measure = measure;
        if ((condition->threshold = value_in(amount, MEASURES[measure].unit)) >= 0)
            return end;
    }
    console_error(
        "'%.*s' is no value for %s: write it as in '%s'%s", end ? (int)(end - text) : 40, text,
        name, example,
        strcmp(name, "cpu")
            ? ""
            : ", where 100% is every processor that the JVM may use, or as in 'cpu>1.5cores'");
    return NULL;
}

static const char *without_blanks(struct arena *arena, const char *begin, const char *end) {
    char text[80];
    size_t length = 0;
    for (; begin < end && length + 1 < sizeof text; begin++)
        if (!strchr(BLANKS, *begin))
            text[length++] = *begin;
    text[length] = '\0';
    return arena_string(arena, text);
}

bool parse_conditions(const char *typed, struct arena *arena, condition_list *conditions) {
    AUTO_FREE char *lower = lower_in_place(strdup(typed));
    /* A unit file or a manifest may pass on the quotes that a shell would have removed. */
    for (const char *text = lower; text && *(text += strspn(text, BLANKS ",|'\""));) {
        if (is_word_at(text, "or")) {
            text += strlen("or");
            continue;
        }
        struct condition condition = {.measure = measure_at(text)};
        if (is_word_at(text, "and") || *text == '&')
            return console_error(
                "conditions cannot be joined with 'and': any one of them is enough");
        if (condition.measure == MEASURE_COUNT)
            return console_error("'%.80s' is no condition: give deadlock, or compare blocked, "
                                 "threads, cpu, gc, heap, rss or safepoint with a value",
                                 text);
        const char *end = text + strlen(MEASURES[condition.measure].name);
        if (condition.measure != MEASURE_DEADLOCK &&
            !(end = parse_comparison(skip_blanks(end), &condition)))
            return false;
        condition.text = without_blanks(arena, text, end);
        if (!ARENA_APPEND(arena, conditions, condition))
            return console_error("out of memory");
        text = end;
    }
    return conditions->count ||
           console_error("watch needs --when CONDITION, such as --when 'blocked>=4'");
}

bool condition_follow(struct condition *condition, const struct reading *now) {
    double value = now->of[condition->measure], threshold = condition->threshold;
    if (value < 0)
        return false;
    if (!condition->has_fired)
        return holds_at(condition, value, threshold);
    if (holds_at(condition, value, threshold * (condition->is_below ? 1 + MARGIN : 1 - MARGIN))) {
        condition->clear_since_us = 0;
        return false;
    }
    uint64_t now_us = monotonic_us();
    condition->clear_since_us = condition->clear_since_us ?: now_us;
    if (now_us - condition->clear_since_us >=
        (MEASURES[condition->measure].is_trend ? TREND_CLEARING_US : CLEARING_US)) {
        condition->has_fired = false;
        condition->clear_since_us = 0;
    }
    return false;
}
