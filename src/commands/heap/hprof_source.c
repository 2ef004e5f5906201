#include "commands/heap/hprof_source.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/input/seekable.h"
#include "commands/io/signals.h"
#include "formats/hprof/reader.h"
#include "graph/hprof/hprof_graph.h"
#include "target/cgroup.h"

bool take_hprof(struct invocation *call, const struct command_option *option, const char *text) {
    (void)option;
    if (call->targets.heap_dump)
        return console_error("give only one target");
    call->targets.heap_dump = text;
    return true;
}

/* A pipe cannot be read twice. The reader of cores then says which option to use. */
void recognise_hprof(struct invocation *call) {
    const char *path = call->targets.list.count ? call->targets.list.items[0].core.path : NULL;
    struct stat status;
    if (!path || names_standard_input(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    struct error error;
    AUTO_INPUT_STREAM struct input_stream *stream =
        input_stream_open(path, (struct input_watch){0}, &error);
    const uint8_t *bytes;
    size_t size;
    if (stream && input_stream_next(stream, &bytes, &size, &error) &&
        hprof_has_magic(bytes, size)) {
        call->targets.heap_dump = path;
        call->targets.list.count = 0;
    }
}

static uint64_t most_to_unpack(const uint8_t *first, size_t size) {
    return hprof_has_magic(first, size) ? UINT64_MAX : KIB;
}

static const char *describe_layout(struct arena *arena, struct object_layout layout) {
    return arena_printf(arena,
                        "HPROF records no sizes. These take headers of %u bytes (%u in arrays), "
                        "references of %u and an alignment of %u, %s.",
                        layout.header, layout.array_header, layout.reference, layout.alignment,
                        layout.is_inferred ? "which the addresses of the objects show"
                                           : "which are usual; the file's ids do not tell");
}

static bool analyse_bytes(struct invocation *call, const struct hprof_request *request,
                          tree_analysis *analyse, struct retention_report *report) {
    struct object_graph *graph = hprof_graph_open(request, call->error);
    struct dominator_tree *tree =
        graph ? dominator_tree_build(graph, spare_memory(), call->error) : NULL;
    bool succeeded = tree;
    if (tree) {
        report->source = arena_string(&report->arena, request->name);
        report->layout = hprof_graph_layout(graph);
        report->assumption = describe_layout(&report->arena, report->layout);
        succeeded = analyse(call, tree, report, call->error);
        report->coverage = graph->coverage;
    }
    dominator_tree_destroy(tree);
    hprof_graph_close(graph);
    return succeeded;
}

bool analyse_hprof(struct invocation *call, tree_analysis *analyse,
                   struct retention_report *report) {
    struct input_watch watch = {signals_cancel_flag(), console_progress_in_bytes};
    struct seekable_input input;
    struct warnings warnings = {0};
    console_delay_progress();
    bool succeeded = seekable_input_open(&input, call->targets.heap_dump, watch, most_to_unpack,
                                         spare_memory(), call->error);
    AUTO_CLOSE int fd = input.fd;
    void *bytes =
        succeeded && input.size ? mmap(NULL, input.size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (input.damage.code)
        warnings_add(&warnings, "%s", input.damage.message);
    if (bytes == MAP_FAILED)
        succeeded =
            error_set(call->error, ERROR_SYSTEM, "cannot map %s: %s", input.name, strerror(errno));
    struct hprof_request request = {bytes, input.size,     input.name,
                                    watch, spare_memory(), &warnings};
    succeeded = succeeded && analyse_bytes(call, &request, analyse, report);
    if (bytes && bytes != MAP_FAILED)
        munmap(bytes, input.size);
    /* Its checksum comes last, so the bytes before may be wrong although they can be read. */
    if (input.damage.code && coverage_is_whole(&report->coverage))
        report->coverage.missing_roots = "some of the compressed file";
    console_progress(NULL);
    for (const char *warning; (warning = warnings_take(&warnings));)
        console_warning("%s", warning);
    warnings_clear(&warnings);
    return succeeded;
}
