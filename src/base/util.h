/* Small helpers that C lacks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN and MAX */
#include <time.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Every supported target is 64-bit and little-endian. */
#define WORD ((uint64_t)8)
#define KIB ((uint64_t)1024)
#define MIB (1024 * KIB)

/* Scope clean-up for heap memory, file descriptors and streams. */
#define AUTO_FREE __attribute__((cleanup(free_variable)))
#define AUTO_CLOSE __attribute__((cleanup(close_variable)))
#define AUTO_FCLOSE __attribute__((cleanup(fclose_variable)))

static inline void free_variable(void *variable) {
    free(*(void **)variable);
}

static inline void close_variable(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

static inline void fclose_variable(FILE **stream) {
    if (*stream)
        (void)fclose(*stream);
}

/* Addresses from `begin` up to, but not including, `end`. */
struct range {
    uint64_t begin, end;
};

static inline bool range_contains(struct range range, uint64_t address) {
    return address >= range.begin && address < range.end;
}

static inline uint64_t range_size(struct range range) {
    return range.end > range.begin ? range.end - range.begin : 0;
}

static inline uint64_t align_down(uint64_t value, uint64_t power_of_two) {
    return value & ~(power_of_two - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two) {
    return align_down(value + power_of_two - 1, power_of_two);
}

/* The low `bits` (1 to 64) of `value` as a signed number. */
static inline int64_t sign_extend(uint64_t value, unsigned bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* The words that follow a count, as in plural(count, "thread waits", "threads wait"). */
static inline const char *plural(uint64_t count, const char *one, const char *many) {
    return count == 1 ? one : many;
}

static inline uint64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t monotonic_us(void) {
    return monotonic_ns() / 1000;
}

static inline struct timespec timespec_of_us(uint64_t microseconds) {
    return (struct timespec){(time_t)(microseconds / 1000000),
                             (long)(microseconds % 1000000 * 1000)};
}
