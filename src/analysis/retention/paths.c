/* A path from a root, in the application's own names. */
#include "analysis/retention/retention.h"
#include "base/quantity.h"
#include "graph/dominators/tree_paths.h"

#define LONGEST_PERIOD 4
#define LEAST_REPEATS 4
/* Of a longer path, this many steps are shown at each end. */
#define STEPS_AT_EACH_END 20

struct path_writer {
    struct retention *retention;
    struct heap_path *path;
    bool has_failed;
};

static void add_step(struct path_writer *writer, const char *step, const char *suffix,
                     bool begins) {
    struct arena *arena = writer->retention->arena;
    struct heap_path *path = writer->path;
    writer->has_failed |= !ARENA_APPEND(arena, &path->steps, step);
    path->expression = begins ? step : arena_printf(arena, "%s%s", path->expression ?: "", suffix);
}

const char *frame_place(struct arena *arena, const struct thread_stack *thread, size_t frame) {
    const struct site *site =
        thread && frame < thread->frame_count ? thread->frames[frame].site : NULL;
    if (!site || !site->name)
        return NULL;
    return site->file && site->line > 0
               ? arena_printf(arena, "%s (%s:%d)", site->name, site->file, site->line)
               : arena_string(arena, site->name);
}

static const char *frame_of(struct arena *arena, const struct graph_root *root) {
    const char *frame = frame_place(arena, root->thread, root->frame);
    return frame ? arena_printf(arena, " of %s", frame) : "";
}

static bool is_of_jdk_thread(struct arena *arena, const struct graph_root *root) {
    const char *frame = frame_place(arena, root->thread, root->frame) ?: "java.";
    return root->thread && (starts_with(frame, "java.") || starts_with(frame, "jdk.") ||
                            starts_with(frame, "sun."));
}

static const char *describe_root(struct path_writer *writer, const struct graph_root *root) {
    struct retention *retention = writer->retention;
    struct arena *arena = retention->arena;
    const char *thread = writer->path->thread =
        root->thread ? arena_string(arena, root->thread->name ?: "") : NULL;
    const char *in_thread = thread ? arena_printf(arena, " in thread \"%s\"", thread) : "";
    switch (root->kind) {
    case ROOT_THREAD:
        return thread ? arena_printf(arena, "thread \"%s\"", thread) : "a thread";
    case ROOT_JAVA_FRAME:
        return arena_printf(arena, "%s%s%s", root->is_guess ? "perhaps a local" : "a local",
                            frame_of(arena, root), in_thread);
    case ROOT_JNI_LOCAL:
        return arena_printf(arena, "a JNI local reference%s", in_thread);
    case ROOT_JNI_GLOBAL:
        return "a JNI global reference";
    case ROOT_CLASS:
        return arena_printf(
            arena, "class %s",
            source_name(
                retention,
                retention->graph->operations->describe_object(retention->graph, root->object).text
                    ?: "?"));
    default:
        if (root->is_guess && root->holder)
            return arena_printf(arena, "perhaps %s", root->holder);
        return root->holder ? arena_printf(arena, "a root of the VM (%s)", root->holder)
                            : "a root of the VM";
    }
}

static void add_link(struct path_writer *writer, uint32_t from, uint32_t to) {
    struct retention *retention = writer->retention;
    struct arena *arena = retention->arena;
    struct object_link link = link_between(retention->tree, from, to);
    const char *weakness =
        link.strength ? arena_printf(arena, " (%s)", strength_name(link.strength)) : "";
    const char *name = link.field ? strrchr(link.field, '.') ?: link.field : NULL;
    if (link.kind == EDGE_STATIC && link.field) {
        add_step(writer, arena_printf(arena, "static %s", link.field), NULL, true);
    } else if (link.kind == EDGE_ELEMENT) {
        const char *index = arena_printf(arena, "[%" PRIu64 "]", link.index);
        add_step(writer, index, index, false);
    } else if (link.field) {
        add_step(writer, arena_printf(arena, "%s%s", link.field, weakness), name, false);
    } else {
        const char *what = link.kind == EDGE_CLASS   ? "its class"
                           : link.kind == EDGE_FRAME ? "a local of its frames"
                                                     : "kept by the VM";
        add_step(writer, arena_printf(arena, "<%s>", what), arena_printf(arena, ".<%s>", what),
                 false);
    }
}

/* How many links from `first` on repeat, by the classes of their ends, and with what period. */
static size_t repeated_links(const struct dominator_tree *tree, const struct node_path *found,
                             size_t first, size_t *period) {
    const uint32_t *nodes = found->nodes.items;
    for (*period = 1; *period <= LONGEST_PERIOD; ++*period) {
        size_t last = first;
        while (last + *period < found->nodes.count &&
               node_class(tree, nodes[last]) == node_class(tree, nodes[last + *period]))
            last++;
        size_t repeats = (last - first + *period - 1) / *period;
        if (repeats >= LEAST_REPEATS)
            return repeats * *period;
    }
    *period = 1;
    return 1;
}

static void add_links(struct path_writer *writer, const struct node_path *found) {
    struct arena *arena = writer->retention->arena;
    const uint32_t *nodes = found->nodes.items;
    for (size_t at = 0, links = found->nodes.count - 1, period, length; at < links; at += length) {
        if (writer->path->steps.count >= STEPS_AT_EACH_END && links - at > STEPS_AT_EACH_END + 1) {
            length = links - at - STEPS_AT_EACH_END;
            add_step(writer, arena_printf(arena, "<%s more steps>", spell_count(length).text),
                     "...", false);
            continue;
        }
        length = repeated_links(writer->retention->tree, found, at, &period);
        for (size_t i = 0; i < period; i++)
            add_link(writer, nodes[at + i], nodes[at + i + 1]);
        if (length > period)
            add_step(writer,
                     period <= 1
                         ? arena_printf(arena, "<that step %s times>", spell_count(length).text)
                         : arena_printf(arena, "<those %zu steps %s times>", period,
                                        spell_count(length / period).text),
                     "...", false);
    }
}

bool describe_path(struct retention *retention, uint32_t node, enum path_start start,
                   struct heap_path *path) {
    struct path_writer writer = {retention, .path = path};
    struct node_path found;
    *path = (struct heap_path){0};
    bool succeeded = find_node_path(retention->tree, node, start, &found, retention->error);
    if (succeeded && found.root) {
        const uint32_t *nodes = found.nodes.items;
        path->is_from_jdk = is_of_jdk_thread(retention->arena, found.root);
        /* A static field says which class it is of. */
        struct object_link first = found.root->kind == ROOT_CLASS && found.nodes.count > 1
                                       ? link_between(retention->tree, nodes[0], nodes[1])
                                       : (struct object_link){0};
        if (first.kind != EDGE_STATIC || !first.field)
            add_step(&writer, describe_root(&writer, found.root), NULL, true);
        /* Fields do not read well just after a phrase. */
        if (path->expression && found.nodes.count > 1)
            path->expression = arena_printf(retention->arena, "(%s)", path->expression);
        add_links(&writer, &found);
    }
    free(found.nodes.items);
    return succeeded && (!writer.has_failed || error_no_memory(retention->error));
}

const char *path_phrase(struct retention *retention, const struct heap_path *path) {
    const char *text = "";
    for (size_t i = 0; i < path->steps.count; i++)
        text =
            arena_printf(retention->arena, "%s%s%s", text, i ? " -> " : "", path->steps.items[i]);
    return text;
}
