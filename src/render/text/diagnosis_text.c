#include "render/text/diagnosis_text.h"

#include "analysis/threads/code_origin.h"
#include "render/names.h"
#include "render/text/lock_text.h"

#define MAX_LISTED_LOCKS 5

static void write_heading(struct writer *out, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static void write_heading(struct writer *out, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_style(out, style);
    write_format_list(out, format, arguments);
    write_style(out, STYLE_PLAIN);
    write_literal(out, "\n");
    va_end(arguments);
}

static void write_place(struct writer *out, const struct thread_stack *thread) {
    const struct site *site = telling_site(thread);
    if (site) {
        write_format(out, " in %s", site->name);
        write_source_position(out, site);
    }
}

static void write_placed_thread(struct writer *out, const struct thread_stack *thread) {
    write_literal(out, "  ");
    write_thread_reference(out, thread);
    write_place(out, thread);
    write_literal(out, "\n");
}

void write_deadlock_text(struct writer *out, const struct deadlock *deadlock) {
    if (deadlock->kind == DEADLOCK_PINNED)
        write_heading(out, STYLE_ALERT,
                      "Deadlock: every carrier is pinned, and waits for a thread that needs one");
    else
        write_heading(out, STYLE_ALERT, "Deadlock: a cycle of %zu %s", deadlock->threads.count,
                      plural(deadlock->threads.count, "thread", "threads"));
    for (size_t i = 0; i < deadlock->threads.count; i++) {
        const struct thread_stack *thread = deadlock->threads.items[i];
        write_placed_thread(out, thread);
        if (deadlock->kind == DEADLOCK_PINNED && thread->java->is_virtual) {
            write_line(out, "    cannot be mounted");
            continue;
        }
        if (deadlock->kind == DEADLOCK_WAITS && !thread->owner) {
            write_literal(out, "    ");
            write_resource_wait(out, thread->resource);
            write_literal(out, "\n");
            continue;
        }
        write_format(out, "    %s ", lock_phrase(thread->wait->state));
        write_lock_object(out, thread->wait);
        write_lock_owner(out, thread);
        if (thread->pinned)
            write_format(out, "; pinned to \"%s\": %s", thread->name, thread->pinned);
        write_literal(out, "\n");
    }
}

static void write_contentions(struct writer *out, const struct diagnosis *diagnosis, bool verbose) {
    size_t count = diagnosis->contention_count;
    size_t listed = verbose ? count : MIN(count, MAX_LISTED_LOCKS);
    if (count)
        write_heading(out, STYLE_HEADING, "Contended locks:");
    for (size_t i = 0; i < listed; i++) {
        const struct contention *contention = &diagnosis->contentions[i];
        write_format(out, "  %zu %s for ", contention->waiter_count,
                     plural(contention->waiter_count, "thread waits", "threads wait"));
        write_lock_object(out, contention->waiter->wait);
        write_lock_owner(out, contention->waiter);
        if (contention->waiter->owner)
            write_place(out, contention->waiter->owner);
        write_literal(out, "\n");
    }
    if (listed < count)
        write_line(out, "  and %zu more (--verbose lists all)", count - listed);
}

void write_search_gap(struct writer *out, const struct diagnosis *diagnosis) {
    if (diagnosis->search_gap)
        write_line(out, "The search for deadlocks was incomplete: %s.", diagnosis->search_gap);
}

void write_diagnosis_text(struct writer *out, const struct diagnosis *diagnosis, bool verbose) {
    write_contentions(out, diagnosis, verbose);
    if (diagnosis->unstopped.count)
        write_heading(out, STYLE_ALERT, "Blocked in the kernel, and did not stop:");
    for (size_t i = 0; i < diagnosis->unstopped.count; i++)
        write_placed_thread(out, diagnosis->unstopped.items[i]);
    if (diagnosis->overdue.count && diagnosis->is_handshake)
        write_heading(out, STYLE_ALERT, "A handshake is held up by:");
    else if (diagnosis->overdue.count)
        write_heading(out, STYLE_ALERT,
                      "A safepoint%s%s is held up by:", diagnosis->vm_operation ? " for " : "",
                      diagnosis->vm_operation ?: "");
    for (size_t i = 0; i < diagnosis->overdue.count; i++)
        write_placed_thread(out, diagnosis->overdue.items[i]);
    for (size_t i = 0; i < diagnosis->deadlocks.count; i++)
        write_deadlock_text(out, &diagnosis->deadlocks.items[i]);
    write_search_gap(out, diagnosis);
}
