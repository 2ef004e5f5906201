#include "session/debuggee.h"

#include <inttypes.h>

#include "base/log.h"
#include "native/sources.h"
#include "session/request.h"
#include "target/process/process.h"

#define DEFAULT_STOP_TIMEOUT_MS 1000

struct debuggee *debuggee_adopt(struct target *target, const struct debuggee_options *options,
                                struct error *error) {
    struct debuggee *debuggee = calloc(1, sizeof *debuggee);
    if (!debuggee) {
        target_destroy(target);
        error_no_memory(error);
        return NULL;
    }
    debuggee->stop.jvm = &debuggee->jvm;
    debuggee->stop.options =
        (struct stop_options){.timeout_ms = options->stop_timeout_ms ?: DEFAULT_STOP_TIMEOUT_MS,
                              .cancel = options->cancel};
    if (!target)
        target = options->core.path ? core_open(&options->core, &debuggee->warnings, error)
                                    : process_open(options->pid, error);
    debuggee->target = target;
    debuggee->opened_us = monotonic_us();
    modules_init(&debuggee->modules, target, &debuggee->warnings);
    if (!target || !(modules_update(&debuggee->modules) || error_no_memory(error)) ||
        !jvm_init(&debuggee->jvm, &debuggee->modules, error)) {
        if (target)
            target->operations->check_alive(target, error);
        debuggee_close(debuggee);
        return NULL;
    }
    log_debug("target: %s %d, %s, with %zu mappings and %zu modules",
              options->core.path ? "core of process" : "process", target->pid, target->arch->name,
              target->mappings.count, debuggee->modules.loaded.count);
    if (options->native_lines)
        modules_load_sources(&debuggee->modules);
    debuggee->summary = (struct jvm_summary){target->pid, debuggee->jvm.layout.version,
                                             target->arch->name, &debuggee->jvm.layout};
    return debuggee;
}

struct debuggee *debuggee_open(const struct debuggee_options *options, struct error *error) {
    return debuggee_adopt(NULL, options, error);
}

void debuggee_close(struct debuggee *debuggee) {
    if (!debuggee)
        return;
    stop_release(&debuggee->stop);
    target_destroy(debuggee->target);
    running_code_deinit(&debuggee->stop.running_code);
    capture_clear(&debuggee->capture);
    kernel_stacks_clear(&debuggee->kernel_stacks);
    view_close(&debuggee->view);
    arena_clear(&debuggee->results);
    jvm_deinit(&debuggee->jvm);
    modules_deinit(&debuggee->modules);
    warnings_clear(&debuggee->warnings);
    free(debuggee);
}

const struct jvm_summary *debuggee_summary(const struct debuggee *debuggee) {
    return &debuggee->summary;
}

const struct layout *debuggee_layout(struct debuggee *debuggee) {
    return &debuggee->jvm.layout;
}

struct stop *debuggee_stop(struct debuggee *debuggee) {
    return &debuggee->stop;
}

const char *debuggee_take_warning(struct debuggee *debuggee) {
    return warnings_take(&debuggee->warnings);
}

bool debuggee_read(struct debuggee *debuggee, uint64_t address, void *buffer, size_t size,
                   struct error *error) {
    struct target *target = debuggee->target;
    struct span span = target_read_span(target, address, buffer, size);
    if (span.done == size)
        return true;
    bool not_dumped = target_omits(target, address + span.done);
    return target->operations->check_alive(target, error) &&
           error_set(error, ERROR_BAD_DATA, "cannot read memory at 0x%016" PRIx64 ": %s",
                     address + span.done, not_dumped ? "not dumped" : "not mapped or not readable");
}
