#include "compat/clhsdb/referrers_text.h"

#include "compat/clhsdb/object_text.h"
#include "render/names.h"
#include "render/text/value_text.h"

static void write_link_place(struct writer *out, const struct object_link *link) {
    static const char *const PLACES[] = {
        [LINK_FIELD] = "a field that the VM has added",
        [LINK_CLASS] = "the header",
        [LINK_HOLDING] = "the VM's records",
        [LINK_FRAME] = "a frame",
    };
    if (link->kind == LINK_ELEMENT)
        write_format(out, "element [%" PRIu64 "]", link->index);
    else if (link->field)
        write_format(out, "%s%sfield %s", link->is_weak ? "weak " : "",
                     link->kind == LINK_STATIC ? "static " : "", link->field);
    else
        write_literal(out, PLACES[link->kind]);
}

static void write_root(struct writer *out, const struct heap_root *root) {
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

static void write_path(struct writer *out, const struct referrers *found,
                       void (*write_link)(struct writer *, const struct object_link *)) {
    for (size_t i = 0; i < found->path.count; i++) {
        const struct object_link *link = &found->path.items[i];
        if (found->links_left_out && i == found->path.count - 1)
            write_line(out, "  ... %" PRIu64 " more", found->links_left_out);
        write_link(out, link);
        if (link->repeats)
            write_line(out, "  ... %" PRIu64 " more of the same class and field", link->repeats);
    }
    write_literal(out, "  held by ");
    write_root(out, &found->path_root);
}

static bool write_if_dead(struct writer *out, const struct referrers *found) {
    write_literal(out, "Computing reverse pointers...\nDone.\n");
    if (!found->has_path)
        write_line(out, "no live references to " ADDRESS_FORMAT, found->object.bits);
    return !found->has_path;
}

void write_referrer_chain(struct writer *out, const struct referrers *found) {
    if (!write_if_dead(out, found))
        write_path(out, found, write_holder);
}

void write_referrers(struct writer *out, const struct referrers *found) {
    if (write_if_dead(out, found))
        return;
    for (size_t i = 0; i < found->roots.count; i++) {
        write_literal(out, "null\n  a root: ");
        write_root(out, &found->roots.items[i]);
    }
    for (size_t i = 0; i < found->links.count; i++)
        write_holder(out, &found->links.items[i]);
    if (found->left_out)
        write_line(out, "... %" PRIu64 " more", found->left_out);
    bool is_weak = found->path_root.kind == ROOT_WEAK;
    for (size_t i = 0; i < found->path.count; i++)
        is_weak |= found->path.items[i].is_weak;
    write_line(out, "Shortest path from a GC root%s:", is_weak ? " (there is no strong one)" : "");
    write_literal(out, "  ");
    write_java_value(out, &found->object);
    write_literal(out, "\n");
    write_path(out, found, write_path_link);
}
