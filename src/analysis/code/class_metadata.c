#include "analysis/code/class_metadata.h"

#include "hotspot/classes/methods.h"
#include "hotspot/objects/objects.h"

static const int *find_lines(struct metadata_reader *reader, const struct method_details *method) {
    AUTO_FREE uint16_t *starting = calloc(UINT16_MAX + 1, sizeof *starting); /* lines, by bci */
    int *lines = metadata_allocate(reader, method->code.instructions.count, sizeof *lines);
    reader->failed = reader->failed || (!starting && !error_no_memory(reader->error));
    if (!starting || !lines)
        return NULL;
    for (size_t i = method->lines.count; i--;)
        starting[method->lines.items[i].bci] = method->lines.items[i].line;
    int line = -1;
    for (size_t i = 0, bci = 0; i < method->code.instructions.count; i++) {
        for (; bci <= method->code.instructions.items[i].bci; bci++)
            line = starting[bci] ?: line;
        lines[i] = line;
    }
    return lines;
}

static void read_method(struct metadata_reader *reader, const struct java_method *method,
                        struct method_listing *listing) {
    method_details_read(reader, method->address, constant_pool_read(reader, method->pool),
                        &listing->details);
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
        read_method(&reader, method, &metadata->method);
    else if (metadata->kind == METADATA_POOL)
        metadata->pool = constant_pool_read(&reader, address);
    return !reader.failed;
}

bool class_file_details_read(struct view *view, uint64_t klass, struct class_details *details,
                             struct error *error) {
    AUTO_METADATA_READER struct metadata_reader reader = {.view = view, .error = error};
    return check_not_array(view, klass, error) && class_details_read_file(&reader, klass, details);
}
