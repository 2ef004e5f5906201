#include "formats/baseline/baseline.h"

#include <yajl/yajl_parse.h>

#include "base/input/stream.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/writer.h"

#define LARGEST_FILE (64 * MIB)
#define MOST_DEPTH 256
/* Larger ones could overflow when they are added up. */
#define LARGEST_NUMBER 0x1p48

/* Windows PowerShell's > writes UTF-16. JSON begins with ASCII, so a zero tells it without a BOM.
 */
static const char *decode(struct arena *arena, char *bytes, size_t size) {
    bool is_big = size >= 2 && (!bytes[0] || memcmp(bytes, "\xfe\xff", 2) == 0);
    bool is_wide = is_big || (size >= 2 && (!bytes[1] || memcmp(bytes, "\xff\xfe", 2) == 0));
    for (size_t i = 0; is_big && i + 1 < size; i += 2) {
        char first = bytes[i];
        bytes[i] = bytes[i + 1];
        bytes[i + 1] = first;
    }
    const char *text = (is_wide ? text_from_utf16 : text_from_utf8)(arena, bytes, size);
    return text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

/* NULL on failure. */
static const char *read_text(struct baseline *baseline, const char *path, struct arena *arena,
                             struct error *error) {
    AUTO_INPUT_STREAM struct input_stream *stream =
        input_stream_open(path, (struct input_watch){0}, error);
    AUTO_WRITER struct writer all = {0};
    const uint8_t *bytes;
    if (!stream)
        return NULL;
    baseline->name = arena_string(baseline->arena, input_stream_source(stream)->name);
    for (size_t size = 1; size; write_bytes(&all, bytes, size)) {
        if (!input_stream_next(stream, &bytes, &size, error))
            return NULL;
        if (!size)
            break;
        if (all.size + size > LARGEST_FILE) {
            error_set(error, ERROR_BAD_INPUT, "%s is no baseline: one is JSON of at most %s",
                      baseline->name, spell_size(LARGEST_FILE).text);
            return NULL;
        }
    }
    if (all.out_of_memory) {
        error_no_memory(error);
        return NULL;
    }
    return all.size ? decode(arena, all.bytes, all.size) : "";
}

static int go_deeper(void *depth) {
    return ++*(int *)depth <= MOST_DEPTH;
}

static int come_back(void *depth) {
    --*(int *)depth;
    return true;
}

/* What is wrong with it, or NULL. A tree is freed by recursion, so its depth is checked first. */
static const char *syntax_fault(const char *text) {
    static const yajl_callbacks CALLBACKS = {.yajl_start_map = go_deeper,
                                             .yajl_end_map = come_back,
                                             .yajl_start_array = go_deeper,
                                             .yajl_end_array = come_back};
    text += strspn(text, " \t\r\n");
    if (*text != '{')
        return *text ? "it is not a JSON object" : "it is empty";
    int depth = 0;
    yajl_handle parser = yajl_alloc(&CALLBACKS, NULL, &depth);
    if (!parser)
        return "there is no memory to read it";
    yajl_status status = yajl_parse(parser, (const unsigned char *)text, strlen(text));
    yajl_free(parser);
    if (status == yajl_status_ok)
        return depth ? "its JSON is cut short" : NULL;
    return depth ? "its JSON is damaged" : "something follows its first result";
}

static yajl_val member(yajl_val object, const char *key, yajl_type type) {
    return yajl_tree_get(object, (const char *[]){key, NULL}, type);
}

static bool refuse(const struct baseline *baseline, const char *kind, const char *reason,
                   struct error *error) {
    return error_set(error, ERROR_BAD_INPUT,
                     "%s is no baseline for %s: %s; make one with %s --format json", baseline->name,
                     kind, reason, kind);
}

bool baseline_open(struct baseline *baseline, const char *path, const char *kind, unsigned version,
                   struct error *error) {
    __attribute__((cleanup(arena_clear))) struct arena scratch = {0};
    const char *text = read_text(baseline, path, &scratch, error);
    if (!text)
        return false;
    const char *fault = syntax_fault(text);
    if (fault || !(baseline->root = yajl_tree_parse(text, NULL, 0)))
        return refuse(baseline, kind, fault ?: "its JSON is damaged", error);
    const char *found = baseline_text(baseline, baseline->root, "kind");
    if (strcmp(found, kind) != 0)
        return refuse(baseline, kind,
                      *found ? arena_printf(&scratch, "its kind is \"%.40s\"", found)
                             : "it is the JSON of something else",
                      error);
    uint64_t written = baseline_number(baseline, baseline->root, "version");
    if (written > version)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is of version %" PRIu64 ", and this jhsdb-c reads up to version %u; "
                         "use a newer jhsdb-c",
                         baseline->name, written, version);
    return baseline_check(baseline, error);
}

void baseline_close(struct baseline *baseline) {
    yajl_tree_free(baseline->root);
    baseline->root = NULL;
}

static yajl_val required(struct baseline *baseline, yajl_val object, const char *key,
                         yajl_type type) {
    yajl_val value = member(object, key, type);
    if (value && type == yajl_t_number &&
        !(YAJL_IS_DOUBLE(value) && value->u.number.d >= 0 && value->u.number.d <= LARGEST_NUMBER))
        value = NULL;
    if (!value && !baseline->bad_key)
        baseline->bad_key = key;
    return value;
}

uint64_t baseline_number(struct baseline *baseline, yajl_val object, const char *key) {
    yajl_val value = required(baseline, object, key, yajl_t_number);
    return value ? (uint64_t)value->u.number.d : 0;
}

const char *baseline_text(struct baseline *baseline, yajl_val object, const char *key) {
    yajl_val value = required(baseline, object, key, yajl_t_string);
    return value ? text_from_utf8(baseline->arena, value->u.string, strlen(value->u.string)) : "";
}

size_t baseline_array(struct baseline *baseline, yajl_val object, const char *key,
                      yajl_val **items) {
    yajl_val value = required(baseline, object, key, yajl_t_array);
    *items = value ? value->u.array.values : NULL;
    return value ? value->u.array.len : 0;
}

bool baseline_flag(yajl_val object, const char *key) {
    return member(object, key, yajl_t_true);
}

bool baseline_check(const struct baseline *baseline, struct error *error) {
    return !baseline->bad_key ||
           error_set(error, ERROR_BAD_INPUT, "%s is damaged: its \"%s\" is missing or wrong",
                     baseline->name, baseline->bad_key);
}
