#include "stack/debuggee.h"

#include <inttypes.h>

#include "native/sources.h"
#include "native/symbols.h"
#include "stack/classifier.h"
#include "stack/request.h"
#include "target/process.h"

#define DEFAULT_STOP_TIMEOUT_MS 1000

struct debuggee *debuggee_open(const struct debuggee_options *options, struct error *error) {
    struct debuggee *debuggee = calloc(1, sizeof *debuggee);
    if (!debuggee) {
        error_no_memory(error);
        return NULL;
    }
    debuggee->stop_options =
        (struct stop_options){.timeout_ms = options->stop_timeout_ms ?: DEFAULT_STOP_TIMEOUT_MS,
                              .cancel = options->cancel};
    struct target *target = debuggee->target =
        options->core.path ? core_open(&options->core, &debuggee->warnings, error)
                           : process_open(options->pid, error);
    debuggee->opened_us = monotonic_us();
    modules_init(&debuggee->modules, target, &debuggee->warnings);
    if (!target || !(modules_update(&debuggee->modules) || error_no_memory(error)) ||
        !jvm_init(&debuggee->jvm, &debuggee->modules, error)) {
        if (target)
            target->operations->check_alive(target, error);
        debuggee_close(debuggee);
        return NULL;
    }
    debuggee->walker.sites = (struct sites){.jvm = &debuggee->jvm,
                                            .modules = &debuggee->modules,
                                            .all_native_lines = options->native_lines};
    if (options->native_lines)
        modules_load_sources(&debuggee->modules);
    debuggee->summary = (struct jvm_summary){target->pid, debuggee->jvm.layout.version,
                                             target->arch->name, &debuggee->jvm.layout};
    return debuggee;
}

void debuggee_close(struct debuggee *debuggee) {
    if (!debuggee)
        return;
    target_destroy(debuggee->target);
    walker_reset(&debuggee->walker);
    snapshot_clear(&debuggee->snapshot);
    kernel_stacks_clear(&debuggee->kernel_stacks);
    jvm_deinit(&debuggee->jvm);
    modules_deinit(&debuggee->modules);
    warnings_clear(&debuggee->warnings);
    free(debuggee);
}

const struct jvm_summary *debuggee_summary(const struct debuggee *debuggee) {
    return &debuggee->summary;
}

struct layout *debuggee_layout(struct debuggee *debuggee) {
    return &debuggee->jvm.layout;
}

const char *debuggee_take_warning(struct debuggee *debuggee) {
    return warnings_take(&debuggee->warnings);
}

void debuggee_release(struct debuggee *debuggee) {
    debuggee->target->operations->resume(debuggee->target);
    debuggee->held = false;
}

bool debuggee_is_held(const struct debuggee *debuggee) {
    return debuggee->held;
}

struct question {
    uint64_t address;
    size_t position;
};

struct classification {
    const struct question *questions; /* by address, which keeps the caches warm */
    size_t count;
    struct location *locations;
};

/* A blob that is being written looks damaged. */
static bool is_in_flux(const struct jvm *jvm, const struct location *location) {
    return location->kind == LOCATION_UNKNOWN && code_cache_contains(jvm, location->address);
}

/* Threads are no doubt, but the new stop has replaced their records. */
static bool must_be_redone(const struct jvm *jvm, const struct location *location) {
    return location->thread || is_in_flux(jvm, location) ||
           (location->blob && ((const struct blob *)location->blob)->is_stale);
}

/* A retry holds the JVM, so it answers only what is in doubt. */
static bool decode_addresses(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                             bool *worth_retrying, struct error *error) {
    struct classification *job = context;
    struct classifier classifier;
    bool is_retry = job->locations != NULL;
    if (!is_retry)
        job->locations = arena_array(&debuggee->jvm.arena, job->count, sizeof *job->locations);
    if (!job->locations ||
        !classifier_init(&classifier, &debuggee->walker.sites, &debuggee->snapshot, threads))
        return error_no_memory(error);
    const struct location *previous = NULL;
    for (size_t i = 0; i < job->count; i++) {
        if (!check_not_cancelled(debuggee, error))
            return false;
        uint64_t address = job->questions[i].address;
        struct location *location = &job->locations[job->questions[i].position];
        if (is_retry && !must_be_redone(&debuggee->jvm, location))
            continue;
        bool is_repeated = previous && address == (previous->address | previous->signature);
        *location = is_repeated ? *previous : classify(&classifier, address);
        *worth_retrying |= is_in_flux(&debuggee->jvm, location);
        previous = location;
    }
    return true;
}

const struct location *debuggee_classify(struct debuggee *debuggee, const uint64_t *addresses,
                                         size_t count, struct error *error) {
    AUTO_FREE struct question *questions = calloc(count + 1, sizeof *questions);
    if (!questions) {
        error_no_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        questions[i] = (struct question){addresses[i], i};
    sort_by_address(questions, count, sizeof *questions);
    struct classification job = {questions, count, NULL};
    struct decoder decoder = {.amends = true, .decode = decode_addresses, .context = &job};
    return run_request(debuggee, &decoder, error) ? job.locations : NULL;
}

bool debuggee_read(struct debuggee *debuggee, uint64_t address, void *buffer, size_t size,
                   struct error *error) {
    struct target *target = debuggee->target;
    struct span span = target_read_span(target, address, buffer, size);
    if (span.done == size)
        return true;
    bool not_dumped = !target->is_live && target_mapping_at(target, address + span.done);
    return target->operations->check_alive(target, error) &&
           error_set(error, ERROR_BAD_DATA, "cannot read memory at 0x%016" PRIx64 ": %s",
                     address + span.done, not_dumped ? "not dumped" : "not mapped or not readable");
}

/* libjvm comes first, since that is what people mean. */
static uint64_t search_modules(struct debuggee *debuggee, const char *name,
                               uint64_t (*find)(struct module *, const char *)) {
    uint64_t address = debuggee->jvm.libjvm ? find(debuggee->jvm.libjvm, name) : 0;
    for (size_t i = 0; !address && i < debuggee->modules.loaded.count; i++)
        if (debuggee->modules.loaded.items[i].module != debuggee->jvm.libjvm)
            address = find(debuggee->modules.loaded.items[i].module, name);
    return address;
}

bool debuggee_find_symbol(struct debuggee *debuggee, const char *name, struct symbol_address *found,
                          struct error *error) {
    if (!update_modules(debuggee, error))
        return false;
    uint64_t address = layout_flag_address(&debuggee->jvm.layout, name);
    if (!address)
        address = search_modules(debuggee, name, module_find_symbol);
    if (!address)
        address = search_modules(debuggee, name, module_find_demangled);
    const struct module *module = modules_at(&debuggee->modules, address);
    if (!module)
        return error_set(error, ERROR_NOT_FOUND, "no symbol is named %s", name);
    *found = (struct symbol_address){address, module->path, address - module->bias};
    return true;
}
