#include "commands/framework/command.h"

#include "analysis/heap/class_prefetch.h"
#include "base/log.h"
#include "commands/framework/usage.h"
#include "commands/io/output_file.h"
#include "session/request.h"
#include "target/snapshot/snapshot.h"

bool usage_error(const struct invocation *call) {
    AUTO_WRITER struct writer usage = {0};
    if (call->where == AS_MODE)
        write_usage(&usage, call->command, AS_MODE);
    else
        write_prompt_usage(&usage, call->command, call->shell->is_clhsdb);
    return unless_clhsdb("Usage: %s", writer_string(&usage)) &&
           console_error("usage: %s%s", call->where == AS_MODE ? "jhsdb-c " : "",
                         writer_string(&usage));
}

bool out_of_memory(void) {
    return console_error("out of memory");
}

bool parse_address_operand(struct invocation *call) {
    return parse_address(call->operands.items[call->operands.count - 1], call->options);
}

const char *joined_operands(const struct invocation *call) {
    return join_words(call->arena, call->operands, 0);
}

bool emit_with(struct invocation *call, const renderer render[FORMAT_COUNT], const void *part) {
    if (render[call->format])
        render[call->format](call->out, part);
    return !console_closed();
}

bool emit(struct invocation *call, const void *part) {
    return emit_with(call, call->command->render, part);
}

static bool run_inspecting(struct invocation *call, void *result) {
    enum command_need need = call->command->need;
    bool has_log = call->shell->crash_log;
    if (has_log && need != NEEDS_NOTHING && !call->command->reads_hs_err)
        return error_set(call->error, ERROR_UNSUPPORTED,
                         "%s needs a JVM or its core: an hs_err file serves only diagnose, stack, "
                         "events, flags, findpc and annotate",
                         call->command->name);
    if (has_log || (need != NEEDS_READING && need < NEEDS_STILLNESS))
        return call->command->run(call, result);
    struct excerpts classes = {0};
    if (need == NEEDS_CLASSES)
        classes = prefetch_classes(call->shell->debuggee, READS_NAMES);
    struct inspection inspection;
    call->inspection = &inspection;
    bool has_begun = shell_begin_inspection(call->shell, &inspection, need >= NEEDS_STILLNESS);
    if (has_begun && need == NEEDS_CLASSES)
        memory_use_excerpts(&inspection.view->memory, &classes);
    bool has_result = has_begun && call->command->run(call, result);
    if (has_begun && need == NEEDS_CLASSES)
        memory_use_excerpts(&inspection.view->memory, NULL);
    shell_end_inspection(call->shell, &inspection);
    call->inspection = NULL;
    excerpts_clear(&classes);
    return has_result;
}

/* NULL unless the command is about to read one. */
static struct snapshot *snapshot_in(const struct invocation *call) {
    const struct debuggee *debuggee = call->command->need ? call->shell->debuggee : NULL;
    return debuggee ? debuggee->target->snapshot : NULL;
}

enum status execute(struct invocation *call) {
    const struct command *command = call->command;
    AUTO_FREE void *result = calloc(1, command->result_size ?: 1);
    if (!result)
        return status_of(out_of_memory());
    /* It is opened first, so that no work is done for a file that cannot be written. */
    struct output_file file = {0};
    if (command->takes_output && call->where == AS_MODE &&
        !output_file_open(&file, call->output, 0))
        return STATUS_FAILED;
    struct error error = {0};
    call->error = &error;
    call->out = call->out ?: output_file_writer(&file);
    log_debug("running %s", command->name ?: "a report");
    const struct snapshot *snapshot = snapshot_in(call);
    size_t misses = snapshot ? snapshot->misses : 0;
    bool has_result = run_inspecting(call, result);
    if (snapshot && snapshot->misses > misses)
        call->is_partial =
            !error_set(&error, ERROR_BAD_DATA, "the snapshot lacks memory that %s needs: %s",
                       command->name ?: "a report", snapshot_remedy(snapshot));
    if (call->shell->debuggee)
        report_warnings(call->shell->debuggee);
    if (has_result && command->result_size)
        emit(call, result);
    if (!has_result)
        output_file_abandon(&file);
    else if (!output_file_close(&file))
        call->status = STATUS_FAILED;
    bool succeeded = has_result && !call->is_partial;
    if (!succeeded)
        console_report(&error);
    if (has_result && command->conclude)
        succeeded &= command->conclude(call, result);
    if (command->clear)
        command->clear(result);
    call->error = NULL;
    call->out = NULL;
    return worse_status(status_of(succeeded), call->status);
}

bool run_step(struct invocation *call, const struct command *step, void *options) {
    struct invocation inner = *call;
    inner.command = step;
    inner.options = options;
    inner.is_partial = false;
    inner.status = STATUS_OK;
    enum status status = execute(&inner);
    call->status = worse_status(call->status, status);
    return status == STATUS_OK;
}
