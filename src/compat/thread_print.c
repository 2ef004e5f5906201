#include "compat/thread_print.h"

#include "compat/jdk_threads.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/layout/layout.h"
#include "render/frame_cache.h"
#include "render/text/diagnosis_text.h"
#include "target/process/procfs.h"

#define ADDRESSES_IN_LINE 4

struct printer {
    struct writer *out;
    const struct layout *layout;
    struct frame_cache *cache;
};

static void render(struct writer *out, const struct frame *frame) {
    const struct site *site = frame->site;
    const struct java_method *method = site->method;
    if (!method || strcmp(site->name, NAME_CONTINUATION_ENTER_SPECIAL) == 0)
        return;
    write_literal(out, "\tat ");
    write_format(out, "%s(%s%s", site->name, method->module ?: "", method->module ? "/" : "");
    if (method->is_native)
        write_line(out, "Native Method)");
    else if (site->file && site->line > 0)
        write_line(out, "%s:%d)", site->file, site->line);
    else
        write_line(out, "%s)", site->file ?: "Unknown Source");
}

static void write_frames(const struct printer *printer, const struct thread_stack *thread,
                         size_t begin, size_t end) {
    const struct frame_lock *lock = thread->locks, *last = lock + thread->lock_count;
    for (size_t i = 0; i < end; i++) {
        if (i >= begin)
            write_frame(printer->out, printer->cache, &thread->frames[i]);
        for (; lock < last && lock->frame == i; lock++)
            if (i >= begin)
                write_jdk_lock(printer->out, lock, TOOL_JCMD);
    }
}

/* From os_prio to the state. A core has no times. */
static void write_os_facts(const struct printer *printer, const struct thread_stack *thread) {
    struct writer *out = printer->out;
    const struct java_thread *java = thread->java;
    enum print_style style = printer->layout->quirks.print_style;
    int nid = thread->namespace_nid ?: thread->nid;
    write_format(out, "os_prio=%d ", thread->times ? thread->times->nice : 0);
    if (thread->times && style >= PRINTS_TIMES)
        write_format(out, "cpu=%.2fms elapsed=%.2fs ", (double)thread->times->cpu_ns / 1e6,
                     thread->times->age_seconds);
    write_format(out, "tid=" ADDRESS_FORMAT " ", java ? java->address : thread->vm_record);
    if (!java || !java->mounted)
        write_format(out, style >= PRINTS_DECIMAL_IDS ? "nid=%d %s " : "nid=0x%x %s ", nid,
                     os_state_name(java ? java->os_state : thread->vm_os_state) ?: "unknown state");
    if (style >= PRINTS_TIMES)
        write_literal(out, " ");
}

static void write_platform_heading(const struct printer *printer,
                                   const struct thread_stack *thread) {
    struct writer *out = printer->out;
    const struct java_thread *java = thread->java;
    enum print_style style = printer->layout->quirks.print_style;
    if (style >= PRINTS_IDS_TWICE)
        write_format(out, "[%d] ", thread->namespace_nid ?: thread->nid);
    write_format(out, "%sprio=%d ", java->daemon ? "daemon " : "", java->priority);
    write_os_facts(printer, thread);
    write_line(out, "[" ADDRESS_FORMAT "]", shown_java_sp(java));
    if (java->mounted)
        write_line(out, "   Carrying virtual thread #%" PRId64, java->mounted->java_id);
    else
        write_thread_state(out, java);
    if (style >= PRINTS_TIMES && !java->last_java_sp &&
        has_frame_named(thread, "CompileQueue::get("))
        write_line(out, "   No compile task");
}

static void write_java_thread(const struct printer *printer, const struct thread_stack *thread) {
    struct writer *out = printer->out;
    const struct java_thread *java = thread->java;
    write_format(out, "\"%s\" #%" PRId64 " ", thread->name ?: "", java->java_id);
    if (java->is_virtual) {
        write_line(out, "virtual");
        write_thread_state(out, java);
    } else {
        write_platform_heading(printer, thread);
    }
    write_frames(printer, thread, thread->virtual_frame_count, thread->frame_count);
    if (thread->virtual_frame_count) {
        write_line(out, "   Mounted virtual thread #%" PRId64, java->mounted->java_id);
        write_frames(printer, thread, 0, thread->virtual_frame_count);
    }
    write_if_incomplete(out, thread);
    write_literal(out, "\n");
}

static bool is_platform_thread(const struct thread_stack *thread) {
    return thread->java && !thread->java->is_virtual;
}

static void write_thread_addresses(struct writer *out, const struct dump *dump) {
    size_t count = 0, written = 0;
    for (size_t i = 0; i < dump->thread_count; i++)
        count += is_platform_thread(&dump->threads[i]);
    write_line(out, "Threads class SMR info:");
    write_line(out, "_java_thread_list=" ADDRESS_FORMAT ", length=%zu, elements={",
               dump->thread_list, count);
    for (size_t i = 0; i < dump->thread_count; i++) {
        if (!is_platform_thread(&dump->threads[i]))
            continue;
        write_address(out, dump->threads[i].java->address);
        written++;
        write_literal(out, written == count ? "\n" : written % ADDRESSES_IN_LINE ? ", " : ",\n");
    }
    write_literal(out, "}\n\n");
}

static void write_heading(struct writer *out, const struct dump *dump) {
    const struct layout *layout = dump->jvm->layout;
    char date[sizeof "2000-01-01 00:00:00"] = "";
    struct tm local;
    if (localtime_r(&dump->time.tv_sec, &local))
        (void)strftime(date, sizeof date, "%F %T", &local);
    write_line(out, "%s", date);
    write_line(out, "Full thread dump %s (%s %s mode%s):", layout->product ?: "HotSpot VM",
               layout->release ?: layout->version,
               !layout->is_compiling     ? "interpreted"
               : layout->is_interpreting ? "mixed"
                                         : "compiled",
               layout->shares_classes ? ", sharing" : "");
    write_literal(out, "\n");
    if (dump->thread_list)
        write_thread_addresses(out, dump);
}

static void write_deadlock(const struct printer *printer, const struct deadlock *deadlock) {
    write_literal(printer->out, "\n");
    write_jdk_deadlock(printer->out, deadlock, TOOL_JCMD);
    write_literal(printer->out, "Java stack information for the threads listed above:\n"
                                "===================================================\n");
    for (size_t i = 0; i < deadlock->threads.count; i++) {
        const struct thread_stack *thread = deadlock->threads.items[i];
        write_line(printer->out, "\"%s\":", acting_name(thread));
        write_frames(printer, thread, 0, thread->virtual_frame_count ?: thread->frame_count);
    }
}

void write_thread_print(struct writer *out, const struct dump *dump) {
    AUTO_FRAME_CACHE struct frame_cache cache = {.render = render};
    const struct printer printer = {out, dump->jvm->layout, &cache};
    const struct diagnosis *diagnosis = dump->diagnosis;
    write_heading(out, dump);
    for (size_t i = 0; i < dump->thread_count; i++)
        if (dump->threads[i].java)
            write_java_thread(&printer, &dump->threads[i]);
    for (size_t i = dump->thread_count; i-- > 0;) {
        if (!dump->threads[i].vm_record)
            continue;
        write_format(out, "\"%s\" ", dump->threads[i].name);
        write_os_facts(&printer, &dump->threads[i]);
        write_literal(out, "\n\n");
    }
    for (size_t i = 0; i < diagnosis->deadlocks.count; i++)
        write_deadlock(&printer, &diagnosis->deadlocks.items[i]);
    if (diagnosis->deadlocks.count) {
        write_literal(out, "\n");
        write_line(out, "Found %zu deadlock%s.", diagnosis->deadlocks.count,
                   plural(diagnosis->deadlocks.count, "", "s"));
        write_literal(out, "\n");
    }
    write_search_gap(out, diagnosis);
}
