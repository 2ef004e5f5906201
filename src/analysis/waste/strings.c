/*
 * Duplicate strings. It goes by their arrays, so one that several strings share counts once. Two
 * are taken for equal if their hashes agree in their slot and in 32 more bits.
 */
#include "analysis/waste/waste.h"
#include "graph/dominators/tree_paths.h"

#define LONGEST_TEXT 60
#define MULTIPLIER 0x9e3779b97f4a7c15

void mark_text(struct waste_search *search, unsigned worker, const struct waste_class *class,
               const struct graph_object *string) {
    const struct graph_operations *operations = search->graph->operations;
    uint32_t rank = rank_of_address(&search->tree->index,
                                    operations->read_field(search->graph, string, class->backing));
    bool is_wide = operations->read_field(search->graph, string, class->coder);
    if (rank == NO_RANK)
        return;
    __atomic_store_n(&search->marks[rank], is_wide ? MARK_WIDE_TEXT : MARK_TEXT, __ATOMIC_RELAXED);
    search->workers[worker].strings++;
}

bool make_value_table(struct waste_search *search) {
    struct work_space *space = &search->retention->tree->space;
    struct error *error = search->retention->error;
    drop_ranks(search->retention->tree);
    for (size_t i = 0; i < GRAPH_WORKERS; i++)
        search->capacity += search->workers[i].strings + search->workers[i].strings / 4 + 1;
    return (search->values = work_alloc(space, search->capacity, sizeof *search->values, error)) &&
           (search->copies = work_alloc(space, search->capacity, sizeof *search->copies, error));
}

static inline uint64_t mix(uint64_t hash, uint64_t word) {
    __uint128_t product = (__uint128_t)(hash ^ word) * MULTIPLIER;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* 0 if it cannot be read. */
static uint64_t hash_array(struct waste_search *search, unsigned worker,
                           const struct graph_object *array, bool is_wide) {
    const struct graph_operations *operations = search->graph->operations;
    struct graph_array measured = operations->measure_array(search->graph, array);
    uint64_t size = (uint64_t)measured.length * measured.element_size;
    uint64_t hash = mix(MULTIPLIER, 2 * size + is_wide);
    for (struct range part = {0, 0}; part.end < size;) {
        part = (struct range){part.end, MIN(part.end + MOST_ARRAY_BYTES, size)};
        const uint8_t *bytes = operations->array_bytes(search->graph, worker, array, part);
        uint64_t left = range_size(part), word;
        if (!bytes)
            return 0;
        for (; left >= WORD; left -= WORD, bytes += WORD) {
            memcpy(&word, bytes, WORD);
            hash = mix(hash, word);
        }
        for (word = 0; left; left--)
            word = word << 8 | *bytes++;
        hash = mix(hash, word);
    }
    return mix(hash, MULTIPLIER);
}

static size_t first_slot(const struct waste_search *search, uint64_t hash) {
    return (hash >> 32) * search->capacity >> 32;
}

static uint32_t tag_of(uint64_t hash) {
    return (uint32_t)hash ?: 1;
}

/* The slot that has that hash, or the free one that would. */
static size_t probe(const struct waste_search *search, uint64_t hash, size_t slot,
                    uint64_t *value) {
    while ((*value = __atomic_load_n(&search->values[slot], __ATOMIC_RELAXED)) &&
           *value >> 32 != tag_of(hash))
        slot = slot + 1 == search->capacity ? 0 : slot + 1;
    return slot;
}

struct hashed_text hash_text(struct waste_search *search, unsigned worker,
                             const struct graph_object *array) {
    uint32_t rank = rank_of_address(&search->tree->index, array->address);
    enum waste_mark mark =
        rank == NO_RANK ? MARK_NONE : __atomic_load_n(&search->marks[rank], __ATOMIC_RELAXED);
    if (!mark)
        return (struct hashed_text){0};
    uint64_t hash = hash_array(search, worker, array, mark == MARK_WIDE_TEXT);
    __builtin_prefetch(&search->values[first_slot(search, hash)], 1);
    __builtin_prefetch(&search->copies[first_slot(search, hash)], 1);
    return (struct hashed_text){hash, array->size, rank, mark};
}

void count_text(struct waste_search *search, unsigned worker, const struct hashed_text *text) {
    uint64_t known;
    /* The lowest is the original, whichever thread comes first. */
    uint64_t value = (uint64_t)tag_of(text->hash) << 32 | text->rank;
    size_t slot = first_slot(search, text->hash);
    do {
        slot = probe(search, text->hash, slot, &known);
    } while ((!known || value < known) &&
             !__atomic_compare_exchange_n(&search->values[slot], &known, value, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (!known)
        return;
    __atomic_store_n(
        &search->marks[(uint32_t)MAX(known, value)],
        mark_of_waste(text->mark == MARK_TEXT ? MARK_COPY : MARK_WIDE_COPY, text->size),
        __ATOMIC_RELAXED);
    __atomic_fetch_add(&search->copies[slot], 1, __ATOMIC_RELAXED);
    search->workers[worker].copies.objects++;
    search->workers[worker].copies.bytes += text->size + search->string_size;
}

uint32_t tag_of_text(struct waste_search *search, const struct graph_object *array, uint32_t rank) {
    return tag_of(
        hash_array(search, 0, array, (search->marks[rank] & ~MARK_IS_LARGE) == MARK_WIDE_COPY));
}

uint32_t string_of(const struct dominator_tree *tree, uint32_t array) {
    uint32_t holder = referrer_of(tree, array);
    return is_of_class(tree, holder, "java/lang/String") ? holder : array;
}

static void describe_value(struct waste_search *search, uint32_t rank, struct waste_row *row) {
    const struct dominator_tree *tree = search->tree;
    uint32_t string = string_of(tree, tree->nodes[rank]);
    struct java_value value =
        search->graph->operations->describe_object(search->graph, node_address(tree, string));
    const char *text = value.text ?: "";
    size_t length = MIN(strlen(text), LONGEST_TEXT);
    while (length && (text[length] & 0xc0) == 0x80) /* within a character */
        length--;
    row->text = arena_printf(search->retention->arena, "%.*s", (int)length, text);
    row->is_cut = value.is_cut || !value.text || text[length];
    row->owner = owner_of(search->retention, string);
}

struct ranked_value {
    uint64_t bytes, value;
    uint32_t copies;
};

static int compare_values(const void *left, const void *right) {
    const struct ranked_value *a = left, *b = right;
    uint32_t first = (uint32_t)a->value, second = (uint32_t)b->value;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes) ?: (first > second) - (first < second);
}

bool list_values(struct waste_search *search, struct address_map *by_tag) {
    size_t top = search->retention->top, count = 0;
    AUTO_FREE struct ranked_value *worst = calloc(2 * top + 1, sizeof *worst);
    for (size_t slot = 0; worst && slot < search->capacity; slot++) {
        if (!search->copies[slot])
            continue;
        uint32_t array = search->tree->nodes[(uint32_t)search->values[slot]];
        worst[count] = (struct ranked_value){
            search->copies[slot] * (node_shallow(search->tree, array) + search->string_size),
            search->values[slot], search->copies[slot]};
        /* Beyond the first `top`, which are sorted, it gathers those that may displace one. */
        if (count >= top && compare_values(&worst[count], &worst[top - 1]) > 0)
            continue;
        if (++count == top || count == 2 * top) {
            qsort(worst, count, sizeof *worst, compare_values);
            count = top;
        }
    }
    struct dominator_tree *tree = search->retention->tree;
    work_free(&tree->space, &search->values);
    work_free(&tree->space, &search->copies);
    waste_rows *rows = &search->retention->report->waste.values;
    if (!worst || !restore_ranks(tree, search->retention->error) ||
        !(rows->items = arena_array(search->retention->arena, count + 1, sizeof *rows->items)))
        return false;
    qsort(worst, count, sizeof *worst, compare_values);
    for (; rows->count < MIN(count, top); rows->count++) {
        struct ranked_value value = worst[rows->count];
        struct waste_row *row = &rows->items[rows->count];
        *row = (struct waste_row){value.copies, .bytes = value.bytes};
        describe_value(search, (uint32_t)value.value, row);
        if (!address_map_put(by_tag, value.value >> 32, row))
            return false;
    }
    return true;
}
