/* What threads hold through their maps of ThreadLocals. */
#include "analysis/leaks/leaks.h"
#include "base/quantity.h"
#include "base/writer.h"

#define LEAST_NOTED MIB
#define NOTED_PART 20
#define ALARMING_KEYS 1000
#define ALARMING_STALE_ENTRIES 10000
#define ALARMING_STALE_BYTES (8 * MIB)

static const struct field_name VALUE = {"java/lang/ThreadLocal$ThreadLocalMap$Entry", "value"};

const char *thread_local_owner(struct leak_search *search, uint32_t key) {
    return key && node_strength(search->tree, key) <= WEAKEST_ALIVE
               ? owner_of(search->retention, key)
               : NULL;
}

struct entry_search {
    struct leak_search *search;
    struct leak_groups groups;
    struct address_map owners; /* by the nodes of keys */
};

static bool add_entry(struct entry_search *entries, uint32_t entry) {
    struct leak_search *search = entries->search;
    const struct dominator_tree *tree = search->tree;
    uint32_t key = node_in(search, entry, &REFERENT), value = node_in(search, entry, &VALUE);
    const char *known = address_map_get(&entries->owners, key),
               *owner = known ?: thread_local_owner(search, key);
    struct leak_group *group =
        group_named(&entries->groups, owner, value ? node_class(tree, value)->name : NULL);
    if (!group || (owner && !known && !address_map_put(&entries->owners, key, owner)))
        return error_no_memory(search->retention->error);
    group->leak.count++;
    group->keys += owner && !known;
    /* The entries of one map follow each other. */
    group->leak.threads += tree->dominators[entry] != group->last_table;
    group->last_table = tree->dominators[entry];
    if (!group->example || node_retained(tree, entry) > node_retained(tree, group->example))
        group->example = entry;
    return group_add(search, group, entry);
}

static enum severity severity_of(const struct leak_search *search, const struct leak_group *group) {
    const struct heap_leak *leak = &group->leak;
    bool is_alarming = leak->holder ? group->keys >= ALARMING_KEYS
                                    : leak->count >= ALARMING_STALE_ENTRIES ||
                                          leak->retained >= ALARMING_STALE_BYTES;
    return is_alarming ? SEVERITY_SUSPECT : severity_of_size(search->retention, leak->retained);
}

static struct finding *add_finding(struct leak_search *search, struct leak_group *group) {
    struct retention *retention = search->retention;
    struct heap_leak *leak = &group->leak;
    struct findings *findings = &retention->report->findings;
    enum severity severity = severity_of(search, group);
    const char *held = arena_printf(
        retention->arena, "%s %s in %s %s, which %s %s", spell_count(leak->count).text,
        leak->class_name, spell_count(leak->threads).text,
        plural(leak->threads, "thread", "threads"), plural(leak->count, "retains", "retain"),
        share_phrase(retention, leak->retained));
    struct finding *finding;
    if (!leak->holder) {
        leak->kind = "stale_thread_locals";
        finding = finding_add(findings, FINDING_HEAP_SUSPECT, severity,
                              "stale entries, whose ThreadLocal is gone, hold %s", held);
        finding->next =
            "A thread drops such an entry only by chance, as it uses other ThreadLocals. "
            "Find where a ThreadLocal for that class is created, and make it static, "
            "or call remove() before dropping it.";
    } else if (group->keys >= ALARMING_KEYS) {
        leak->kind = "unbounded_thread_locals";
        finding = finding_add(findings, FINDING_HEAP_SUSPECT, severity,
                              "%s separate ThreadLocals (%s) hold %s",
                              spell_count(group->keys).text, leak->holder, held);
        finding->next = "Each ThreadLocal adds an entry to every thread that uses it. Make it "
                        "static, or keep the value in a plain field.";
    } else {
        leak->kind = "thread_local";
        finding = finding_add(findings, FINDING_HEAP_SUSPECT, severity,
                              "the ThreadLocal %s holds %s", leak->holder, held);
        finding->next = "A value lasts as long as its thread, and a pool's threads never end. Call "
                        "remove() in a finally block when the work is done.";
    }
    return finding;
}

static bool report_group(struct leak_search *search, struct leak_group *group) {
    struct retention *retention = search->retention;
    struct heap_leak *leak = &group->leak;
    uint32_t value = node_in(search, group->example, &VALUE) ?: group->example;
    leak->class_name = leak->class_name ? source_name(retention, leak->class_name) : "null";
    if (!describe_path(retention, group->example, FROM_NO_LOCAL, &leak->path))
        return false;
    struct finding *finding = add_finding(search, group);
    finding_add_evidence(finding,
                         "the largest value is at " ADDRESS_FORMAT ", and its entry retains %s",
                         shown_address(search->tree, node_address(search->tree, value)),
                         spell_size(node_retained(search->tree, group->example)).text);
    if (leak->path.steps.count)
        finding_add_evidence(finding, "the shortest strong path to that entry is: %s",
                             path_phrase(retention, &leak->path));
    return add_leak(search, group, finding);
}

bool find_thread_locals(struct leak_search *search) {
    const node_list *nodes = &search->nodes[ROLE_LOCAL_ENTRY];
    struct entry_search entries = {.search = search};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < nodes->count; i++)
        succeeded = search_goes_on(search) && add_entry(&entries, nodes->items[i]);
    groups_sort(&entries.groups);
    uint64_t least = MAX(LEAST_NOTED, node_retained(search->tree, 0) / NOTED_PART);
    for (size_t i = 0, shown = 0;
         succeeded && i < entries.groups.all.count && shown < MOST_LEAKS_OF_KIND; i++) {
        struct leak_group *group = entries.groups.all.items[i];
        if (group->leak.retained < least && severity_of(search, group) == SEVERITY_NOTE)
            continue;
        succeeded = report_group(search, group);
        shown++;
    }
    groups_clear(&entries.groups);
    address_map_clear(&entries.owners);
    return succeeded;
}
