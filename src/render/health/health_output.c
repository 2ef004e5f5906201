#include "render/health/health_output.h"

#include "base/quantity.h"

/* A line whose parts may each be missing. It is written only once it has one. */
struct line {
    struct writer *out;
    const char *label;
    bool has_begun;
};

static struct writer *next_part(struct line *line, const char *separator) {
    if (line->has_begun)
        write_literal(line->out, separator);
    else
        write_format(line->out, "  %-*s", HEALTH_LABEL_WIDTH, line->label);
    line->has_begun = true;
    return line->out;
}

static void end_line(const struct line *line) {
    if (line->has_begun)
        write_literal(line->out, "\n");
}

static void write_cpu(struct writer *out, const struct health *health) {
    struct line line = {out, "CPU", false};
    if (is_measured(health->used_millicpus))
        write_format(next_part(&line, ""), "%.2f", (double)health->used_millicpus / 1000);
    if (is_measured(health->now.allowed_millicpus))
        write_format(next_part(&line, " of "), "%.4g %s",
                     (double)health->now.allowed_millicpus / 1000,
                     health->now.allowed_millicpus == 1000 ? "processor" : "processors");
    if (health->throttled_share >= 0)
        write_format(next_part(&line, ", "), "throttled in %.0f%% of the periods",
                     100 * health->throttled_share);
    if (is_measured(health->now.cpu_us))
        write_format(next_part(&line, "; "), "%s since the start",
                     spell_duration(health->now.cpu_us).text);
    end_line(&line);
}

static void write_heap(struct writer *out, const struct health *health) {
    struct line line = {out, "Heap", false};
    const struct vitals *now = &health->now;
    if (is_measured(now->heap_used))
        write_literal(next_part(&line, ""), spell_size(now->heap_used).text);
    if (is_measured(now->heap_max))
        write_format(next_part(&line, " of "), "at most %s", spell_size(now->heap_max).text);
    if (is_measured(now->heap_after_collection))
        write_format(next_part(&line, "; "), "%s after the last collection",
                     spell_size(now->heap_after_collection).text);
    end_line(&line);
}

static void write_figures(struct line *line, const char *separator,
                          const struct collection_figures *figures, const char *when) {
    if (!is_measured(figures->count))
        return;
    write_literal(next_part(line, separator), spell_count(figures->count).text);
    if (figures->full_count && is_measured(figures->full_count))
        write_format(line->out, " (%s full)", spell_count(figures->full_count).text);
    write_format(line->out, " %s", when);
    if (figures->share > 0)
        write_format(line->out, ", %.1f%% of the time", 100 * figures->share);
}

static void write_collections(struct writer *out, const struct health *health) {
    struct line line = {out, "Collections", false};
    char when[64];
    (void)snprintf(when, sizeof when, "in %s", spell_duration(health->interval_us).text);
    if (health->collector)
        write_literal(next_part(&line, ""), health->collector);
    write_figures(&line, ": ", &health->in_interval, when);
    write_figures(&line, health->interval_us ? "; " : ": ", &health->since_start,
                  "since the start");
    end_line(&line);
}

static void write_allowance(struct line *line, const char *name, struct allowance allowance,
                            struct quantity (*spell)(uint64_t)) {
    if (is_measured(allowance.used) && is_measured(allowance.limit))
        write_format(next_part(line, "; "), "%s %s of %s", name, spell(allowance.used).text,
                     spell(allowance.limit).text);
}

void write_health_text(struct writer *out, const struct health *health) {
    struct line uptime = {out, "Uptime", false}, limits = {out, "Limits", false};
    if (is_measured(health->now.uptime_us))
        write_literal(next_part(&uptime, ""), spell_duration(health->now.uptime_us).text);
    end_line(&uptime);
    write_cpu(out, health);
    write_heap(out, health);
    write_collections(out, health);
    write_allowance(&limits, "descriptors", health->descriptors, spell_count);
    write_allowance(&limits, "pids", health->pids, spell_count);
    write_allowance(&limits, "user's threads", health->user_threads, spell_count);
    write_allowance(&limits, "code cache", health->code_cache, spell_size);
    end_line(&limits);
}

static void json_figure(yajl_gen json, const char *key, uint64_t figure) {
    if (is_measured(figure))
        json_unsigned(json, key, figure);
}

static void json_thousandths(yajl_gen json, const char *key, uint64_t figure) {
    if (is_measured(figure))
        json_real(json, key, (double)figure / 1000);
}

static void json_share(yajl_gen json, const char *key, double share) {
    json_thousandths(json, key, share < 0 ? VITAL_UNKNOWN : (uint64_t)(share * 1000 + 0.5));
}

static void json_collections(yajl_gen json, const char *key,
                             const struct collection_figures *figures) {
    JSON_OBJECT (json, key) {
        json_figure(json, "count", figures->count);
        json_figure(json, "full", figures->full_count);
        json_share(json, "share", figures->share);
    }
}

static void json_allowance(yajl_gen json, const char *key, struct allowance allowance) {
    if (!is_measured(allowance.used))
        return;
    JSON_OBJECT (json, key) {
        json_unsigned(json, "used", allowance.used);
        json_figure(json, "limit", allowance.limit);
    }
}

void json_health(yajl_gen json, const struct health *health) {
    const struct vitals *now = &health->now;
    json_figure(json, "uptime_us", now->uptime_us);
    json_positive(json, "interval_us", (int64_t)health->interval_us);
    JSON_OBJECT (json, "cpu") {
        json_thousandths(json, "used", health->used_millicpus);
        json_thousandths(json, "allowed", now->allowed_millicpus);
        json_share(json, "throttled", health->throttled_share);
        json_figure(json, "total_us", now->cpu_us);
    }
    JSON_OBJECT (json, "java_heap") {
        json_figure(json, "used", now->heap_used);
        json_figure(json, "max", now->heap_max);
        json_figure(json, "after_collection", now->heap_after_collection);
    }
    JSON_OBJECT (json, "collections") {
        json_string(json, "collector", health->collector);
        if (health->interval_us)
            json_collections(json, "in_interval", &health->in_interval);
        json_collections(json, "since_start", &health->since_start);
    }
    JSON_OBJECT (json, "limits") {
        json_allowance(json, "code_cache", health->code_cache);
        json_allowance(json, "descriptors", health->descriptors);
        json_allowance(json, "user_threads", health->user_threads);
        json_allowance(json, "pids", health->pids);
        json_allowance(json, "mappings", health->mappings);
    }
}
