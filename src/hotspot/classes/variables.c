#include "hotspot/classes/variables.h"

#include "hotspot/classes/classes.h"
#include "hotspot/classes/slot_flow.h"

#define MAX_ARGUMENT_SLOTS 256

/* By slot. The second slot of a long or a double stays empty. */
struct arguments {
    struct java_variable at[MAX_ARGUMENT_SLOTS];
    unsigned slot_count;
};

static const char *after_type(const char *descriptor) {
    descriptor += strspn(descriptor, "[");
    descriptor += *descriptor == 'L' ? strcspn(descriptor, ";") : 0;
    return descriptor + (*descriptor != 0);
}

/* javac -parameters keeps their names even where there is no table of locals. */
static void name_arguments(struct view *view, const struct java_method *method,
                           const struct method_tables *tables, struct arguments *arguments) {
    const struct parameter_row *row = tables->parameters;
    for (unsigned slot = 0; slot < arguments->slot_count; slot++) {
        if (arguments->at[slot].role != ROLE_ARGUMENT)
            continue;
        arguments->at[slot].name = pool_text(view, method->pool, row->name_index);
        row++;
    }
}

static bool list_arguments(struct view *view, const struct java_method *method,
                           const struct method_tables *tables, struct arguments *arguments) {
    unsigned slot = 0, count = 0;
    if (!(method->access_flags & ACCESS_STATIC))
        arguments->at[slot++] = (struct java_variable){
            ROLE_THIS, 0, "this", arena_printf(view->arena, "L%s;", method->class_name)};
    const char *type = method->signature + 1;
    for (; *type && strchr("ZBCSIJFDL[", *type) && slot + 1 < MAX_ARGUMENT_SLOTS;
         type = after_type(type), count++) {
        arguments->at[slot] = (struct java_variable){ROLE_ARGUMENT, slot, NULL, type};
        slot += 1 + takes_two_slots(*type);
    }
    arguments->slot_count = slot;
    if (count && count == tables->parameter_count)
        name_arguments(view, method, tables, arguments);
    return *type == ')' && slot == tables->argument_slots;
}

static const char *descriptor_of(char type) {
    return type == 'L'   ? "Ljava/lang/Object;"
           : type == 'I' ? "I"
           : type == 'F' ? "F"
           : type == 'J' ? "J"
                         : "D";
}

/* Its signature is NULL if there is none in that slot. */
static struct declared_variable declare(struct java_variable argument, struct local_name local,
                                        struct slot_facts facts, unsigned slot) {
    struct declared_variable found = {
        .variable = {ROLE_LOCAL, slot, NULL, NULL},
        .is_sure = facts.is_known,
        .may_be_dead = !facts.is_read_later,
        .is_being_set = facts.is_being_set || !facts.is_known,
    };
    struct java_variable *variable = &found.variable;
    bool keeps_type = argument.signature && facts.type == slot_type(*argument.signature);
    if (local.name) {
        bool is_argument = argument.signature && (argument.role != ROLE_THIS || !facts.was_set);
        *variable = (struct java_variable){is_argument ? argument.role : ROLE_LOCAL, slot,
                                           local.name, local.signature};
        /* Where the bytecodes cannot be followed, the table has to be believed. */
        found.is_sure = !facts.is_known || facts.type == slot_type(*local.signature);
    } else if (argument.signature && !facts.was_set) {
        *variable = argument;
    } else if (facts.type) {
        variable->signature = descriptor_of(facts.type);
        if (keeps_type && argument.role == ROLE_ARGUMENT)
            *variable =
                (struct java_variable){ROLE_ARGUMENT, slot, argument.name, variable->signature};
    }
    return found;
}

static bool is_shown(const struct declared_variable *found, struct local_name local,
                     const struct method_tables *tables) {
    /* What a table leaves out is out of scope, or the compiler's own. */
    return found->variable.signature && strspn(found->variable.signature, "ZBCSIJFDL[") &&
           (local.name || !tables->local_count || found->variable.role != ROLE_LOCAL);
}

const struct declared_variables *variables_at(struct view *view, const struct java_method *method,
                                              int bci) {
    struct declared_variables list = {.unknown = "the method's tables cannot be read"};
    struct method_tables tables;
    struct arguments arguments = {0};
    if (!method_tables_read(view, method, &tables) ||
        !list_arguments(view, method, &tables, &arguments))
        return arena_copy(view->arena, &list, sizeof list);
    list = (struct declared_variables){.slot_count = MAX(tables.max_locals, arguments.slot_count),
                                       .argument_slots = arguments.slot_count};
    char *types = arena_alloc(view->arena, list.slot_count + 1);
    struct declared_variable *items = arena_array(view->arena, list.slot_count + 1, sizeof *items);
    AUTO_SLOT_FLOW struct slot_flow flow = slot_flow_open(view, method, &tables);
    for (unsigned slot = 0; items && types && slot < list.slot_count; slot++) {
        struct java_variable argument =
            slot < arguments.slot_count ? arguments.at[slot] : (struct java_variable){0};
        char first_type = slot_type(*(argument.signature ?: ""));
        struct slot_facts facts = method->is_native
                                      ? (struct slot_facts){.is_known = true, .type = first_type}
                                      : slot_flow_facts(&flow, slot, first_type, bci);
        struct local_name local = method_local_at(view, method, &tables, slot, bci);
        types[slot] = facts.type;
        items[list.count] = declare(argument, local, facts, slot);
        if (is_shown(&items[list.count], local, &tables))
            slot += takes_two_slots(*items[list.count++].variable.signature);
    }
    list.items = items;
    list.slot_types = flow.failed && !method->is_native ? NULL : types;
    if (flow.failed && !method->is_native && !tables.local_count && list.slot_count)
        list = (struct declared_variables){
            .unknown = "the method has no table of locals, and its bytecodes cannot be followed"};
    return items && types ? arena_copy(view->arena, &list, sizeof list) : NULL;
}
