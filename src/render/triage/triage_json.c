#include "render/health/health_output.h"
#include "render/json/findings_json.h"
#include "render/json/stack_json.h"
#include "render/triage/triage_output.h"

static void put_threads(yajl_gen json, const struct thread_counts *counts) {
    JSON_OBJECT (json, "threads") {
        json_unsigned(json, "count", counts->all);
        json_unsigned(json, "java", counts->java);
        JSON_OBJECT (json, "states")
            for (enum java_state state = JAVA_NEW; state <= JAVA_TERMINATED; state++)
                json_positive(json, java_state_name(state), (int64_t)counts->by_state[state]);
    }
}

static void put_unmoved(yajl_gen json, history_list threads) {
    const struct thread_history *first = threads.items[0];
    JSON_OBJECT (json, NULL) {
        json_string(json, "state", java_state_name(first->state));
        if (first->places.count) {
            json_string(json, "name", first->places.items->site.name);
            json_string(json, "file", first->places.items->site.file);
            json_positive(json, "line", first->places.items->site.line);
        }
        JSON_ARRAY (json, "threads")
            for (size_t i = 0; i < threads.count; i++)
                json_string(json, NULL, threads.items[i]->carried ?: threads.items[i]->name);
    }
}

static void put_memory(yajl_gen json, const struct memory_report *memory) {
    JSON_OBJECT (json, "memory") {
        json_unsigned(json, "resident", memory->resident);
        JSON_ARRAY (json, "parts") {
            for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++) {
                JSON_OBJECT (json, NULL) {
                    json_string(json, "kind", part_kind_name(kind));
                    json_unsigned(json, "resident", memory->parts[kind].resident);
                }
            }
        }
    }
}

static void put_checklist(yajl_gen json, const struct checklist *list) {
    JSON_ARRAY (json, "checked")
        for (size_t i = 0; i < list->checked.count; i++)
            json_string(json, NULL, list->checked.items[i]);
    JSON_ARRAY (json, "unchecked") {
        for (size_t i = 0; i < list->unchecked.count; i++) {
            JSON_OBJECT (json, NULL) {
                json_string(json, "subject", list->unchecked.items[i].subject);
                json_string(json, "reason", list->unchecked.items[i].reason);
            }
        }
    }
}

void json_triage(yajl_gen json, const struct triage *triage) {
    json_jvm_members(json, triage->jvm);
    json_findings(json, &triage->findings);
    json_positive(json, "watched_us", (int64_t)triage->changes.elapsed_us);
    json_positive(json, "pause_us", (int64_t)triage->pause_us);
    if (triage->threads.all)
        put_threads(json, &triage->threads);
    if (triage->changes.dumps)
        JSON_ARRAY (json, "unmoved")
            for (size_t i = 0; i < triage->changes.still.count; i++)
                put_unmoved(json, triage->changes.still.items[i]);
    if (triage->health)
        json_health(json, triage->health);
    if (triage->memory)
        put_memory(json, triage->memory);
    put_checklist(json, &triage->checklist);
}
