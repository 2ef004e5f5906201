/* The input is an hs_err file, or a log with one in it. It is read as far as its finding. */
#include <sys/mman.h>

#include "analysis/hs_err/crash_log.h"
#include "analysis/hs_err/vm_records.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t total = 0;
    for (struct cursor rest = cursor_over(data, size); rest.left;) {
        struct cursor part = hs_err_take_part(&rest);
        assert(part.left && part.next == data + total);
        total += part.left;
    }
    AUTO_CLOSE int fd = memfd_create("hs_err", MFD_CLOEXEC);
    assert(write(fd, data, size) == (ssize_t)size);
    struct error error;
    struct crash_log *log =
        crash_log_open(&(struct seekable_input){.name = "input", .fd = fd, .size = size},
                       &(struct debuggee_options){0}, &error);
    if (!log) {
        assert(!error.code || *error.message);
        return 0;
    }
    const struct findings *findings = &log->dump.diagnosis->findings;
    assert(findings->list.count == 1 && *findings->list.items[0]->summary);
    reported_flags(&log->report, &log->arena, &(struct flag_values){0}, &error);
    crash_log_close(log);
    return 0;
}
