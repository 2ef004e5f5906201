/* The names of types as Java source has them. */
#pragma once

#include "base/writer.h"

/* Writes the type that starts `descriptor` as Java source has it, and returns what follows it. */
const char *write_type(struct writer *out, const char *descriptor);

/* From a method descriptor, as Java source has them: "(int, java.lang.String[])" and "void". */
void write_parameter_types(struct writer *out, const char *signature);
void write_return_type(struct writer *out, const char *signature);

/* "java/lang/String" as "java.lang.String". */
void write_dotted(struct writer *out, const char *text);

/* The same, but "[I" as "int[]". */
void write_class_name(struct writer *out, const char *name);

/*
 * Whether a class's name, in either form, contains that text, or with * or ? matches it whole. Case
 * does not matter, and brackets stand for themselves. Any name fits NULL.
 */
bool class_name_fits(const char *name, const char *pattern);
