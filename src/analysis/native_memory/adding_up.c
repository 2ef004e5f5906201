/* Cuts the address space at the ends of all claims and mappings, and gives each piece one owner. */
#include "analysis/native_memory/survey.h"
#include "base/quantity.h"
#include "base/text.h"

#define NO_OWNER SIZE_MAX

/* It reaches to the next one. */
struct piece {
    uint64_t begin;
    size_t owner;     /* a claim */
    size_t next_free; /* itself, or a later piece up to which all have owners */
};

typedef ARRAY_OF(struct piece) piece_list;

struct share {
    enum part_kind kind;
    struct memory_row row;
};

typedef ARRAY_OF(struct share) share_list;

static bool cut_at(piece_list *pieces, struct range range) {
    struct piece ends[] = {{.begin = range.begin}, {.begin = range.end}};
    return ARRAY_APPEND(pieces, ends, 2);
}

static bool cut_up(const struct survey *survey, piece_list *pieces) {
    bool has_room = cut_at(pieces, (struct range){0, UINT64_MAX});
    for (size_t i = 0; has_room && i < survey->claims.count; i++)
        has_room = cut_at(pieces, survey->claims.items[i].range);
    for (size_t i = 0; has_room && i < survey->residency.mappings.count; i++)
        has_room = cut_at(pieces, survey->residency.mappings.items[i].mapping.range);
    if (!has_room)
        return false;
    sort_by_address(pieces->items, pieces->count, sizeof(struct piece));
    size_t kept = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        if (kept && pieces->items[i].begin == pieces->items[kept - 1].begin)
            continue;
        pieces->items[kept] = (struct piece){pieces->items[i].begin, NO_OWNER, kept};
        kept++;
    }
    pieces->count = kept;
    return true;
}

static size_t first_free(struct piece *pieces, size_t index) {
    while (pieces[index].next_free != index)
        index = pieces[index].next_free = pieces[pieces[index].next_free].next_free;
    return index;
}

static void give_out(piece_list *pieces, struct range range, size_t owner) {
    struct piece *all = pieces->items;
    const struct piece *first = find_at_or_before(all, pieces->count, sizeof *all, range.begin);
    for (size_t i = (size_t)(first - all); all[i = first_free(all, i)].begin < range.end;) {
        all[i].owner = owner;
        all[i].next_free = i + 1;
    }
}

static struct share share_of_mapping(struct survey *survey, struct range range, uint64_t bytes) {
    const struct mapping *mapping = &mapping_usage_at(&survey->residency, range.begin)->mapping;
    const struct module *module = modules_at(survey->inspection.modules, range.begin);
    const char *path = mapping->path ?: module ? module->path : NULL; /* its .bss has none */
    struct share share = {PART_MAPPED_FILES, {.resident = bytes}};
    if (path) {
        share.row.name = text_from_utf8(survey->arena, path, strlen(path));
        if (mapping->deleted)
            share.row.name = arena_printf(survey->arena, "%s (deleted)", share.row.name);
    }
    if (module || !is_anonymous(mapping))
        return share;
    share.kind = survey->has_missed_some ? PART_UNEXPLAINED : PART_OTHER_MMAP;
    share.row.count = 1;
    share.row.address = range.begin;
    if (!path || *path != '[')
        share.row.name =
            arena_printf(survey->arena, "anonymous%s, %s long", path ? " and shared" : "",
                         spell_size(range_size(range)).text);
    return share;
}

/* The kernel reads a file into a core whole, whatever of it was resident. */
static bool is_only_dumped(const struct residency *residency, uint64_t address) {
    const struct mapping *mapping = &mapping_usage_at(residency, address)->mapping;
    return residency->is_of_file && !mapping->writable && !is_anonymous(mapping);
}

/* The first shares are those of the claims. */
static bool share_out(struct survey *survey, const piece_list *pieces, share_list *shares) {
    for (size_t i = 0; i < survey->claims.count; i++) {
        const struct claim *claim = &survey->claims.items[i];
        struct share share = {claim->kind, {claim->name, .count = claim->is_counted}};
        if (!ARRAY_APPEND(shares, &share, 1))
            return false;
    }
    for (size_t i = 0; i + 1 < pieces->count; i++) {
        struct range range = {pieces->items[i].begin, pieces->items[i + 1].begin};
        uint64_t bytes = resident_bytes(&survey->residency, range);
        if (pieces->items[i].owner < survey->claims.count) {
            shares->items[pieces->items[i].owner].row.resident += bytes;
        } else if (bytes && !is_only_dumped(&survey->residency, range.begin)) {
            struct share share = share_of_mapping(survey, range, bytes);
            if (!ARRAY_APPEND(shares, &share, 1))
                return false;
        }
    }
    return true;
}

static int compare_rows(const void *left, const void *right) {
    const struct memory_row *a = left, *b = right;
    return (a->resident < b->resident) - (a->resident > b->resident) ?: strcmp(a->name, b->name);
}

static int compare_names(const struct share *a, const struct share *b) {
    return (int)a->kind - (int)b->kind ?: strcmp(a->row.name ?: "", b->row.name ?: "");
}

static int compare_shares(const void *left, const void *right) {
    const struct share *a = left, *b = right;
    return compare_names(a, b)
               ?: (a->row.resident < b->row.resident) - (a->row.resident > b->row.resident);
}

static bool make_rows(struct survey *survey, share_list *shares) {
    if (shares->count)
        qsort(shares->items, shares->count, sizeof(struct share), compare_shares);
    for (size_t i = 0; i < shares->count;) {
        struct share sum = shares->items[i];
        while (++i < shares->count && compare_names(&sum, &shares->items[i]) == 0) {
            sum.row.resident += shares->items[i].row.resident;
            sum.row.count += shares->items[i].row.count;
        }
        struct memory_part *part = &survey->report->parts[sum.kind];
        part->resident += sum.row.resident;
        if (sum.row.name && (sum.row.resident || sum.row.count) &&
            !ARENA_APPEND(survey->arena, &part->rows, sum.row))
            return false;
    }
    return true;
}

void survey_add_up(struct survey *survey) {
    struct memory_report *report = survey->report;
    piece_list pieces = {0};
    share_list shares = {0};
    bool has_room = cut_up(survey, &pieces);
    for (size_t i = 0; has_room && i < survey->claims.count; i++)
        give_out(&pieces, survey->claims.items[i].range, i);
    survey->out_of_memory |=
        !(has_room && share_out(survey, &pieces, &shares) && make_rows(survey, &shares));
    free(pieces.items);
    free(shares.items);

    uint64_t kept = MIN(survey->malloc_free, report->parts[PART_MALLOC_USED].resident);
    report->parts[PART_MALLOC_USED].resident -= kept;
    report->parts[PART_MALLOC_FREE].resident += kept;
    report->parts[PART_JAVA_HEAP].resident -= report->counted_again;
    for (struct memory_part *part = report->parts; part < report->parts + PART_KIND_COUNT; part++) {
        report->resident += part->resident;
        if (part->rows.count)
            qsort(part->rows.items, part->rows.count, sizeof(struct memory_row), compare_rows);
    }
}
