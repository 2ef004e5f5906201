#include "commands/framework/arguments.h"

#include <ctype.h>
#include <errno.h>

#include "commands/io/console.h"

#define DECIMAL_DIGITS "0123456789"
#define LONGEST_DURATION_US (365 * 24 * 3600e6)

/* The text after the number, or NULL. */
static const char *read_digits(const char *text, int base, uint64_t *value) {
    /* strtoull alone would also take blanks, a sign or a prefix. */
    if (!isxdigit((unsigned char)text[0]) || (base == 16 && tolower((unsigned char)text[1]) == 'x'))
        return NULL;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, base);
    return end == text || errno ? NULL : end;
}

bool read_number(const char *text, int base, uint64_t *value) {
    const char *end = read_digits(text, base, value);
    return end && !*end;
}

static bool is_blank(const char *text) {
    return !text[strspn(text, BLANKS)];
}

bool parse_address(const char *text, uint64_t *address) {
    const char *digits = text + strspn(text, BLANKS);
    if (strncasecmp(digits, "0x", 2) == 0)
        digits += 2;
    const char *end = read_digits(digits, 16, address);
    return (end && is_blank(end)) ||
           console_error("'%.80s' is not an address: give up to 16 hexadecimal digits", text);
}

bool parse_number_from(uint64_t least, const char *text, const char *what, uint64_t largest,
                       uint64_t *value) {
    const char *end = read_digits(text + strspn(text, BLANKS), 10, value);
    return (end && is_blank(end) && *value >= least && *value <= largest) ||
           console_error("'%.80s' is not a %s: give a number from %" PRIu64 " to %" PRIu64, text,
                         what, least, largest);
}

bool parse_duration(const char *text, uint64_t *microseconds) {
    static const struct {
        const char *name;
        double microseconds;
    } UNITS[] = {{"", 1e6}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}, {"m", 60e6}, {"h", 3600e6}};
    char *unit;
    double amount = strtod(text, &unit);
    bool is_plain_number = unit != text && unit == text + strspn(text, DECIMAL_DIGITS ".");
    for (size_t i = 0; is_plain_number && i < COUNT_OF(UNITS); i++) {
        double total = amount * UNITS[i].microseconds;
        if (is_word(unit, UNITS[i].name) && total <= LONGEST_DURATION_US) {
            *microseconds = (uint64_t)total;
            return true;
        }
    }
    return console_error("'%.80s' is not a duration: give one like 500ms, 2s or 1m", text);
}

bool parse_choice(const char *text, const char *what, const char *choices, int *position) {
    *position = 0;
    for (const char *choice = choices; *choice; ++*position) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(text) && strncasecmp(choice, text, length) == 0)
            return true;
        choice += length + (choice[length] == '|');
    }
    return console_error("%s takes %s, not '%.80s'", what, choices, text);
}
