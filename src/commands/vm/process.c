#include "analysis/io/io.h"
#include "analysis/process/process_facts.h"
#include "commands/framework/command.h"
#include "render/json/io_json.h"
#include "session/request.h"

static bool run(struct invocation *call, void *result) {
    return process_facts_read(call->shell->debuggee->target, call->arena, result, call->error);
}

static const struct {
    const char *key, *label, *unit;
} FIGURES[CGROUP_FIGURE_COUNT] = {
    [CGROUP_MEMORY_LIMIT] = {"memory_limit", "memory limit", " bytes"},
    [CGROUP_MEMORY_USED] = {"memory_used", "memory used", " bytes"},
    [CGROUP_PAGE_CACHE] = {"page_cache", "page cache", " bytes"},
    [CGROUP_INACTIVE_CACHE] = {"inactive_page_cache", "inactive page cache", " bytes"},
    [CGROUP_CPU_QUOTA_US] = {"cpu_quota_us", "cpu quota", " us"},
    [CGROUP_CPU_PERIOD_US] = {"cpu_period_us", "cpu period", " us"},
    [CGROUP_CPU_PERIODS] = {"cpu_periods", "periods", ""},
    [CGROUP_THROTTLED_PERIODS] = {"throttled_periods", "throttled periods", ""},
    [CGROUP_THROTTLED_US] = {"throttled_us", "throttled for", " us"},
    [CGROUP_PIDS_LIMIT] = {"pids_limit", "pids limit", ""},
    [CGROUP_PIDS_USED] = {"pids_used", "pids used", ""},
};

static void write_cgroup(struct writer *out, const struct cgroup *group) {
    const char *title = "\nCgroup\n";
    for (size_t i = 0; i < CGROUP_FIGURE_COUNT; i++) {
        if (group->figures[i] == CGROUP_UNKNOWN)
            continue;
        write_literal(out, title);
        write_line(out, "%-20s %14" PRIu64 "%s", FIGURES[i].label, group->figures[i],
                   FIGURES[i].unit);
        title = "";
    }
}

static void write_limit(struct writer *out, uint64_t limit) {
    if (limit == NO_LIMIT)
        write_format(out, " %14s", "unlimited");
    else
        write_format(out, " %14" PRIu64, limit);
}

static void render_text(struct writer *out, const void *result) {
    const struct process_facts *facts = result;
    write_line(out, "%-20s %14s %14s", "Limit", "Soft", "Hard");
    for (size_t i = 0; i < facts->limits.count; i++) {
        const struct resource_limit *limit = &facts->limits.items[i];
        write_format(out, "%-20s", limit->name);
        write_limit(out, limit->soft);
        write_limit(out, limit->hard);
        write_line(out, "%s%s", limit->unit ? " " : "", limit->unit ?: "");
    }
    write_cgroup(out, &facts->cgroup);
    write_literal(out, "\n");
    write_line(out, "%zu open %s", facts->descriptor_count,
               plural(facts->descriptor_count, "descriptor", "descriptors"));
    for (size_t i = 0; i < facts->descriptors.count; i++) {
        const struct descriptor *open = &facts->descriptors.items[i].descriptor;
        write_line(out, "%6d %-6s %s%s%s%s", facts->descriptors.items[i].fd, descriptor_type_name(open->type) ?: "",
                   open->local ?: open->path ?: "", open->peer ? " -> " : "", open->peer ?: "",
                   open->is_listening ? " (listening)" : "");
    }
    if (facts->descriptors.count < facts->descriptor_count)
        write_line(out, "and %zu more", facts->descriptor_count - facts->descriptors.count);
}

static void put_limit(yajl_gen json, const struct resource_limit *limit) {
    JSON_OBJECT (json, NULL) {
        json_string(json, "name", limit->name);
        if (limit->soft != NO_LIMIT)
            json_unsigned(json, "soft", limit->soft);
        if (limit->hard != NO_LIMIT)
            json_unsigned(json, "hard", limit->hard);
        json_string(json, "unit", limit->unit);
    }
}

static void render_json(struct writer *out, const void *result) {
    const struct process_facts *facts = result;
    JSON_RECORD (json, out) {
        JSON_ARRAY (json, "limits")
            for (size_t i = 0; i < facts->limits.count; i++)
                put_limit(json, &facts->limits.items[i]);
        JSON_OBJECT (json, "cgroup")
            for (size_t i = 0; i < CGROUP_FIGURE_COUNT; i++)
                if (facts->cgroup.figures[i] != CGROUP_UNKNOWN)
                    json_unsigned(json, FIGURES[i].key, facts->cgroup.figures[i]);
        json_unsigned(json, "descriptor_count", facts->descriptor_count);
        JSON_ARRAY (json, "descriptors")
            for (size_t i = 0; i < facts->descriptors.count; i++)
                JSON_OBJECT (json, NULL)
                    json_descriptor_members(json, facts->descriptors.items[i].fd,
                                            &facts->descriptors.items[i].descriptor);
    }
}

const struct command PROCESS_COMMAND = {
    .name = "process",
    .offered = EVERYWHERE,
    .target = ONE_TARGET,
    .summary = "list the process's limits and its open files and sockets",
    .details = "It works on a live JVM and on a snapshot of one, but not on a core.\n",
    .examples = "process\n",
    .mode_examples = "jhsdb-c process --core orders.snapshot\n",
    .need = NEEDS_JVM,
    .run = run,
    .result_size = sizeof(struct process_facts),
    .render = {[FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json},
};
