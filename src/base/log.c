#include "base/log.h"

#include <pthread.h>

#include "base/output/atomic_file.h"
#include "base/writer.h"

static _Atomic bool is_enabled;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct writer waiting;
static unsigned deferrals;
static uint64_t began_us;

__attribute__((constructor)) static void read_environment(void) {
    const char *setting = secure_getenv("JHSDB_C_LOG") ?: "";
    is_enabled = *setting && strcmp(setting, "0") != 0;
    began_us = monotonic_us();
}

void log_enable(void) {
    is_enabled = true;
}

static void write_and_unlock(void) {
    if (!deferrals && waiting.size) {
        write_all(STDERR_FILENO, waiting.bytes, waiting.size);
        writer_deinit(&waiting);
    }
    pthread_mutex_unlock(&lock);
}

void log_debug(const char *format, ...) {
    if (!is_enabled)
        return;
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&lock);
    write_format(&waiting, "jhsdb-c: debug: %8.3f ms: ", (double)(monotonic_us() - began_us) / 1e3);
    write_format_list(&waiting, format, arguments);
    write_literal(&waiting, "\n");
    write_and_unlock();
    va_end(arguments);
}

void log_defer(void) {
    pthread_mutex_lock(&lock);
    deferrals++;
    pthread_mutex_unlock(&lock);
}

void log_flush(void) {
    pthread_mutex_lock(&lock);
    deferrals--;
    write_and_unlock();
}
