#include "compat/clhsdb/clhsdb_stacks.h"

#include "compat/jdk_threads.h"
#include "render/frame_cache.h"
#include "render/names.h"

/* "_thread_in_native" as "IN_NATIVE". */
static void write_vm_state(struct writer *out, const struct java_thread *java) {
    char upper[64] = "UNKNOWN";
    if (java->vm_state)
        (void)sscanf(vm_state_name(java->vm_state), "_thread_%63s", upper);
    for (char *letter = upper; *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
    write_line(out, "%s", upper);
}

static bool has_method(const struct frame *frame) {
    return is_java_site(frame->site) && frame->site->method;
}

/* `is_spaced` puts an empty line in place of the locks of a Java frame that has none. */
static void write_frames(struct writer *out, struct frame_cache *cache,
                         const struct thread_stack *thread, bool is_spaced) {
    for (size_t i = 0, lock = 0; i < thread->frame_count; i++) {
        write_frame(out, cache, &thread->frames[i]);
        bool has_lock = lock < thread->lock_count && thread->locks[lock].frame == i;
        if (is_spaced && !has_lock && has_method(&thread->frames[i]))
            write_literal(out, "\n");
        for (; lock < thread->lock_count && thread->locks[lock].frame == i; lock++)
            write_jdk_lock(out, &thread->locks[lock], TOOL_JHSDB);
    }
    write_if_incomplete(out, thread);
}

static void write_method(struct writer *out, const struct site *site) {
    write_site_name(out, site);
    write_parameter_types(out, site->method->signature);
}

/* jhsdb gives a native method the bci 0. */
static int bci_of(const struct site *site) {
    return site->method->is_native ? 0 : site->bci;
}

/* jhsdb calls an inlined frame a compiled one. `noun` is " frame" or nothing. */
static void write_frame_type(struct writer *out, const struct frame *frame, const char *noun) {
    write_line(out, " (%s%s%s%s)",
               frame->site->kind == FRAME_INTERPRETED ? "Interpreted" : "Compiled", noun,
               frame->deoptimized ? " [deoptimized]" : "",
               frame->approximate || frame->guessed ? "; information may be imprecise" : "");
}

static void render_jstack(struct writer *out, const struct frame *frame, bool verbose) {
    const struct site *site = frame->site;
    if (!has_method(frame))
        return;
    write_literal(out, " - ");
    write_method(out, site);
    write_format(out, " @bci=%d", bci_of(site));
    if (site->line > 0)
        write_format(out, ", line=%d", site->line);
    if (verbose)
        write_format(out, ", pc=" ADDRESS_FORMAT ", Method*=" ADDRESS_FORMAT, frame->pc,
                     site->method->address);
    write_frame_type(out, frame, " frame");
}

static void render_jstack_plain(struct writer *out, const struct frame *frame) {
    render_jstack(out, frame, false);
}

static void render_jstack_verbose(struct writer *out, const struct frame *frame) {
    render_jstack(out, frame, true);
}

static size_t write_owned_locks(struct writer *out, const struct synchronizers *locks,
                                const struct java_thread *owner) {
    size_t count = 0;
    const struct owned_synchronizer *owned =
        owner ? synchronizers_of(locks, owner->java_id, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        write_line(out, "    - <" ADDRESS_FORMAT ">, (a %s)", owned[i].address,
                   owned[i].class_name);
    return count;
}

static void write_synchronizers(struct writer *out, const struct synchronizers *locks,
                                const struct java_thread *java) {
    write_line(out, "Locked ownable synchronizers:");
    if (!(write_owned_locks(out, locks, java) + write_owned_locks(out, locks, java->mounted)))
        write_line(out, "    - %s", locks->is_whole ? "None" : "Unknown");
}

static void write_jstack(struct writer *out, const struct dump *dump, bool verbose,
                         const struct synchronizers *locks) {
    AUTO_FRAME_CACHE struct frame_cache cache = {.render = verbose ? render_jstack_verbose
                                                                   : render_jstack_plain};
    for (size_t i = 0; i < dump->thread_count; i++) {
        if (!dump->threads[i].java || !dump->threads[i].nid)
            continue;
        write_jstack_header(out, &dump->threads[i]);
        write_frames(out, &cache, &dump->threads[i], false);
        write_literal(out, "\n");
        if (locks) {
            write_synchronizers(out, locks, dump->threads[i].java);
            write_literal(out, "\n");
        }
    }
}

static void render_pstack(struct writer *out, const struct frame *frame, bool verbose) {
    const struct site *site = frame->site;
    write_address(out, frame->pc);
    write_literal(out, "\t");
    if (has_method(frame)) {
        write_literal(out, "* ");
        write_method(out, site);
        write_format(out, " bci:%d", bci_of(site));
        if (site->line > 0)
            write_format(out, " line:%d", site->line);
        if (verbose)
            write_format(out, " Method*:" ADDRESS_FORMAT, site->method->address);
        write_frame_type(out, frame, " frame");
    } else if (site->module) {
        write_line(out, "%s + 0x%" PRIx64, site->name ?: site->module,
                   site->name ? site->name_offset : site->module_offset);
    } else if (site->name) {
        write_line(out, "<%s>", site->name);
    } else {
        write_line(out, "????????");
    }
}

static void render_pstack_plain(struct writer *out, const struct frame *frame) {
    render_pstack(out, frame, false);
}

static void render_pstack_verbose(struct writer *out, const struct frame *frame) {
    render_pstack(out, frame, true);
}

static void write_mutexes(struct writer *out, const struct thread_report *report) {
    for (size_t i = 0; i < report->mutexes.count; i++) {
        const struct owned_mutex *mutex = &report->mutexes.items[i];
        const struct thread_stack *owner = owner_of_mutex(report->dump, mutex);
        write_line(out, "Internal VM Mutex %s is owned by %s, nid=%d, address=" ADDRESS_FORMAT,
                   mutex->name ?: "?", owner && owner->name ? owner->name : "Unknown thread",
                   owner ? owner->nid : mutex->os_id, mutex->owner);
    }
}

static void write_pstack(struct writer *out, const struct dump *dump, bool verbose,
                         const struct synchronizers *locks) {
    AUTO_FRAME_CACHE struct frame_cache cache = {.render = verbose ? render_pstack_verbose
                                                                   : render_pstack_plain};
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        if (!thread->nid) /* an unmounted thread in a deadlock */
            continue;
        write_line(out, "----------------- %d -----------------", thread->nid);
        if (thread->java)
            write_jstack_header(out, thread);
        write_frames(out, &cache, thread, false);
        if (locks && thread->java)
            write_synchronizers(out, locks, thread->java);
    }
}

void render_jstack_text(struct writer *out, const void *result) {
    const struct thread_report *report = result;
    write_deadlock_detection(out, report->dump->diagnosis);
    write_mutexes(out, report);
    (report->is_mixed ? write_pstack : write_jstack)(out, report->dump, report->is_verbose,
                                                     report->locks);
}

static void write_modifiers(struct writer *out, uint32_t access_flags) {
    static const struct {
        uint32_t flag;
        const char *word;
    } MODIFIERS[] = {{0x1, "public "},  {0x2, "private "}, {0x4, "protected "},
                     {0x8, "static "},  {0x10, "final "},  {0x20, "synchronized "},
                     {0x100, "native "}};
    for (size_t i = 0; i < COUNT_OF(MODIFIERS); i++)
        if (access_flags & MODIFIERS[i].flag)
            write_literal(out, MODIFIERS[i].word);
}

static void render_where(struct writer *out, const struct frame *frame) {
    const struct java_method *method = frame->site->method;
    if (!has_method(frame))
        return;
    write_literal(out, " - ");
    write_modifiers(out, method->access_flags);
    write_return_type(out, method->signature);
    write_format(out, " %s", method->method_name ?: "?");
    write_parameter_types(out, method->signature);
    write_format(out, " @" ADDRESS_FORMAT " of class ", method->address);
    const char *class_name = method->class_name ?: "?";
    write_dotted(out, class_name);
    write_format(out, " @" ADDRESS_FORMAT " @bci = %d", method->class_address, bci_of(frame->site));
    if (frame->site->line > 0)
        write_format(out, ", line = %d", frame->site->line);
    write_format(out, ", pc = " ADDRESS_FORMAT, frame->pc);
    write_frame_type(out, frame, "");
}

void render_where_text(struct writer *out, const void *result) {
    const struct dump *dump = ((const struct thread_report *)result)->dump;
    AUTO_FRAME_CACHE struct frame_cache cache = {.render = render_where};
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        if (!thread->java)
            continue;
        write_line(out, "Thread %d Address: " ADDRESS_FORMAT, thread->nid, thread->java->address);
        write_literal(out, "\n");
        write_line(out, "Java Stack Trace for %s", thread->name ?: "");
        write_literal(out, "Thread state = ");
        write_vm_state(out, thread->java);
        write_frames(out, &cache, thread, true);
        write_literal(out, "\n");
    }
}

static void write_anchor_word(struct writer *out, const char *label, uint64_t value) {
    if (value)
        write_line(out, "%s: " ADDRESS_FORMAT, label, value);
    else
        write_line(out, "%s: null", label);
}

static void write_thread_facts(struct writer *out, const struct thread_stack *thread) {
    const struct java_thread *java = thread->java;
    struct range used = stack_used_by_java(thread);
    write_literal(out, "State: ");
    write_vm_state(out, java);
    if (used.begin)
        write_line(out, "Stack in use by Java: " ADDRESS_FORMAT " .. " ADDRESS_FORMAT, used.begin,
                   used.end);
    else
        write_line(out, "No Java frames present");
    write_anchor_word(out, "Base of Stack", java->stack.end);
    write_anchor_word(out, "Last_Java_SP", java->last_java_sp);
    write_anchor_word(out, "Last_Java_FP", java->last_java_fp);
    write_anchor_word(out, "Last_Java_PC", java->last_java_pc);
    write_line(out, "Thread id: %d", thread->nid);
}

void render_threads_text(struct writer *out, const void *result) {
    const struct dump *dump = ((const struct thread_report *)result)->dump;
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        if (!thread->java)
            continue;
        write_line(out, "%d %s", thread->nid, thread->name ?: "");
        write_thread_facts(out, thread);
        write_line(out, "...");
    }
}

void render_thread_text(struct writer *out, const void *result) {
    const struct thread_report *report = result;
    const struct dump *dump = report->dump;
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        if (!thread->java)
            continue;
        write_line(out, "Thread %d Address " ADDRESS_FORMAT, thread->nid, thread->java->address);
        write_thread_facts(out, thread);
        if (!report->is_for_clhsdb)
            write_line(out, "Name: %s", thread->name ?: "");
    }
}
