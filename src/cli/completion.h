/* Tab completion of commands and their operands, at the prompt. */
#pragma once

#include "cli/session.h"

void completion_install(struct session *session);
