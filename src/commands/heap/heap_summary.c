/* The commands that show the Java heap's spaces and the memory map. */
#include "commands/heap/heap_walk_commands.h"
#include "compat/clhsdb/module_table.h"
#include "compat/heap_text.h"
#include "render/json/heap_json.h"

/* The JVM is stopped only if a collection gets in the way. */
static bool read_heap(struct invocation *call, void *result) {
    struct heap_summary *heap = result;
    struct inspection *inspection = call->inspection;
    console_watch(NULL, NULL); /* bounds are no objects, and do not go stale */
    bool is_read = heap_summary_read(inspection->view, heap, call->error);
    if (!inspection->view->memory.target->can.run ||
        !(is_read ? heap->is_in_flux : call->error->code == ERROR_BAD_DATA))
        return is_read;
    call->error->code = ERROR_NONE;
    shell_end_inspection(call->shell, inspection);
    is_read = shell_begin_inspection(call->shell, inspection, true) &&
              heap_summary_read(inspection->view, heap, call->error);
    shell_end_inspection(call->shell, inspection);
    return is_read;
}

static bool warn_of_collection(struct invocation *call, const void *result) {
    (void)call;
    if (((const struct heap_summary *)result)->is_in_flux)
        console_warning("a collection is under way, so the figures may not add up");
    return true;
}

const struct command UNIVERSE_COMMAND = {
    .name = "universe",
    .offered = AT_PROMPT,
    .summary = "the collector, and the bounds and use of the heap's spaces",
    .examples = "universe\n",
    .need = NEEDS_READING,
    .run = read_heap,
    .result_size = sizeof(struct heap_summary),
    .render = {[FORMAT_TEXT] = render_universe_text, [FORMAT_JSON] = render_universe_json},
    .conclude = warn_of_collection,
};

static bool read_g1_regions(struct invocation *call, void *result) {
    if (!read_heap(call, result))
        return false;
    if (((struct heap_summary *)result)->kind == HEAP_G1)
        return true;
    /* Scripts for jhsdb look for its refusal among the results. */
    call->status = STATUS_FAILED;
    return call->format == FORMAT_TEXT ||
           error_set(call->error, ERROR_UNSUPPORTED, "this JVM's collector is not G1");
}

const struct command G1REGIONDETAILS_COMMAND = {
    .name = "g1regiondetails",
    .offered = AT_PROMPT,
    .summary = "the bottom, top, end and type of each of G1's regions",
    .examples = "g1regiondetails > regions.txt\n",
    .need = NEEDS_READING,
    .run = read_g1_regions,
    .result_size = sizeof(struct heap_summary),
    .render = {[FORMAT_TEXT] = render_g1_regions_text, [FORMAT_JSON] = render_g1_regions_json},
    .conclude = warn_of_collection,
};

static bool read_heap_report(struct invocation *call, void *result) {
    struct heap_report *report = result;
    return read_heap(call, &report->summary) &&
           heap_settings_read(call->inspection->view, &report->settings, call->error);
}

const struct command HEAP_REPORT_STEP = {
    .need = NEEDS_READING,
    .run = read_heap_report,
    .result_size = sizeof(struct heap_report),
    .render = {[FORMAT_TEXT] = render_heap_report_text, [FORMAT_JSON] = render_heap_report_json},
    .conclude = warn_of_collection,
};

static bool list_modules(struct invocation *call, void *result) {
    *(const struct modules **)result = call->inspection->modules;
    return true;
}

const struct command PMAP_COMMAND = {
    .name = "pmap",
    .offered = AT_PROMPT,
    .summary = "where the program and each library are loaded",
    .examples = "pmap\n",
    .need = NEEDS_READING,
    .run = list_modules,
    .result_size = sizeof(struct modules *),
    .render = {[FORMAT_TEXT] = render_modules_text, [FORMAT_JSON] = render_modules_json},
};
