/*
 * A stack is the lines that `stack --group` prints. Each distinct line is given once, and stacks
 * share their outer lines as a tree, so that the page stays small even if no two are the same.
 */
#include "render/html/threads_html.h"

#include <search.h>

#include "analysis/locks/diagnosis.h"
#include "analysis/threads/code_origin.h"
#include "analysis/threads/idle.h"
#include "render/html/page.h"
#include "render/names.h"
#include "render/text/stack_text.h"

EMBED(THREADS_STYLE, "src/render/html/threads.html");
EMBED(THREADS_SCRIPT, "src/render/html/threads.js");
EMBED(WAIT_NODES_SCRIPT, "src/render/html/wait_nodes.js");
EMBED(WAIT_PICTURE_SCRIPT, "src/render/html/wait_picture.js");

const struct component THREAD_VIEWS = {THREADS_STYLE,
                                       {THREADS_SCRIPT, WAIT_NODES_SCRIPT, WAIT_PICTURE_SCRIPT}};

/* It gives each distinct key a number, from 0. */
struct numbering {
    struct address_map numbers;
    ARENA_LIST(const void *) items;
};

struct line {
    const char *text;
    size_t number;
};

struct builder {
    struct arena arena;
    struct numbering threads, resources, nodes;
    void *line_tree;
    text_list lines;
    ARENA_LIST(uint64_t) node_keys; /* the caller's node plus 1, and in the lower half a line */
    struct address_map idle;
    bool out_of_memory;
};

static size_t number_of(struct builder *builder, struct numbering *numbering, uint64_t key,
                        const void *item) {
    const size_t *known = address_map_get(&numbering->numbers, key);
    if (known)
        return *known;
    size_t number = numbering->items.count;
    builder->out_of_memory |=
        !address_map_put(&numbering->numbers, key,
                         arena_copy(&builder->arena, &number, sizeof number)) ||
        !ARENA_APPEND(&builder->arena, &numbering->items, item);
    return number;
}

/* A holder may be another copy of a thread of the dump, or one that the dump leaves out. */
static size_t thread_number(struct builder *builder, const struct thread_stack *thread) {
    return number_of(builder, &builder->threads,
                     thread->java ? (uintptr_t)thread->java : (uint64_t)thread->nid, thread);
}

static int by_text(const void *a, const void *b) {
    return strcmp(((const struct line *)a)->text, ((const struct line *)b)->text);
}

static size_t line_number(struct builder *builder, const char *text) {
    struct line line = {text, builder->lines.count};
    struct line **known = tfind(&line, &builder->line_tree, by_text);
    if (known)
        return (*known)->number;
    line.text = arena_copy(&builder->arena, text, strlen(text) + 1);
    struct line *kept = arena_copy(&builder->arena, &line, sizeof line);
    builder->out_of_memory |= !line.text || !kept || !tsearch(kept, &builder->line_tree, by_text) ||
                              !ARENA_APPEND(&builder->arena, &builder->lines, line.text);
    return line.number;
}

/* The node of its first line, plus 1; 0 if it has none. It empties `text`. */
static size_t add_stack(struct builder *builder, struct writer *text) {
    size_t node = 0;
    while (text->size && !builder->out_of_memory) {
        text->bytes[--text->size] = '\0';
        while (text->size && text->bytes[text->size - 1] != '\n')
            text->size--;
        uint64_t key = (uint64_t)node << 32 | line_number(builder, text->bytes + text->size);
        node = number_of(builder, &builder->nodes, key, NULL) + 1;
        if (node > builder->node_keys.count)
            builder->out_of_memory |= !ARENA_APPEND(&builder->arena, &builder->node_keys, key);
    }
    return node;
}

static void write_place(struct writer *out, const struct site *site) {
    write_site_name(out, site);
    write_source_position(out, site);
}

/* The application's frame that led to a place in a library, or NULL. */
static const struct site *application_caller(const struct thread_stack *thread,
                                             const struct site *place) {
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->frames[i].site;
        if (site->method && java_code_origin(site->method->name) == ORIGIN_APPLICATION)
            return site == place ? NULL : site;
    }
    return NULL;
}

static void put_numbers(yajl_gen json, const char *key, struct builder *builder,
                        const struct thread_stack *const *threads, size_t count) {
    JSON_ARRAY (json, key)
        for (size_t i = 0; i < count; i++)
            json_unsigned(json, NULL, thread_number(builder, threads[i]));
}

static void put_groups(yajl_gen json, struct builder *builder, const struct thread_groups *groups) {
    AUTO_FRAME_CACHE struct frame_cache cache = {0};
    AUTO_WRITER struct writer text = {0};
    JSON_ARRAY (json, "groups") {
        for (size_t i = 0; i < groups->count; i++) {
            const struct thread_group *group = &groups->items[i];
            const struct site *place = telling_site(group->shared);
            const struct site *caller = application_caller(group->shared, place);
            write_group_stack(&text, &cache, group, false);
            builder->out_of_memory |= text.out_of_memory;
            JSON_OBJECT (json, NULL) {
                put_numbers(json, "members", builder, group->members, group->count);
                json_unsigned(json, "stack", add_stack(builder, &text));
                if (place)
                    JSON_WRITTEN(json, "place", write_place, place);
                if (caller)
                    JSON_WRITTEN(json, "caller", write_place, caller);
                json_flag(json, "idle", waits_for_work(group->members[0], &builder->idle));
            }
        }
    }
    JSON_ARRAY (json, "lines")
        for (size_t i = 0; i < builder->lines.count; i++)
            json_string(json, NULL, builder->lines.items[i]);
    JSON_ARRAY (json, "nodes") {
        for (size_t i = 0; i < builder->node_keys.count; i++) {
            json_unsigned(json, NULL, i + 1 - (builder->node_keys.items[i] >> 32));
            json_unsigned(json, NULL, (uint32_t)builder->node_keys.items[i]);
        }
    }
}

static thread_list holders_of(const struct resource *resource) {
    return resource->holders.count ? resource->holders : resource->suspects;
}

static void put_thread(yajl_gen json, struct builder *builder, const struct thread_stack *thread) {
    const struct java_thread *java = acting_thread(thread);
    const struct resource *resource = thread->resource;
    size_t known = builder->resources.items.count;
    JSON_OBJECT (json, NULL) {
        json_string(json, "name", acting_name(thread));
        JSON_WRITTEN(json, "heading", write_thread_heading, thread, false);
        json_string(json, "state", java && java->state ? java_state_name(java->state) : NULL);
        if (resource)
            json_unsigned(json, "awaits",
                          number_of(builder, &builder->resources, (uintptr_t)resource, resource));
    }
    thread_list holders = resource && builder->resources.items.count > known ? holders_of(resource)
                                                                             : (thread_list){0};
    for (size_t i = 0; i < holders.count; i++)
        thread_number(builder, holders.items[i]);
}

static void put_resource(yajl_gen json, struct builder *builder, const struct resource *resource) {
    thread_list holders = holders_of(resource);
    JSON_OBJECT (json, NULL) {
        json_string(json, "name", resource->doing ?: resource->name);
        json_flag(json, "doing", resource->doing);
        json_string(json, "state", resource->dead_end ?: resource->state);
        json_string(json, "relation", resource->relation);
        json_flag(json, "lock", resource->kind == RESOURCE_LOCK);
        json_flag(json, "unknown", resource->has_unknown_holders || resource->lacks_holder);
        json_positive(json, "unlisted", (int64_t)resource->unlisted);
        json_flag(json, "guessed", holders.count && !resource->holders.count);
        put_numbers(json, "holders", builder, holders.items, holders.count);
    }
}

static void put_waits(yajl_gen json, struct builder *builder, const struct diagnosis *diagnosis) {
    for (size_t i = 0; diagnosis && i < diagnosis->reported.count; i++)
        thread_number(builder, diagnosis->reported.items[i]); /* it may be unmounted */
    JSON_ARRAY (json, "deadlocks") {
        for (size_t i = 0; diagnosis && i < diagnosis->deadlocks.count; i++) {
            thread_list members = diagnosis->deadlocks.items[i].threads;
            put_numbers(json, NULL, builder, members.items, members.count);
        }
    }
    JSON_ARRAY (json, "threads") /* the list grows by holders meanwhile */
        for (size_t i = 0; i < builder->threads.items.count; i++)
            put_thread(json, builder, builder->threads.items.items[i]);
    JSON_ARRAY (json, "resources")
        for (size_t i = 0; i < builder->resources.items.count; i++)
            put_resource(json, builder, builder->resources.items.items[i]);
}

static void keep_line(void *line) {
    (void)line; /* it is the arena's */
}

bool json_thread_views(yajl_gen json, const struct dump *dump) {
    struct builder builder = {0};
    struct thread_groups groups;
    bool is_grouped = group_threads(dump, true, &builder.arena, &groups);
    if (is_grouped) {
        put_groups(json, &builder, &groups);
        put_waits(json, &builder, dump->diagnosis);
    }
    tdestroy(builder.line_tree, keep_line);
    address_map_clear(&builder.threads.numbers);
    address_map_clear(&builder.resources.numbers);
    address_map_clear(&builder.nodes.numbers);
    address_map_clear(&builder.idle);
    arena_clear(&builder.arena);
    return is_grouped && !builder.out_of_memory;
}
