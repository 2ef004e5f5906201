#include "compat/clhsdb/referrers_text.h"

#include "compat/clhsdb/object_text.h"
#include "render/names.h"
#include "render/text/value_text.h"

static void write_link_place(struct writer *out, const struct object_link *link) {
    static const char *const PLACES[] = {
        [EDGE_FIELD] = "a field that the VM has added",
        [EDGE_STATIC] = "a static field that the VM has added",
        [EDGE_CLASS] = "the header",
        [EDGE_METADATA] = "the VM's records",
        [EDGE_FRAME] = "a frame",
    };
    static const char *const STRENGTHS[] = {
        [STRENGTH_STRONG] = "",          [STRENGTH_SOFT] = "soft ",
        [STRENGTH_WEAK] = "weak ",       [STRENGTH_FINAL] = "the finalizer's ",
        [STRENGTH_PHANTOM] = "phantom ", [STRENGTH_DISCOVERED] = "the collector's ",
    };
    if (link->kind == EDGE_ELEMENT)
        write_format(out, "element [%" PRIu64 "]", link->index);
    else if (link->field)
        write_format(out, "%s%sfield %s", STRENGTHS[link->strength],
                     link->kind == EDGE_STATIC ? "static " : "", link->field);
    else
        write_literal(out, PLACES[link->kind]);
}

static void write_root(struct writer *out, const struct graph_root *root) {
    static const char *const KINDS[] = {
        [ROOT_THREAD] = "the Thread object",
        [ROOT_JAVA_FRAME] = "the stack",
        [ROOT_JNI_LOCAL] = "a JNI local reference",
        [ROOT_JNI_GLOBAL] = "a JNI global reference",
        [ROOT_CLASS] = "a class that is never unloaded",
        [ROOT_VM] = "a reference of the VM's own",
        [ROOT_WEAK] = "a weak reference of the VM's own",
    };
    const struct thread_stack *thread = root->thread;
    if (root->frame == SIZE_MAX) {
        write_literal(out, KINDS[root->kind]);
    } else {
        write_literal(out, "the frame of ");
        write_site_name(out, thread->frames[root->frame].site);
        write_source_position(out, thread->frames[root->frame].site);
    }
    if (thread)
        write_format(out, " %s \"%s\"", root->frame == SIZE_MAX ? "of" : "in", thread->name ?: "");
    else if (root->holder && root->kind >= ROOT_VM)
        write_format(out, " (%s)", root->holder);
    write_literal(out, root->is_guess ? " (a guess: the word may be no reference)\n" : "\n");
}

static void write_holder(struct writer *out, const struct object_link *link) {
    write_jhsdb_value(out, &link->holder);
    write_literal(out, "\n  in ");
    write_link_place(out, link);
    write_literal(out, "\n");
}

static void write_path_link(struct writer *out, const struct object_link *link) {
    write_literal(out, "  in ");
    write_link_place(out, link);
    write_literal(out, " of ");
    write_java_value(out, &link->holder);
    write_literal(out, "\n");
}

static void write_path(struct writer *out, const struct root_path *path,
                       void (*write_link)(struct writer *, const struct object_link *)) {
    for (size_t i = 0; i < path->links.count; i++) {
        const struct path_link *step = &path->links.items[i];
        if (path->left_out && i == path->links.count - 1)
            write_line(out, "  ... %" PRIu64 " more", path->left_out);
        write_link(out, &step->link);
        if (step->repeats)
            write_line(out, "  ... %" PRIu64 " more of the same class and field", step->repeats);
    }
    write_literal(out, "  held by ");
    write_root(out, &path->root);
}

void render_referrers_text(struct writer *out, const void *result) {
    const struct referrers *found = result;
    write_literal(out, "Computing reverse pointers...\nDone.\n");
    if (found->strength == STRENGTH_NONE) {
        write_line(out, "no live references to " ADDRESS_FORMAT, found->object.bits);
        return;
    }
    if (found->path_only) { /* as in jhsdb, each object begins a line */
        write_path(out, &found->path, write_holder);
        return;
    }
    for (size_t i = 0; i < found->roots.count; i++) {
        write_literal(out, "null\n  a root: ");
        write_root(out, &found->roots.items[i]);
    }
    for (size_t i = 0; i < found->links.count; i++)
        write_holder(out, &found->links.items[i]);
    if (found->left_out)
        write_line(out, "... %" PRIu64 " more", found->left_out);
    write_line(out, "Shortest path from a GC root%s:",
               found->strength == STRENGTH_STRONG ? "" : " (there is no strong one)");
    write_literal(out, "  ");
    write_java_value(out, &found->object);
    write_literal(out, "\n");
    write_path(out, &found->path, write_path_link);
}
