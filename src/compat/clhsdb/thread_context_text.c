#include "compat/clhsdb/thread_context_text.h"

#include "compat/clhsdb/location_text.h"

static void write_register(struct writer *out, const struct register_value *shown, bool verbose) {
    write_format(out, "%s: ", shown->name);
    if (!shown->is_known)
        write_literal(out, "unknown: the thread did not stop, or its registers were not dumped");
    else if (shown->value)
        write_address(out, shown->value);
    else
        write_literal(out, "null");
    bool is_located = shown->location && shown->location->kind != LOCATION_UNKNOWN;
    write_literal(out, is_located ? ": " : "");
    if (is_located && verbose) {
        write_location_answer(out, shown->location);
        return;
    }
    if (is_located)
        write_location_summary(out, shown->location);
    write_literal(out, "\n");
}

void write_thread_context(struct writer *out, const struct thread_context *context, bool verbose) {
    const struct thread_stack *thread = context->thread;
    write_format(out, "Thread \"%s\" id=%d", thread->name ?: "", thread->nid);
    if (thread->java)
        write_format(out, " Address=" ADDRESS_FORMAT, thread->java->address);
    write_literal(out, "\n");
    for (size_t i = 0; i < context->count; i++)
        write_register(out, &context->registers[i], verbose);
    write_literal(out, " \n");
}
