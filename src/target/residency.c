#include "target/residency.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>

#include "target/direct.h"
#include "target/process/process.h"
#include "target/process/procfs.h"

#define SMALLEST_PAGE 4096
#define PAGE_PRESENT (1ULL << 63)   /* Linux's Documentation/admin-guide/mm/pagemap.rst */
#define PAGE_EXCLUSIVE (1ULL << 56) /* from Linux 4.2 */
#define PAGES_AT_ONCE 4096
#define VAST_MAPPING (16 * KIB * MIB)

static uint64_t page_number(const struct residency *residency, const struct mapping_usage *usage,
                            uint64_t address) {
    return (address - usage->mapping.range.begin) / residency->page_size;
}

static bool allocate_pages(struct residency *residency, struct mapping_usage *usage) {
    uint64_t count = page_number(residency, usage, usage->mapping.range.end);
    usage->pages = arena_array(&residency->arena, count / 64 + 1, WORD);
    return usage->pages != NULL;
}

static void set_page(const struct residency *residency, struct mapping_usage *usage,
                     uint64_t page) {
    usage->pages[page / 64] |= 1ULL << page % 64;
    usage->counted += residency->page_size;
}

static bool has_page(const struct mapping_usage *usage, uint64_t page) {
    return usage->pages ? usage->pages[page / 64] >> page % 64 & 1 : usage->resident != 0;
}

static void take_figure(struct mapping_usage *usage, const char *line) {
    const char *colon = strchr(line, ':');
    uint64_t bytes = colon ? strtoull(colon + 1, NULL, 10) * KIB : 0;
    if (!bytes)
        return;
    /* The kernel leaves hugetlbfs out of Rss, but it is resident all the same. */
    bool is_hugetlb = strstr(line, "_Hugetlb:");
    if (is_hugetlb || starts_with(line, "Rss:"))
        usage->resident += bytes;
    if (is_hugetlb || starts_with(line, "AnonHugePages:") || strstr(line, "PmdMapped:"))
        usage->huge += bytes;
    if (starts_with(line, "Swap:"))
        usage->swapped = bytes;
    usage->is_shared |= starts_with(line, "Shared_");
}

static bool read_smaps(struct target *target, struct residency *residency) {
    AUTO_FCLOSE FILE *stream =
        procfs_open_stream(process_directory(target), process_living_thread(target), "smaps");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    struct mapping_usage *usage = NULL;
    while (stream && getline(&line, &capacity, stream) > 0) {
        struct mapping mapping;
        if (isupper((unsigned char)*line)) {
            if (usage)
                take_figure(usage, line);
        } else if (procfs_parse_mapping(line, &mapping, &residency->arena)) {
            /* A mapping that has changed between two reads of the file comes again. */
            while (residency->mappings.count &&
                   residency->mappings.items[residency->mappings.count - 1].mapping.range.end >
                       mapping.range.begin)
                residency->mappings.count--;
            if (!(usage = ARRAY_PUSH(&residency->mappings)))
                return false;
            usage->mapping = mapping;
        }
    }
    return stream && !ferror(stream);
}

static bool read_flagged_pages(int file, struct residency *residency, struct mapping_usage *usage,
                               uint64_t flags) {
    struct range range = usage->mapping.range;
    uint64_t count = page_number(residency, usage, range.end), entries[PAGES_AT_ONCE];
    for (uint64_t first = 0; first < count; first += PAGES_AT_ONCE) {
        if (range_size(range) > VAST_MAPPING && usage->counted >= usage->resident)
            break;
        ssize_t length = pread(file, entries, MIN(count - first, PAGES_AT_ONCE) * WORD,
                               (off_t)((range.begin / residency->page_size + first) * WORD));
        if (length < 0)
            return false;
        for (size_t i = 0; i < (size_t)length / WORD; i++)
            if ((entries[i] & flags) == flags)
                set_page(residency, usage, first + i);
    }
    return true;
}

/*
 * Anonymous memory that was only ever read is present as the kernel's one page of zeros, which is
 * not in Rss. Unless a fork has shared the other pages too, only that one is not exclusive.
 */
static bool read_page_map(int file, struct residency *residency, struct mapping_usage *usage) {
    return allocate_pages(residency, usage) &&
           (usage->is_shared || !is_anonymous(&usage->mapping) ||
            read_flagged_pages(file, residency, usage, PAGE_PRESENT | PAGE_EXCLUSIVE)) &&
           (usage->counted || read_flagged_pages(file, residency, usage, PAGE_PRESENT));
}

static bool is_wanted(const struct residency *residency, struct range range) {
    if (!residency->wanted)
        return true;
    const struct range *last =
        find_at_or_before(residency->wanted, residency->wanted_count, sizeof *last, range.end - 1);
    return last && last->end > range.begin;
}

static bool read_process(struct target *target, struct residency *residency, struct error *error) {
    residency->page_size = (uint64_t)getpagesize();
    bool has_sizes = read_smaps(target, residency);
    AUTO_FCLOSE FILE *page_map = has_sizes
                                     ? procfs_open_stream(process_directory(target),
                                                          process_living_thread(target), "pagemap")
                                     : NULL;
    bool succeeded = page_map != NULL;
    for (size_t i = 0; succeeded && i < residency->mappings.count; i++) {
        struct mapping_usage *usage = &residency->mappings.items[i];
        if (usage->resident && usage->resident < range_size(usage->mapping.range) &&
            is_wanted(residency, usage->mapping.range))
            succeeded = read_page_map(fileno(page_map), residency, usage);
        else
            usage->counted = usage->resident;
    }
    int cause = errno;
    return target->operations->check_alive(target, error) &&
           (succeeded ||
            error_set(error, ERROR_PERMISSION,
                      "cannot read which pages of process %d are resident: /proc/%d/%s: %s",
                      target->pid, target->pid, has_sizes ? "pagemap" : "smaps", strerror(cause)));
}

static bool is_zero(const uint8_t *bytes, size_t size) {
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* What a core has of a mapping is its beginning. */
static bool read_held_pages(struct target *target, struct residency *residency,
                            struct mapping_usage *usage) {
    struct range range = usage->mapping.range;
    struct span held = core_direct_span(target, range.begin);
    if (held.done && !allocate_pages(residency, usage))
        return false;
    range.end = MIN(range.end, held.address + held.done);
    for (struct range run; range_size(run = core_written_run(target, range));) {
        for (uint64_t at = align_down(run.begin, SMALLEST_PAGE); at < run.end; at += SMALLEST_PAGE)
            if (residency->is_by_holes || !is_zero((uint8_t *)held.buffer + (at - held.address),
                                                   MIN(SMALLEST_PAGE, range.end - at)))
                set_page(residency, usage, page_number(residency, usage, at));
        range.begin = align_up(run.end, SMALLEST_PAGE);
    }
    usage->resident = usage->counted;
    return true;
}

bool residency_read(struct target *target, struct residency *residency, struct error *error) {
    return residency_read_within(target, NULL, 0, residency, error);
}

bool residency_read_within(struct target *target, const struct range *ranges, size_t count,
                           struct residency *residency, struct error *error) {
    *residency =
        (struct residency){.page_size = SMALLEST_PAGE, .wanted = ranges, .wanted_count = count};
    if (target->can.use_procfs)
        return read_process(target, residency, error);
    if (target->snapshot)
        return error_set(error, ERROR_UNSUPPORTED,
                         "a snapshot does not record where the memory is: use the live JVM, or a "
                         "full core");
    residency->is_of_file = true;
    residency->is_by_holes = core_has_holes(target);
    for (size_t i = 0; i < target->mappings.count; i++) {
        struct mapping_usage *usage = ARRAY_PUSH(&residency->mappings);
        if (usage)
            usage->mapping = target->mappings.items[i];
        if (!usage || (is_wanted(residency, usage->mapping.range) &&
                       !read_held_pages(target, residency, usage)))
            return error_no_memory(error);
    }
    return true;
}

void residency_clear(struct residency *residency) {
    free(residency->mappings.items);
    arena_clear(&residency->arena);
    *residency = (struct residency){0};
}

const struct mapping_usage *mapping_usage_at(const struct residency *residency, uint64_t address) {
    return find_containing(residency->mappings.items, residency->mappings.count,
                           sizeof(struct mapping_usage), address);
}

bool is_resident(const struct residency *residency, uint64_t address) {
    const struct mapping_usage *usage = mapping_usage_at(residency, address);
    return usage && has_page(usage, page_number(residency, usage, address));
}

/* The first address in the range, which is within the mapping, whose page is resident or is not. */
static uint64_t next_page(const struct residency *residency, const struct mapping_usage *usage,
                          struct range range, bool resident) {
    if (!usage->pages)
        return (usage->resident != 0) == resident ? range.begin : range.end;
    uint64_t page = page_number(residency, usage, range.begin);
    for (uint64_t last = page_number(residency, usage, range.end - 1); page <= last;) {
        uint64_t bits =
            (resident ? usage->pages[page / 64] : ~usage->pages[page / 64]) >> page % 64;
        page += bits ? (uint64_t)__builtin_ctzll(bits) : 64 - page % 64;
        if (bits)
            break;
    }
    uint64_t address = usage->mapping.range.begin + page * residency->page_size;
    return MIN(MAX(address, range.begin), range.end);
}

struct range first_resident_run(const struct residency *residency, struct range range) {
    const struct mapping_usage *all = residency->mappings.items;
    size_t count = residency->mappings.count;
    const struct mapping_usage *before = find_at_or_before(all, count, sizeof *all, range.begin);
    for (size_t i = before ? (size_t)(before - all) : 0;
         i < count && all[i].mapping.range.begin < range.end; i++) {
        struct range run = {MAX(range.begin, all[i].mapping.range.begin),
                            MIN(range.end, all[i].mapping.range.end)};
        if (range_size(run))
            run.begin = next_page(residency, &all[i], run, true);
        if (range_size(run))
            return (struct range){run.begin, next_page(residency, &all[i], run, false)};
    }
    return (struct range){0};
}

uint64_t resident_bytes(const struct residency *residency, struct range range) {
    uint64_t bytes = 0;
    for (struct range run; range_size(run = first_resident_run(residency, range));
         range.begin = run.end)
        bytes += range_size(run);
    return bytes;
}

size_t read_resident_words(const struct residency *residency, struct memory *memory,
                           uint64_t address, uint64_t *words, size_t count) {
    const struct mapping_usage *usage =
        address % WORD ? NULL : mapping_usage_at(residency, address);
    if (!usage || !usage->mapping.writable)
        return 0;
    struct range wanted = {address, MIN(address + count * WORD, usage->mapping.range.end)};
    uint64_t size = count ? next_page(residency, usage, wanted, false) - address : 0;
    return size && memory_read(memory, address, words, size) ? size / WORD : 0;
}

bool is_anonymous(const struct mapping *mapping) {
    const char *path = mapping->path;
    return !path || *path == '[' || starts_with(path, "/anon_hugepage") ||
           strcmp(path, "/dev/zero") == 0;
}

bool is_anonymous_range(const struct residency *residency, struct range range) {
    if (!range_size(range) || (range.begin | range.end) % residency->page_size)
        return false;
    const struct mapping_usage *first = mapping_usage_at(residency, range.begin);
    const struct mapping_usage *last = mapping_usage_at(residency, range.end - 1);
    /* gcore leaves out some of what is only reserved. */
    return (first ? is_anonymous(&first->mapping) : residency->is_of_file && last) &&
           (last ? is_anonymous(&last->mapping) : residency->is_of_file);
}
