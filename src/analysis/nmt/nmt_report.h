/* Native Memory Tracking's report, as the JVM would give it now. The JVM is not stopped. */
#pragma once

#include "hotspot/nmt/nmt.h"
#include "session/debuggee.h"
#include "unwind/sites.h"

struct nmt_report {
    struct nmt nmt;         /* with only those of malloc's sites that are shown, largest first */
    bool estimates_stacks;  /* a core does not record which of their pages were resident */
    nmt_sites mmap_sites;   /* likewise */
    size_t omitted_sites;   /* for being under a kilobyte */
    struct address_map pcs; /* see nmt_place */
    struct arena arena;
};

/* Fills in a zeroed report. Clear it even if this fails. */
bool report_nmt(struct debuggee *debuggee, struct nmt_report *report, struct error *error);

void nmt_report_clear(struct nmt_report *report);

/* For a pc in one of its stacks. NULL if that is in no library, as generated code is. */
static inline const struct place *nmt_place(const struct nmt_report *report, uint64_t pc) {
    return address_map_get(&report->pcs, pc);
}
