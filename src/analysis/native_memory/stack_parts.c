/* The stacks of threads, by the pattern of their names. */
#include "analysis/native_memory/survey.h"
#include "analysis/threads/name_pattern.h"
#include "hotspot/layout/layout_part.h"
#include "native/thread_stacks.h"

#define MOST_LIST_TRIES 4

#define PTHREAD_FIELDS(X) X(pthread, OPTIONAL, "OSThread::_pthread_id")
LAYOUT_PART(pthread_layout, PTHREAD_FIELDS)

static struct thread_note *thread_with_id(struct survey *survey, int id) {
    struct thread_note *note =
        find_at_or_before(survey->threads.items, survey->threads.count, sizeof *note, (uint64_t)id);
    return note && note->id == (uint64_t)id ? note : NULL;
}

bool note_threads(struct survey *survey, struct debuggee *debuggee, struct error *error) {
    const struct dump *dump =
        debuggee_dump(debuggee, &(struct dump_request){.threads_only = true}, error);
    if (!dump)
        return false;
    survey->report->pause_us = dump->has_pause ? dump->pause_us : 0;
    survey->report->parts[PART_THREAD_STACKS].count = dump->thread_count;
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        struct thread_note note = {(uint64_t)(thread->namespace_nid ?: thread->nid),
                                   .pattern = name_pattern(survey->arena, thread->name ?: "")};
        if (thread->java && !thread->has_ended) {
            note.stack = thread->java->stack;
            note.record = thread->java->address;
        }
        if (!ARENA_APPEND(survey->arena, &survey->threads, note))
            return error_no_memory(error);
    }
    sort_by_address(survey->threads.items, survey->threads.count, sizeof(struct thread_note));
    for (size_t i = 0; i < survey->target->threads.count; i++) {
        const struct target_thread *thread = &survey->target->threads.items[i];
        struct thread_note *note = thread_with_id(survey, thread->id);
        if (note)
            note->sp = register_get(&thread->registers, survey->target->arch->sp);
    }
    return true;
}

static void claim_stack(struct survey *survey, struct range range, const char *name) {
    struct claim claim = {range, PART_THREAD_STACKS, name, .is_counted = true};
    survey->out_of_memory |= !ARRAY_APPEND(&survey->claims, &claim, 1);
}

static void claim_blocks(struct survey *survey) {
    struct view *view = survey->inspection.view;
    stack_block_list blocks = {0};
    for (size_t i = 0, tries = 0;
         i < survey->threads.count && !blocks.count && tries < MOST_LIST_TRIES; i++) {
        const struct thread_note *note = &survey->threads.items[i];
        if (!note->record)
            continue;
        tries++;
        uint64_t os_thread = view_pointer(view, note->record, view->layout->field.thread_os);
        survey->out_of_memory |= !list_stack_blocks(
            &view->memory, &survey->residency, survey->inspection.modules,
            view_pointer(view, os_thread, pthread_layout_of(view->layout)->pthread), note->stack,
            &blocks);
    }
    for (const struct stack_block *block = blocks.items; blocks.count--; block++) {
        struct thread_note *note = thread_with_id(survey, block->thread_id);
        claim_stack(survey, block->range,
                    note                   ? note->pattern
                    : block->is_cached     ? "(ended, and kept by glibc for new threads)"
                    : block->thread_id > 0 ? "(just started)"
                                           : "(ended, and never joined)");
        if (note)
            note->is_claimed = true;
    }
    free(blocks.items);
}

/* The mapping of the first thread has a name, and any other stack lies above a guard. */
static struct range stack_around(const struct residency *residency, uint64_t sp) {
    const struct mapping_usage *usage = mapping_usage_at(residency, sp);
    const struct mapping_usage *below =
        usage ? mapping_usage_at(residency, usage->mapping.range.begin - 1) : NULL;
    return usage && (starts_with(usage->mapping.path ?: "", "[stack") ||
                     (!usage->mapping.path && (!below || !below->mapping.writable)))
               ? usage->mapping.range
               : (struct range){0};
}

void claim_thread_stacks(struct survey *survey) {
    claim_blocks(survey);
    for (size_t i = 0; i < survey->threads.count; i++) {
        const struct thread_note *note = &survey->threads.items[i];
        if (!note->is_claimed)
            claim_stack(survey,
                        range_size(note->stack) ? note->stack
                                                : stack_around(&survey->residency, note->sp),
                        note->pattern);
    }
    for (size_t i = 0; i < survey->residency.mappings.count; i++) {
        const struct mapping *mapping = &survey->residency.mappings.items[i].mapping;
        if (starts_with(mapping->path ?: "", "[stack"))
            survey_claim(survey, mapping->range, PART_THREAD_STACKS, "(the process's first)");
    }
}
