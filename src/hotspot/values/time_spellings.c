/* Dates, times and durations in ISO 8601, as java.time prints them. */
#include "hotspot/values/spellings.h"

#define BILLION 1000000000

typedef void speller(struct heap_reader *reader, uint64_t object, struct writer *out);

static void write_date(struct writer *out, int64_t year, int64_t month, int64_t day) {
    write_format(out, "%s%04" PRId64 "-%02" PRId64 "-%02" PRId64,
                 year < 0      ? "-"
                 : year > 9999 ? "+"
                               : "",
                 imaxabs(year), month, day);
}

/* In as many groups of `group` digits as it needs. */
static void write_fraction(struct writer *out, int64_t nanos, int group) {
    int digits = 9;
    int64_t unit = group == 3 ? 1000 : 10;
    for (; nanos && nanos % unit == 0; nanos /= unit)
        digits -= group;
    if (nanos)
        write_format(out, ".%0*" PRId64, digits, nanos);
}

static void spell_date(struct heap_reader *reader, uint64_t date, struct writer *out) {
    write_date(out, read_integer(reader, date, "year"), read_integer(reader, date, "month"),
               read_integer(reader, date, "day"));
}

static void spell_clock(struct heap_reader *reader, uint64_t time, struct writer *out) {
    int64_t second = read_integer(reader, time, "second"),
            nano = read_integer(reader, time, "nano");
    write_format(out, "%02" PRId64 ":%02" PRId64, read_integer(reader, time, "hour"),
                 read_integer(reader, time, "minute"));
    if (second || nano)
        write_format(out, ":%02" PRId64, second);
    write_fraction(out, nano, 3);
}

static void spell_date_time(struct heap_reader *reader, uint64_t both, struct writer *out) {
    spell_date(reader, follow_field(reader, both, "date"), out);
    write_literal(out, "T");
    spell_clock(reader, follow_field(reader, both, "time"), out);
}

static void spell_zone(struct heap_reader *reader, uint64_t zone, struct writer *out) {
    const char *id = string_text(reader->view, follow_field(reader, zone, "id"));
    reader->has_failed |= !id;
    write_literal(out, id ?: "");
}

static void spell_offset_time(struct heap_reader *reader, uint64_t time, struct writer *out) {
    spell_clock(reader, follow_field(reader, time, "time"), out);
    spell_zone(reader, follow_field(reader, time, "offset"), out);
}

static void spell_zoned(struct heap_reader *reader, uint64_t time, struct writer *out) {
    uint64_t offset = follow_field(reader, time, "offset");
    uint64_t zone = has_field(reader, time, "zone") ? follow_field(reader, time, "zone") : offset;
    spell_date_time(reader, follow_field(reader, time, "dateTime"), out);
    spell_zone(reader, offset, out);
    if (zone == offset)
        return;
    write_literal(out, "[");
    spell_zone(reader, zone, out);
    write_literal(out, "]");
}

static void write_instant(struct heap_reader *reader, struct writer *out, time_t seconds,
                          int64_t nanos) {
    /* gmtime_r may open a file, and count leap seconds. Years begin in March here. */
    const int64_t day_seconds = 86400, era_days = 146097, days_before_1970 = 719468;
    int64_t of_day = (seconds % day_seconds + day_seconds) % day_seconds;
    int64_t days = seconds / day_seconds - (seconds % day_seconds < 0) + days_before_1970;
    int64_t of_era = (days % era_days + era_days) % era_days;
    int64_t year = (of_era - of_era / 1460 + of_era / 36524 - of_era / (era_days - 1)) / 365;
    int64_t of_year = of_era - (365 * year + year / 4 - year / 100);
    int64_t month = (5 * of_year + 2) / 153;
    reader->has_failed |= nanos < 0 || nanos >= BILLION;
    write_date(out, (days - of_era) / era_days * 400 + year + (month >= 10), (month + 2) % 12 + 1,
               of_year - (153 * month + 2) / 5 + 1);
    write_format(out, "T%02" PRId64 ":%02" PRId64 ":%02" PRId64, of_day / 3600, of_day / 60 % 60,
                 of_day % 60);
    write_fraction(out, nanos, 3);
    write_literal(out, "Z");
}

static void spell_instant(struct heap_reader *reader, uint64_t instant, struct writer *out) {
    write_instant(reader, out, read_integer(reader, instant, "seconds"),
                  read_integer(reader, instant, "nanos"));
}

/* As an Instant, since its own toString() depends on the default time zone. */
static void spell_old_date(struct heap_reader *reader, uint64_t date, struct writer *out) {
    int64_t millis = read_integer(reader, date, "fastTime"), rest = (millis % 1000 + 1000) % 1000;
    uint64_t calendar = follow_field(reader, date, "cdate");
    /* After a setter such as setHours, fastTime is out of date. */
    reader->has_failed |= calendar && !follow_field(reader, calendar, "normalized");
    write_instant(reader, out, millis / 1000 - (millis % 1000 < 0),
                  rest * 1000000 +
                      (has_field(reader, date, "nanos") ? read_integer(reader, date, "nanos") : 0));
}

static void write_amount(struct writer *out, int64_t amount, char unit) {
    if (amount)
        write_format(out, "%" PRId64 "%c", amount, unit);
}

static void spell_duration(struct heap_reader *reader, uint64_t duration, struct writer *out) {
    int64_t seconds = read_integer(reader, duration, "seconds");
    int64_t nanos = read_integer(reader, duration, "nanos");
    bool is_negative = seconds < 0;
    if (is_negative && nanos) {
        seconds++;
        nanos = BILLION - nanos;
    }
    write_literal(out, "PT");
    write_amount(out, seconds / 3600, 'H');
    write_amount(out, seconds / 60 % 60, 'M');
    if (seconds && seconds % 60 == 0 && !nanos)
        return;
    write_format(out, "%s%" PRId64, is_negative ? "-" : "", imaxabs(seconds % 60));
    write_fraction(out, nanos, 1);
    write_literal(out, "S");
}

static void spell_period(struct heap_reader *reader, uint64_t period, struct writer *out) {
    write_literal(out, "P");
    size_t bare = out->size;
    write_amount(out, read_integer(reader, period, "years"), 'Y');
    write_amount(out, read_integer(reader, period, "months"), 'M');
    write_amount(out, read_integer(reader, period, "days"), 'D');
    write_literal(out, out->size == bare ? "0D" : "");
}

static void spell_year(struct heap_reader *reader, uint64_t year, struct writer *out) {
    write_format(out, "%" PRId64, read_integer(reader, year, "year"));
}

static void spell_year_month(struct heap_reader *reader, uint64_t month, struct writer *out) {
    int64_t year = read_integer(reader, month, "year");
    write_format(out, "%.4" PRId64 "-%02" PRId64, year, read_integer(reader, month, "month"));
}

static void spell_month_day(struct heap_reader *reader, uint64_t day, struct writer *out) {
    write_format(out, "--%02" PRId64 "-%02" PRId64, read_integer(reader, day, "month"),
                 read_integer(reader, day, "day"));
}

bool spell_time(struct heap_reader *reader, uint64_t object, const char *type, struct writer *out) {
    static const struct {
        const char *name;
        speller *spell;
    } TYPES[] = {
        {"java/time/Instant", spell_instant},
        {"java/time/Duration", spell_duration},
        {"java/time/LocalDate", spell_date},
        {"java/time/LocalTime", spell_clock},
        {"java/time/LocalDateTime", spell_date_time},
        {"java/time/ZonedDateTime", spell_zoned},
        {"java/time/OffsetDateTime", spell_zoned},
        {"java/time/OffsetTime", spell_offset_time},
        {"java/time/ZoneOffset", spell_zone},
        {"java/time/ZoneRegion", spell_zone},
        {"java/time/Period", spell_period},
        {"java/time/Year", spell_year},
        {"java/time/YearMonth", spell_year_month},
        {"java/time/MonthDay", spell_month_day},
        {"java/util/Date", spell_old_date},
        {"java/sql/Timestamp", spell_old_date},
        {"java/sql/Date", spell_old_date},
        {"java/sql/Time", spell_old_date},
    };
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (strcmp(type, TYPES[i].name) == 0) {
            TYPES[i].spell(reader, object, out);
            return true;
        }
    return false;
}
