/* Stops a command's output after each screen, at the prompt. */
#pragma once

#include <stddef.h>

/* For one command. It does nothing unless standard output is a terminal of known size. */
void pager_begin(void);
void pager_end(void);

/*
 * How many of these bytes may be shown now. If the screen is full it first waits for a key, and
 * one that quits cancels the command as Ctrl-C does.
 */
size_t pager_admit(const char *bytes, size_t size);
