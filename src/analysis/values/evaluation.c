#include "analysis/values/evaluation.h"

#include "analysis/values/origins.h"
#include "base/suggestion.h"
#include "base/writer.h"
#include "hotspot/objects/values.h"

#define MAX_STEPS 20000000 /* of one scan, for which the JVM is held */
#define MAX_HOLDERS 8
#define MAX_LISTED_FIELDS 24

struct evaluator {
    const struct evaluation_scope *scope;
    struct view *view;
    struct reached *at;
    const char *path; /* the part of the expression that has led there */
    struct heap_reader reader;
    struct error *error;
};

static bool arrive(struct evaluator *evaluator, char type, uint64_t bits) {
    struct reached *at = evaluator->at;
    *at = (struct reached){type == 'L' || type == '[' ? (struct java_value){'L', .bits = bits}
                                                      : primitive_value(type, bits),
                           .doubt = at->doubt};
    return true;
}

/* 0 unless it is at an object in the heap. */
static uint64_t class_at(struct view *view, const struct reached *at) {
    return at->value.type == 'L' && at->value.bits ? object_class(view, at->value.bits) : 0;
}

static const char *type_at(const struct evaluator *evaluator) {
    struct view *view = evaluator->view;
    return class_java_name(view, evaluator->at->statics ?: class_at(view, evaluator->at)) ?: "?";
}

static bool check_reader(const struct evaluator *evaluator) {
    return reader_is_sound(&evaluator->reader) ||
           error_set(evaluator->error, ERROR_BAD_DATA,
                     evaluator->reader.has_failed
                         ? "%s cannot be read, or is in the middle of a change"
                         : "%s is too large to go through item by item",
                     evaluator->path);
}

/* The fields of a class that is not initialised are zeros that no Java code will ever see. */
static bool check_initialised(struct evaluator *evaluator, uint64_t klass,
                              const struct object_field *field) {
    struct view *view = evaluator->view;
    if (class_is_in_state(view, klass, view->layout->fully_initialized))
        return true;
    struct field_reader reader = fields_open(view, klass);
    for (struct field_record record; field && fields_next(&reader, &record);)
        if (record.access_flags & ACCESS_STATIC && record.offset == field->offset &&
            record.constant_index)
            return true;
    const char *name = class_java_name(view, klass) ?: "its class";
    bool has_failed = class_is_in_state(view, klass, view->layout->fully_initialized + 1);
    if (!has_failed && !class_is_in_state(view, klass, view->layout->being_initialized))
        return error_set(evaluator->error, ERROR_NOT_FOUND,
                         "%s is loaded but not yet initialised, so its static fields have no "
                         "values",
                         name);
    evaluator->at->doubt =
        arena_printf(evaluator->scope->arena, "%s %s, so a static field may not have been set",
                     name, has_failed ? "has failed to initialise" : "is still being initialised");
    return true;
}

bool visit_reached_fields(struct view *view, const struct reached *reached, field_visitor *visit,
                          void *context) {
    uint64_t klass = reached->statics ?: class_at(view, reached);
    return !klass || visit_fields(view, klass, reached->statics, visit, context);
}

struct field_advice {
    struct suggestion suggestion;
    struct writer names;
    size_t count;
    bool lists_statics;
};

static bool consider_field(void *context, const struct object_field *field) {
    struct field_advice *advice = context;
    suggestion_offer(&advice->suggestion, field->name);
    if (field->is_static == advice->lists_statics && advice->count++ <= MAX_LISTED_FIELDS)
        write_format(&advice->names, "%s%s", advice->names.size ? ", " : "; it has ",
                     advice->count > MAX_LISTED_FIELDS ? "..." : field->name);
    return true;
}

static bool refuse_field(struct evaluator *evaluator, const char *name) {
    uint64_t statics = evaluator->at->statics;
    const char *type = type_at(evaluator);
    if (statics && find_field(evaluator->view, statics, false, name).name)
        return error_set(evaluator->error, ERROR_NOT_FOUND,
                         "%s is not static: try instances(%s)[0].%s", name, evaluator->path, name);
    struct field_advice advice = {{.typed = name}, .lists_statics = statics};
    visit_reached_fields(evaluator->view, evaluator->at, consider_field, &advice);
    const char *nearest = advice.suggestion.nearest;
    struct arena *arena = evaluator->scope->arena;
    error_set(evaluator->error, ERROR_NOT_FOUND, "%s has no %sfield %.200s%s",
              statics ? type : arena_printf(arena, "%s, a %s,", evaluator->path, type),
              statics ? "static " : "", name,
              nearest ? arena_printf(arena, "; did you mean %s?", nearest)
                      : writer_string(&advice.names));
    writer_deinit(&advice.names);
    return false;
}

/* These three return false, with no error, if the object has no such thing. */
static bool take_size(struct evaluator *evaluator) {
    struct heap_reader *reader = &evaluator->reader;
    struct view *view = evaluator->view;
    uint64_t object = evaluator->at->value.bits, klass = class_at(view, evaluator->at);
    struct collection collection;
    if (!klass)
        return false;
    if (class_is_array(view, klass))
        return arrive(evaluator, 'I', array_length(view, object));
    if (class_ancestor_named(view, klass, "java/lang/AbstractStringBuilder"))
        return arrive(evaluator, 'I', follow_field(reader, object, "count"));
    if (class_is_named(view, klass, "java/lang/String"))
        return arrive(evaluator, 'I',
                      string_bytes(view, object) >> (!has_field(reader, object, "coder") ||
                                                     follow_field(reader, object, "coder")));
    return collection_open(reader, object, &collection) &&
           arrive(evaluator, 'J', collection_size(reader, &collection));
}

static bool take_field(struct evaluator *evaluator, const char *name) {
    struct view *view = evaluator->view;
    struct reached *at = evaluator->at;
    if (at->statics && strcmp(name, "class") == 0)
        return arrive(evaluator, 'L', class_mirror(view, at->statics));
    struct object_field field =
        find_field(view, at->statics ?: class_at(view, at), at->statics, name);
    uint64_t mirrored = at->statics ? 0 : class_with_statics_in(view, at->value.bits);
    if (!field.name && mirrored)
        field = find_field(view, mirrored, true, name);
    if (!field.name)
        return strcmp(name, "length") == 0 && take_size(evaluator);
    if (field.is_static && !check_initialised(evaluator, field.holder, &field))
        return false;
    struct word word =
        object_field(view, field.is_static ? class_mirror(view, field.holder) : at->value.bits,
                     (struct java_field){field.offset, *field.signature});
    evaluator->reader.has_failed |= !is_read(word);
    return arrive(evaluator, *field.signature, word.value);
}

static bool check_index(struct evaluator *evaluator, const struct map_key *key, uint64_t size) {
    if (!key->is_number || key->number < 0)
        return error_set(evaluator->error, ERROR_BAD_INPUT,
                         "%s is no map, so its index must be a number from 0 on", evaluator->path);
    return (uint64_t)key->number < size ||
           error_set(evaluator->error, ERROR_NOT_FOUND,
                     "%s has no element %" PRId64 ": it has %" PRIu64, evaluator->path, key->number,
                     size);
}

static bool take_item(void *context, uint64_t key, uint64_t value) {
    (void)value;
    *(struct java_value *)context = (struct java_value){'L', .bits = key};
    return false;
}

static bool take_from_map(struct evaluator *evaluator, const struct collection *map,
                          const struct map_key *key) {
    uint64_t value;
    enum lookup result = map_lookup(&evaluator->reader, map, key, &value);
    if (result == LOOKUP_FOUND)
        return arrive(evaluator, 'L', value);
    uint64_t opaque = map_opaque_key_class(&evaluator->reader, map);
    const char *quote = key->is_quoted ? "\"" : "";
    if (opaque)
        return error_set(evaluator->error, ERROR_BAD_INPUT,
                         "%s has keys of %s, which an expression cannot name: print the map",
                         evaluator->path, class_java_name(evaluator->view, opaque) ?: "?");
    if (result == LOOKUP_CHANGING)
        return error_set(evaluator->error, ERROR_BAD_DATA,
                         "%s may be in the middle of a change, so %s%.200s%s may be in it although "
                         "it was not found",
                         evaluator->path, quote, key->text, quote);
    bool may_be_constant = result == LOOKUP_ABSENT_BY_KIND && !key->is_quoted && !key->is_number &&
                           strcmp(key->text, "null") != 0;
    return error_set(evaluator->error, ERROR_NOT_FOUND, "%s has no key %s%.200s%s%s",
                     evaluator->path, quote, key->text, quote,
                     may_be_constant ? " among its strings, numbers and UUIDs" : "");
}

static bool take_key(struct evaluator *evaluator, const struct map_key *key) {
    struct heap_reader *reader = &evaluator->reader;
    struct view *view = evaluator->view;
    uint64_t object = evaluator->at->value.bits, klass = class_at(view, evaluator->at);
    struct collection collection;
    if (!klass)
        return false;
    bool is_atomic = starts_with(class_name(view, klass) ?: "", "java/util/concurrent/atomic/") &&
                     has_field(reader, object, "array");
    if (is_atomic || class_is_array(view, klass)) {
        struct heap_array array =
            open_array(reader, is_atomic ? follow_field(reader, object, "array") : object);
        return check_index(evaluator, key, array.length) &&
               arrive(evaluator, array.type, follow_element(reader, array, (uint64_t)key->number));
    }
    if (!collection_open(reader, object, &collection))
        return false;
    if (collection.family == FAMILY_MAP)
        return take_from_map(evaluator, &collection, key);
    if (has_pairs(&collection))
        return error_set(evaluator->error, ERROR_BAD_INPUT,
                         "%s is a map's set of entries: give a key to the map itself",
                         evaluator->path);
    if (!check_index(evaluator, key, collection_recorded_size(reader, &collection)))
        return false;
    struct java_value item = {0};
    collection_visit(reader, &collection, (uint64_t)key->number, take_item, &item);
    return item.type ? arrive(evaluator, 'L', item.bits)
                     : error_set(evaluator->error, ERROR_NOT_FOUND, "%s has no element %" PRId64,
                                 evaluator->path, key->number);
}

static bool check_is_object(const struct evaluator *evaluator) {
    const struct reached *at = evaluator->at;
    const char *fault = at->statics             ? NULL
                        : at->value.type != 'L' ? "a primitive, and no object"
                        : !at->value.bits       ? "null"
                        : !is_class(evaluator->view, class_at(evaluator->view, at))
                            ? "a reference to no object that can be read"
                            : NULL;
    return !fault ||
           error_set(evaluator->error, ERROR_NOT_FOUND, "%s is %s", evaluator->path, fault);
}

/* What an Optional or a reference lacks is asked of its content. */
static bool step_in_heap(struct evaluator *evaluator, const struct path_step *step) {
    struct view *view = evaluator->view;
    for (unsigned holders = 0; check_is_object(evaluator); holders++) {
        evaluator->error->code = ERROR_NONE;
        bool is_taken = step->kind == PATH_FIELD ? take_field(evaluator, step->name)
                        : step->kind == PATH_KEY ? take_key(evaluator, &step->key)
                                                 : take_size(evaluator);
        if (!check_reader(evaluator) || is_taken || evaluator->error->code)
            return is_taken && reader_is_sound(&evaluator->reader);
        uint64_t klass = class_at(view, evaluator->at);
        const char *field = klass ? holder_field(class_name(view, klass) ?: "") : NULL;
        if (field && holders < MAX_HOLDERS && take_field(evaluator, field)) {
            evaluator->path =
                arena_printf(evaluator->scope->arena, "%s.%s", evaluator->path, field);
            continue;
        }
        return step->kind == PATH_FIELD
                   ? refuse_field(evaluator, step->name)
                   : error_set(evaluator->error, ERROR_BAD_INPUT,
                               "%s is a %s, which is none of the collections that can be read "
                               "without running code: go on through its fields",
                               evaluator->path, type_at(evaluator));
    }
    return false;
}

static bool step_in_instances(struct evaluator *evaluator, const struct path_step *step) {
    const struct reached *at = evaluator->at;
    if (step->kind == PATH_KEY)
        return check_index(evaluator, &step->key, at->instance_count) &&
               arrive(evaluator, 'L', at->instances[step->key.number]);
    if (step->kind == PATH_SIZE || strcmp(step->name, "length") == 0)
        return arrive(evaluator, 'J', at->instance_count);
    return error_set(evaluator->error, ERROR_BAD_INPUT, "%s is a list of %zu: try %s[0].%.200s",
                     evaluator->path, at->instance_count, evaluator->path, step->name);
}

static bool step_in_eliminated(struct evaluator *evaluator, const struct path_step *step) {
    const struct variable_value *object = evaluator->at->eliminated;
    for (size_t i = object->member_count; i-- > 0;) {
        const struct java_variable *member = object->members[i].variable;
        if (member->role == ROLE_FIELD
                ? step->kind == PATH_FIELD && strcmp(member->name ?: "", step->name) == 0
                : step->key.is_number && step->key.number == member->index)
            return reach_variable(&object->members[i], evaluator->at, evaluator->error);
    }
    return error_set(evaluator->error, ERROR_NOT_FOUND,
                     "%s was never allocated, and has no such member; locals shows what it has",
                     evaluator->path);
}

bool evaluate(const struct evaluation_scope *scope, const struct expression *expression,
              struct reached *reached, struct error *error) {
    struct view *view = scope->inspection->view;
    struct evaluator evaluator = {scope, view, reached, "", {view, .steps_left = MAX_STEPS}, error};
    size_t taken;
    if (!inspection_can_read_objects(scope->inspection, error) ||
        !reach_origin(scope, expression, reached, &taken, error))
        return false;
    size_t end = expression->origin != ORIGIN_NAME ? expression->origin_end
                 : taken                           ? expression->steps.items[taken - 1].end
                                                   : 0;
    for (; taken < expression->steps.count; end = expression->steps.items[taken++].end) {
        const struct path_step *step = &expression->steps.items[taken];
        size_t shown = MIN(end, 1000);
        evaluator.path = end ? arena_printf(scope->arena, "%s%.*s", shown < end ? "..." : "",
                                            (int)shown, expression->text + end - shown)
                             : "this";
        if (!(reached->instances    ? step_in_instances
              : reached->eliminated ? step_in_eliminated
                                    : step_in_heap)(&evaluator, step))
            return false;
    }
    return !reached->statics || check_initialised(&evaluator, reached->statics, NULL);
}

uint64_t evaluate_to_object(const struct evaluation_scope *scope, const char *text,
                            struct error *error) {
    struct view *view = scope->inspection->view;
    struct expression expression;
    struct reached reached;
    if (!expression_parse(text, scope->arena, &expression, error) ||
        !(starting_local(scope, &expression) ||
          choose_class(view, &expression, scope->arena, error)) ||
        !evaluate(scope, &expression, &reached, error))
        return 0;
    if (reached.instances || reached.eliminated)
        return error_set(error, ERROR_BAD_INPUT, "%s is not one object in the heap", text);
    if (!check_is_object(&(struct evaluator){scope, view, &reached, text, .error = error}))
        return 0;
    return reached.statics ? class_mirror(view, reached.statics) : reached.value.bits;
}

struct value_tree read_reached(const struct evaluation_scope *scope, const struct reached *reached,
                               struct value_limits limits) {
    struct view *view = scope->inspection->view;
    if (reached->statics)
        return value_tree_of_statics(view, reached->statics, limits, scope->arena);
    if (reached->instances)
        return value_tree_of_objects(view, reached->instances, reached->instance_count, limits,
                                     scope->arena);
    return value_tree_read(view, reached->value, limits, scope->arena);
}
