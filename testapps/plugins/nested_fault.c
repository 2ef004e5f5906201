/* Faults below static functions. Each macro makes another build of it. */
#include <pthread.h>
#include <string.h>

#include "plugin.h"

plugin parse, overflow;

static const char *volatile text = (const char *)0xdead0;
static volatile size_t sink;

#ifdef SHIFTED
/* It moves the others, and leaves the size of the code in pages as it was. */
__attribute__((used)) static void newcomer(void) {
    sink = sink * 3 + 1;
    sink = sink * 5 + 2;
}
#endif

#ifdef GROWN
__attribute__((used)) static const char TABLE[200000] = {1};
#endif

static void read_name(void) {
#ifdef IN_LIBC
    sink = strlen(text);
#else
    sink = (size_t)*text; // the fault
#endif
}

static void read_member(void) {
    read_name();
    sink++;
}

static void read_object(void) {
    read_member();
    sink++;
}

void parse(blocker *block) {
    read_object();
    sink++;
}

/* Touches the last of the JVM's guard pages, with room left for its handler to write a report. */
void overflow(blocker *block) {
    pthread_attr_t attributes;
    void *end;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &end, &size);
    volatile char *frame = __builtin_alloca((size_t)((char *)&end - (char *)end) - 200000);
    *frame = 0;
    *(volatile char *)end = 0;
}
