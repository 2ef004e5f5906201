#include "analysis/values/properties.h"

#include "hotspot/layout/settings_layout.h"
#include "hotspot/objects/hash_tables.h"
#include "hotspot/objects/values.h"

#define MAX_PROPERTIES 1000000
#define MAX_ALL_TEXT (256 * MIB)
#define MAX_DEFAULTS 100

struct reading {
    struct view *view;
    struct properties *properties;
    size_t text_size;
    bool is_damaged, is_too_large;
};

static struct java_value whole_value(struct reading *reading, uint64_t object) {
    struct java_value value = reference_value(reading->view, object);
    if (value.is_cut) {
        value.text = string_text_up_to(reading->view, object, MAX_PROPERTY_BYTES);
        value.is_cut = string_bytes(reading->view, object) > MAX_PROPERTY_BYTES;
    }
    reading->text_size += strlen(value.text ?: "");
    reading->is_damaged |=
        !value.class_name || (!value.text && strcmp(value.class_name, "java/lang/String") == 0);
    return value;
}

static bool add_entry(void *context, uint64_t entry) {
    struct reading *reading = context;
    struct view *view = reading->view;
    struct property property = {
        whole_value(reading, object_at(view, entry, "key")),
        whole_value(reading, object_at(view, entry, "val") ?: object_at(view, entry, "value")),
        reading->properties->list.count};
    if (!property.key.class_name || !property.value.bits)
        return false;
    bool fits = property.position < MAX_PROPERTIES && reading->text_size < MAX_ALL_TEXT;
    struct property *slot = fits ? ARRAY_PUSH(&reading->properties->list) : NULL;
    if (slot)
        *slot = property;
    reading->is_too_large |= !slot;
    return slot != NULL;
}

/* Returns its defaults. In JDK 8 it is a Hashtable, which loses sight of entries while it grows. */
static uint64_t add_own(struct reading *reading, uint64_t object) {
    struct view *view = reading->view;
    /* A subclass may have fields of the same names. */
    uint64_t klass = class_ancestor_named(view, object_class(view, object), "java/util/Properties");
    struct java_field map_field = class_field(view, klass, "map");
    uint64_t map = map_field.offset ? object_in_field(view, object, map_field) : object;
    size_t before = reading->properties->list.count;
    reading->is_damaged |= !klass || !is_class(view, object_class(view, map));
    if (reading->is_damaged)
        return 0;
    bool is_whole = hash_table_visit(view, map, add_entry, reading);
    int64_t fewest = number_at(view, map, map_field.offset ? "baseCount" : "count");
    bool is_counted = !object_at(view, map, "counterCells");
    reading->is_damaged |=
        !is_whole || (is_counted && (int64_t)(reading->properties->list.count - before) < fewest);
    return object_in_field(view, object, class_field(view, klass, "defaults"));
}

/* Without all of its text, a value is the same only as itself. */
static int compare_values(const struct java_value *a, const struct java_value *b) {
    int order = strcmp(a->text ?: "", b->text ?: "");
    if (!order)
        order = strcmp(a->class_name ?: "", b->class_name ?: "");
    if (order || (a->text && !a->is_cut))
        return order;
    return (a->bits > b->bits) - (a->bits < b->bits);
}

static int compare_properties(const void *left, const void *right) {
    const struct property *a = left, *b = right;
    return compare_values(&a->key, &b->key)
               ?: (a->position > b->position) - (a->position < b->position);
}

static void sort_and_drop_overridden(struct properties *properties) {
    struct property *items = properties->list.items;
    size_t kept = 0;
    if (items)
        qsort(items, properties->list.count, sizeof *items, compare_properties);
    for (size_t i = 0; items && i < properties->list.count; i++)
        if (!kept || compare_values(&items[kept - 1].key, &items[i].key) != 0)
            items[kept++] = items[i];
    properties->list.count = kept;
}

bool properties_read(const struct inspection *inspection, struct properties *properties,
                     struct error *error) {
    struct view *view = inspection->view;
    const struct property_layout *fields = property_layout_of(view->layout);
    *properties = (struct properties){0};
    if (!layout_lacks_nothing(fields->missing, "the system properties", error) ||
        !inspection_can_read_objects(inspection, error))
        return false;
    uint64_t system = view_pointer(view, 0, fields->system_class);
    uint64_t object =
        object_in_field(view, class_mirror(view, system), class_field(view, system, "props"));
    if (!object)
        return error_set(error, ERROR_BAD_DATA,
                         "the system properties are not set yet, or cannot be read");
    struct reading reading = {.view = view, .properties = properties};
    for (unsigned depth = 0; object && depth < MAX_DEFAULTS; depth++)
        object = add_own(&reading, object);
    sort_and_drop_overridden(properties);
    if (reading.is_too_large || (object && !reading.is_damaged))
        return error_set(error, ERROR_UNSUPPORTED,
                         "some system properties are missing: the limits are %d of them, %d MiB of "
                         "text and %d levels of defaults",
                         MAX_PROPERTIES, (int)(MAX_ALL_TEXT / MIB), MAX_DEFAULTS);
    return !reading.is_damaged || error_set(error, ERROR_BAD_DATA,
                                            "some system properties may be missing: their table is "
                                            "being changed, or cannot be read");
}

static bool are_same(const struct properties *a, const struct properties *b) {
    for (size_t i = 0; a->list.count == b->list.count && i < a->list.count; i++)
        if (compare_values(&a->list.items[i].key, &b->list.items[i].key) != 0 ||
            compare_values(&a->list.items[i].value, &b->list.items[i].value) != 0)
            return false;
    return a->list.count == b->list.count;
}

/* Pages are read at different times, so only two readings that agree show one state. */
bool properties_read_unstopped(const struct inspection *inspection, struct properties *properties) {
    struct view *view = inspection->view;
    struct heap_activity before, after;
    struct properties again = {0};
    struct error error;
    *properties = (struct properties){0};
    bool is_sure = view->layout->collector == COLLECTOR_STOPPING &&
                   heap_activity_now(view, &before) && !before.collecting &&
                   properties_read(inspection, properties, &error);
    if (is_sure && view->memory.target->can.run) {
        AUTO_VIEW struct view later;
        view_open_later(&later, view);
        is_sure = properties_read(&(struct inspection){inspection->debuggee, .view = &later},
                                  &again, &error) &&
                  are_same(properties, &again) && heap_activity_now(view, &after) &&
                  !after.collecting && after.collections == before.collections;
    }
    free(again.list.items);
    if (!is_sure) {
        free(properties->list.items);
        *properties = (struct properties){0};
    }
    return is_sure;
}
