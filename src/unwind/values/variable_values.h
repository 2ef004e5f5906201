/* Turns what a frame holds for a variable into its value. The JVM must stand still. */
#pragma once

#include "unwind/values/frame_values.h"

static inline struct variable_value unknown_value(const struct java_variable *variable,
                                                  const char *why) {
    return (struct variable_value){variable, VARIABLE_UNKNOWN, .note = why};
}

struct variable_value value_of_word(struct walk *walk, const struct java_variable *variable,
                                    struct frame_word word);

/* Takes the next value of a record of `pc`, or the next two for a long or a double. */
struct variable_value value_on_record(struct walk *walk, const struct java_variable *variable,
                                      struct scope_values *values, uint64_t pc);
