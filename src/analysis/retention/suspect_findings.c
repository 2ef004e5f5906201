#include "analysis/retention/retention.h"
#include "base/quantity.h"
#include "base/writer.h"

#define LEAST_ALARMING (8 * MIB)
#define ALARMING_ANYWAY (64 * MIB)
#define MOST_CLASSES 3
#define MOST_OWNERS 4

const char *share_phrase(struct retention *retention, uint64_t bytes) {
    uint64_t whole = MAX(node_retained(retention->tree, 0), 1);
    return arena_printf(retention->arena, "%s (%" PRIu64 "%%)", spell_size(bytes).text,
                        (bytes * 100 + whole / 2) / whole);
}

enum severity severity_of_size(const struct retention *retention, uint64_t bytes) {
    uint64_t whole = node_retained(retention->tree, 0);
    return (bytes >= LEAST_ALARMING && bytes >= whole / 4) ||
                   (bytes >= ALARMING_ANYWAY && bytes >= whole / 10)
               ? SEVERITY_SUSPECT
               : SEVERITY_NOTE;
}

/* `a ConcurrentHashMap of 2,000,000 com.acme.Cart` */
static const char *object_phrase(struct retention *retention, const struct heap_suspect *suspect) {
    struct arena *arena = retention->arena;
    const struct class_share *contents = &suspect->contents;
    const char *name = starts_with(suspect->class_name, "java.")
                           ? strrchr(suspect->class_name, '.') + 1
                           : suspect->class_name;
    if (suspect->is_chain)
        return arena_printf(arena, "the first of %s linked %s", spell_count(contents->objects).text,
                            suspect->class_name);
    const char *text = arena_printf(arena, "%s %s", strchr("AEIOaeio", *name) ? "an" : "a", name);
    if (!contents->class_name)
        return text;
    return arena_printf(
        arena, "%s %s %s %s", text,
        starts_with(suspect->class_name, "java.util.") || ends_with(name, "[]") ? "of" : "with",
        spell_count(contents->objects).text, contents->class_name);
}

static bool add_classes(struct retention *retention, const struct heap_suspect *suspect) {
    struct class_row *rows = NULL;
    size_t count = 0;
    const char *text = "";
    if (!list_classes(retention, suspect->node, &rows, &count))
        return false;
    for (size_t shown = 0; shown < MIN(count, MOST_CLASSES); shown++) {
        struct class_row *largest = rows;
        for (size_t i = 1; i < count; i++)
            largest = rows[i].shallow > largest->shallow ? &rows[i] : largest;
        text = arena_printf(retention->arena, "%s%s%s %s (%s)", text, shown ? ", " : "",
                            spell_count(largest->instances).text, largest->name,
                            spell_size(largest->shallow).text);
        largest->shallow = 0;
    }
    if (count > 1)
        finding_add_evidence(suspect->finding, "%s retains %s objects, above all %s",
                             suspect->instances > 1 ? "the largest" : "it",
                             spell_count(retention->tree->spans[suspect->node]).text, text);
    return true;
}

static bool add_paths(struct retention *retention, const struct heap_suspect *suspect) {
    struct heap_path other = {0};
    finding_add_evidence(suspect->finding,
                         "%s is at " ADDRESS_FORMAT ", and its shortest %spath %sis: %s",
                         suspect->instances > 1 ? "the largest" : "it", suspect->address,
                         suspect->strength ? "" : "strong ",
                         suspect->shorter.steps.count ? "from a static field " : "",
                         path_phrase(retention, &suspect->path));
    if (suspect->shorter.steps.count)
        finding_add_evidence(suspect->finding, "a thread holds it too: %s",
                             path_phrase(retention, &suspect->shorter));
    if (!suspect->path.thread)
        return true;
    finding_add_thread(suspect->finding, suspect->path.thread);
    if (!starts_with(suspect->path.steps.items[0], "thread") &&
        !describe_path(retention, suspect->node, FROM_NO_LOCAL, &other))
        return false;
    if (other.steps.count)
        finding_add_evidence(suspect->finding, "without that local, it would still be held: %s",
                             path_phrase(retention, &other));
    return true;
}

/* Each must let go of an object before it is freed. */
static void add_holders(struct retention *retention, const struct heap_suspect *suspect) {
    const char *owners[MOST_OWNERS], *text = "";
    size_t count = list_owners(retention, suspect->node, owners, MOST_OWNERS);
    for (size_t i = 0; i < count; i++)
        text = arena_printf(retention->arena, "%s%s%s%s", text, i ? ", and " : "",
                            starts_with(owners[i], "in ") ? "" : "by ", owners[i]);
    if (count > 1)
        finding_add_evidence(suspect->finding, "that one is held %s", text);
}

/* What a thread retains is in its frames or its fields. */
static bool add_part_of_thread(struct retention *retention, const struct heap_suspect *suspect) {
    const struct dominator_tree *tree = retention->tree;
    uint32_t part = largest_child(tree, suspect->node);
    struct heap_path path;
    if (!part || node_retained(tree, part) < node_retained(tree, suspect->node) / 2)
        return true;
    if (!describe_path(retention, part, FROM_ANYWHERE, &path))
        return false;
    finding_add_evidence(suspect->finding, "%s of that thread's are in one %s: %s",
                         spell_size(node_retained(tree, part)).text,
                         source_name(retention, node_class(tree, part)->name),
                         path_phrase(retention, &path));
    return true;
}

static bool is_mostly_weak(const struct heap_suspect *suspect) {
    return suspect->weakly_held > suspect->retained / 2;
}

static const char *advice_for(struct retention *retention, const struct heap_suspect *suspect) {
    if (suspect->strength)
        return "The collector frees this before memory runs out, so it is no leak. If it is a "
               "cache, a limit on its size would spare collections.";
    if (is_mostly_weak(suspect))
        return "The collector frees that part before memory runs out, but not the references "
               "themselves. See that the cleared ones are removed.";
    if (suspect->instances > 1)
        return "No single object holds these, so they are in several collections or threads. "
               "Follow that path, and see what should remove them.";
    return arena_printf(retention->arena,
                        "See what adds to it and what should remove from it. To tell a leak from a "
                        "cache, run heap again "
                        "later with --baseline. At the prompt, retained " ADDRESS_FORMAT
                        " shows more.",
                        suspect->address);
}

bool report_suspects(struct retention *retention) {
    struct retention_report *report = retention->report;
    for (struct heap_suspect *suspect = report->suspects.items;
         suspect && suspect < report->suspects.items + report->suspects.count; suspect++) {
        enum severity severity =
            suspect->strength
                ? SEVERITY_NOTE
                : severity_of_size(retention, suspect->retained - suspect->weakly_held);
        const char *place = suspect->path.expression ?: "an unknown root",
                   *share = share_phrase(retention, suspect->retained);
        const char *weakness =
            suspect->strength ? arena_printf(retention->arena, ", but only by %s references",
                                             strength_name(suspect->strength))
            : is_mostly_weak(suspect)
                ? arena_printf(retention->arena,
                               ", but %s of that only by soft or weaker references",
                               spell_size(suspect->weakly_held).text)
                : "";
        suspect->finding = suspect->instances > 1
                               ? finding_add(&report->findings, FINDING_HEAP_SUSPECT, severity,
                                             "%s %s together retain %s; one is held by %s%s",
                                             spell_count(suspect->instances).text,
                                             suspect->class_name, share, place, weakness)
                               : finding_add(&report->findings, FINDING_HEAP_SUSPECT, severity,
                                             "%s, %s, retains %s%s", place,
                                             object_phrase(retention, suspect), share, weakness);
        suspect->finding->next = advice_for(retention, suspect);
        suspect->finding->weight = suspect->retained;
        if (!add_paths(retention, suspect) || !add_classes(retention, suspect))
            return false;
        if (node_extends(retention->tree, suspect->node, "java/lang/Thread")) {
            if (!add_part_of_thread(retention, suspect))
                return false;
        } else if (suspect->instances > 1) {
            add_holders(retention, suspect);
        }
    }
    return true;
}

void report_unreachable(struct retention *retention) {
    struct retention_report *report = retention->report;
    uint64_t garbage = report->by_strength[STRENGTH_NONE].bytes;
    if (garbage < LEAST_ALARMING || garbage < report->reachable.bytes)
        return;
    struct finding *finding =
        finding_add(&report->findings, FINDING_HEAP_SUSPECT, SEVERITY_NOTE,
                    "most of the used heap, %s, is garbage", spell_size(garbage).text);
    finding_add_evidence(finding, "nothing leads to %s objects",
                         spell_count(report->by_strength[STRENGTH_NONE].objects).text);
    finding->next = "A collection frees that, so it is no leak.";
}
