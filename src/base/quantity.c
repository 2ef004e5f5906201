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
