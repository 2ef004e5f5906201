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

jhsdb_dump *jhsdb_capture(jhsdb_target *target, jhsdb_error **error) {
    if (!target)
        return fail_for_null("target", error);
    struct error failure;
    UNINTERRUPTED;
    const struct dump *dump = debuggee_dump(target->debuggee, &(struct dump_request){0}, &failure);
    if (!dump)
        return fail_with(&failure, error);
    jhsdb_dump *copy = calloc(1, sizeof *copy);
    if (!copy)
        return fail_without_memory(error);
    copy->thread_count = dump->thread_count;
    copy->threads = copier_array(&copy->copier, dump->thread_count, sizeof *copy->threads);
    for (size_t i = 0; copy->threads && i < dump->thread_count; i++)
        copy->threads[i] = copy_thread(&copy->copier, &dump->threads[i]);
    if (copier_finish(&copy->copier))
        return copy;
    jhsdb_dump_free(copy);
    return fail_without_memory(error);
}

void jhsdb_dump_free(jhsdb_dump *dump) {
    if (dump)
        copier_clear(&dump->copier);
    free(dump);
}

const jhsdb_thread *jhsdb_dump_thread(const jhsdb_dump *dump, size_t index) {
    return index < dump->thread_count ? &dump->threads[index] : NULL;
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
