/*
 * A debuggee whose stops are counted, and can be decoded a second time, by a twin, just before the
 * JVM is let go. It stands between the engine and process_open, by the linker's --wrap.
 */
#pragma once

#include "session/debuggee.h"

struct debuggee *twin_open(int pid, bool compare, struct error *error);
void twin_close(struct debuggee *debuggee);

/* What the twin saw at the last stop. NULL unless comparing. */
const struct dump *twin_dump(void);

/* Since the last call. */
unsigned twin_take_stop_count(void);

/* From now on a sleeper is woken as each capture begins, and a record says what became of it. */
void twin_wake_sleepers(void);
