#include "render/text/changes_text.h"

#include "render/names.h"

#define MOST_LISTED 10
#define MOST_NAMED 3

static size_t listed_of(size_t count, size_t most, bool verbose) {
    return verbose ? count : MIN(count, most);
}

static void write_rest(struct writer *out, size_t count) {
    if (count)
        write_line(out, "    and %zu more (--verbose lists all)", count);
}

static void write_place(struct writer *out, const struct thread_place_count *place) {
    write_format(out, "in %s", place->site.name);
    write_source_position(out, &place->site);
}

static void write_busy_thread(struct writer *out, const struct thread_history *thread,
                              uint64_t elapsed_us, bool verbose) {
    write_format(out, "    \"%s\" ", thread->name);
    if (thread->java_id)
        write_format(out, "#%" PRId64, thread->java_id);
    else
        write_format(out, "nid=%d", thread->nid);
    /* The kernel's count lags by up to a tick, which can make a short series exceed 100%. */
    write_line(out, " used %.0f ms, %.0f%% of a processor", (double)thread->used_cpu_ns / 1e6,
               MIN((double)thread->used_cpu_ns / 10 / (double)MAX(elapsed_us, 1), 100));
    for (size_t i = 0; i < listed_of(thread->places.count, MOST_NAMED, verbose); i++) {
        write_format(out, "      %zu of %zu %s: ", thread->places.items[i].dumps, thread->dumps,
                     plural(thread->dumps, "dump", "dumps"));
        write_place(out, &thread->places.items[i]);
        write_literal(out, "\n");
    }
    if (thread->idle_dumps)
        write_line(out, "      %zu of %zu %s: idle", thread->idle_dumps, thread->dumps,
                   plural(thread->dumps, "dump", "dumps"));
}

void write_still_threads(struct writer *out, history_list threads, bool verbose) {
    const struct thread_history *first = threads.items[0];
    /* Of those that enter one monitor, the interpreted ones may be a line further on. */
    for (size_t i = 1; first->places.count && i < threads.count; i++)
        if (threads.items[i]->places.items->site.line < first->places.items->site.line)
            first = threads.items[i];
    write_format(out, "    %zu %s", threads.count, plural(threads.count, "thread", "threads"));
    if (first->state)
        write_format(out, " %s", java_state_name(first->state));
    if (first->places.count) {
        write_literal(out, " ");
        write_place(out, first->places.items);
    }
    size_t named = listed_of(threads.count, MOST_NAMED, verbose);
    for (size_t i = 0; i < named; i++)
        write_format(out, "%s \"%s\"", i ? "," : ":",
                     threads.items[i]->carried ?: threads.items[i]->name);
    if (named < threads.count)
        write_format(out, " and %zu more", threads.count - named);
    write_literal(out, "\n");
}

void write_changes(struct writer *out, const struct changes *changes, bool verbose) {
    write_literal(out, "\n");
    write_style(out, STYLE_HEADING);
    write_format(out, "What changed in JVM %d over %zu dumps and %.2f s:", changes->pid,
                 changes->dumps, (double)changes->elapsed_us / 1e6);
    write_style(out, STYLE_PLAIN);
    write_literal(out, "\n");

    size_t listed = listed_of(changes->still.count, MOST_LISTED, verbose);
    write_line(out, "  Never moved:%s", listed ? "" : " none");
    for (size_t i = 0; i < listed; i++)
        write_still_threads(out, changes->still.items[i], verbose);
    write_rest(out, changes->still.count - listed);

    listed = listed_of(changes->busy.count, MOST_LISTED, verbose);
    write_line(out, "  Burned CPU:%s", listed ? "" : " none");
    for (size_t i = 0; i < listed; i++)
        write_busy_thread(out, changes->busy.items[i], changes->elapsed_us, verbose);
    write_rest(out, changes->busy.count - listed);

    write_line(out, "  Others: %zu idle, and %zu that moved, began or ended with little CPU",
               changes->idle_count, changes->other_count);
}
