#include "analysis/retention/retention.h"
#include "base/writer.h"

/* The tree shows whatever retains this part of its top. */
#define SMALLEST_SHOWN_PART 1000
#define MOST_HOLDERS 12

static bool expand_node(struct retention *retention, uint32_t node, struct dominator_entry *entry) {
    *entry = entry_of(retention, node, node ? retention->tree->dominators[node] : 0);
    return expand_entry(retention, node, entry->retained / SMALLEST_SHOWN_PART, entry);
}

bool report_retention(struct dominator_tree *tree, struct retention_report *report,
                      struct error *error) {
    struct retention retention = {tree, .arena = &report->arena, .error = error, .top = report->top,
                                  .report = report};
    report->findings.arena = &report->arena;
    report->reachable = (struct heap_amount){tree->count - 1, node_retained(tree, 0)};
    memcpy(report->by_strength, tree->by_strength, sizeof report->by_strength);
    bool succeeded = retention_begin(&retention) && expand_node(&retention, 0, &report->roots) &&
                     list_classes(&retention, 0, &report->classes.items, &report->classes.count) &&
                     list_loaders(&retention) && find_suspects(&retention) &&
                     report_suspects(&retention) && report_leaks(&retention) &&
                     report_waste(&retention);
    succeeded = succeeded && list_stable_paths(&retention) &&
                (!report->growth.baseline || report_growth(&retention));
    if (succeeded)
        report_unreachable(&retention);
    findings_rank(&report->findings);
    retention_end(&retention);
    return succeeded && (!report->findings.out_of_memory || error_no_memory(error));
}

static bool describe_node(struct retention *retention, uint32_t node,
                          struct retained_report *report) {
    const struct dominator_tree *tree = retention->tree;
    report->strength = node_strength(tree, node);
    for (uint32_t at = tree->dominators[node]; at && report->holders.count < MOST_HOLDERS;
         at = tree->dominators[at])
        if (!ARENA_APPEND(retention->arena, &report->holders,
                          entry_of(retention, at, tree->dominators[at])))
            return error_no_memory(retention->error);
    return describe_path(retention, node, FROM_ANYWHERE, &report->path) &&
           list_classes(retention, node, &report->classes.items, &report->classes.count);
}

bool report_retained(struct dominator_tree *tree, uint64_t address, struct retained_report *report,
                     struct error *error) {
    struct retention retention = {tree, .arena = &report->arena, .error = error,
                                  .top = report->top};
    struct graph_object object;
    uint32_t node = node_at(tree, address);
    report->heap_bytes = node_retained(tree, 0);
    report->is_garbage = address && !node;
    if (!report->is_garbage) {
        bool succeeded = retention_begin(&retention) &&
                         expand_node(&retention, node, &report->entry) &&
                         (!node || describe_node(&retention, node, report));
        retention_end(&retention);
        return succeeded;
    }
    if (rank_of_address(&tree->index, address) == NO_RANK ||
        !tree->graph->operations->read_object(tree->graph, address, &object))
        return error_set(error, ERROR_NOT_FOUND, "no %sobject begins at " ADDRESS_FORMAT,
                         tree->graph->coverage.is_reachable_only ? "reachable " : "", address);
    report->entry = (struct dominator_entry){source_name(&retention, object.class->name),
                                             .address = address, .shallow = object.size};
    return true;
}
