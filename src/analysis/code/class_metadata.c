#include "analysis/code/class_metadata.h"

#include "hotspot/classes/methods.h"
#include "hotspot/classes/rewriting.h"
#include "hotspot/objects/objects.h"

static const int *find_lines(struct metadata_reader *reader, const struct method_details *method) {
    size_t size = method->code.bytes.count;
    AUTO_FREE uint16_t *starting = calloc(size + 1, sizeof *starting); /* lines, by bci */
    int *lines = metadata_allocate(reader, method->code.instructions.count, sizeof *lines);
    reader->failed = reader->failed || (!starting && !error_no_memory(reader->error));
    if (!starting || !lines)
        return NULL;
    for (size_t i = method->lines.count; i--;)
        starting[MIN(method->lines.items[i].bci, size)] = method->lines.items[i].line;
    int line = -1;
    for (size_t i = 0, bci = 0; i < method->code.instructions.count; i++) {
        for (; bci <= method->code.instructions.items[i].bci; bci++)
            line = starting[bci] ?: line;
        lines[i] = line;
    }
    return lines;
}

static void read_method(struct metadata_reader *reader, uint64_t method,
                        const struct constant_pool *pool, struct method_listing *listing) {
    method_details_read(reader, method, pool, &listing->details);
    method_details_read_body(reader, &listing->details);
    listing->holders = method_member_holders(reader, &listing->details);
    listing->lines = find_lines(reader, &listing->details);
}

static bool check_not_array(struct view *view, uint64_t klass, struct error *error) {
    return !class_is_array(view, klass) ||
           error_set(error, ERROR_BAD_INPUT,
                     "%s is an array class, which has no members and no class file",
                     class_name(view, klass));
}

bool class_metadata_read(struct view *view, uint64_t address, struct class_metadata *metadata,
                         struct error *error) {
    AUTO_METADATA_READER struct metadata_reader reader = {.view = view, .error = error};
    const struct java_method *method = method_at(view, address);
    metadata->kind = method                            ? METADATA_METHOD
                     : is_class(view, address)         ? METADATA_CLASS
                     : is_constant_pool(view, address) ? METADATA_POOL
                                                       : METADATA_NONE;
    if (metadata->kind == METADATA_CLASS)
        return check_not_array(view, address, error) &&
               class_details_read(&reader, address, &metadata->class);
    if (method)
        read_method(&reader, address, constant_pool_read(&reader, method->pool), &metadata->method);
    else if (metadata->kind == METADATA_POOL)
        metadata->pool = constant_pool_read(&reader, address);
    return !reader.failed;
}

bool method_listings_visit(struct view *view, uint64_t klass, listing_visitor *visit, void *context,
                           struct error *error) {
    AUTO_METADATA_READER struct metadata_reader reader = {.view = view, .error = error};
    uint64_t address = metadata_field(&reader, klass, view->layout->field.class_pool);
    if (!pool_cache(&reader, address))
        return !reader.failed;
    const struct constant_pool *pool = constant_pool_read(&reader, address);
    pointer_array methods = metadata_pointers(
        &reader, metadata_field(&reader, klass, view->layout->field.class_methods));
    for (size_t i = 0; i < methods.count && !reader.failed; i++) {
        struct class_metadata listing = {.kind = METADATA_METHOD};
        read_method(&reader, methods.items[i], pool, &listing.method);
        if (!reader.failed)
            visit(context, &listing);
    }
    return !reader.failed;
}

bool class_file_details_read(struct view *view, uint64_t klass, struct class_details *details,
                             struct error *error) {
    AUTO_METADATA_READER struct metadata_reader reader = {.view = view, .error = error};
    return check_not_array(view, klass, error) && class_details_read_file(&reader, klass, details);
}
