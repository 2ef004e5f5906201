#include "render/text/stack_text.h"

#include "analysis/threads/recursion.h"
#include "base/quantity.h"
#include "render/names.h"
#include "render/text/diagnosis_text.h"
#include "render/text/findings_text.h"
#include "render/text/io_text.h"
#include "render/text/locals_text.h"
#include "render/text/lock_text.h"

/* A pool of thousands would push its one stack off the screen. */
#define MAX_LISTED_MEMBERS 10
/* Of the lines below a frame, and what its number adds to that. */
#define DETAIL_INDENT 14
#define NUMBER_WIDTH 5

static enum style style_of(enum frame_kind kind) {
    switch (kind) {
    case FRAME_INTERPRETED:
        return STYLE_INTERPRETED;
    case FRAME_COMPILED:
    case FRAME_JAVA:
        return STYLE_COMPILED;
    case FRAME_INLINED:
        return STYLE_INLINED;
    case FRAME_STUB:
        return STYLE_STUB;
    case FRAME_NATIVE:
        return STYLE_NATIVE;
    default:
        return STYLE_ALERT;
    }
}

static void write_java_detail(struct writer *out, const struct site *site, bool verbose) {
    const struct nmethod_info *nmethod = site->kind == FRAME_COMPILED ? site->nmethod : NULL;
    if (site->bci >= 0)
        write_format(out, " bci=%d", site->bci);
    if (nmethod && nmethod->compiler)
        write_format(out, nmethod->tier ? " %s tier=%d" : " %s", nmethod->compiler, nmethod->tier);
    if (nmethod && nmethod->is_osr)
        write_literal(out, " OSR");
    if (nmethod && nmethod->compile_id && verbose)
        write_format(out, " compile_id=%d", nmethod->compile_id);
}

static void write_marker(struct writer *out, bool applies, const char *word) {
    if (!applies)
        return;
    write_style(out, STYLE_ALERT);
    write_format(out, " [%s]", word);
    write_style(out, STYLE_PLAIN);
}

static void render(struct writer *out, const struct frame *frame, bool verbose) {
    const struct site *site = frame->site;
    write_literal(out, "  ");
    if (verbose && !frame->pc && site->kind != FRAME_KERNEL && site->kind != FRAME_UNKNOWN)
        write_format(out, "%-19s", "<various>");
    else if (verbose)
        write_format(out, ADDRESS_FORMAT " ", frame->pc);
    write_style(out, style_of(site->kind));
    write_format(out, "%-11s", frame_kind_name(site->kind));
    write_style(out, STYLE_PLAIN);
    write_literal(out, " ");

    if (site->name || site->module)
        write_site_name(out, site);
    else if (frame->pc)
        write_address(out, frame->pc);
    else
        write_literal(out, "...");
    if (site->name && site->kind == FRAME_NATIVE && !site->inlined && !site->offsets_differ)
        write_format(out, "+0x%" PRIx64, site->name_offset);
    write_source_position(out, site);

    write_style(out, STYLE_FAINT);
    if (is_java_site(site))
        write_java_detail(out, site, verbose);
    if (site->name && site->module)
        write_format(out, " %s %s", site->inlined ? "inlined in" : "in", site->module);
    if (site->note)
        write_format(out, " (%s)", site->note);
    write_style(out, STYLE_PLAIN);

    write_marker(out, frame->deoptimized, "deoptimized");
    write_marker(out, frame->approximate, "approximate");
    write_marker(out, frame->guessed, "guessed");
    write_literal(out, "\n");
}

static void render_plain(struct writer *out, const struct frame *frame) {
    render(out, frame, false);
}

static void render_verbose(struct writer *out, const struct frame *frame) {
    render(out, frame, true);
}

/* Without printf's floating point, which is slow enough to notice on thousands of threads. */
static void write_cpu_time(struct writer *out, uint64_t nanoseconds) {
    uint64_t hundredths = (nanoseconds + 5000) / 10000;
    write_format(out, " cpu=%" PRIu64 ".%02" PRIu64 "ms", hundredths / 100, hundredths % 100);
}

void write_thread_heading(struct writer *out, const struct thread_stack *thread, bool verbose) {
    const struct java_thread *java = thread->java;
    write_style(out, STYLE_HEADING);
    write_format(out, "\"%s\"", thread->name ?: "");
    write_style(out, STYLE_PLAIN);
    if (java && java->java_id)
        write_format(out, " #%" PRId64, java->java_id);
    bool is_unmounted = java && java->is_virtual;
    if (java && java->daemon)
        write_literal(out, is_unmounted ? " virtual" : " daemon");
    if (!is_unmounted && thread->nid)
        write_format(out, " nid=%d", thread->nid);
    if (thread->namespace_nid)
        write_format(out, " ns_nid=%d", thread->namespace_nid);
    if (java && verbose && !is_unmounted)
        write_format(out, " tid=" ADDRESS_FORMAT " %s", java->address,
                     vm_state_name(java->vm_state) ?: "");
    if (thread->cpu_ns)
        write_cpu_time(out, thread->cpu_ns);
    if (java && java->state)
        write_format(out, " %s", java_state_name(java->state));
    if (java && java->state_detail)
        write_format(out, " (%s)", state_detail_name(java->state_detail));
    if (java && java->awaits_carrier)
        write_literal(out, " (waiting for a carrier)");
    write_literal(out, java || thread->is_of_unknown_kind ? "\n" : " (not a Java thread)\n");
}

static void write_group_heading(struct writer *out, const struct thread_group *group,
                                bool verbose) {
    if (group->count > 1) {
        write_style(out, STYLE_HEADING);
        write_format(out, "%zu threads with this stack:", group->count);
        write_style(out, STYLE_PLAIN);
        write_literal(out, "\n");
    }
    size_t listed = verbose ? group->count : MIN(group->count, MAX_LISTED_MEMBERS);
    for (size_t i = 0; i < listed; i++)
        write_thread_heading(out, group->members[i], verbose);
    if (listed < group->count)
        write_line(out, "and %zu more (--verbose lists all)", group->count - listed);
}

void write_crash(struct writer *out, const struct crash *crash) {
    write_style(out, STYLE_ALERT);
    const struct signal_info *signal = &crash->signal;
    write_format(out, "Crashed with %s", fatal_signal_name(signal->number));
    if (signal_has_address(signal))
        write_format(out, ", fault address " ADDRESS_FORMAT, signal->address);
    else if (crash->is_from_outside && signal->has_sender && signal->sender_pid)
        write_format(out, ", sent by process %d", signal->sender_pid);
    if (crash->registers.pc)
        write_format(out, ", pc " ADDRESS_FORMAT, crash->registers.pc);
    if (crash->thread->name)
        write_format(out, ", in thread \"%s\" nid=%d", crash->thread->name, crash->thread->nid);
    write_style(out, STYLE_PLAIN);
    write_literal(out, "\n");
}

static void write_dump_heading(struct writer *out, const struct thread_groups *groups) {
    const struct dump *dump = groups->dump;
    write_literal(out, "JVM");
    if (dump->jvm->pid)
        write_format(out, " %d", dump->jvm->pid);
    write_format(out, " (%s, %s): %zu %s", dump->jvm->version ?: "unknown version",
                 dump->jvm->arch ?: "unknown processor", dump->thread_count,
                 plural(dump->thread_count, "thread", "threads"));
    if (dump->is_of_hs_err)
        write_literal(out, " from an hs_err file");
    if (groups->merged)
        write_format(out, ", %zu distinct %s", groups->count,
                     plural(groups->count, "stack", "stacks"));
    if (dump->has_pause)
        write_format(out, ", paused for %.2f ms", (double)dump->pause_us / 1000);
    if (dump->time.tv_sec) {
        write_literal(out, dump->is_time_of_file ? ", core file written at " : ", at ");
        write_dump_time(out, dump);
    }
    if (dump->diagnosis && dump->diagnosis->vm_operation)
        write_format(out, ", in the VM operation %s", dump->diagnosis->vm_operation);
    write_literal(out, "\n");
    if (dump->hidden_idle)
        write_line(out, "Not shown: %zu idle %s", dump->hidden_idle,
                   plural(dump->hidden_idle, "thread", "threads"));
    if (dump->hidden_without_java)
        write_line(out, "Not shown: %zu %s without Java frames", dump->hidden_without_java,
                   plural(dump->hidden_without_java, "thread", "threads"));
    write_literal(out, "\n");
}

static void write_lock(struct writer *out, struct shared_lock shared, int indent) {
    write_format(out, "%*s- %s ", indent, "",
                 shared.states_differ ? "locked or eliminated" : lock_phrase(shared.lock.state));
    if (!shared.objects_differ)
        write_lock_object(out, &shared.lock);
    else if (shared.lock.object.type)
        write_format(out, "<various> (a %s)", shared.lock.object.type);
    else
        write_literal(out, "<various>");
    if (shared.waiter)
        write_lock_owner(out, shared.waiter);
    write_literal(out, "\n");
}

static void write_mounted_heading(struct writer *out, const struct thread_stack *carrier) {
    write_literal(out, "  carrying ");
    write_style(out, STYLE_HEADING);
    write_thread_reference(out, carrier);
    write_style(out, STYLE_PLAIN);
    if (carrier->pinned)
        write_format(out, ", pinned: %s", carrier->pinned);
    write_literal(out, "\n");
}

static void write_frame_number(struct writer *out, size_t depth) {
    write_format(out, "  #%-*zu", NUMBER_WIDTH - 3, depth);
}

/* After its first round. Returns the index of the first lock that lies beyond it. */
static size_t write_repeats(struct writer *out, const struct thread_stack *thread,
                            struct recursion recursion, size_t lock) {
    size_t first_lock = lock;
    while (lock < thread->lock_count && thread->locks[lock].frame < recursion_end(recursion))
        lock++;
    write_format(out, "  %-11s ", "...");
    if (recursion.period == 1)
        write_format(out, "frame %zu repeats", recursion.first);
    else
        write_format(out, "frames %zu\u2013%zu repeat", recursion.first,
                     recursion.first + recursion.period - 1);
    write_format(out, " %s times", spell_count(recursion.repeats).text);
    if (lock > first_lock)
        write_format(out, ", with %s more %s", spell_count(lock - first_lock).text,
                     plural(lock - first_lock, "lock", "locks"));
    write_line(out, " (--verbose lists all)");
    return lock;
}

/* None spans a virtual thread's frames and its carrier's. */
static struct recursion next_fold(const struct thread_stack *thread, size_t from) {
    struct recursion found = {0};
    if (from < thread->virtual_frame_count)
        found = next_recursion(thread->frames, thread->virtual_frame_count, from);
    return found.repeats ? found
                         : next_recursion(thread->frames, thread->frame_count,
                                          MAX(from, thread->virtual_frame_count));
}

static void write_frames(struct writer *out, struct frame_cache *cache,
                         const struct thread_group *group, bool verbose) {
    const struct thread_stack *thread = group->shared;
    struct resource resource;
    int indent = DETAIL_INDENT + (thread->locals ? NUMBER_WIDTH : 0);
    if (thread->virtual_frame_count)
        write_mounted_heading(out, thread);
    if (group_resource(group, &resource)) {
        write_literal(out, "  ");
        write_resource_wait(out, &resource);
        write_io_wait(out, group->count == 1 ? group->members[0]->io : NULL);
        write_literal(out, "\n");
    }
    struct recursion fold =
        verbose || thread->locals ? (struct recursion){0} : next_fold(thread, 0);
    for (size_t depth = 0, lock = 0; depth < thread->frame_count; depth++) {
        if (depth && depth == thread->virtual_frame_count)
            write_line(out, "  the carrier's own frames:");
        if (thread->locals)
            write_frame_number(out, thread->frame_numbers ? thread->frame_numbers[depth] : depth);
        write_frame(out, cache, &thread->frames[depth]);
        for (; lock < thread->lock_count && thread->locks[lock].frame == depth; lock++)
            write_lock(out, group_lock(group, lock), indent);
        if (thread->locals)
            write_locals(out, &thread->locals[depth], indent);
        if (fold.repeats && depth + 1 == fold.first + fold.period) {
            lock = write_repeats(out, thread, fold, lock);
            depth = recursion_end(fold) - 1;
            fold = next_fold(thread, depth + 1);
        }
    }
}

void render_frame_text(struct writer *out, const void *result) {
    const struct thread_frame *shown = result;
    const struct thread_stack *thread = shown->thread;
    size_t depth = shown->depth;
    bool verbose = shown->verbose;
    const struct frame_locals *locals = thread->locals ? &thread->locals[depth] : NULL;
    const int indent = DETAIL_INDENT + NUMBER_WIDTH;
    write_thread_heading(out, thread, verbose);
    if (depth < thread->virtual_frame_count)
        write_mounted_heading(out, thread);
    write_frame_number(out, depth);
    render(out, &thread->frames[depth], verbose);
    if (!thread->frames[depth].site->method)
        write_line(out, "%*s<not a Java frame>", indent, "");
    else if (locals && (locals->count || locals->unknown))
        write_locals(out, locals, indent);
    else if (locals)
        write_line(out, "%*s<no variables>", indent, "");
}

void write_group_stack(struct writer *out, struct frame_cache *cache,
                       const struct thread_group *group, bool verbose) {
    const struct thread_stack *thread = group->members[0];
    cache->render = verbose ? render_verbose : render_plain;
    write_frames(out, cache, group, verbose);
    if (!thread->complete) {
        write_style(out, STYLE_ALERT);
        write_format(out, "  incomplete: %s",
                     group_stop_detail(group) ?: stop_reason_name(thread->stop_reason));
        write_style(out, STYLE_PLAIN);
        write_literal(out, "\n");
    }
}

void write_stack_text(struct writer *out, const struct thread_groups *groups, bool verbose) {
    AUTO_FRAME_CACHE struct frame_cache cache = {.color = out->color};
    if (groups->dump->crash)
        write_crash(out, groups->dump->crash);
    write_dump_heading(out, groups);
    if (groups->dump->diagnosis)
        write_findings(out, &groups->dump->diagnosis->findings, verbose);
    for (size_t i = 0; i < groups->count; i++) {
        write_group_heading(out, &groups->items[i], verbose);
        write_group_stack(out, &cache, &groups->items[i], verbose);
        write_literal(out, "\n");
    }
    if (groups->dump->diagnosis && !groups->dump->is_of_hs_err)
        write_diagnosis_text(out, groups->dump->diagnosis, verbose);
}
