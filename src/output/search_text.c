#include "output/search_text.h"

#include "output/location_label.h"
#include "output/location_text.h"
#include "output/names.h"

static void write_holder(struct writer *out, const struct hit *hit) {
    const struct thread_stack *thread = hit->thread;
    write_format(out, "   \"%s\", ", thread->name ?: "");
    if (hit->frame) {
        write_literal(out, "in the frame of ");
        write_site_name(out, hit->frame->site);
        write_source_position(out, hit->frame->site);
        write_format(out, ", at sp + 0x%" PRIx64, hit->address - hit->frame->sp);
    } else {
        bool is_below = thread->frame_count && hit->address < thread->frames[0].sp;
        write_literal(out, is_below ? "below its innermost frame" : "in no frame that is known");
    }
    write_literal(out, "\n");
}

void write_stack_hits(struct writer *out, const struct search *search) {
    for (size_t i = 0; i < search->hits.count; i++) {
        const struct hit *hit = &search->hits.items[i];
        write_line(out, "found on the stack of thread %d at " ADDRESS_FORMAT, hit->thread->nid,
                   hit->address);
        write_holder(out, hit);
    }
}

void write_blob_hits(struct writer *out, const struct search *search) {
    for (size_t i = 0; i < search->hits.count; i++) {
        const struct hit *hit = &search->hits.items[i];
        if (i == 0)
            write_blob_summary(out, hit->location->blob);
        write_line(out, "found at " ADDRESS_FORMAT, hit->address);
        write_literal(out, "  ");
        write_location_label(out, hit->location);
        write_literal(out, "\n\n");
    }
}
