/* Plugins are built by the tests, because how each is built is what they test. */
#pragma once

/* It never returns, but the compiler must not know, or it would leave out the callers' ends. */
typedef void blocker(void);

typedef void plugin(blocker *block);
