#include "render/html/profile_html.h"

#include "render/html/page.h"
#include "render/names.h"
#include "render/profile_formats.h"

EMBED(FLAME_GRAPH_MARKUP, "src/render/html/flame_graph.html");
EMBED(FLAME_BOXES_SCRIPT, "src/render/html/flame_boxes.js");
EMBED(FLAME_GRAPH_SCRIPT, "src/render/html/flame_graph.js");
EMBED(PROFILE_PAGE, "src/render/html/profile.html");
EMBED(PROFILE_SCRIPT, "src/render/html/profile.js");

const struct component FLAME_GRAPH = {FLAME_GRAPH_MARKUP, {FLAME_BOXES_SCRIPT, FLAME_GRAPH_SCRIPT}};

/* As a terminal would get it, so that control characters show. */
static void put_text(yajl_gen json, struct writer *scratch, const char *text) {
    scratch->size = 0;
    write_escaped(scratch, text);
    json_string(json, NULL, writer_string(scratch));
}

static void put_names(yajl_gen json, const struct profile *profile) {
    AUTO_WRITER struct writer scratch = {0};
    json_open_array(json, "summary");
    for (unsigned line = 0; line < SUMMARY_LINES; line++) {
        scratch.size = 0;
        write_summary_line(&scratch, profile, line);
        json_string(json, NULL, writer_string(&scratch));
    }
    json_close_array(json);
    json_open_array(json, "threads");
    for (size_t i = 0; i < profile->threads.count; i++)
        put_text(json, &scratch, profile->threads.items[i]->name);
    json_close_array(json);
    json_open_array(json, "frames");
    for (size_t i = 0; i < profile->frames.count; i++) {
        json_open_array(json, NULL);
        put_text(json, &scratch, profile->frames.items[i]->name);
        json_string(json, NULL, profile_kind_name(profile->frames.items[i]->kind));
        json_close_array(json);
    }
    json_close_array(json);
}

static void put_stacks(yajl_gen json, const struct profile *profile) {
    json_open_array(json, "nodes");
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        json_number(json, NULL, node - profile->nodes.items[node].parent);
        json_number(json, NULL, profile->nodes.items[node].frame);
    }
    json_close_array(json);
    json_open_array(json, "counts");
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        FOR_EACH_COUNT (count, profile, node) {
            json_number(json, NULL, node);
            json_number(json, NULL, count->thread);
            json_number(json, NULL, (int64_t)count->samples);
        }
    }
    json_close_array(json);
}

void json_flame_graph(yajl_gen json, const struct profile *profile, bool by_thread) {
    json_bool(json, "byThread", by_thread);
    put_names(json, profile);
    put_stacks(json, profile);
}

static void write_data(struct writer *out, const void *result) {
    const struct profile_report *options = result;
    JSON_RECORD (json, out)
        json_flame_graph(json, options->profile, options->by_thread);
}

void render_profile_html(struct writer *out, const void *result) {
    write_page(out, &(struct page){PROFILE_PAGE, {&FLAME_GRAPH}, PROFILE_SCRIPT, write_data},
               result);
}
