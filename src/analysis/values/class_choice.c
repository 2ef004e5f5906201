#include "analysis/values/class_choice.h"

#include "base/suggestion.h"
#include "base/writer.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/layout/class_size_layout.h"

#define MAX_LISTED 12
#define MAX_LISTINGS 3

static bool visit_statics(struct view *view, uint64_t klass, field_visitor *visit, void *context) {
    struct object_fields fields;
    static_fields(view, klass, &fields);
    for (size_t i = 0; i < fields.count; i++)
        if (!visit(context, &fields.items[i]))
            return false;
    return true;
}

bool visit_fields(struct view *view, uint64_t klass, bool only_statics, field_visitor *visit,
                  void *context) {
    struct object_fields fields = {0};
    if (!only_statics)
        instance_fields(view, klass, &fields);
    while (fields.count--)
        if (!visit(context, &fields.items[fields.count]))
            return false;
    for (struct lineage up = lineage_of(view, klass); up.klass; lineage_climb(&up))
        if (!visit_statics(view, up.klass, visit, context))
            return false;
    struct class_members interfaces =
        class_members(view, klass, class_tail_layout_of(view->layout)->secondary_supers);
    for (uint64_t i = 0; i < interfaces.count; i++)
        if (!visit_statics(view, class_member(view, interfaces, i), visit, context))
            return false;
    return true;
}

static bool is_another_field(void *context, const struct object_field *field) {
    struct object_field *wanted = context;
    bool is_other = strcmp(field->name, wanted->name) != 0;
    if (!is_other)
        *wanted = *field;
    return is_other;
}

struct object_field find_field(struct view *view, uint64_t klass, bool only_statics,
                               const char *name) {
    struct object_field field = {.name = name};
    return visit_fields(view, klass, only_statics, is_another_field, &field)
               ? (struct object_field){0}
               : field;
}

/* Java's own rules come first: a full name, and then a class that is not nested. */
enum closeness { NO_MATCH, NESTED_ENDING, ENDING, FULL_NAME };

static enum closeness closeness_of(const char *name, const struct path_step *names, size_t count) {
    size_t left = strlen(name);
    while (count--) {
        size_t length = strlen(names[count].name);
        if (length > left || memcmp(name + (left -= length), names[count].name, length) != 0)
            return NO_MATCH;
        if (!left)
            return count ? NO_MATCH : FULL_NAME;
        if (!strchr("/$", name[--left]))
            return NO_MATCH;
    }
    return name[left] == '/' ? ENDING : NESTED_ENDING;
}

struct candidate {
    const struct loaded_class *class;
    size_t steps, rank;
};

typedef ARRAY_OF(struct candidate) candidate_list;

/* Keeps the best, oldest first: one that has the field that follows, and then the longest match. */
static bool find_candidates(struct view *view, const struct loaded_classes *classes,
                            const struct expression *expression, candidate_list *best) {
    const struct path_step *names = expression->steps.items;
    size_t count = expression->name_count;
    size_t fewest = expression->choice || expression->origin == ORIGIN_INSTANCES ? count : 1;
    for (size_t i = classes->count; i-- > 0;) {
        const struct loaded_class *class = &classes->items[i];
        for (size_t steps = count; class->kind != CLASS_ARRAY && steps >= fewest; steps--) {
            enum closeness closeness = closeness_of(class->name, names, steps);
            if (!closeness)
                continue;
            bool fits = expression->origin == ORIGIN_INSTANCES ||
                        steps == expression->steps.count || !names[steps].name ||
                        find_field(view, class->address, true, names[steps].name).name;
            struct candidate found = {class, steps, (size_t)fits << 32 | steps << 2 | closeness};
            if (best->count && found.rank > best->items[0].rank)
                best->count = 0;
            if ((!best->count || found.rank == best->items[0].rank) &&
                !ARRAY_APPEND(best, &found, 1))
                return false;
        }
    }
    return true;
}

/* A field decides between names, but the numbers of namesakes must not depend on it. */
static bool add_namesakes(const struct loaded_classes *classes, candidate_list *list) {
    struct candidate found = list->items[0];
    const char *name = found.class->name;
    list->count = 0;
    for (size_t i = classes->count; i-- > 0;) {
        found.class = &classes->items[i];
        if (strcmp(found.class->name, name) == 0 && !ARRAY_APPEND(list, &found, 1))
            return false;
    }
    return true;
}

static bool refuse_unknown(struct view *view, const struct loaded_classes *classes,
                           const struct expression *expression, struct error *error) {
    /* The class is most likely the first name with a capital. */
    const struct path_step *step = expression->steps.items;
    while (step < expression->steps.items + expression->name_count - 1 &&
           !(*step->name >= 'A' && *step->name <= 'Z'))
        step++;
    struct suggestion best = {.typed = step->name};
    AUTO_WRITER struct writer nearest = {0};
    size_t count = 0;
    for (size_t i = 0; i < classes->count; i++) {
        const char *name = classes->items[i].name, *simple = name;
        for (const char *at = name; (at = strpbrk(at, "/$")) && *++at;)
            simple = at;
        struct suggestion one = {.typed = best.typed};
        suggestion_offer(&one, simple);
        if (!one.nearest || *name == '[' || (best.nearest && one.distance > best.distance))
            continue;
        if (one.distance < best.distance)
            nearest.size = count = 0;
        best = one;
        const char *dotted = class_java_name(view, classes->items[i].address) ?: name;
        if (count < MAX_LISTED && !strstr(writer_string(&nearest), dotted))
            write_format(&nearest, "%s%s", count++ ? " or " : "; did you mean ", dotted);
    }
    const char *begin = expression->origin == ORIGIN_NAME ? expression->text : step->name;
    return error_set(error, ERROR_NOT_FOUND, "no class %.*s has been loaded%s%s",
                     (int)MIN(begin == step->name ? strlen(begin) : step->end, 200), begin,
                     writer_string(&nearest), count ? "?" : "");
}

static void describe_loader(struct view *view, uint64_t klass, struct writer *out) {
    uint64_t loader = class_loader_object(view, klass);
    const char *type = describe_object(view, loader, object_class(view, loader)).type;
    const char *name = string_text_up_to(view, object_at(view, loader, "name"), 80);
    write_format(out, "%s%s%s%s",
                 type
                     ?: loader ? "an unknown loader"
                               : "the boot loader",
                 name ? " \"" : "", name ?: "", name ? "\"" : "");
}

static bool refuse_several(struct view *view, const candidate_list *list, bool are_namesakes,
                           struct error *error) {
    AUTO_WRITER struct writer text = {0};
    const char *name = NULL;
    for (size_t i = 0; i < MIN(list->count, MAX_LISTED); i++) {
        uint64_t klass = list->items[i].class->address;
        name = class_java_name(view, klass) ?: "?";
        write_format(&text, "%s%s", i ? ", " : "", name);
        if (!are_namesakes)
            continue;
        write_format(&text, "@%zu (class " ADDRESS_FORMAT " of ", i + 1, klass);
        describe_loader(view, klass, &text);
        write_literal(&text, ")");
    }
    write_literal(&text, list->count > MAX_LISTED ? ", and so on" : "");
    return are_namesakes
               ? error_set(error, ERROR_BAD_INPUT, "%s is in %zu %s; choose from %s", name,
                           list->count, plural(list->count, "class loader", "class loaders"),
                           writer_string(&text))
               : error_set(error, ERROR_BAD_INPUT, "%zu classes have that name; choose from %s",
                           list->count, writer_string(&text));
}

static bool choose_among(struct view *view, const struct loaded_classes *classes,
                         candidate_list *list, struct expression *expression, struct error *error) {
    for (size_t i = 1; i < list->count; i++)
        if (strcmp(list->items[i].class->name, list->items[0].class->name) != 0)
            return refuse_several(view, list, false, error);
    if (!add_namesakes(classes, list))
        return error_no_memory(error);
    for (size_t i = 0; i < list->count; i++) {
        const struct candidate *found = &list->items[i];
        if (expression->choice
                ? expression->choice == i + 1 || expression->choice == found->class->address
                : list->count == 1) {
            expression->klass = found->class->address;
            expression->class_name = found->class->name;
            expression->class_steps = found->steps;
            return true;
        }
    }
    return refuse_several(view, list, true, error);
}

bool choose_class(struct view *view, struct expression *expression, struct arena *arena,
                  struct error *error) {
    if (!expression->name_count)
        return true;
    /* A part of the list could hide a namesake. Classes that are being unloaded can break it. */
    struct loaded_classes classes;
    AUTO_VIEW struct view later = {0};
    for (unsigned tries = 1; !loaded_classes_list(view, &classes, error); tries++) {
        if (tries == MAX_LISTINGS || view->is_still)
            return false;
        struct jvm *jvm = view->jvm;
        view_close(&later);
        view_open(view = &later, jvm, NULL);
    }
    candidate_list list = {0};
    bool is_chosen = !find_candidates(view, &classes, expression, &list) ? error_no_memory(error)
                     : list.count ? choose_among(view, &classes, &list, expression, error)
                                  : refuse_unknown(view, &classes, expression, error);
    free(list.items);
    if (is_chosen)
        expression->class_name = arena_string(arena, expression->class_name);
    return is_chosen;
}

bool check_chosen_class(struct view *view, const struct expression *expression,
                        struct error *error) {
    uint64_t klass = expression->klass;
    return (is_class(view, klass) && class_is_named(view, klass, expression->class_name) &&
            class_of_mirror(view, class_mirror(view, klass)) == klass) ||
           error_set(error, ERROR_NOT_FOUND,
                     "the class %s has just been unloaded, or cannot be read",
                     expression->class_name);
}
