#include "compat/clhsdb/memory_text.h"

#include "analysis/addresses/search.h"
#include "analysis/addresses/words.h"
#include "analysis/threads/thread_context.h"
#include "compat/clhsdb/location_text.h"
#include "render/text/location_label.h"

static void write_memory_words(struct writer *out, const struct memory_words *words,
                               size_t per_line) {
    for (size_t i = 0; i < words->count; i++) {
        if (i % per_line == 0) {
            write_address(out, words->address + i * WORD);
            write_literal(out, ":");
        }
        write_literal(out, " ");
        write_address(out, words->values[i]);
        if (words->locations && words->locations[i].kind != LOCATION_UNKNOWN) {
            write_literal(out, " ");
            write_location_summary(out, &words->locations[i]);
        }
        if ((i + 1) % per_line == 0 || i + 1 == words->count)
            write_literal(out, "\n");
    }
}

void render_examine_text(struct writer *out, const void *result) {
    write_memory_words(out, result, EXAMINE_WORDS_PER_LINE);
}

void render_mem_text(struct writer *out, const void *result) {
    write_memory_words(out, result, 1);
}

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

static void write_thread_context(struct writer *out, const struct thread_context *context,
                                 bool verbose) {
    const struct thread_stack *thread = context->thread;
    write_format(out, "Thread \"%s\" id=%d", thread->name ?: "", thread->nid);
    if (thread->java)
        write_format(out, " Address=" ADDRESS_FORMAT, thread->java->address);
    write_literal(out, "\n");
    for (size_t i = 0; i < context->count; i++)
        write_register(out, &context->registers[i], verbose);
    write_literal(out, " \n");
}

void render_contexts_text(struct writer *out, const void *result) {
    const struct thread_contexts *contexts = result;
    for (size_t i = 0; i < contexts->count; i++)
        write_thread_context(out, &contexts->items[i], contexts->is_detailed);
}

/* The second line of each hit is our own. */
static void write_stack_hit(struct writer *out, const struct hit *hit) {
    write_line(out, "found on the stack of thread %d at " ADDRESS_FORMAT, hit->thread->nid,
               hit->address);
    write_format(out, "   \"%s\", ", hit->thread->name ?: "");
    if (hit->place.frame)
        write_place_in_frame(out, hit->address, hit->place.frame, hit->place.number);
    else
        write_literal(out, hit->place.remark);
    write_literal(out, "\n");
}

static void write_blob_hit(struct writer *out, const struct hit *hit, bool is_first) {
    if (is_first)
        write_blob_summary(out, hit->location->blob);
    write_line(out, "found at " ADDRESS_FORMAT, hit->address);
    write_literal(out, "  ");
    write_location_label(out, hit->location);
    write_literal(out, "\n\n");
}

void render_hits_text(struct writer *out, const void *result) {
    const struct search *search = result;
    for (size_t i = 0; i < search->hits.count; i++)
        if (search->hits.items[i].thread)
            write_stack_hit(out, &search->hits.items[i]);
        else
            write_blob_hit(out, &search->hits.items[i], i == 0);
}

void render_symbol_text(struct writer *out, const void *result) {
    const struct symbol_address *symbol = result;
    if (symbol->address)
        write_line(out, ADDRESS_FORMAT ": %s + 0x%" PRIx64, symbol->address,
                   symbol->module_path ?: "?", symbol->module_offset);
    else
        write_line(out, "Symbol not found");
}
