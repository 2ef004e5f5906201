#include "analysis/values/origins.h"

#include "analysis/heap/object_search.h"
#include "analysis/values/object_contents.h"
#include "base/suggestion.h"
#include "base/writer.h"
#include "graph/marking.h"
#include "hotspot/layout/class_size_layout.h"

static bool is_called(const struct java_variable *variable, const char *name) {
    char slot[32];
    (void)snprintf(slot, sizeof slot, "slot%u", variable->index);
    return strcmp(variable->role == ROLE_THIS ? "this" : variable->name ?: slot, name) == 0;
}

const struct variable_value *starting_local(const struct evaluation_scope *scope,
                                            const struct expression *expression) {
    const struct frame_locals *locals = scope->locals;
    if (!locals || !locals->count || expression->origin != ORIGIN_NAME || expression->choice)
        return NULL;
    const char *name = expression->steps.items[0].name;
    for (size_t i = 0; i < locals->count; i++)
        if (is_called(locals->items[i].variable, name))
            return &locals->items[i];
    struct view *view = scope->inspection->view;
    const struct variable_value *first = locals->items;
    return first->variable->role == ROLE_THIS && first->state == VARIABLE_KNOWN &&
                   find_field(view, object_class(view, first->value.bits), false, name).name
               ? first
               : NULL;
}

bool reach_variable(const struct variable_value *variable, struct reached *reached,
                    struct error *error) {
    if (variable->state == VARIABLE_OPTIMIZED_AWAY || variable->state == VARIABLE_UNKNOWN)
        return error_set(error, ERROR_NOT_FOUND, "%s is unknown: %s",
                         variable->variable->name ?: "the variable",
                         variable->note ?: "it has been optimized away");
    *reached = (struct reached){variable->value, .doubt = variable->note};
    reached->eliminated = variable->state == VARIABLE_ELIMINATED ? variable : NULL;
    return true;
}

static bool is_thread_called(const struct java_thread *thread, const char *name) {
    char id[32];
    (void)snprintf(id, sizeof id, "#%" PRId64, thread->java_id);
    return (thread->name && strcmp(thread->name, name) == 0) || strcmp(id, name) == 0;
}

static bool reach_thread(const struct inspection *inspection, const char *name,
                         struct reached *reached, struct error *error) {
    struct suggestion suggestion = {.typed = name};
    AUTO_WRITER struct writer ids = {0};
    size_t count = 0;
    for (size_t i = 0; i < inspection->thread_count; i++)
        for (const struct java_thread *thread = inspection->threads[i].java; thread;
             thread = thread->mounted) {
            suggestion_offer(&suggestion, thread->name ?: "");
            if (!thread->object || !is_thread_called(thread, name))
                continue;
            reached->value.bits = thread->object;
            if (count++ < 12)
                write_format(&ids, "%sthread(\"#%" PRId64 "\")", ids.size ? ", " : "",
                             thread->java_id);
        }
    if (count > 1)
        return error_set(error, ERROR_BAD_INPUT, "%zu threads are named \"%s\"; choose from %s",
                         count, name, writer_string(&ids));
    return count || error_set(error, ERROR_NOT_FOUND, "no Java thread is named \"%.200s\"%s%s%s",
                              name, suggestion.nearest ? "; did you mean \"" : "",
                              suggestion.nearest ?: "", suggestion.nearest ? "\"?" : "");
}

static bool class_implements(struct view *view, uint64_t klass, uint64_t interface) {
    struct class_members all =
        class_members(view, klass, class_tail_layout_of(view->layout)->secondary_supers);
    while (all.count && class_member(view, all, all.count - 1) != interface)
        all.count--;
    return all.count;
}

/* The fields of a dead object may lead to whatever has taken the place of their objects. */
static bool reach_instances(const struct evaluation_scope *scope,
                            const struct expression *expression, struct reached *reached,
                            struct error *error) {
    struct jvm_graph *graph = scope->graph;
    if (!graph)
        return error_set(error, ERROR_BAD_INPUT, "instances() cannot be used here");
    struct view *view = scope->inspection->view;
    struct object_query query = {.type = expression->class_name, .is_unlimited = true};
    struct mark_set marks = {0};
    object_hits hits = {0};
    bool succeeded = search_objects(graph, &query, &hits, error) &&
                     (!hits.count ||
                      mark_reachable(&graph->base, &(struct mark_request){.weakest = STRENGTH_SOFT},
                                     &marks, error));
    uint64_t *objects = arena_array(scope->arena, hits.count + 1, sizeof *objects);
    succeeded = succeeded && (objects || error_no_memory(error));
    for (size_t i = 0; succeeded && objects && i < hits.count; i++) {
        /* The search goes by name, and so also finds a namesake of another loader. */
        uint64_t klass = hits.items[i].klass;
        if (mark_set_has(&marks, hits.items[i].address) &&
            (!expression->choice || class_extends(view, klass, expression->klass) ||
             class_implements(view, klass, expression->klass)))
            objects[reached->instance_count++] = hits.items[i].address;
    }
    reached->instances = objects;
    mark_set_clear(&marks);
    free(hits.items);
    return succeeded;
}

static bool reach_address(const struct evaluation_scope *scope, uint64_t address,
                          struct reached *reached, struct error *error) {
    struct view *view = scope->inspection->view;
    if (!is_in_heap(view, address))
        return error_set(error, ERROR_NOT_FOUND,
                         ADDRESS_FORMAT " is not in the Java heap; findpc says what it is",
                         address);
    struct object_contents contents = {0};
    if (!check_object_begins(view, address, true, &contents, error))
        return false;
    reached->value.bits = uses_zgc(view) ? address : object_now(view, address);
    if (contents.doubt)
        reached->doubt =
            arena_printf(scope->arena, "this may be no live object: %s", contents.doubt);
    return true;
}

bool reach_origin(const struct evaluation_scope *scope, const struct expression *expression,
                  struct reached *reached, size_t *taken, struct error *error) {
    const struct variable_value *local = starting_local(scope, expression);
    *reached = (struct reached){.value.type = 'L'};
    *taken = local ? is_called(local->variable, expression->steps.items[0].name)
                   : expression->class_steps;
    if (local)
        return reach_variable(local, reached, error);
    if (expression->origin == ORIGIN_ADDRESS)
        return reach_address(scope, expression->address, reached, error);
    if (expression->origin == ORIGIN_THREAD)
        return reach_thread(scope->inspection, expression->thread, reached, error);
    if (!check_chosen_class(scope->inspection->view, expression, error))
        return false;
    if (expression->origin == ORIGIN_INSTANCES)
        return reach_instances(scope, expression, reached, error);
    reached->statics = expression->klass;
    return true;
}
