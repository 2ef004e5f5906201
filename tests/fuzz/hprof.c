/* The input is an HPROF file. It is read as far as the report of `heap`. */
#include "analysis/retention/retention_report.h"
#include "fuzz.h"
#include "graph/hprof/hprof_graph.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct warnings warnings = {0};
    struct hprof_request request = {data, size, "input", .allowance = UINT64_MAX, &warnings};
    struct error error = {0};
    struct object_graph *graph = hprof_graph_open(&request, &error);
    assert(graph || *error.message);
    if (graph) {
        struct dominator_tree *tree = dominator_tree_build(graph, UINT64_MAX, &error);
        struct retention_report report = {.top = DEFAULT_TOP};
        assert(tree && report_retention(tree, &report, &error));
        arena_clear(&report.arena);
        dominator_tree_destroy(tree);
    }
    hprof_graph_close(graph);
    warnings_clear(&warnings);
    return 0;
}
