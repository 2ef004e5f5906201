/* The kinds of line that a report has many of. Each function is false for any other line. */
#pragma once

#include "formats/hs_err/hs_err.h"

bool read_frame_line(const char *line, struct arena *arena, struct hs_err_frame *frame);
bool read_thread_line(const char *line, struct arena *arena, struct hs_err_thread *thread);
bool read_mapping_line(const char *line, struct arena *arena, struct hs_err_mapping *mapping);
bool read_symbol_line(const char *line, struct arena *arena, struct hs_err_symbol *symbol);
bool read_flag_line(const char *line, struct arena *arena, struct hs_err_flag *flag);

/* These add to what earlier lines gave. */
void read_dump_line(const char *line, struct hs_err_dump *dump);
void read_register_line(const char *line, const struct arch *arch, struct registers *registers);

/* Without blanks at its end. A NULL `end` is that of the string. */
const char *copy_between(struct arena *arena, const char *begin, const char *end);
