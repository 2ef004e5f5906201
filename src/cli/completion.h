/* Tab completion of commands, their keywords and thread names. */
#pragma once

#include "cli/session.h"

void completion_install(struct session *session);
