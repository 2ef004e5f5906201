#include "profile/ranking.h"
#include "render/json/stack_json.h"
#include "render/names.h"
#include "render/profile_formats.h"

static void put_summary(yajl_gen json, const struct profile_summary *summary) {
    json_string(json, "mode", summary->mode == SAMPLE_CPU ? "cpu" : "wall");
    json_string(json, "engine", summary->engine == ENGINE_PERF ? "perf" : "ptrace");
    json_string(json, "engine_reason", summary->engine_reason);
    json_number(json, "rate", summary->rate);
    json_unsigned(json, "duration_us", summary->duration_us);
    json_unsigned(json, "taken", summary->taken);
    json_unsigned(json, "incomplete", summary->incomplete);
    json_unsigned(json, "missed", summary->missed);
    json_unsigned(json, "lost", summary->lost);
    json_unsigned(json, "stops", summary->stops);
    json_unsigned(json, "stopped_us", summary->stopped_us);
    json_unsigned(json, "longest_stop_us", summary->longest_stop_us);
}

static void put_ranking(yajl_gen json, const char *key, const struct ranking *ranking, uint64_t top,
                        bool is_of_threads) {
    JSON_ARRAY (json, key) {
        for (size_t i = 0; i < ranking->count && (!top || i < top); i++) {
            const struct rank *rank = &ranking->ranks[i];
            JSON_OBJECT (json, NULL) {
                json_string(json, "name", rank->name);
                json_unsigned(json, "samples", rank->samples);
                if (is_of_threads)
                    json_string(json, "role", thread_role_name(rank->role));
                else
                    json_string(json, "kind", profile_kind_name(rank->kind));
                json_string(json, "mostly_in", rank->callee);
            }
        }
    }
}

static void put_rankings(yajl_gen json, const char *key, const struct thread_rankings *rankings,
                         uint64_t top, bool has_methods) {
    JSON_OBJECT (json, key) {
        put_ranking(json, "threads", &rankings->threads, top, true);
        if (has_methods)
            put_ranking(json, "methods", &rankings->methods, top, false);
        put_ranking(json, "self", &rankings->self, top, false);
        put_ranking(json, "total", &rankings->total, top, false);
    }
}

void render_profile_json(struct writer *out, const void *result) {
    const struct profile_report *report = result;
    struct arena arena = {0};
    struct profile_rankings rankings = {0};
    out->out_of_memory |= !rank_profile(report->profile, hides_idle(report), &arena, &rankings);
    if (!out->out_of_memory) {
        JSON_RECORD (json, out) {
            json_jvm_members(json, report->profile->jvm);
            put_summary(json, &report->profile->summary);
            json_unsigned(json, "samples", rankings.samples);
            json_positive(json, "idle_samples", (int64_t)rankings.idle_samples);
            JSON_OBJECT (json, "by_role") {
                for (enum thread_role role = 0; role < ROLE_COUNT; role++)
                    json_positive(json, thread_role_name(role), (int64_t)rankings.by_role[role]);
            }
            JSON_OBJECT (json, "by_kind") {
                for (enum profile_kind kind = 0; kind < PROFILE_KIND_COUNT; kind++)
                    json_positive(json, profile_kind_name(kind), (int64_t)rankings.by_kind[kind]);
            }
            put_rankings(json, "application", &rankings.application, report->top, true);
            put_rankings(json, "vm", &rankings.view, report->top, false);
        }
    }
    arena_clear(&arena);
}
