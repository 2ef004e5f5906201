/* The command that shows the application's values by name. */
#include "commands/memory/eval.h"

#include <ctype.h>

#include "analysis/values/answers.h"
#include "commands/heap/heap_hold.h"
#include "commands/io/signals.h"
#include "commands/threads/frame.h"
#include "render/json/value_json.h"
#include "render/text/tree_text.h"
#include "session/request.h"
#include "target/snapshot/snapshot.h"

#define COLLECTION_PATIENCE_US 5000000
#define VALUES_PER_ELEMENT 20
#define LEAST_VALUES 2000

struct eval_options {
    uint64_t depth, limit;
    struct answer *answers; /* one for each operand */
};

static bool take_depth(struct invocation *call, const struct command_option *option,
                       const char *text) {
    return parse_number_from(0, text, "depth", option->most,
                             &((struct eval_options *)call->options)->depth);
}

static const struct command_option OPTIONS[] = {
    {"depth", 0, "N", "the levels of objects whose fields are shown (default 2)", take_depth,
     offsetof(struct eval_options, depth), .most = 32},
    {"limit", 0, "N", "the elements shown of each array or collection (default 100)",
     SETS_COUNT(struct eval_options, limit, 1000000)},
    {0},
};

static bool parse(struct invocation *call) {
    struct eval_options *options = call->options;
    options->answers =
        arena_array(call->arena, (size_t)call->operands.count, sizeof *options->answers);
    if (!options->answers)
        return out_of_memory();
    struct error error;
    for (int i = 0; i < call->operands.count; i++)
        if (!expression_parse(call->operands.items[i], call->arena, &options->answers[i].expression,
                              &error))
            return console_report(&error);
    return true;
}

static bool needs_walk(const struct answer *answer) {
    return answer->expression.origin == ORIGIN_INSTANCES;
}

/* A walk for the frame's variables is saved where the name is clearly a class. */
static bool may_be_local(const struct expression *expression) {
    return expression->origin == ORIGIN_NAME && !expression->choice &&
           (!expression->klass || !isupper((unsigned char)*expression->text));
}

static void fill_answer(const struct invocation *call, const struct evaluation_scope *scope,
                        struct answer *answer) {
    const struct eval_options *options = call->options;
    struct value_limits limits = {
        options->depth, options->limit, MAX(options->limit * VALUES_PER_ELEMENT, LEAST_VALUES),
        .steps = MAX(options->limit * 64, 1 << 23), .text = MAX(options->limit * 10, 1000)};
    struct reached reached;
    struct error error;
    if (answer->expression.name_count && !answer->expression.klass &&
        !starting_local(scope, &answer->expression))
        return;
    bool has_value = evaluate(scope, &answer->expression, &reached, &error) &&
                     (!reached.eliminated ||
                      error_set(&error, ERROR_NOT_FOUND,
                                "%s was never allocated: name one of the fields that locals shows",
                                answer->expression.text));
    answer->failure = has_value ? NULL : arena_string(call->arena, error.message);
    if (!has_value)
        return;
    answer->value = read_reached(scope, &reached, limits);
    answer->doubt = reached.doubt ? arena_string(call->arena, reached.doubt) : NULL;
}

/* All that takes long is done here, while the JVM runs. */
static bool choose_classes(struct invocation *call, const struct answers *answers) {
    struct inspection inspection;
    bool has_begun = shell_begin_inspection(call->shell, &inspection, false);
    if (has_begun)
        collections_prepare(inspection.view);
    for (size_t i = 0; has_begun && i < answers->count; i++) {
        struct error error;
        if (!choose_class(inspection.view, &answers->items[i].expression, call->arena, &error))
            answers->items[i].failure = arena_string(call->arena, error.message);
    }
    shell_end_inspection(call->shell, &inspection);
    return has_begun;
}

/* A collection may outlast the wait within one stop. End the inspection even if this fails. */
static bool stop_outside_collection(struct shell *shell, struct inspection *inspection) {
    uint64_t give_up_us = monotonic_us() + COLLECTION_PATIENCE_US;
    while (shell_begin_inspection(shell, inspection, true)) {
        if (!inspection->view->is_collecting || !inspection->began_stop || signals_cancelled() ||
            monotonic_us() > give_up_us)
            return true;
        shell_end_inspection(shell, inspection);
        usleep(1000);
    }
    return false;
}

static bool answer_paths(struct invocation *call, const struct answers *answers) {
    struct shell *shell = call->shell;
    bool has_paths = false, wants_locals = false, lacks_class = false;
    for (const struct answer *each = answers->items; each < answers->items + answers->count;
         each++) {
        bool is_maybe_local = call->where == AT_PROMPT && may_be_local(&each->expression);
        wants_locals |= is_maybe_local;
        lacks_class |=
            is_maybe_local && each->failure && !isupper((unsigned char)*each->expression.text);
        has_paths |= !needs_walk(each) && (!each->failure || is_maybe_local);
    }
    if (!has_paths)
        return true;
    if (lacks_class && !shell->thread.nid)
        choose_first_thread(shell, &(struct error){0});
    struct inspection inspection;
    struct evaluation_scope scope = {&inspection, .arena = call->arena};
    bool can_read = stop_outside_collection(shell, &inspection) &&
                    inspection_can_read_objects(&inspection, call->error);
    if (can_read && wants_locals)
        scope.locals = current_locals(shell, &inspection);
    for (size_t i = 0; can_read && i < answers->count; i++) {
        struct answer *answer = &answers->items[i];
        can_read = inspection_goes_on(&inspection, call->error);
        if (can_read && !needs_walk(answer))
            fill_answer(call, &scope, answer);
        if (wants_locals && answer->failure && !answer->expression.klass &&
            may_be_local(&answer->expression) && !starting_local(&scope, &answer->expression) &&
            !isupper((unsigned char)*answer->expression.text))
            answer->failure = arena_printf(call->arena, "%s %s, and %s",
                                           scope.locals ? "the current frame has no variable"
                                                        : "there is no frame to look in for",
                                           answer->expression.steps.items[0].name, answer->failure);
    }
    shell_end_inspection(shell, &inspection);
    return can_read;
}

static bool answer_instances(struct jvm_graph *graph, const void *invocation, void *result,
                             struct error *error) {
    (void)result;
    const struct invocation *call = invocation;
    struct answer *answers = ((const struct eval_options *)call->options)->answers;
    struct evaluation_scope scope = {graph->walk.inspection, graph, .arena = call->arena};
    for (int i = 0; i < call->operands.count && inspection_goes_on(scope.inspection, error); i++)
        if (needs_walk(&answers[i]))
            fill_answer(call, &scope, &answers[i]);
    return inspection_goes_on(scope.inspection, error);
}

static bool run(struct invocation *call, void *result) {
    const struct eval_options *options = call->options;
    struct answers all = {.items = options->answers, .count = (size_t)call->operands.count};
    struct answers *answers = result;
    if (!check_has_heap(call->shell->debuggee->target, "the Java heap", call->error) ||
        !choose_classes(call, &all) || !answer_paths(call, &all))
        return false;
    for (size_t i = 0; i < all.count; i++)
        all.has_walked |= needs_walk(&all.items[i]) && !all.items[i].failure;
    if (all.has_walked && !walk_heap(call, answer_instances,
                                     READS_FIELDS | READS_REFERENCES | READS_TYPES, call, result))
        return false;
    all.coverage = answers->coverage;
    *answers = all;
    return true;
}

static void render_text(struct writer *out, const void *result) {
    const struct answers *answers = result;
    for (const struct answer *each = answers->items; each < answers->items + answers->count;
         each++) {
        if (each->failure)
            continue;
        write_format(out, "%s = ", each->expression.text);
        write_value_block(out, &each->value, strlen(each->expression.text) + 3);
        write_literal(out, "\n");
    }
}

static void render_json(struct writer *out, const void *result) {
    const struct answers *answers = result;
    for (const struct answer *each = answers->items; each < answers->items + answers->count; each++)
        JSON_RECORD (json, out) {
            json_string(json, "expression", each->expression.text);
            json_string(json, "error", each->failure);
            if (!each->failure) {
                json_display(json, &each->value);
                json_tree_members(json, &each->value);
                json_string(json, "doubt", each->doubt);
            }
        }
}

static bool report_failures(struct invocation *call, const void *result) {
    const struct answers *answers = result;
    bool succeeded = true;
    for (const struct answer *each = answers->items; each < answers->items + answers->count; each++)
        if (each->failure)
            succeeded = console_error("%s", each->failure);
        else if (each->doubt)
            console_warning("%s: %s", each->expression.text, each->doubt);
    return (!answers->has_walked || coverage_is_whole(&answers->coverage) ||
            report_coverage(call, result)) &&
           succeeded;
}

void visit_fields_after(struct shell *shell, const char *text, field_visitor *visit,
                        void *context) {
    struct arena arena = {0};
    struct inspection inspection;
    struct evaluation_scope scope = {&inspection, .arena = &arena};
    struct expression expression;
    struct reached reached;
    struct error error;
    if (inspection_begin(&inspection, shell->debuggee, false, &error) &&
        expression_parse(text, &arena, &expression, &error) &&
        expression.origin != ORIGIN_INSTANCES) {
        bool has_origin = choose_class(inspection.view, &expression, &arena, &error);
        if (expression.klass && expression.class_steps == expression.steps.count) {
            visit_fields(inspection.view, expression.klass, true, visit, context);
        } else if ((has_origin || shell->thread.nid) &&
                   inspection_begin(&inspection, shell->debuggee, true, &error)) {
            scope.locals = may_be_local(&expression) ? current_locals(shell, &inspection) : NULL;
            if ((has_origin || starting_local(&scope, &expression)) &&
                evaluate(&scope, &expression, &reached, &error))
                visit_reached_fields(inspection.view, &reached, visit, context);
        }
    }
    inspection_end(&inspection);
    arena_clear(&arena);
}

const struct command EVAL_COMMAND = {
    .name = "eval",
    .offered = EVERYWHERE,
    .target = ONE_TARGET,
    .operands = "EXPRESSION... [OPTION]...",
    .summary = "the application's values, by name",
    .details =
        "An expression begins with a class or any unambiguous ending of its name, an address,\n"
        "instances(CLASS), thread(\"NAME\"), or at the prompt a variable of the current frame.\n"
        "It goes on with .FIELD, [INDEX], [\"KEY\"], .length and .size(). No code runs in the "
        "JVM.\n",
    .examples = "eval System.props[\"java.version\"]\n"
                "eval thread(\"main\").priority\n",
    .mode_examples = "jhsdb-c eval 4242 'System.props[\"java.version\"]' 'System.props.size()'\n",
    .options = OPTIONS,
    .options_size = sizeof(struct eval_options),
    .defaults = &(const struct eval_options){.depth = 2, .limit = 100},
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .operand_kind = OPERAND_EXPRESSION,
    .parse = parse,
    .need = NEEDS_INSTANT,
    .run = run,
    .result_size = sizeof(struct answers),
    .render = {[FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json},
    .conclude = report_failures,
};
