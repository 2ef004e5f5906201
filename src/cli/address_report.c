#include "cli/address_report.h"

#include "cli/console.h"
#include "cli/targets.h"
#include "output/location_json.h"
#include "output/location_text.h"

/* Bounds both the length of a stop and the memory for its results. */
#define ADDRESSES_PER_STOP 32768

void addresses_deinit(struct addresses *addresses) {
    free(addresses->list.items);
}

bool addresses_add(struct addresses *addresses, const char *text) {
    uint64_t address;
    if (!parse_address(text, &address))
        return false;
    uint64_t *added = ARRAY_PUSH(&addresses->list);
    if (!added)
        return console_error("out of memory");
    *added = address;
    return true;
}

const struct location *classify_addresses(struct debuggee *debuggee, const uint64_t *addresses,
                                          size_t count) {
    struct error error;
    const struct location *locations = debuggee_classify(debuggee, addresses, count, &error);
    report_warnings(debuggee);
    if (!locations)
        console_report(&error);
    return locations;
}

bool report_addresses(struct debuggee *debuggee, const uint64_t *addresses, size_t count,
                      enum format format) {
    for (size_t done = 0; done < count && !console_closed(); done += ADDRESSES_PER_STOP) {
        size_t batch = MIN(count - done, ADDRESSES_PER_STOP);
        const struct location *locations = classify_addresses(debuggee, addresses + done, batch);
        if (!locations)
            return false;
        if (format == FORMAT_JSON)
            write_locations_json(console_out(), locations, batch);
        for (size_t i = 0; format == FORMAT_TEXT && i < batch; i++)
            write_location_text(console_out(), &locations[i]);
    }
    return true;
}
