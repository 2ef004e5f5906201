#pragma once

/* Counts the calling thread in Native.blockedThreads(), and never returns. */
void block_forever(void);
