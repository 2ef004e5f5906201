#include "render/thread_report.h"

#include "render/names.h"

struct range stack_used_by_java(const struct thread_stack *thread) {
    struct range used = {0};
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (!is_java_site(thread->frames[i].site))
            continue;
        used.begin = used.begin ?: thread->frames[i].sp;
        used.end = thread->frames[MIN(i + 1, thread->frame_count - 1)].sp;
    }
    return used;
}

const struct thread_stack *owner_of_mutex(const struct dump *dump,
                                          const struct owned_mutex *mutex) {
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        if (thread->java ? thread->java->address == mutex->owner : thread->nid == mutex->os_id)
            return thread;
    }
    return NULL;
}
