#include "commands/framework/address_guard.h"

#include <ctype.h>

#include "commands/io/console.h"

#define MAX_DIGITS 16
#define JSON_BOUNDS "\",\"end\":\"0x" /* between the two addresses of a range */

void address_guard_clear(struct address_guard *guard) {
    printed_addresses_clear(&guard->printed);
    *guard = (struct address_guard){0};
}

/* Moves past the digits. */
static uint64_t read_hex(const char **text, const char *end) {
    uint64_t value = 0;
    for (; *text < end && isxdigit((unsigned char)**text); ++*text)
        value = value << 4 | (uint64_t)(**text <= '9' ? **text - '0' : (**text | ' ') - 'a' + 10);
    return value;
}

/* A message may only repeat what the user typed, so it makes no stale address fresh. */
static void note_text(void *context, const char *text, size_t size, bool is_message) {
    struct address_guard *guard = context;
    const char *end = text + size;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), "0x", 2));) {
        bool begins_bounds = at > text && at[-1] == '[';
        at += 2;
        uint64_t address = read_hex(&at, end);
        /* "[0x1000, 0x2000)" is a part of the heap, and says nothing of the objects at its ends. */
        if (begins_bounds && end - at > 3 && memcmp(at, ", 0x", 4) == 0)
            at += 4;
        else if (end - at > (ptrdiff_t)strlen(JSON_BOUNDS) &&
                 memcmp(at, JSON_BOUNDS, strlen(JSON_BOUNDS)) == 0)
            at += strlen(JSON_BOUNDS);
        else if (range_contains(guard->heap, address) &&
                 !(is_message && printed_address_age(&guard->printed, address) == ADDRESS_STALE))
            printed_addresses_add(&guard->printed, address);
    }
}

/* An operand may go on, as in ADDRESS/COUNT. */
static uint64_t leading_address(const char *word) {
    word += strspn(word, BLANKS);
    word += strncasecmp(word, "0x", 2) == 0 ? 2 : 0;
    return read_hex(&word, word + strnlen(word, MAX_DIGITS + 1));
}

static enum address_age operand_age(const struct address_guard *guard, int index) {
    return printed_address_age(&guard->printed, leading_address(guard->operands.items[index]));
}

bool address_guard_knows_operand(const struct address_guard *guard) {
    for (int i = 0; i < guard->operands.count; i++)
        if (operand_age(guard, i) != ADDRESS_NEVER_PRINTED)
            return true;
    return false;
}

static bool refuse(const struct address_guard *guard, struct debuggee *debuggee, uint64_t address) {
    struct error error;
    uint8_t byte;
    if (!debuggee_read(debuggee, address, &byte, 1, &error) && error.code == ERROR_NO_TARGET)
        return console_report(&error);
    const char *cause = guard->epoch.motion == MOTION_UNKNOWN
                            ? "this JVM does not show its collections, and one"
                            : "a collection";
    return console_error(ADDRESS_FORMAT " is stale: %s may have moved its object since it was "
                                        "printed; %slook it up again",
                         address, cause, guard->is_paused ? "" : "type pause, then ");
}

bool address_guard_check(struct address_guard *guard, struct debuggee *debuggee) {
    if (!guard->is_active)
        return true;
    uint64_t held_since_ns = debuggee_stop(debuggee)->held_since_ns;
    if (!held_since_ns || held_since_ns != guard->held_since_ns) {
        struct heap_epoch now = heap_epoch_now(debuggee, guard->epoch);
        if (!objects_stayed(guard->epoch, now))
            printed_addresses_expire(&guard->printed);
        guard->epoch = now;
        guard->held_since_ns = held_since_ns;
    }
    bool are_good = true;
    for (int i = 0; i < guard->operands.count; i++)
        if (operand_age(guard, i) == ADDRESS_STALE)
            are_good = refuse(guard, debuggee, leading_address(guard->operands.items[i]));
    return are_good;
}

bool address_guard_begin(struct address_guard *guard, struct debuggee *debuggee,
                         struct words operands, bool is_paused) {
    if (guard->pid != debuggee_summary(debuggee)->pid)
        address_guard_clear(guard);
    guard->pid = debuggee_summary(debuggee)->pid;
    guard->operands = operands;
    guard->is_paused = is_paused;
    guard->is_active = true;
    console_watch(note_text, guard);
    bool are_good = address_guard_check(guard, debuggee);
    guard->heap = heap_address_space(debuggee);
    return are_good;
}

void address_guard_end(struct address_guard *guard) {
    console_watch(NULL, NULL);
    guard->operands = (struct words){0};
    guard->is_active = false;
}
