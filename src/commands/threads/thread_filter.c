#include "commands/threads/thread_filter.h"

#include <fnmatch.h>

#include "commands/framework/targets.h"
#include "commands/io/console.h"

bool thread_filter_init(struct thread_filter *filter, struct arena *arena, struct words names) {
    filter->count = (size_t)names.count;
    filter->selectors = arena_array(arena, filter->count + 1, sizeof *filter->selectors);
    for (size_t i = 0; filter->selectors && i < filter->count; i++)
        filter->selectors[i] = (struct thread_selector){
            .text = names.items[i], .may_be_pattern = strpbrk(names.items[i], "*?[")};
    return filter->selectors || console_error("out of memory");
}

static bool is_name(const char *name, const char *text) {
    if (!name || is_word(name, text))
        return name != NULL;
    if (!strchr(text, '\\'))
        return false;
    AUTO_WRITER struct writer printed = {0};
    write_escaped(&printed, name);
    return is_word(writer_string(&printed), text);
}

static bool has_id(const struct thread_stack *thread, const char *text) {
    uint64_t id;
    if (*text == '#')
        return thread->java && read_number(text + 1, 10, &id) && id &&
               (id == (uint64_t)thread->java->java_id ||
                id == (uint64_t)acting_thread(thread)->java_id);
    bool is_hex = strncasecmp(text, "0x", 2) == 0;
    if (!read_number(is_hex ? text + 2 : text, is_hex ? 16 : 10, &id) || !id)
        return false;
    return id == (uint64_t)thread->nid || id == (uint64_t)thread->namespace_nid ||
           (thread->java && id == thread->java->address);
}

static bool is_named(const struct thread_stack *thread, const struct thread_selector *selector) {
    return is_name(thread->name, selector->text) ||
           (thread->java && thread->java->mounted &&
            is_name(thread->java->mounted->name, selector->text)) ||
           has_id(thread, selector->text);
}

static bool fits(const char *name, const char *pattern) {
    return name && fnmatch(pattern, name, 0) == 0;
}

static bool matches(const struct thread_stack *thread, const struct thread_selector *selector) {
    return is_named(thread, selector) ||
           (selector->may_be_pattern && !selector->is_exact &&
            (fits(thread->name, selector->text) || fits(acting_name(thread), selector->text)));
}

static bool passes(const struct thread_stack *thread, const void *context) {
    const struct thread_filter *filter = context;
    for (size_t i = 0; i < filter->count; i++)
        if (matches(thread, &filter->selectors[i]))
            return true;
    return false;
}

bool thread_filter_try(const struct thread_stack *thread, void *context) {
    struct thread_filter *filter = context;
    for (size_t i = 0; i < filter->count; i++) {
        struct thread_selector *selector = &filter->selectors[i];
        selector->matched = selector->matched || matches(thread, selector);
        selector->is_exact |= selector->may_be_pattern && is_named(thread, selector);
    }
    return passes(thread, filter);
}

bool thread_filter_prefer_exact(struct thread_filter *filter, struct dump *dump,
                                struct arena *arena) {
    bool has_exact = false;
    for (size_t i = 0; i < filter->count; i++)
        has_exact |= filter->selectors[i].is_exact;
    if (!has_exact)
        return true;
    struct thread_stack *kept = arena_array(arena, dump->thread_count, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; kept && i < dump->thread_count; i++)
        if (passes(&dump->threads[i], filter))
            kept[count++] = dump->threads[i];
    dump->threads = kept;
    dump->thread_count = count;
    return kept;
}

bool thread_filter_wants_mounted(const struct thread_filter *filter,
                                 const struct thread_stack *thread) {
    if (!thread->java || !thread->java->mounted)
        return false;
    struct java_thread alone = *thread->java;
    struct thread_stack carrier = *thread;
    alone.mounted = NULL;
    carrier.java = &alone;
    return !passes(&carrier, filter);
}

static bool selects_others(const struct thread_stack *threads, size_t count, const void *context) {
    const struct thread_filter *filter = context;
    for (size_t i = 0; i < filter->count; i++) {
        size_t match = 0;
        while (match < count && !matches(&threads[match], &filter->selectors[i]))
            match++;
        if (match == count)
            return true;
    }
    return false;
}

const struct dump *dump_filtered(struct debuggee *debuggee, struct dump_request request,
                                 enum dump_extent extent, struct thread_filter *filter,
                                 struct virtual_index *index) {
    for (size_t i = 0; i < filter->count; i++) /* this may be another JVM */
        filter->selectors[i].is_exact = false;
    request.select = filter->count ? passes : NULL;
    request.select_context = filter;
    struct diagnosis_options options = {extent == WITH_ALL_VIRTUAL, index, selects_others};
    struct error error;
    const struct dump *dump = extent == STACKS_ALONE
                                  ? debuggee_dump(debuggee, &request, &error)
                                  : debuggee_diagnose(debuggee, &request, options, &error);
    report_warnings(debuggee);
    if (!dump)
        console_report(&error);
    for (size_t i = 0; dump && i < dump->thread_count; i++)
        thread_filter_try(&dump->threads[i], filter);
    return dump;
}

void thread_filter_warn_unmatched(const struct thread_filter *filter) {
    for (size_t i = 0; i < filter->count; i++)
        if (!filter->selectors[i].matched)
            console_warning("no thread has the name or id '%s' yet", filter->selectors[i].text);
}

bool thread_filter_all_matched(const struct thread_filter *filter) {
    bool all_matched = true;
    for (size_t i = 0; i < filter->count; i++)
        if (!filter->selectors[i].matched)
            all_matched =
                unless_clhsdb("Couldn't find thread %s", filter->selectors[i].text) &&
                console_error("no thread has the name or id '%s'", filter->selectors[i].text);
    return all_matched;
}
