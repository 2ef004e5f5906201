#include "commands/framework/command.h"
#include "render/json/vm_json.h"
#include "render/text/process_table.h"

static bool list_jvms(struct invocation *call, void *list) {
    return process_list_scan(list, call->error);
}

static bool explain_if_empty(struct invocation *call, const void *result) {
    const struct process_list *list = result;
    if (call->format == FORMAT_TEXT && !list->jvms.count && geteuid() != 0)
        console_note("No JVM is visible to this user. Run it with sudo for those of others.");
    return true;
}

static void clear_list(void *list) {
    process_list_deinit(list);
}

const struct command LIST_COMMAND = {
    .name = "list",
    .offered = AS_MODE,
    .operands = "[--format text|json]",
    .summary = "list the JVMs that this user can see",
    .details = "That includes those in containers. It reads only /proc.\n",
    .mode_examples = "jhsdb-c list\n",
    .run = list_jvms,
    .result_size = sizeof(struct process_list),
    .render = {[FORMAT_TEXT] = render_processes_text, [FORMAT_JSON] = render_processes_json},
    .conclude = explain_if_empty,
    .clear = clear_list,
};
