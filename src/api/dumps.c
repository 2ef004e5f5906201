#include "analysis/locks/diagnosis.h"
#include "api/api.h"

struct jhsdb_thread {
    int id;
    const char *name, *state, *why_incomplete;
    jhsdb_frame *frames;
    size_t frame_count;
};

struct jhsdb_dump {
    struct copier copier;
    jhsdb_thread *threads;
    size_t thread_count;
    jhsdb_finding *findings;
    size_t finding_count;
    const char *search_gap;
};

static jhsdb_thread copy_thread(struct copier *copier, const struct thread_stack *thread) {
    jhsdb_thread copy = {
        .id = thread->nid,
        .name = copy_name(copier, thread->name),
        .state = copy_text(copier, thread->java ? java_state_name(thread->java->state) : NULL),
        .why_incomplete = copy_text(copier, why_incomplete(thread)),
        .frames = copier_array(copier, thread->frame_count, sizeof *copy.frames),
        .frame_count = thread->frame_count};
    for (size_t i = 0; copy.frames && i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        copy.frames[i] = (jhsdb_frame){copy_site(copier, frame->site), frame->pc, frame->guessed,
                                       frame->approximate};
    }
    return copy;
}

static void copy_diagnosis(jhsdb_dump *copy, const struct diagnosis *diagnosis) {
    if (!diagnosis) {
        copy->search_gap = "findings were not asked for";
        return;
    }
    copy->search_gap = copy_name(&copy->copier, diagnosis->search_gap);
    copy->finding_count = diagnosis->findings.list.count;
    copy->findings = copier_array(&copy->copier, copy->finding_count + 1, sizeof *copy->findings);
    for (size_t i = 0; copy->findings && i < copy->finding_count; i++)
        copy->findings[i] = copy_finding(&copy->copier, diagnosis->findings.list.items[i]);
}

static jhsdb_dump *capture(jhsdb_target *target, bool with_findings, jhsdb_error **error) {
    if (!target)
        return fail_for_null("target", error);
    struct error failure;
    UNINTERRUPTED;
    const struct dump_request request = {0};
    const struct dump *dump =
        with_findings
            ? debuggee_diagnose(target->debuggee, &request, (struct diagnosis_options){0}, &failure)
            : debuggee_dump(target->debuggee, &request, &failure);
    if (!dump)
        return fail_with(&failure, error);
    jhsdb_dump *copy = calloc(1, sizeof *copy);
    if (!copy)
        return fail_without_memory(error);
    copy->threads = copier_array(&copy->copier, dump->thread_count, sizeof *copy->threads);
    for (size_t i = 0; copy->threads && i < dump->thread_count; i++)
        if (!dump->threads[i].java || !dump->threads[i].java->is_virtual)
            copy->threads[copy->thread_count++] = copy_thread(&copy->copier, &dump->threads[i]);
    copy_diagnosis(copy, dump->diagnosis);
    if (copier_finish(&copy->copier))
        return copy;
    jhsdb_dump_free(copy);
    return fail_without_memory(error);
}

jhsdb_dump *jhsdb_capture(jhsdb_target *target, jhsdb_error **error) {
    return capture(target, false, error);
}

jhsdb_dump *jhsdb_capture_with_findings(jhsdb_target *target, jhsdb_error **error) {
    return capture(target, true, error);
}

void jhsdb_dump_free(jhsdb_dump *dump) {
    if (dump)
        copier_clear(&dump->copier);
    free(dump);
}

const jhsdb_thread *jhsdb_dump_thread(const jhsdb_dump *dump, size_t index) {
    return index < dump->thread_count ? &dump->threads[index] : NULL;
}

const jhsdb_finding *jhsdb_dump_finding(const jhsdb_dump *dump, size_t index) {
    return index < dump->finding_count ? &dump->findings[index] : NULL;
}

const char *jhsdb_dump_why_search_incomplete(const jhsdb_dump *dump) {
    return dump->search_gap;
}

int jhsdb_thread_id(const jhsdb_thread *thread) {
    return thread->id;
}

const char *jhsdb_thread_name(const jhsdb_thread *thread) {
    return thread->name;
}

const char *jhsdb_thread_state(const jhsdb_thread *thread) {
    return thread->state;
}

const char *jhsdb_thread_why_incomplete(const jhsdb_thread *thread) {
    return thread->why_incomplete;
}

const jhsdb_frame *jhsdb_thread_frame(const jhsdb_thread *thread, size_t index) {
    return index < thread->frame_count ? &thread->frames[index] : NULL;
}
