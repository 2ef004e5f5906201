/* The commands that show the Java heap and the memory map. */
#include "commands/heap/heap_commands.h"

#include "compat/clhsdb/module_table.h"
#include "compat/heap_text.h"

/* The JVM is stopped only if a collection gets in the way. */
static bool read_heap(const struct invocation *call, struct heap_summary *heap) {
    struct inspection *inspection = call->inspection;
    struct view *view = inspection->view;
    struct error error;
    console_watch(NULL, NULL); /* bounds are no objects, and do not go stale */
    bool is_read = heap_summary_read(view, heap, &error);
    if (view->memory.target->can.run &&
        (is_read ? heap->is_in_flux : error.code == ERROR_BAD_DATA)) {
        shell_end_inspection(call->shell, inspection);
        if (!shell_begin_inspection(call->shell, inspection, true))
            return false;
        is_read = heap_summary_read(view, heap, &error);
        shell_end_inspection(call->shell, inspection);
    }
    if (heap->is_in_flux)
        console_warning("a collection is under way, so the figures may not add up");
    return is_read || console_report(&error);
}

static enum status command_universe(const struct invocation *call) {
    struct heap_summary heap;
    if (!read_heap(call, &heap))
        return STATUS_FAILED;
    write_universe(console_out(), &heap);
    return STATUS_OK;
}

static enum status command_g1regiondetails(const struct invocation *call) {
    struct heap_summary heap;
    if (!read_heap(call, &heap))
        return STATUS_FAILED;
    if (heap.kind == HEAP_G1)
        write_g1_regions(console_out(), &heap);
    else
        write_line(console_out(), "This command is valid only for G1GC.");
    return status_of(heap.kind == HEAP_G1);
}

enum status print_heap_report(const struct invocation *call) {
    struct heap_settings settings;
    struct heap_summary heap;
    struct error error;
    if (!read_heap(call, &heap))
        return STATUS_FAILED;
    if (!heap_settings_read(call->inspection->view, &settings, &error))
        return status_of(console_report(&error));
    write_heap_report(console_out(), &heap, &settings);
    return STATUS_OK;
}

enum status command_pmap(const struct invocation *call) {
    write_module_table(console_out(), call->inspection->modules);
    return STATUS_OK;
}

const struct command UNIVERSE_COMMAND = {
    .name = "universe",
    .offered = AT_PROMPT,
    .summary = "the collector, and the bounds and use of the heap's spaces",
    .examples = "universe\n",
    .need = NEEDS_READING,
    .legacy = command_universe,
};

const struct command G1REGIONDETAILS_COMMAND = {
    .name = "g1regiondetails",
    .offered = AT_PROMPT,
    .summary = "the bottom, top, end and type of each of G1's regions",
    .examples = "g1regiondetails > regions.txt\n",
    .need = NEEDS_READING,
    .legacy = command_g1regiondetails,
};

const struct command PMAP_COMMAND = {
    .name = "pmap",
    .offered = AT_PROMPT,
    .summary = "where the program and each library are loaded",
    .examples = "pmap\n",
    .need = NEEDS_READING,
    .legacy = command_pmap,
};
