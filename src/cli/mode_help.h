/* --help. The shells' completions in packaging/ read the modes and their options from it. */
#pragma once

#include "cli/modes.h"

enum status explain_program(void);
enum status explain_mode(const struct mode *mode);
