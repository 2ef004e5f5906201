/* Where leaks of known kinds hold most of a suspect, their findings take the place of its own. */
#include "analysis/leaks/leaks.h"

struct explanation {
    node_list members;    /* ascending: the suspect, or the objects of a group */
    uint64_t bytes, most; /* that all leaks hold, and that the finding's does */
    struct finding *finding;
    bool lies_within; /* that leak, so its summary has more to tell */
    bool is_harmless;
};

bool begin_explaining(struct leak_search *search) {
    const struct dominator_tree *tree = search->tree;
    const struct retention_report *report = search->retention->report;
    search->explanations = calloc(report->suspects.count + 1, sizeof *search->explanations);
    for (size_t i = 0; search->explanations && i < report->suspects.count; i++) {
        uint32_t node = report->suspects.items[i].node, parent = tree->dominators[node];
        bool is_group = report->suspects.items[i].instances > 1;
        for (uint32_t at = is_group ? parent + 1 : node;
             at < node_end(tree, is_group ? parent : node); at = node_end(tree, at))
            if (node_class(tree, at) == node_class(tree, node) &&
                node_retained(tree, at) <= node_retained(tree, node) &&
                !ARRAY_APPEND(&search->explanations[i].members, &at, 1))
                return false;
    }
    return search->explanations;
}

/* The index of the first that lies beyond `node`. */
static size_t first_after(const node_list *list, uint32_t node) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle] <= node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct overlap {
    uint64_t above, beneath; /* bytes, by where the leak's nodes lie */
};

static struct overlap overlap_of(const struct dominator_tree *tree, const node_list *members,
                                 const struct leak_group *group) {
    struct overlap overlap = {0};
    for (size_t i = 0; i < group->nodes.count; i++) {
        uint32_t node = group->nodes.items[i];
        size_t next = first_after(members, node);
        if (next && node_dominates(tree, members->items[next - 1], node))
            overlap.beneath += node_retained(tree, node);
        for (; next < members->count && node_dominates(tree, node, members->items[next]); next++)
            overlap.above += node_retained(tree, members->items[next]);
    }
    return overlap;
}

static uint64_t bytes_of(struct overlap overlap, const struct leak_group *group) {
    return overlap.above + overlap.beneath + (overlap.beneath ? group->overhead : 0);
}

bool explains_suspect(const struct leak_search *search, const struct leak_group *group) {
    const struct retention_report *report = search->retention->report;
    for (size_t i = 0; i < report->suspects.count; i++) {
        struct overlap overlap = overlap_of(search->tree, &search->explanations[i].members, group);
        if (2 * bytes_of(overlap, group) > report->suspects.items[i].retained)
            return true;
    }
    return false;
}

bool add_leak(struct leak_search *search, const struct leak_group *group, struct finding *finding) {
    struct retention *retention = search->retention;
    finding->weight = group->leak.retained;
    if (group->leak.path.thread)
        finding_add_thread(finding, group->leak.path.thread);
    for (size_t i = 0; i < retention->report->suspects.count; i++) {
        struct explanation *explanation = &search->explanations[i];
        struct overlap overlap = overlap_of(search->tree, &explanation->members, group);
        uint64_t bytes = bytes_of(overlap, group);
        explanation->bytes += bytes;
        if (bytes <= explanation->most)
            continue;
        explanation->most = bytes;
        explanation->finding = finding;
        explanation->lies_within = overlap.above > overlap.beneath;
        explanation->is_harmless = group->is_harmless;
    }
    return ARENA_APPEND(retention->arena, &retention->report->leaks, group->leak) ||
           error_no_memory(retention->error);
}

void end_explaining(struct leak_search *search) {
    const struct retention_report *report = search->retention->report;
    for (size_t i = 0; search->explanations && i < report->suspects.count; i++) {
        struct explanation *explanation = &search->explanations[i];
        struct heap_suspect *suspect = &report->suspects.items[i];
        struct finding *finding = explanation->finding;
        free(explanation->members.items);
        if (2 * explanation->bytes <= suspect->retained)
            continue;
        if (explanation->lies_within)
            finding_add_evidence(finding, "within that, %s", suspect->finding->summary);
        if (!explanation->is_harmless)
            finding->severity = MIN(finding->severity, suspect->finding->severity);
        finding_remove(suspect->finding);
        suspect->finding = finding;
        suspect->is_explained = true;
    }
    free(search->explanations);
}
