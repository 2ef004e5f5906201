/* The debug log, on standard error: what was probed, chosen and retried. Any thread may write. */
#pragma once

/* It is also on if JHSDB_C_LOG is set to anything but "" or "0". */
void log_enable(void);

/* One line. Control characters in it are escaped, so it may quote the target. */
void log_debug(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Between these, lines wait in memory, so that a slow reader cannot prolong a stop. They nest. */
void log_defer(void);
void log_flush(void);
