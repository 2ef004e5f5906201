#include "hotspot/values/map_lookup.h"

#include "hotspot/values/spellings.h"

#define SMALL_MAP 256 /* in which keys of mixed kinds are worth a scan */
#define MAX_TREE_HEIGHT 64
#define UUID_LENGTH 36

/* Java's equals() tells these apart, so each is looked for in turn. */
enum key_kind { KEY_INT, KEY_LONG, KEY_STRING, KEY_UUID, KEY_SPELLED };

struct search {
    struct heap_reader *reader;
    const struct collection *map;
    const struct map_key *key;
    enum key_kind kind;
    bool is_found;
    uint64_t value;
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

static int compare_strings(const char *left, const char *right) {
    struct units a = {(const unsigned char *)left, 0}, b = {(const unsigned char *)right, 0};
    for (;;) {
        int32_t unit = next_unit(&a), other = next_unit(&b);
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

static bool is_spelled_so(struct search *search, uint64_t object) {
    const struct map_key *key = search->key;
    struct view *view = search->reader->view;
    struct java_value boxed;
    if (!object)
        return is_null_key(key);
    if (!unbox(search->reader, object, &boxed)) {
        AUTO_WRITER struct writer text = {.keeps_controls = true};
        uint64_t mirrored = class_with_statics_in(view, object);
        if (mirrored)
            return strcmp(class_java_name(view, mirrored) ?: "", key->text) == 0;
        return spell_object(search->reader, object, &text) &&
               (search->kind == KEY_UUID ? strcasecmp : strcmp)(writer_string(&text), key->text) ==
                   0;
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
        *order = compare_strings(search->key->text, text ?: "");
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

/* Returns whether a miss is final. */
static bool look_directly(struct search *search) {
    enum storage storage = search->map->type->storage;
    if (search->kind == KEY_SPELLED) {
        if (is_null_key(search->key) && (storage == STORAGE_HASH || storage == STORAGE_LINKED_HASH))
            collection_visit_bin(search->reader, search->map, 0, try_entry, search);
        else if (is_null_key(search->key) &&
                 (storage == STORAGE_WEAK_HASH || storage == STORAGE_PAIRS))
            collection_visit(search->reader, search->map, 0, try_entry, search);
        return false;
    }
    if (storage == STORAGE_PAIRS || (storage >= STORAGE_HASH && storage <= STORAGE_WEAK_HASH)) {
        collection_visit_bin(search->reader, search->map, hash_of(search), try_entry, search);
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

bool map_lookup(struct heap_reader *reader, const struct collection *map, const struct map_key *key,
                uint64_t *value) {
    struct search search = {reader, map, .key = key};
    bool is_small = collection_recorded_size(reader, map) <= SMALL_MAP;
    bool needs_scan[KEY_SPELLED + 1] = {0};
    for (search.kind = 0; search.kind <= KEY_SPELLED && !search.is_found; search.kind++) {
        needs_scan[search.kind] = may_be(key, search.kind) && !look_directly(&search);
        if (is_small && needs_scan[search.kind] && !search.is_found)
            collection_visit(reader, map, 0, try_entry, &search);
    }
    /* A large map is scanned only for the kind of key that it begins with. */
    if (!search.is_found && !is_small && !map_opaque_key_class(reader, map)) {
        search.kind = kind_of(reader->view, first_key(reader, map));
        if (needs_scan[search.kind])
            collection_visit(reader, map, 0, try_entry, &search);
    }
    *value = search.value;
    return search.is_found && reader_is_sound(reader);
}
