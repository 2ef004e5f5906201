#include "analysis/nmt/nmt_report.h"

#include "native/symbols.h"
#include "session/inspection.h"
#include "target/residency.h"

/* The VM skips the committed parts at the bottom, which are guard pages. */
static struct range unmeasured_part(const struct nmt_region *stack) {
    struct range range = stack->range;
    for (size_t i = 0; i < stack->commits.count; i++) {
        struct range commit = stack->commits.items[i].range;
        if (commit.end == range.end)
            return (struct range){range.begin, commit.begin};
        range.begin = commit.end;
    }
    return range;
}

/* Adds a part at its place, and joins it to a neighbour that was measured earlier. */
static bool commit_pages(struct arena *arena, struct nmt_region *stack, struct range pages) {
    if (!ARENA_APPEND(arena, &stack->commits, (struct nmt_commit){.range = pages}))
        return false;
    struct nmt_commit *last = &stack->commits.items[stack->commits.count - 1];
    if (stack->commits.count == 1 || last[-1].range.begin < pages.begin)
        return true;
    if (last[-1].range.begin == pages.end && !last[-1].stack.pcs[0]) {
        last[-1].range.begin = pages.begin;
        stack->commits.count--;
    } else {
        sort_by_address(last - 1, 2, sizeof *last);
    }
    return true;
}

/* The counters are as the last report left them. Each one first asks mincore about the stacks. */
static bool measure_stacks(struct target *target, struct nmt_report *report, struct error *error) {
    struct nmt *nmt = &report->nmt;
    ARENA_LIST(struct range) wanted = {0};
    for (size_t i = 0; i < nmt->regions.count; i++)
        if (nmt->regions.items[i].category->role == NMT_THREAD_STACK &&
            !ARENA_APPEND(&report->arena, &wanted, nmt->regions.items[i].range))
            return error_no_memory(error);
    AUTO_RESIDENCY struct residency residency;
    if (!residency_read_within(target, wanted.items, wanted.count, &residency, error))
        return false;
    report->estimates_stacks = residency.is_of_file;
    struct nmt_mmap *total = &nmt->by_role[NMT_THREAD_STACK]->mmap;
    for (size_t i = 0; i < nmt->regions.count; i++) {
        struct nmt_region *stack = &nmt->regions.items[i];
        if (stack->category->role != NMT_THREAD_STACK)
            continue;
        for (struct range rest = unmeasured_part(stack), run;
             range_size(run = first_resident_run(&residency, rest)); rest.begin = run.end) {
            if (!commit_pages(&report->arena, stack, run))
                return error_no_memory(error);
            total->committed += range_size(run);
        }
    }
    total->peak = MAX(total->peak, total->committed);
    return true;
}

static int compare_stacks(const struct nmt_stack *a, const struct nmt_stack *b) {
    return memcmp(a, b, sizeof *a);
}

static int by_stack_and_address(const void *left, const void *right) {
    const struct nmt_region *a = left, *b = right;
    return compare_stacks(&a->stack, &b->stack)
               ?: (a->range.begin > b->range.begin) - (a->range.begin < b->range.begin);
}

/* The regions that one stack has reserved are one site, with the category of the first in the map.
 */
static bool gather_mmap_sites(struct nmt_report *report) {
    size_t count = report->nmt.regions.count;
    AUTO_FREE struct nmt_region *regions = calloc(count + 1, sizeof *regions);
    if (!regions)
        return false;
    for (size_t i = 0; i < count; i++)
        regions[i] = report->nmt.regions.items[i];
    qsort(regions, count, sizeof *regions, by_stack_and_address);
    nmt_sites *sites = &report->mmap_sites;
    for (size_t i = 0; i < count; i++) {
        struct nmt_site first = {.stack = regions[i].stack, .category = regions[i].category};
        if ((!i || compare_stacks(&regions[i - 1].stack, &first.stack) != 0) &&
            !ARENA_APPEND(&report->arena, sites, first))
            return false;
        struct nmt_site *site = &sites->items[sites->count - 1];
        if (report->nmt.dialect.map_descends)
            site->category = regions[i].category;
        site->mmap.reserved += range_size(regions[i].range);
        site->mmap.committed += nmt_region_committed(&regions[i]);
    }
    return true;
}

static uint64_t site_size(const struct nmt_site *site) {
    return site->malloc.size + site->mmap.reserved;
}

static int largest_first(const void *left, const void *right) {
    const struct nmt_site *a = left, *b = right;
    return (site_size(a) < site_size(b)) - (site_size(a) > site_size(b))
               ?: compare_stacks(&a->stack, &b->stack);
}

/* Before JDK 11, the size is not rounded first. */
static bool is_shown(const struct nmt *nmt, const struct nmt_site *site) {
    if (!nmt->measures_stacks)
        return site_size(site) >= KIB;
    return nmt_kilobytes(
        MAX(site_size(site), nmt->dialect.has_mmap_peaks ? site->malloc.peak_size : 0));
}

static void rank_sites(struct nmt_report *report, nmt_sites *sites) {
    size_t shown = 0;
    for (size_t i = 0; i < sites->count; i++)
        if (is_shown(&report->nmt, &sites->items[i]))
            sites->items[shown++] = sites->items[i];
    report->omitted_sites += sites->count - shown;
    sites->count = shown;
    if (shown)
        qsort(sites->items, shown, sizeof *sites->items, largest_first);
}

/* The stack of the tracker's own entries is made up of such addresses, and not of return ones. */
static bool begins_function(struct module *module, uint64_t pc) {
    struct symbol symbol;
    return module_symbol_at(module, pc, &symbol) && symbol.address == pc;
}

/* Generated code is left unnamed, since other code may have taken its place since. */
static bool name_stack(struct modules *modules, struct nmt_report *report,
                       const struct nmt_stack *stack) {
    for (size_t i = 0; i < NMT_STACK_DEPTH && stack->pcs[i]; i++) {
        uint64_t pc = stack->pcs[i], plain = without_signature(modules->target, pc);
        struct module *module = nmt_place(report, pc) ? NULL : modules_at(modules, plain);
        if (module && !address_map_put(&report->pcs, pc,
                                       sites_with_all_lines(module, &report->arena, plain,
                                                            !begins_function(module, plain))))
            return false;
    }
    return true;
}

static bool name_sites(struct modules *modules, struct nmt_report *report, const nmt_sites *sites) {
    bool has_room = true;
    for (size_t i = 0; has_room && i < sites->count; i++)
        has_room = name_stack(modules, report, &sites->items[i].stack);
    return has_room;
}

static bool name_regions(struct modules *modules, struct nmt_report *report,
                         const nmt_regions *regions) {
    bool has_room = true;
    for (size_t i = 0; has_room && i < regions->count; i++) {
        const struct nmt_region *region = &regions->items[i];
        has_room = name_stack(modules, report, &region->stack);
        for (size_t j = 0; has_room && j < region->commits.count; j++)
            has_room = name_stack(modules, report, &region->commits.items[j].stack);
    }
    return has_room;
}

static bool add_details(struct modules *modules, struct nmt_report *report) {
    struct nmt *nmt = &report->nmt;
    if (!gather_mmap_sites(report))
        return false;
    rank_sites(report, &nmt->malloc_sites);
    rank_sites(report, &report->mmap_sites);
    bool has_room = name_sites(modules, report, &nmt->malloc_sites) &&
                    name_regions(modules, report, &nmt->regions);
    for (size_t i = 0; has_room && i < nmt->files.count; i++)
        has_room = name_regions(modules, report, &nmt->files.items[i].regions);
    return has_room;
}

bool report_nmt(struct debuggee *debuggee, struct nmt_report *report, struct error *error) {
    struct inspection inspection = {0};
    struct nmt *nmt = &report->nmt;
    bool succeeded =
        inspection_begin(&inspection, debuggee, false, error) &&
        nmt_read(inspection.view, &report->arena, nmt, error) &&
        (!nmt->measures_stacks || measure_stacks(inspection.view->memory.target, report, error)) &&
        (!nmt->is_detailed || add_details(inspection.modules, report) || error_no_memory(error)) &&
        inspection_goes_on(&inspection, error);
    inspection_end(&inspection);
    return succeeded;
}

void nmt_report_clear(struct nmt_report *report) {
    address_map_clear(&report->pcs);
    arena_clear(&report->arena);
}
