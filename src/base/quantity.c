#include "base/quantity.h"

#include <inttypes.h>

#include "base/util.h"

struct quantity spell_count(uint64_t count) {
    struct quantity spelled = {0};
    char digits[24], *out = spelled.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return spelled;
}

struct quantity spell_size(uint64_t bytes) {
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct quantity spelled;
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= (unit ? 1023.5 : 1024); unit++)
        value /= 1024;
    bool has_fraction = value < 99.95 && (uint64_t)(value * 10 + 0.5) % 10;
    (void)snprintf(spelled.text, sizeof spelled.text, "%.*f %s", has_fraction, value,
                   bytes == 1 ? "byte" : UNITS[unit]);
    return spelled;
}

struct quantity spell_duration(uint64_t microseconds) {
    static const struct {
        const char *name;
        uint64_t seconds;
    } UNITS[] = {{"d", 86400}, {"h", 3600}, {"min", 60}, {"s", 1}};
    struct quantity spelled;
    uint64_t seconds = microseconds / 1000000;
    size_t unit = 0;
    while (seconds >= 60 && seconds < UNITS[unit].seconds)
        unit++;
    if (seconds >= 60)
        (void)snprintf(spelled.text, sizeof spelled.text, "%u %s %u %s",
                       (unsigned)(seconds / UNITS[unit].seconds), UNITS[unit].name,
                       (uint8_t)(seconds % UNITS[unit].seconds / UNITS[unit + 1].seconds),
                       UNITS[unit + 1].name);
    else
        (void)snprintf(spelled.text, sizeof spelled.text, seconds ? "%.1f s" : "%.0f ms",
                       (double)microseconds / (seconds ? 1e6 : 1e3));
    return spelled;
}
