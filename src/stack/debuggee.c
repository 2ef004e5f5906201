/* Runs each request as: prepare, stop, capture, resume, decode, and check that nothing moved. */
#include "stack/debuggee.h"

#include <inttypes.h>

#include "native/sources.h"
#include "native/symbols.h"
#include "stack/classifier.h"
#include "stack/crash.h"
#include "stack/thread_list.h"
#include "stack/walker.h"
#include "target/process.h"

#define DEFAULT_STOP_TIMEOUT_MS 1000
#define MAX_STOPS 3

struct debuggee {
    struct target *target;
    struct stop_options stop_options;
    struct warnings warnings;
    struct modules modules;
    struct jvm jvm;
    struct snapshot snapshot;
    struct walker walker;
    struct jvm_summary summary;
    bool held;
    uint64_t pause_us; /* of the current request */
    struct dump dump;
    struct crash crash;
    struct thread_stack crashed_thread;
};

/* What a request does with a snapshot. */
struct decoder {
    bool needs_stacks;
    /* Sets `worth_retrying` if another stop might give a better result. */
    bool (*decode)(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                   bool *worth_retrying, struct error *error);
    void *context;
};

struct debuggee *debuggee_open(const struct debuggee_options *options, struct error *error) {
    struct debuggee *debuggee = calloc(1, sizeof *debuggee);
    if (!debuggee) {
        error_no_memory(error);
        return NULL;
    }
    debuggee->stop_options =
        (struct stop_options){options->stop_timeout_ms ?: DEFAULT_STOP_TIMEOUT_MS, options->cancel};
    struct target *target = debuggee->target =
        options->core.path ? core_open(&options->core, &debuggee->warnings, error)
                           : process_open(options->pid, error);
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
    debuggee->summary =
        (struct jvm_summary){target->pid, debuggee->jvm.layout.version, target->arch->name};
    return debuggee;
}

void debuggee_close(struct debuggee *debuggee) {
    if (!debuggee)
        return;
    target_destroy(debuggee->target);
    walker_reset(&debuggee->walker);
    snapshot_clear(&debuggee->snapshot);
    jvm_deinit(&debuggee->jvm);
    modules_deinit(&debuggee->modules);
    warnings_clear(&debuggee->warnings);
    free(debuggee);
}

const struct jvm_summary *debuggee_summary(const struct debuggee *debuggee) {
    return &debuggee->summary;
}

const char *debuggee_take_warning(struct debuggee *debuggee) {
    return warnings_take(&debuggee->warnings);
}

static bool stop(struct debuggee *debuggee, struct error *error) {
    struct target *target = debuggee->target;
    if (!target->operations->stop(target, &debuggee->stop_options, error))
        return false;
    for (size_t i = 0; target->is_live && i < target->threads.count; i++)
        if (!target->threads.items[i].stopped)
            warnings_add(&debuggee->warnings,
                         "thread %d did not stop within %u ms, as it is blocked in the kernel: its "
                         "stack is read as it stands",
                         target->threads.items[i].id, debuggee->stop_options.timeout_ms);
    return true;
}

/* A slow or hung file system must delay only us. */
static void open_files_before_hold(struct debuggee *debuggee) {
    for (size_t i = 0; debuggee->target->is_live && i < debuggee->modules.loaded.count; i++)
        module_index_symbols(debuggee->modules.loaded.items[i].module);
}

bool debuggee_hold(struct debuggee *debuggee, struct error *error) {
    if (!debuggee->held)
        open_files_before_hold(debuggee);
    debuggee->held = debuggee->held || stop(debuggee, error);
    return debuggee->held;
}

void debuggee_release(struct debuggee *debuggee) {
    debuggee->target->operations->resume(debuggee->target);
    debuggee->held = false;
}

bool debuggee_is_held(const struct debuggee *debuggee) {
    return debuggee->held;
}

static bool update_modules(struct debuggee *debuggee, struct error *error) {
    struct target *target = debuggee->target;
    unsigned generation = debuggee->modules.generation;
    if (!target->operations->update_mappings(target, error))
        return false;
    if (!modules_update(&debuggee->modules))
        return error_no_memory(error);
    if (target->is_live &&
        modules_at(&debuggee->modules, debuggee->jvm.libjvm->range.begin) != debuggee->jvm.libjvm)
        return error_set(error, ERROR_NO_TARGET, "the JVM in process %d has exited", target->pid);
    if (generation != debuggee->modules.generation)
        walker_reset(&debuggee->walker);
    return true;
}

static bool check_not_cancelled(const struct debuggee *debuggee, struct error *error) {
    const volatile sig_atomic_t *cancel = debuggee->stop_options.cancel;
    return !cancel || !*cancel || error_set(error, ERROR_CANCELLED, "cancelled");
}

static void end_brief_stop(struct debuggee *debuggee) {
    struct target *target = debuggee->target;
    if (debuggee->held)
        return;
    target->last_pause_us = 0;
    target->operations->resume(target);
    debuggee->pause_us += target->last_pause_us;
}

static bool attempt(struct debuggee *debuggee, const struct decoder *decoder, bool decode_held,
                    bool *worth_retrying, struct error *error) {
    struct jvm *jvm = &debuggee->jvm;
    struct snapshot *snapshot = &debuggee->snapshot;
    sites_forget_java(&debuggee->walker.sites);
    jvm_refresh(jvm);
    decode_held |= decoder->needs_stacks && !heap_counts_collections(jvm);
    bool copy_stacks = decoder->needs_stacks && !decode_held;
    if (decode_held && !debuggee->held)
        open_files_before_hold(debuggee);
    if (!debuggee->held && debuggee->target->is_live)
        snapshot_prepare(snapshot, jvm, copy_stacks);
    if (!debuggee->held && !stop(debuggee, error))
        return false;
    if (!snapshot_take(snapshot, jvm, copy_stacks))
        return error_no_memory(error);

    decode_held |= copy_stacks && !snapshot->has_copies;
    if (!decode_held)
        end_brief_stop(debuggee);
    debuggee->walker.target_is_still = decode_held;
    struct thread_stack *threads = describe_threads(snapshot, jvm);
    if (!threads)
        return error_no_memory(error);
    if (!decoder->decode(debuggee, threads, decoder->context, worth_retrying, error))
        return false;
    /* Only a doubt is worth waiting again for a thread that does not stop. */
    *worth_retrying &= snapshot->all_stopped;
    if (!decode_held)
        *worth_retrying |= decoder->needs_stacks ? !snapshot_still_valid(snapshot, jvm)
                                                 : !code_cache_unchanged(jvm);
    return true;
}

static bool run_request(struct debuggee *debuggee, const struct decoder *decoder,
                        struct error *error) {
    struct target *target = debuggee->target;
    bool is_still = debuggee->held || !target->is_live;
    /* Being suspended in the middle of a stop would suspend the target too. */
    sigset_t suspending, previous;
    sigemptyset(&suspending);
    sigaddset(&suspending, SIGTSTP);
    sigaddset(&suspending, SIGTTIN);
    sigaddset(&suspending, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &suspending, &previous);

    debuggee->pause_us = 0;
    bool succeeded = true, again = true;
    for (unsigned stops = 0; succeeded && again && stops < (is_still ? 1 : MAX_STOPS); stops++) {
        again = false;
        succeeded = update_modules(debuggee, error) &&
                    attempt(debuggee, decoder, is_still || stops > 0, &again, error);
        end_brief_stop(debuggee);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (succeeded && debuggee->snapshot.java.damaged)
        warnings_add(&debuggee->warnings, "the JVM's list of threads cannot be read in full: some "
                                          "Java threads may be shown as native ones");
    /* If it died meanwhile, reads have failed for that reason alone. */
    return (!again || target->operations->check_alive(target, error)) && succeeded;
}

static bool decode_dump(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                        bool *worth_retrying, struct error *error) {
    const struct dump_request *request = context;
    const struct snapshot *snapshot = &debuggee->snapshot;
    struct walker *walker = &debuggee->walker;
    walker->prefer_libunwind = request->unwinder == UNWINDER_LIBUNWIND;
    walker->frames_left = MAX_FRAMES_IN_DUMP;
    if (!snapshot->threads.count)
        return error_set(error, ERROR_BAD_DATA,
                         "no thread is left in the core: it is truncated or damaged");
    debuggee->dump = (struct dump){.jvm = &debuggee->summary, .threads = threads};
    if (target_crashed(debuggee->target)) {
        debuggee->crashed_thread = threads[0];
        walker_walk(walker, snapshot->threads.items, &debuggee->crashed_thread);
        debuggee->crash = describe_crash(&debuggee->jvm.memory, &debuggee->crashed_thread);
        debuggee->dump.crash = &debuggee->crash;
    }
    size_t count = 0;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        if (!check_not_cancelled(debuggee, error))
            return false;
        const struct java_thread *java = threads[i].java;
        /* A collector that is moving objects can hide a name, and so also a selected thread. */
        *worth_retrying |= java && !java->name && snapshot->heap.collecting;
        if (request->select && !request->select(&threads[i], request->select_context))
            continue;
        threads[count] = threads[i];
        if (!request->threads_only)
            *worth_retrying |= walker_walk(walker, &snapshot->threads.items[i], &threads[count]);
        count++;
    }
    debuggee->dump.thread_count = count;
    return true;
}

const struct dump *debuggee_dump(struct debuggee *debuggee, const struct dump_request *request,
                                 struct error *error) {
    struct dump_request context = *request;
    struct decoder decoder = {!request->threads_only, decode_dump, &context};
    if (request->unwinder == UNWINDER_LIBUNWIND && debuggee->target->arch != arch_host()) {
        error_set(error, ERROR_UNSUPPORTED,
                  "libunwind cannot read an %s core on %s: use --unwinder libdw",
                  debuggee->target->arch->name, arch_host()->name);
        return NULL;
    }
    if (!run_request(debuggee, &decoder, error))
        return NULL;
    debuggee->dump.has_pause = debuggee->target->is_live && !debuggee->held;
    debuggee->dump.pause_us = debuggee->pause_us;
    return &debuggee->dump;
}

struct classification {
    const uint64_t *addresses;
    size_t count;
    struct location *locations;
};

static bool decode_addresses(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                             bool *worth_retrying, struct error *error) {
    struct classification *job = context;
    struct classifier classifier;
    job->locations = arena_array(&debuggee->jvm.arena, job->count, sizeof *job->locations);
    if (!job->locations ||
        !classifier_init(&classifier, &debuggee->walker.sites, &debuggee->snapshot, threads))
        return error_no_memory(error);
    for (size_t i = 0; i < job->count; i++) {
        if (!check_not_cancelled(debuggee, error))
            return false;
        job->locations[i] = classify(&classifier, job->addresses[i]);
        /* A blob that is being written looks damaged. */
        *worth_retrying |= job->locations[i].kind == LOCATION_UNKNOWN &&
                           code_cache_contains(&debuggee->jvm, job->addresses[i]);
    }
    return true;
}

const struct location *debuggee_classify(struct debuggee *debuggee, const uint64_t *addresses,
                                         size_t count, struct error *error) {
    struct classification job = {addresses, count, NULL};
    struct decoder decoder = {false, decode_addresses, &job};
    return run_request(debuggee, &decoder, error) ? job.locations : NULL;
}

bool debuggee_read(struct debuggee *debuggee, uint64_t address, void *buffer, size_t size,
                   struct error *error) {
    struct target *target = debuggee->target;
    struct span span = {address, buffer, size, 0};
    target->operations->read(target, &span, 1);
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
