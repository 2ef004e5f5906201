#include "hotspot/values/map_lookup.h"

#include "hotspot/values/spellings.h"

#define SMALL_MAP 256          /* in which keys of mixed kinds are worth a scan */
#define BRIEF_SCAN_STEPS 50000 /* to rule out that a map is growing */
#define MAX_TREE_HEIGHT 64
#define UUID_LENGTH 36

/* Java's equals() tells these apart, so each is looked for in turn. */
enum key_kind { KEY_INT, KEY_LONG, KEY_STRING, KEY_UUID, KEY_SPELLED };

struct search {
    struct heap_reader *reader;
    const struct collection *map;
    const struct map_key *key;
    enum key_kind kind;
    bool ignores_case;
    bool has_later_bins; /* filled ones, after each bin that was tried */
    bool is_found;
    uint64_t value;
    uint64_t unmet; /* entries that a scan has yet to meet */
};

/* Java hashes and orders a string by its UTF-16 units. */
struct units {
    const unsigned char *next;
    int32_t low_surrogate;
};

/* -1 at the end. */
static int32_t next_unit(struct units *units) {
    int32_t point = units->low_surrogate;
    units->low_surrogate = 0;
    if (point || !*units->next)
        return point ?: -1;
    point = *units->next++;
    if (point >= 0xc0)
        point &= point >= 0xf0 ? 0x07 : point >= 0xe0 ? 0x0f : 0x1f;
    for (unsigned i = 0; i < 3 && (*units->next & 0xc0) == 0x80; i++)
        point = point << 6 | (*units->next++ & 0x3f);
    if (point <= 0xffff)
        return point;
    units->low_surrogate = 0xdc00 | (point & 0x3ff);
    return 0xd800 | (point - 0x10000) >> 10;
}

static int32_t folded(int32_t unit, bool ignores_case) {
    return ignores_case && unit >= 'A' && unit <= 'Z' ? unit - 'A' + 'a' : unit;
}

static int compare_strings(const char *left, const char *right, bool ignores_case) {
    struct units a = {(const unsigned char *)left, 0}, b = {(const unsigned char *)right, 0};
    for (;;) {
        int32_t unit = folded(next_unit(&a), ignores_case),
                other = folded(next_unit(&b), ignores_case);
        if (unit != other || unit < 0)
            return unit - other;
    }
}

static uint32_t hash_of(const struct search *search) {
    const char *text = search->key->text;
    uint64_t number = (uint64_t)search->key->number;
    uint32_t hash = 0;
    if (search->kind == KEY_STRING) {
        struct units units = {(const unsigned char *)text, 0};
        for (int32_t unit; (unit = next_unit(&units)) >= 0;)
            hash = 31 * hash + (uint32_t)unit;
    } else if (search->kind == KEY_UUID) { /* its four 32-bit words, combined by xor */
        for (unsigned digits = 0; *text; text++)
            if (*text != '-')
                hash ^= (uint32_t)strtoul((char[]){*text, 0}, NULL, 16) << (28 - digits++ % 8 * 4);
    } else {
        hash = (uint32_t)(search->kind == KEY_LONG ? number ^ number >> 32 : number);
    }
    return hash;
}

static enum key_kind kind_of(struct view *view, uint64_t object) {
    static const char *const NAMES[] = {"java/lang/Integer", "java/lang/Long",  "java/lang/String",
                                        "java/util/UUID",    "java/lang/Short", "java/lang/Byte"};
    const char *name = object ? class_name(view, object_class(view, object)) : NULL;
    for (size_t i = 0; name && i < COUNT_OF(NAMES); i++)
        if (strcmp(name, NAMES[i]) == 0)
            return i < KEY_SPELLED ? (enum key_kind)i : KEY_INT;
    return KEY_SPELLED;
}

static bool is_null_key(const struct map_key *key) {
    return !key->is_quoted && strcmp(key->text, "null") == 0;
}

/* Without the qualifier of "State.OPEN", if that is the enum of `object`. */
static const char *unqualified(struct view *view, const char *text, uint64_t object) {
    const char *dot = strrchr(text, '.'), *type = dot;
    if (!dot || !class_ancestor_named(view, object_class(view, object), "java/lang/Enum"))
        return text;
    while (type > text && type[-1] != '.')
        type--;
    const char *ending = arena_printf(view->arena, "%.*s", (int)(dot - type), type);
    for (struct lineage up = lineage_of(view, object_class(view, object)); up.klass;
         lineage_climb(&up))
        if (ends_with(class_name(view, up.klass) ?: "", ending))
            return dot + 1;
    return text;
}

static bool is_spelled_so(struct search *search, uint64_t object) {
    const struct map_key *key = search->key;
    struct view *view = search->reader->view;
    struct java_value boxed;
    if (!object || is_null_key(key))
        return !object && is_null_key(key);
    if (!unbox(search->reader, object, &boxed)) {
        AUTO_WRITER struct writer text = {.keeps_controls = true};
        uint64_t mirrored = class_with_statics_in(view, object);
        if (mirrored)
            return strcmp(class_java_name(view, mirrored) ?: "", key->text) == 0;
        return spell_object(search->reader, object, &text) &&
               (search->kind == KEY_UUID ? strcasecmp : strcmp)(
                   writer_string(&text), unqualified(view, key->text, object)) == 0;
    }
    struct units units = {(const unsigned char *)key->text, 0};
    char *end;
    union {
        uint64_t bits;
        float as_float;
        double as_double;
    } real = {boxed.bits};
    if (boxed.type == 'C')
        return next_unit(&units) == (int32_t)boxed.bits && next_unit(&units) < 0;
    if (boxed.type == 'Z')
        return strcmp(key->text, boxed.bits ? "true" : "false") == 0;
    if (boxed.type == 'F' || boxed.type == 'D')
        return (boxed.type == 'F' ? strtof(key->text, &end) == real.as_float
                                  : strtod(key->text, &end) == real.as_double) &&
               *key->text && !*end;
    return key->is_number && (int64_t)boxed.bits == key->number;
}

/* How the wanted key compares with `object`. False if they are of different kinds. */
static bool compare(struct search *search, uint64_t object, int *order) {
    struct heap_reader *reader = search->reader;
    if (kind_of(reader->view, object) != search->kind)
        return false;
    if (search->kind == KEY_STRING) {
        /* What follows that much of it cannot change the order. */
        const char *text =
            string_text_up_to(reader->view, object, 2 * strlen(search->key->text) + 4);
        reader->has_failed |= !text;
        *order = compare_strings(search->key->text, text ?: "", search->ignores_case);
    } else if (search->kind <= KEY_LONG) {
        int64_t number = read_integer(reader, object, "value");
        *order = (search->key->number > number) - (search->key->number < number);
    } else {
        *order = !is_spelled_so(search, object);
    }
    return reader_is_sound(reader);
}

static bool try_entry(void *context, uint64_t key, uint64_t value) {
    struct search *search = context;
    int order;
    search->is_found = compare(search, key, &order) && !order;
    search->value = value;
    return !search->is_found;
}

static void descend_tree(struct search *search, int direction) {
    struct heap_reader *reader = search->reader;
    uint64_t node = follow_field(reader, search->map->object, "root");
    int order;
    for (unsigned height = 0; node && height < MAX_TREE_HEIGHT &&
                              compare(search, follow_field(reader, node, "key"), &order);
         height++) {
        if (!order) {
            search->is_found = true;
            search->value = follow_field(reader, node, "value");
            return;
        }
        node = follow_field(reader, node, order * direction < 0 ? "left" : "right");
    }
}

static void descend_skip_list(struct search *search, int direction) {
    struct heap_reader *reader = search->reader;
    uint64_t node = 0;
    int order;
    for (uint64_t index = follow_field(reader, search->map->object, "head"); index;) {
        uint64_t right = follow_field(reader, index, "right");
        uint64_t next = follow_field(reader, right, "node");
        node = follow_field(reader, index, "node");
        bool is_before = next && skip_list_value(reader, next) &&
                         compare(search, follow_field(reader, next, "key"), &order) &&
                         order * direction > 0;
        index = is_before ? right : follow_field(reader, index, "down");
    }
    while (!search->is_found && (node = follow_field(reader, node, "next"))) {
        uint64_t key = follow_field(reader, node, "key");
        search->value = skip_list_value(reader, node);
        if (!key || !search->value)
            continue;
        if (!compare(search, key, &order) || order * direction < 0)
            return;
        search->is_found = !order;
    }
}

static void look_in_bin(struct search *search, uint32_t hash) {
    collection_visit_bin(search->reader, search->map, hash, try_entry, search);
    search->has_later_bins &=
        search->is_found || hash_map_has_later_bin(search->reader, search->map, hash);
}

/* Returns whether a miss is final. */
static bool look_directly(struct search *search) {
    enum storage storage = search->map->type->storage;
    if (search->kind == KEY_SPELLED) {
        if (is_null_key(search->key) && (storage == STORAGE_HASH || storage == STORAGE_LINKED_HASH))
            look_in_bin(search, 0);
        else if (is_null_key(search->key) &&
                 (storage == STORAGE_WEAK_HASH || storage == STORAGE_PAIRS ||
                  (storage == STORAGE_TREE &&
                   follow_field(search->reader, search->map->object, "comparator"))))
            collection_visit(search->reader, search->map, 0, try_entry, search);
        return false;
    }
    if (storage == STORAGE_PAIRS || (storage >= STORAGE_HASH && storage <= STORAGE_WEAK_HASH)) {
        look_in_bin(search, hash_of(search));
        return storage != STORAGE_PAIRS; /* whose hash may be the identity's, or salted */
    }
    if ((storage != STORAGE_TREE && storage != STORAGE_SKIP_LIST) || search->kind == KEY_UUID)
        return false;
    /* We cannot run a comparator, but most give the natural order or its reverse. */
    bool is_natural = !follow_field(search->reader, search->map->object, "comparator");
    for (int direction = 1; direction >= (is_natural ? 1 : -1) && !search->is_found; direction -= 2)
        (storage == STORAGE_TREE ? descend_tree : descend_skip_list)(search, direction);
    return is_natural;
}

static bool may_be(const struct map_key *key, enum key_kind kind) {
    if (is_null_key(key))
        return kind == KEY_SPELLED;
    if (kind == KEY_UUID)
        return strlen(key->text) == UUID_LENGTH &&
               strspn(key->text, "0123456789abcdefABCDEF-") == UUID_LENGTH;
    return kind > KEY_LONG || (key->is_number && (kind == KEY_LONG || !key->is_long));
}

static bool take_first_key(void *first, uint64_t key, uint64_t value) {
    (void)value;
    *(uint64_t *)first = key;
    return !key;
}

static uint64_t first_key(struct heap_reader *reader, const struct collection *map) {
    uint64_t first = 0;
    if (collection_recorded_size(reader, map))
        collection_visit(reader, map, 0, take_first_key, &first);
    return first;
}

uint64_t map_opaque_key_class(struct heap_reader *reader, const struct collection *map) {
    struct view *view = reader->view;
    AUTO_WRITER struct writer text = {0};
    uint64_t key = first_key(reader, map);
    bool can_be_named =
        !key || kind_of(view, key) != KEY_SPELLED || class_with_statics_in(view, key) ||
        unbox(reader, key, &(struct java_value){0}) || spell_object(reader, key, &text);
    return can_be_named ? 0 : object_class(view, key);
}

/*
 * HashMap and Hashtable show their new table before they fill it, and WeakHashMap empties its old
 * one first. Each does so only at certain sizes.
 */
static bool may_be_growing(struct heap_reader *reader, const struct collection *map) {
    enum storage storage = map->type->storage;
    bool is_hash_map = storage == STORAGE_HASH || storage == STORAGE_LINKED_HASH;
    if (!is_hash_map && storage != STORAGE_HASHTABLE && storage != STORAGE_WEAK_HASH)
        return false;
    int64_t threshold = read_integer(reader, map->object, "threshold");
    int64_t size = read_integer(reader, map->object, map->type->size ?: "size");
    if (!is_hash_map)
        return storage == STORAGE_WEAK_HASH ? size >= threshold
                                            : imaxabs(size - threshold / 2) <= 1;
    return size <= threshold / 2 + 1;
}

static bool try_any_entry(void *context, uint64_t key, uint64_t value) {
    struct search *search = context;
    search->kind = kind_of(search->reader->view, key);
    return (!may_be(search->key, search->kind) || try_entry(search, key, value)) && --search->unmet;
}

/* A scan that meets fewer entries than the map counts has proved nothing. */
static enum lookup scan(struct search *search) {
    struct heap_reader *reader = search->reader;
    const struct collection *map = search->map;
    enum storage storage = map->type->storage;
    uint64_t size = storage == STORAGE_CONCURRENT_HASH || storage == STORAGE_SKIP_LIST
                        ? SIZE_UNKNOWN
                    : storage == STORAGE_WEAK_HASH && may_be_growing(reader, map)
                        ? follow_field(reader, map->object, "size")
                        : collection_recorded_size(reader, map);
    if ((search->unmet = size))
        collection_visit(reader, map, 0, try_any_entry, search);
    bool is_whole = (size == SIZE_UNKNOWN || !search->unmet) && reader_is_sound(reader);
    return search->is_found ? LOOKUP_FOUND : is_whole ? LOOKUP_ABSENT : LOOKUP_CHANGING;
}

static enum lookup look_further(struct search *search, const bool *needs_scan) {
    struct heap_reader *reader = search->reader;
    const struct collection *map = search->map;
    /* A large map is scanned only if strings need that, or the kind of key that it begins with. */
    if (!map_opaque_key_class(reader, map) &&
        (needs_scan[KEY_STRING] || needs_scan[kind_of(reader->view, first_key(reader, map))]))
        return scan(search);
    if (!may_be_growing(reader, map) || search->has_later_bins)
        return LOOKUP_ABSENT_BY_KIND;
    struct heap_reader brief = {reader->view, .steps_left = BRIEF_SCAN_STEPS};
    search->reader = &brief;
    enum lookup result = scan(search);
    search->reader = reader;
    return result;
}

enum lookup map_lookup(struct heap_reader *reader, const struct collection *map,
                       const struct map_key *key, uint64_t *value) {
    struct search search = {reader, map, .key = key, .has_later_bins = true};
    uint64_t size = collection_recorded_size(reader, map);
    bool needs_scan[KEY_SPELLED + 1] = {0};
    if (has_field(reader, map->object, "comparator")) {
        uint64_t comparator = follow_field(reader, map->object, "comparator");
        search.ignores_case =
            comparator && class_is_named(reader->view, object_class(reader->view, comparator),
                                         "java/lang/String$CaseInsensitiveComparator");
    }
    for (search.kind = 0; search.kind <= KEY_SPELLED && !search.is_found; search.kind++) {
        needs_scan[search.kind] = may_be(key, search.kind) && !look_directly(&search);
        if (size <= SMALL_MAP && search.kind < KEY_SPELLED && needs_scan[search.kind] &&
            !search.is_found)
            collection_visit(reader, map, 0, try_entry, &search);
    }
    enum lookup result = search.is_found     ? LOOKUP_FOUND
                         : !size             ? LOOKUP_ABSENT
                         : size <= SMALL_MAP ? scan(&search)
                                             : look_further(&search, needs_scan);
    *value = search.value;
    return result;
}
