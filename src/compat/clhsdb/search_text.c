#include "compat/clhsdb/search_text.h"

#include "compat/clhsdb/location_text.h"
#include "render/text/location_label.h"

static void write_holder(struct writer *out, const struct hit *hit) {
    const struct frame *frame = hit->place.frame;
    write_format(out, "   \"%s\", ", hit->thread->name ?: "");
    if (frame)
        write_place_in_frame(out, hit->address, frame, hit->place.number);
    else
        write_literal(out, hit->place.remark);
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
