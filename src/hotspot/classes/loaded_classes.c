#include "hotspot/classes/loaded_classes.h"

#include <inttypes.h>
#include <limits.h>

#include "hotspot/layout/class_layout.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/objects/array_classes.h"

#define MAX_LINKS 4000000
#define CELL_BYTES 64 /* less than any class or loader takes */
#define REGION_BYTES (32 * KIB)

struct listing {
    struct view *view;
    struct class_links links;
    struct loader_visitor visitor;
    struct address_map seen;
    size_t steps;
    uint64_t damage; /* the last place that made no sense */
};

bool class_is_transient(struct view *view, uint64_t klass) {
    return strstr(class_name(view, klass) ?: "", PART_HIDDEN_CLASS) ||
           (!class_is_array(view, klass) && class_is_anonymous(view, klass));
}

static enum class_kind kind_of(struct view *view, uint64_t klass) {
    if (class_is_array(view, klass))
        return CLASS_ARRAY;
    return class_is_transient(view, klass) ? CLASS_HIDDEN : CLASS_ORDINARY;
}

/* A bit for each cell of a region, since a table of every address would be slow for its size. */
static bool is_first_visit(struct listing *listing, uint64_t address) {
    uint8_t *bits = address_map_get(&listing->seen, address / REGION_BYTES);
    if (!bits) {
        bits = arena_alloc(&listing->seen.arena, REGION_BYTES / CELL_BYTES / CHAR_BIT);
        if (!address_map_put(&listing->seen, address / REGION_BYTES, bits))
            return false;
    }
    size_t cell = address % REGION_BYTES / CELL_BYTES;
    uint8_t before = bits[cell / CHAR_BIT];
    bits[cell / CHAR_BIT] |= (uint8_t)(1 << cell % CHAR_BIT);
    return bits[cell / CHAR_BIT] != before;
}

/* Moves `address` along a list. False at its end, and where it is damaged. */
static bool follow(struct listing *listing, uint64_t *address, struct vm_field link) {
    uint64_t from = *address;
    struct word next = view_read(listing->view, from, link);
    *address = next.value;
    if (is_read(next) &&
        (!*address || (listing->steps++ < MAX_LINKS && is_first_visit(listing, *address))))
        return *address != 0;
    listing->damage = from ?: link.place;
    return false;
}

/* False if the visitor has ended the listing. */
static bool list_loader(struct listing *listing, uint64_t loader) {
    struct view *view = listing->view;
    const struct loader_visitor *visitor = &listing->visitor;
    uint64_t klass = loader;
    for (struct vm_field link = listing->links.first; follow(listing, &klass, link);
         link = listing->links.next) {
        if (visitor->skips && visitor->skips(visitor->context, klass))
            continue;
        if (!class_is_array(view, klass) &&
            class_is_in_state(view, klass, view->layout->constant.class_allocated))
            continue;
        if (class_refined(view, klass) != klass)
            continue;
        const char *name = class_name(view, klass);
        if (!name)
            listing->damage = klass;
        else if (!visitor->visit(visitor->context,
                                 &(struct loaded_class){klass, loader, name, kind_of(view, klass)}))
            return false;
    }
    return true;
}

bool loaded_classes_visit(struct view *view, class_visitor *visit, void *context,
                          struct error *error) {
    return loaders_visit(view, (struct loader_visitor){.visit = visit, .context = context}, error);
}

bool loaders_visit(struct view *view, struct loader_visitor visitor, struct error *error) {
    const struct loader_layout *layout = loader_layout_of(view->layout);
    struct listing listing = {view, class_links_of(view->layout), .visitor = visitor};
    const char *missing = !listing.links.first.size  ? "ClassLoaderData::_klasses"
                          : !listing.links.next.size ? "Klass::_next_link"
                                                     : layout->missing;
    if (!layout_lacks_nothing(missing, "the list of classes", error))
        return false;
    uint64_t loader = 0;
    for (struct vm_field link = layout->first;
         follow(&listing, &loader, link) && list_loader(&listing, loader); link = layout->next)
        if (visitor.end_loader)
            visitor.end_loader(visitor.context, loader);
    address_map_clear(&listing.seen);
    return !listing.damage ||
           error_set(error, ERROR_BAD_DATA,
                     "the list of classes cannot be read at 0x%016" PRIx64 ", so some are missing",
                     listing.damage);
}

struct collection {
    ARRAY_OF(struct loaded_class) found;
    bool out_of_memory;
};

static bool collect(void *context, const struct loaded_class *class) {
    struct collection *collection = context;
    collection->out_of_memory = !ARRAY_APPEND(&collection->found, class, 1);
    return !collection->out_of_memory;
}

bool loaded_classes_list(struct view *view, struct loaded_classes *classes, struct error *error) {
    *classes = (struct loaded_classes){view->classes, view->class_count};
    if (view->classes)
        return true;
    struct collection collection = {0};
    bool is_whole = loaded_classes_visit(view, collect, &collection, error);
    AUTO_FREE struct loaded_class *found = collection.found.items;
    if (found)
        classes->items = arena_copy(view->arena, found, collection.found.count * sizeof *found);
    if (collection.out_of_memory || (found && !classes->items))
        return error_no_memory(error);
    classes->count = collection.found.count;
    if (is_whole) {
        view->classes = classes->items;
        view->class_count = classes->count;
    }
    return is_whole;
}

static bool is_spelling_of(const char *typed, const char *name) {
    for (; *name; typed++, name++)
        if (*typed != *name && !(*name == '/' && *typed == '.') &&
            !(*typed == '/' && starts_with(name, PART_HIDDEN_CLASS)))
            return false;
    return !*typed;
}

/* "int[][]" as "[[I", and "a.B[]" as "[La.B;". NULL for any other name. */
static char *array_descriptor(const char *name) {
    static const char *const PRIMITIVES[] = {"Zboolean", "Bbyte", "Cchar",  "Sshort",
                                             "Iint",     "Jlong", "Ffloat", "Ddouble"};
    size_t length = strcspn(name, "["), dimensions = strlen(name + length) / 2;
    char *descriptor = ends_with(name, "[]") ? malloc(length + dimensions + sizeof "L;") : NULL;
    if (!descriptor)
        return NULL;
    char *element = (char *)memset(descriptor, '[', dimensions) + dimensions;
    (void)snprintf(element, length + sizeof "L;", "L%.*s;", (int)length, name);
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++)
        if (strlen(PRIMITIVES[i] + 1) == length && starts_with(name, PRIMITIVES[i] + 1))
            (void)snprintf(element, 2, "%c", PRIMITIVES[i][0]);
    return descriptor;
}

const struct loaded_class *loaded_class_named(const struct loaded_classes *classes,
                                              const char *name,
                                              const struct loaded_class *previous) {
    AUTO_FREE char *descriptor = array_descriptor(name);
    for (size_t i = previous ? (size_t)(previous - classes->items) + 1 : 0; i < classes->count; i++)
        if (is_spelling_of(descriptor ?: name, classes->items[i].name))
            return &classes->items[i];
    return NULL;
}
