#include "analysis/retention/retention.h"
#include "hotspot/classes/type_names.h"

bool retention_begin(struct retention *retention) {
    size_t count = retention->tree->classes.count;
    retention->graph = retention->tree->graph;
    retention->tally = calloc(count, sizeof *retention->tally);
    retention->tallied.items = calloc(count, sizeof *retention->tallied.items);
    return (retention->tally && retention->tallied.items) || error_no_memory(retention->error);
}

void retention_end(struct retention *retention) {
    address_map_clear(&retention->owners);
    free(retention->tally);
    free(retention->tallied.items);
}

const char *source_name(struct retention *retention, const char *class_name) {
    AUTO_WRITER struct writer name = {.keeps_controls = true};
    write_class_name(&name, class_name);
    return arena_string(retention->arena, writer_string(&name));
}

void tally_add(struct retention *retention, uint32_t node) {
    uint32_t number = node_class_number(retention->tree, node);
    if (!retention->tally[number].objects++)
        retention->tallied.items[retention->tallied.count++] = number;
    retention->tally[number].bytes += node_retained(retention->tree, node);
}

static int compare_tallied(const void *left, const void *right, void *context) {
    const struct retention *retention = context;
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    uint64_t a = retention->tally[first].bytes, b = retention->tally[second].bytes;
    return (a < b) - (a > b)
               ?: strcmp(retention->tree->classes.items[first]->name,
                         retention->tree->classes.items[second]->name);
}

void tally_sort(struct retention *retention) {
    qsort_r(retention->tallied.items, retention->tallied.count, sizeof(uint32_t), compare_tallied,
            retention);
}

struct class_share tally_share(struct retention *retention, size_t index) {
    uint32_t number = retention->tallied.items[index];
    return (struct class_share){
        source_name(retention, retention->tree->classes.items[number]->name),
        retention->tally[number].objects, retention->tally[number].bytes};
}

void tally_clear(struct retention *retention) {
    while (retention->tallied.count)
        retention->tally[retention->tallied.items[--retention->tallied.count]] =
            (struct heap_amount){0};
}
