#include "hotspot/classes/constant_pools.h"

#include "hotspot/layout/class_layout.h"

/* Low bits that tag the address of a symbol (CPSlot in JDK 8's constantPool.hpp). */
#define SYMBOL_MARK ((uint64_t)1)
#define ALL_MARKS ((uint64_t)3)

bool is_constant_pool(struct view *view, uint64_t address) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t holder = view_pointer(view, address, field->pool_holder);
    if (address % WORD || !is_class(view, holder) || class_is_array(view, holder))
        return false;
    /* The old methods of a redefined class keep their old pool. */
    uint64_t cache = view_pointer(view, address, pool_layout_of(view->layout)->cache);
    return view_pointer(view, holder, field->class_pool) == address ||
           view_pointer(view, cache, cache_layout_of(view->layout)->pool) == address;
}

struct raw_pool {
    byte_array tags;
    const uint64_t *slots;
    size_t count;
    pointer_array classes; /* from JDK 10; before, a slot holds the class or its name */
};

static void read_class_entry(struct metadata_reader *reader, const struct raw_pool *raw,
                             size_t index, struct pool_entry *entry) {
    uint64_t slot = raw->slots[index], klass = 0, name = 0;
    if (!raw->classes.items) {
        klass = slot & SYMBOL_MARK ? 0 : slot;
        name = slot & ~SYMBOL_MARK;
    } else if (entry->first < raw->classes.count && entry->second < raw->count) {
        klass = raw->tags.items[index] == TAG_CLASS ? raw->classes.items[entry->first] : 0;
        name = raw->slots[entry->second];
    }
    entry->tag = TAG_CLASS;
    entry->resolved = klass ? metadata_class(reader, klass) : NULL;
    entry->symbol = klass ? entry->resolved->name : metadata_symbol(reader, name);
}

static struct pool_entry read_entry(struct metadata_reader *reader, const struct raw_pool *raw,
                                    size_t index) {
    uint64_t slot = raw->slots[index];
    unsigned tag = raw->tags.items[index];
    const typeof(reader->view->layout->constant) *own = &reader->view->layout->constant;
    unsigned failed = tag == own->class_error_tag           ? TAG_CLASS
                      : tag == own->method_handle_error_tag ? TAG_METHOD_HANDLE
                      : tag == own->method_type_error_tag   ? TAG_METHOD_TYPE
                      : tag == own->dynamic_error_tag       ? TAG_DYNAMIC
                                                            : TAG_UNUSED;
    struct pool_entry entry = {.tag = failed ?: tag,
                               .is_in_error = failed != TAG_UNUSED,
                               .bits = tag == TAG_LONG || tag == TAG_DOUBLE ? slot : (uint32_t)slot,
                               .first = (uint16_t)slot,
                               .second = (uint16_t)(slot >> 16)};
    if (entry.tag == TAG_CLASS || tag == own->unresolved_class_tag)
        read_class_entry(reader, raw, index, &entry);
    /* JDK 9 marks every string as a symbol, and a patched one with the next bit. */
    uint64_t patched_mark = raw->classes.items ? SYMBOL_MARK : SYMBOL_MARK << 1;
    entry.is_patched = tag == TAG_STRING && (!slot || slot & patched_mark);
    if (tag == TAG_UTF8 || (tag == TAG_STRING && slot))
        entry.symbol = metadata_symbol(reader, slot & ~ALL_MARKS);
    return entry;
}

static bool is_sound(const struct constant_pool *pool, size_t index) {
    const struct pool_entry *entry = &pool->entries[index];
    enum pool_tag first = pool_tag_at(pool, entry->first),
                  second = pool_tag_at(pool, entry->second);
    switch (entry->tag) {
    case TAG_LONG:
    case TAG_DOUBLE:
        return index + 1 < pool->count && pool_tag_at(pool, index + 1) == TAG_UNUSED;
    case TAG_FIELD:
    case TAG_METHOD:
    case TAG_INTERFACE_METHOD:
        return first == TAG_CLASS && second == TAG_NAME_AND_TYPE;
    case TAG_NAME_AND_TYPE:
        return first == TAG_UTF8 && second == TAG_UTF8;
    case TAG_METHOD_HANDLE:
        return second >= TAG_FIELD && second <= TAG_INTERFACE_METHOD;
    case TAG_METHOD_TYPE:
        return first == TAG_UTF8;
    case TAG_DYNAMIC:
    case TAG_INVOKE_DYNAMIC:
        return entry->first < pool->bootstrap_count && second == TAG_NAME_AND_TYPE;
    default:
        return entry->tag <= TAG_UTF8 || (entry->tag >= TAG_INTEGER && entry->tag <= TAG_STRING);
    }
}

/* Until JDK 26, offsets in pairs of shorts precede the entries (JDK 17's constantPool.hpp). */
static void read_bootstraps(struct metadata_reader *reader, struct constant_pool *pool) {
    const struct pool_layout *layout = pool_layout_of(reader->view->layout);
    uint64_t place = pool->address + layout->bootstraps.place;
    short_array data =
        metadata_shorts(reader, layout->bootstrap_data.size
                                    ? metadata_field(reader, place, layout->bootstrap_data)
                                    : metadata_field(reader, pool->address, layout->bootstraps));
    int_array offsets =
        metadata_ints(reader, metadata_field(reader, place, layout->bootstrap_offsets));
    if (!layout->bootstrap_offsets.size && data.count >= 2) {
        offsets.items = (const void *)data.items;
        offsets.count = MIN(offsets.items[0], data.count) / 2;
    }
    metadata_check(reader, offsets.count <= UINT16_MAX, "the bootstrap methods", place);
    struct bootstrap_method *methods = metadata_allocate(reader, offsets.count, sizeof *methods);
    for (size_t i = 0; methods && i < offsets.count; i++) {
        size_t at = offsets.items[i];
        bool fits = at + 2 <= data.count && at + 2 + data.items[at + 1] <= data.count;
        if (!metadata_check(reader, fits, "the bootstrap methods", place))
            return;
        methods[i] =
            (struct bootstrap_method){data.items[at], {&data.items[at + 2], data.items[at + 1]}};
    }
    pool->bootstraps = methods;
    pool->bootstrap_count = methods ? offsets.count : 0;
}

const struct constant_pool *constant_pool_read(struct metadata_reader *reader, uint64_t address) {
    const struct layout *vm = reader->view->layout;
    const struct pool_layout *layout = pool_layout_of(vm);
    metadata_require(reader, layout->missing);
    struct raw_pool raw = {
        .tags = metadata_bytes(reader, metadata_field(reader, address, layout->tags)),
        .count = metadata_field(reader, address, vm->field.pool_length),
        .classes =
            metadata_pointers(reader, metadata_field(reader, address, layout->resolved_classes)),
    };
    metadata_check(reader, raw.count && raw.count <= MIN(raw.tags.count, UINT16_MAX + 1U),
                   "the constant pool", address);
    raw.slots = metadata_copy(reader, address + vm->size.constant_pool, raw.count, WORD);
    struct pool_entry *entries = metadata_allocate(reader, raw.count, sizeof *entries);
    struct constant_pool *pool = metadata_allocate(reader, 1, sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (struct constant_pool){
        .address = address,
        .holder = metadata_class(reader, metadata_field(reader, address, vm->field.pool_holder)),
        .entries = entries,
        .count = raw.count,
    };
    read_bootstraps(reader, pool);
    for (size_t i = 1; i < raw.count; i++)
        entries[i] = read_entry(reader, &raw, i);
    for (size_t i = 1; i < raw.count; i++)
        metadata_check(reader, is_sound(pool, i), "the constant pool", address);
    return reader->failed ? NULL : pool;
}

struct member_name pool_member(const struct constant_pool *pool, size_t index) {
    const struct pool_entry *both = &pool->entries[pool->entries[index].second];
    return (struct member_name){pool_string(pool, both->first), pool_string(pool, both->second)};
}
