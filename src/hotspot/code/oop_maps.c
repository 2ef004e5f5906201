#include "hotspot/code/oop_maps.h"

#include "hotspot/classes/classes.h"
#include "hotspot/layout/oop_map_layout.h"

#define MAX_ENTRIES 4096
#define MAX_ENTRY_BYTES 10

struct oop_map {
    struct stream stream;
    uint64_t left, first_stack_name;
    const struct oop_map_coding *coding;
};

struct map_entry {
    int64_t type;
    uint64_t offset; /* UINT64_MAX in a register */
    uint64_t name, content;
};

static uint64_t set_of(struct view *view, const struct blob *blob) {
    const struct oop_map_layout *layout = oop_map_layout_of(view->layout);
    return layout->missing ? 0 : view_pointer(view, blob->info.whole.begin, layout->set);
}

uint64_t oop_map_count(struct view *view, const struct blob *blob) {
    uint64_t set = set_of(view, blob);
    uint64_t count = set ? view_pointer(view, set, oop_map_layout_of(view->layout)->map_count) : 0;
    return MIN(count, range_size(blob->info.code));
}

/* The map's ImmutableOopMapPair, or in JDK 8 the map itself. */
static uint64_t head_of(struct view *view, const struct blob *blob, uint64_t index) {
    const struct oop_map_layout *layout = oop_map_layout_of(view->layout);
    uint64_t set = set_of(view, blob);
    return layout->map_offset.size
               ? set + layout->set_size.place + index * layout->pair_size.place
               : memory_pointer(&view->memory,
                                view_pointer(view, set, layout->map_pointers) + index * WORD);
}

uint64_t oop_map_pc(struct view *view, const struct blob *blob, uint64_t index) {
    return blob->info.code.begin +
           view_pointer(view, head_of(view, blob, index), oop_map_layout_of(view->layout)->map_pc);
}

static bool open_nth_map(struct view *view, const struct blob *blob, uint64_t index,
                         struct oop_map *map) {
    const struct oop_map_layout *layout = oop_map_layout_of(view->layout);
    uint64_t head = head_of(view, blob, index);
    bool is_block = layout->map_offset.size;
    if (is_block)
        head = head_of(view, blob, oop_map_count(view, blob)) +
               view_pointer(view, head, layout->map_offset);
    uint64_t entries = is_block ? head + layout->map_size.place
                                : view_pointer(view, head, layout->entries_pointer);
    *map = (struct oop_map){
        .stream = jvm_stream(
            view, (struct range){entries, entries + (uint64_t)MAX_ENTRIES * MAX_ENTRY_BYTES}),
        .first_stack_name = first_stack_name(view->layout, &view->memory),
        .coding = &view->layout->oop_maps,
        .left = word_or(view_read(view, head, layout->entry_count), UINT64_MAX),
    };
    return map->left <= MAX_ENTRIES && map->coding->type_mask && map->first_stack_name;
}

/* The anchor of a call may name an earlier pc than its return address, so a lone map serves any. */
static bool open_map(struct view *view, const struct blob *blob, uint64_t pc, struct oop_map *map) {
    uint64_t count = oop_map_count(view, blob), low = 0;
    for (uint64_t high = count; high - low > 1;) {
        uint64_t middle = (low + high) / 2;
        if (oop_map_pc(view, blob, middle) > pc)
            high = middle;
        else
            low = middle;
    }
    return (count == 1 || (count && oop_map_pc(view, blob, low) == pc)) &&
           open_nth_map(view, blob, low, map);
}

/* The encoding is that of OopMapValue::write_on in oopMap.hpp. */
static bool next_entry(struct oop_map *map, struct map_entry *entry) {
    if (!map->left)
        return false;
    map->left--;
    uint16_t bits = (uint16_t)stream_number(&map->stream);
    uint64_t name = (uint64_t)bits >> map->coding->name_shift;
    entry->name = name;
    entry->type = bits & map->coding->type_mask;
    entry->offset = name < map->first_stack_name
                        ? UINT64_MAX
                        : (name - map->first_stack_name) * STACK_SLOT_BYTES;
    bool has_content =
        entry->type == map->coding->saved_type || entry->type == map->coding->derived_type;
    entry->content = has_content ? stream_number(&map->stream) : 0;
    return !map->stream.failed;
}

void oop_maps_prefetch(struct view *view, const struct blob *blob) {
    struct oop_map map;
    for (uint64_t i = oop_map_count(view, blob); i-- > 0 && open_nth_map(view, blob, i, &map);) {
        oop_map_pc(view, blob, i);
        for (struct map_entry entry; next_entry(&map, &entry);)
            continue;
    }
}

struct frame_slot frame_slot_named(struct view *view, uint64_t name) {
    const struct oop_map_layout *layout = oop_map_layout_of(view->layout);
    uint64_t first = first_stack_name(view->layout, &view->memory);
    if (name >= first)
        return (struct frame_slot){NULL, (name - first) * STACK_SLOT_BYTES};
    uint64_t text = layout->register_names.size
                        ? memory_pointer(&view->memory, layout->register_names.place + name * WORD)
                        : 0;
    return (struct frame_slot){view_string(view, text, view->arena) ?: "an unnamed register", 0};
}

const struct oop_map_row *oop_map_rows(struct view *view, const struct blob *blob, uint64_t index,
                                       size_t *count) {
    struct oop_map map;
    struct oop_map_row *rows = open_nth_map(view, blob, index, &map)
                                   ? arena_array(view->arena, map.left + 1, sizeof *rows)
                                   : NULL;
    *count = 0;
    for (struct map_entry entry; rows && next_entry(&map, &entry);) {
        const int64_t types[OOP_MAP_KINDS] = {map.coding->reference_type, map.coding->narrow_type,
                                              map.coding->saved_type, map.coding->derived_type};
        for (enum oop_map_kind kind = 0; kind < OOP_MAP_KINDS; kind++)
            if (entry.type == types[kind]) {
                rows[(*count)++] = (struct oop_map_row){kind, frame_slot_named(view, entry.name),
                                                        frame_slot_named(view, entry.content)};
                break;
            }
    }
    return rows && !map.stream.failed ? rows : NULL;
}

bool oop_map_saved_register(struct view *view, const struct blob *blob, uint64_t pc, uint64_t name,
                            uint64_t *offset) {
    struct oop_map map;
    if (!open_map(view, blob, pc, &map))
        return false;
    for (struct map_entry entry; next_entry(&map, &entry);) {
        *offset = entry.offset;
        if (entry.type == map.coding->saved_type && entry.content == name)
            return entry.offset < blob->info.frame_bytes;
    }
    return false;
}

bool oop_map_visit(struct view *view, const struct blob *blob, uint64_t pc,
                   void (*visit)(void *context, struct scope_value reference), void *context) {
    struct oop_map map;
    if (!open_map(view, blob, pc, &map))
        return false;
    for (struct map_entry entry; next_entry(&map, &entry);) {
        enum value_form form =
            entry.type == map.coding->narrow_type ? FORM_NARROW_REFERENCE : FORM_REFERENCE;
        if (entry.type == map.coding->narrow_type || entry.type == map.coding->reference_type)
            visit(context, entry.offset == UINT64_MAX
                               ? (struct scope_value){VALUE_IN_REGISTER, form, entry.name}
                               : (struct scope_value){VALUE_IN_FRAME, form, entry.offset});
    }
    return !map.stream.failed;
}

size_t oop_map_references(struct view *view, const struct blob *blob, uint64_t pc,
                          uint64_t *offsets, size_t capacity) {
    struct oop_map map;
    if (!open_map(view, blob, pc, &map))
        return SIZE_MAX;
    size_t count = 0;
    for (struct map_entry entry; next_entry(&map, &entry);) {
        if (entry.type != map.coding->reference_type)
            continue;
        if (count == capacity || entry.offset == UINT64_MAX)
            return SIZE_MAX;
        offsets[count++] = entry.offset;
    }
    sort_by_address(offsets, count, sizeof *offsets);
    return map.stream.failed ? SIZE_MAX : count;
}
