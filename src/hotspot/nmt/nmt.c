/* The counters of each category (mallocTracker.hpp and virtualMemoryTracker.hpp). */
#include <inttypes.h>

#include "base/log.h"
#include "hotspot/flags.h"
#include "hotspot/nmt/reader.h"

enum { LEVEL_SUMMARY = 2, LEVEL_DETAIL = 3 };

#define MAX_CATEGORIES 255
#define MALLOC_HEADER_SIZE 16
#define MALLOC_FOOTER_SIZE 2
#define MAX_IN_FLIGHT 4096 /* calls of malloc that have reached one counter and not yet another */
#define ATTEMPTS 8

static const char *const ROLE_NAMES[NMT_ROLE_COUNT] = {
    [NMT_CLASS] = "Class",
    [NMT_THREAD] = "Thread",
    [NMT_THREAD_STACK] = "Thread Stack",
    [NMT_TRACKING] = "Native Memory Tracking",
    [NMT_SHARED_CLASSES] = "Shared class space",
    [NMT_CHUNK] = "Arena Chunk",
    [NMT_NONE] = "Unknown",
};

bool nmt_was_requested(struct view *view) {
    struct flag_values flags;
    struct error ignored;
    if (!flags_read(view, true, &flags, &ignored))
        return true; /* the tracker's own variable will tell */
    for (size_t i = 0; i < flags.count; i++)
        if (strcmp(flags.items[i].name, "NativeMemoryTracking") == 0)
            return !flags.items[i].text || strcmp(flags.items[i].text, "off") != 0;
    return false;
}

static bool fail_as_off(struct error *error) {
    return error_set(error, ERROR_NOT_FOUND,
                     "Native Memory Tracking is off in this JVM; start it with "
                     "-XX:NativeMemoryTracking=summary or =detail, or run `memory` without --nmt, "
                     "which needs no restart");
}

static bool read_level(struct nmt_reader *reader, struct error *error) {
    const struct module *libjvm = reader->view->jvm->libjvm;
    if (reader->memory.target->snapshot)
        return error_set(error, ERROR_UNSUPPORTED,
                         "a snapshot does not hold the records of Native Memory Tracking; use the "
                         "process or a core");
    uint64_t variable = libjvm ? nmt_symbol(reader, "_ZN10MemTracker15_tracking_levelE").begin : 0;
    if (!variable && !nmt_was_requested(reader->view))
        return fail_as_off(error);
    if (!variable)
        return error_set(
            error, ERROR_UNSUPPORTED,
            "the records of Native Memory Tracking are found by symbols that %s lacks; "
            "install the JDK's debug package",
            libjvm ? libjvm->path : "this core");
    uint32_t level = nmt_int(reader, variable);
    if (reader->failed)
        return error_set(error, ERROR_BAD_DATA, "libjvm's variables cannot be read");
    reader->nmt->is_detailed = level == LEVEL_DETAIL;
    return level == LEVEL_SUMMARY || level == LEVEL_DETAIL || fail_as_off(error);
}

/* Newer releases pair each name with that of its constant, which comes first. */
static bool read_names(struct nmt_reader *reader) {
    struct nmt *nmt = reader->nmt;
    struct range pairs = nmt_symbol(reader, "_ZN7NMTUtil8_stringsE");
    struct range names =
        pairs.begin ? pairs : nmt_symbol(reader, "_ZN7NMTUtil18_memory_type_namesE");
    uint64_t stride = pairs.begin ? 2 * WORD : WORD;
    nmt->category_count = range_size(names) / stride;
    if (!nmt->category_count || nmt->category_count > MAX_CATEGORIES)
        return false;
    nmt->categories = arena_array(reader->arena, nmt->category_count, sizeof *nmt->categories);
    for (size_t i = 0; nmt->categories && i < nmt->category_count; i++) {
        struct nmt_category *category = &nmt->categories[i];
        uint64_t name = nmt_word(reader, names.begin + (i + 1) * stride - WORD);
        if (!(category->name = view_string(reader->view, name, reader->arena)))
            return false;
        for (enum nmt_role role = NMT_PLAIN + 1; role < NMT_ROLE_COUNT; role++)
            if (strcmp(category->name, ROLE_NAMES[role]) == 0) {
                category->role = role;
                nmt->by_role[role] = category;
            }
    }
    for (enum nmt_role role = NMT_PLAIN + 1; role < NMT_ROLE_COUNT; role++)
        if (!nmt->by_role[role] && role != NMT_SHARED_CLASSES)
            return false;
    return true;
}

/* The size of each of so many items, if that is one of the two that are known; else 0. */
static uint64_t item_size(struct range array, uint64_t count, uint64_t plain, uint64_t with_peak) {
    return range_size(array) == count * plain       ? plain
           : range_size(array) == count * with_peak ? with_peak
                                                    : 0;
}

/*
 * Two counters for each category are followed by one that counts all blocks. Its size is that of
 * their headers in old releases, and of the blocks themselves in new ones.
 */
static bool read_malloc_counters(struct nmt_reader *reader, uint64_t at) {
    struct nmt *nmt = reader->nmt;
    uint64_t blocks = 0, bytes = 0, in_arenas = 0;
    for (size_t i = 0; i < nmt->category_count; i++, at += 2 * reader->counter_size) {
        struct nmt_category *category = &nmt->categories[i];
        category->malloc = nmt_counter_at(reader, at);
        category->arena = nmt_counter_at(reader, at + reader->counter_size);
        blocks += category->role == NMT_THREAD_STACK ? 0 : category->malloc.count;
        bytes += category->malloc.size;
        in_arenas += category->arena.size;
    }
    struct nmt_counter all = nmt_counter_at(reader, at), *chunks = &nmt->by_role[NMT_CHUNK]->malloc;
    if (reader->failed || !blocks || distance_between(all.count, blocks) > MAX_IN_FLIGHT)
        return false;
    bool is_of_headers =
        distance_between(all.size / MALLOC_HEADER_SIZE, all.count) <= MAX_IN_FLIGHT;

    /* The VM takes the arenas out of the chunks as if it freed one block. */
    chunks->size -= MIN(chunks->size, in_arenas);
    chunks->count -= chunks->count > 0;
    blocks--;
    /* The release that stopped padding its lines also began to count the footers. */
    uint64_t per_block = MALLOC_HEADER_SIZE + (nmt->dialect.pads_lines ? 0 : MALLOC_FOOTER_SIZE);
    nmt->overhead = is_of_headers ? all.size : blocks * per_block;
    nmt->dialect.counts_chunks = !is_of_headers;
    nmt->malloc =
        (struct nmt_counter){blocks, bytes + nmt->overhead, all.peak_count, all.peak_size};
    return true;
}

static bool read_counters(struct nmt_reader *reader) {
    struct nmt *nmt = reader->nmt;
    struct range mallocs = nmt_symbol(reader, "_ZN19MallocMemorySummary9_snapshotE");
    struct range mmaps = nmt_symbol(reader, "_ZN20VirtualMemorySummary9_snapshotE");
    uint64_t threads = nmt_symbol(reader, "_ZN18ThreadStackTracker13_thread_countE").begin;
    reader->counter_size = item_size(mallocs, 2 * nmt->category_count + 1, 2 * WORD, 4 * WORD);
    reader->mmap_size = item_size(mmaps, nmt->category_count, 2 * WORD, 3 * WORD);
    reader->mmap_summary = mmaps.begin;
    nmt->dialect.has_malloc_peaks = reader->counter_size == sizeof(struct nmt_counter);
    nmt->dialect.has_mmap_peaks = reader->mmap_size == sizeof(struct nmt_mmap);
    if (!reader->counter_size || !reader->mmap_size || !read_malloc_counters(reader, mallocs.begin))
        return false;
    nmt->threads =
        threads ? nmt_word(reader, threads) : nmt->by_role[NMT_THREAD_STACK]->malloc.count;
    for (size_t i = 0; i < nmt->category_count; i++)
        nmt->categories[i].mmap = nmt_mmap_at(reader, mmaps.begin + i * reader->mmap_size);
    return !reader->failed;
}

/* A running JVM may change a structure while it is read, which then fails its checks. */
static bool try_step(struct nmt_reader *reader, bool (*step)(struct nmt_reader *)) {
    for (unsigned attempt = 0; attempt < (reader->memory.target->can.run ? ATTEMPTS : 1);
         attempt++) {
        nmt_reader_refresh(reader);
        if (step(reader))
            return true;
    }
    return false;
}

static bool read_summary(struct nmt_reader *reader, struct error *error) {
    nmt_reader_refresh(reader);
    if (!read_level(reader, error))
        return false;
    if (!nmt_read_dialect(reader))
        return error_set(error, ERROR_UNSUPPORTED,
                         "the records of Native Memory Tracking cannot be read without the file %s",
                         reader->view->jvm->libjvm->path);
    bool succeeded = read_names(reader) && try_step(reader, read_counters);
    log_debug("NMT has %zu categories, with counters of %" PRIu64 " and %" PRIu64 " bytes",
              reader->nmt->category_count, reader->counter_size, reader->mmap_size);
    return succeeded || error_set(error, ERROR_BAD_DATA,
                                  "the counters of Native Memory Tracking are damaged, or are laid "
                                  "out in an unknown way");
}

bool nmt_read_malloc(struct view *view, struct arena *arena, struct nmt *nmt, struct error *error) {
    struct nmt_reader reader = {.view = view, .arena = arena, .nmt = nmt};
    bool succeeded = read_summary(&reader, error);
    memory_deinit(&reader.memory);
    return succeeded;
}

static bool read_rest(struct nmt_reader *reader, struct error *error) {
    struct nmt *nmt = reader->nmt;
    reader->stack_size =
        range_size(nmt_symbol(reader, "_ZN15NativeCallStack12_empty_stackE"))
            ?: range_size(nmt_symbol(reader, "_ZN15NativeCallStack11EMPTY_STACKE"));
    nmt->measures_stacks =
        nmt->dialect.tells_omissions ||
        nmt_symbol(reader, "_ZN2os18committed_in_rangeEPhmRS0_Rm").begin ||
        nmt_symbol(reader, "_ZN20VirtualMemoryTracker22snapshot_thread_stacksEv").begin;
    const struct {
        bool is_wanted;
        bool (*read)(struct nmt_reader *);
        const char *what;
    } steps[] = {
        {nmt->is_detailed || nmt->measures_stacks, nmt_read_regions,
         "the map of virtual memory, so stacks may have more committed than is shown"},
        {true, nmt_read_files, "the memory files, so ZGC's heap is not shown as committed"},
        {true, nmt_read_classes, "the number of classes"},
        {nmt->dialect.has_metaspace, nmt_read_metaspace, "the figures of metaspace"},
        {nmt->dialect.has_read_only, nmt_read_archives, "the read-only size of shared classes"},
        {nmt->is_detailed, nmt_read_malloc_sites, "the call sites of malloc"},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i].is_wanted && !try_step(reader, steps[i].read) &&
            !ARENA_APPEND(reader->arena, &nmt->gaps,
                          arena_printf(reader->arena, "a check of NMT's records failed for %s",
                                       steps[i].what)))
            return error_no_memory(error);
    return true;
}

bool nmt_read(struct view *view, struct arena *arena, struct nmt *nmt, struct error *error) {
    struct nmt_reader reader = {.view = view, .arena = arena, .nmt = nmt};
    bool succeeded = read_summary(&reader, error) && read_rest(&reader, error);
    memory_deinit(&reader.memory);
    return succeeded;
}

uint64_t nmt_category_malloced(const struct nmt *nmt, const struct nmt_category *category) {
    return category->malloc.size + category->arena.size +
           (category->role == NMT_TRACKING ? nmt->overhead : 0);
}

struct nmt_mmap nmt_category_total(const struct nmt *nmt, const struct nmt_category *category) {
    uint64_t malloced = nmt_category_malloced(nmt, category);
    struct nmt_mmap stacks =
        category->role == NMT_THREAD ? nmt->by_role[NMT_THREAD_STACK]->mmap : (struct nmt_mmap){0};
    return (struct nmt_mmap){.reserved = malloced + category->mmap.reserved + stacks.reserved,
                             .committed = malloced + category->mmap.committed + stacks.committed};
}

struct nmt_mmap nmt_mmap_total(const struct nmt *nmt) {
    struct nmt_mmap total = {0};
    for (size_t i = 0; i < nmt->category_count; i++) {
        total.reserved += nmt->categories[i].mmap.reserved;
        total.committed += nmt->categories[i].mmap.committed;
    }
    return total;
}

struct nmt_mmap nmt_total(const struct nmt *nmt) {
    struct nmt_mmap total = nmt_mmap_total(nmt);
    total.reserved += nmt->malloc.size;
    total.committed += nmt->malloc.size;
    return total;
}
