#include "analysis/code/live_nmethods.h"

#include "hotspot/code/code_cache.h"

static bool add_frames(const struct thread_stack *thread, struct address_map *seen,
                       struct live_nmethods *live) {
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct nmethod_info *nmethod = thread->frames[i].site->nmethod;
        uint64_t address = nmethod ? blob_of(nmethod)->info.whole.begin : 0;
        if (!nmethod || address_map_get(seen, address))
            continue;
        struct nmethod_identity *slot = ARRAY_PUSH(&live->found);
        if (!slot || !address_map_put(seen, address, nmethod))
            return false;
        *slot = (struct nmethod_identity){address, nmethod->compile_id};
    }
    return true;
}

bool find_live_nmethods(struct inspection *inspection, struct live_nmethods *live,
                        struct error *error) {
    __attribute__((cleanup(address_map_clear))) struct address_map seen = {0};
    for (size_t i = 0; i < inspection->thread_count; i++) {
        if (!inspection->threads[i].java)
            continue;
        const struct thread_stack *thread = inspection_walk(inspection, &inspection->threads[i]);
        live->incomplete_stacks += !thread->complete;
        if (!add_frames(thread, &seen, live))
            return error_no_memory(error);
        if (!inspection_goes_on(inspection, error))
            return false;
    }
    return true;
}
