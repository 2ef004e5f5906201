/* Protocol buffers that follow one another merge, so a profile is written in many small parts. */
#include <pprof.pb-c.h>
#define ZLIB_CONST
#include <zlib.h>

#include "render/profile_formats.h"

#define GZIP_WINDOW_BITS (15 + 16)
#define MEMORY_LEVEL 8
#define ONLY_MAPPING 1

struct encoder {
    ProtobufCBuffer sink; /* first, so that it stands for the whole */
    struct writer *out;
    struct writer packed;
    z_stream gzip;
    int64_t string_count;
};

static void compress_packed(struct encoder *encoder, int flush) {
    uint8_t room[16 * KIB];
    encoder->gzip.next_in = (const uint8_t *)encoder->packed.bytes;
    encoder->gzip.avail_in = (unsigned)encoder->packed.size;
    do {
        encoder->gzip.next_out = room;
        encoder->gzip.avail_out = sizeof room;
        deflate(&encoder->gzip, flush);
        write_bytes(encoder->out, room, sizeof room - encoder->gzip.avail_out);
    } while (!encoder->gzip.avail_out);
    encoder->packed.size = 0;
}

static void append(ProtobufCBuffer *sink, size_t size, const uint8_t *bytes) {
    struct encoder *encoder = (struct encoder *)sink;
    write_bytes(&encoder->packed, bytes, size);
    if (encoder->packed.size >= 64 * KIB)
        compress_packed(encoder, Z_NO_FLUSH);
}

/* pprof prints these on terminals. */
static int64_t add_string(struct encoder *encoder, const char *text) {
    AUTO_WRITER struct writer escaped = {0};
    write_escaped(&escaped, text);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_strings = 1;
    part.strings = &(char *){(char *)writer_string(&escaped)};
    pprof__profile__pack_to_buffer(&part, &encoder->sink);
    encoder->out->out_of_memory |= escaped.out_of_memory;
    return encoder->string_count++;
}

static Pprof__Measure add_measure(struct encoder *encoder, const char *name, const char *unit) {
    Pprof__Measure measure = PPROF__MEASURE__INIT;
    measure.name = add_string(encoder, name);
    measure.unit = add_string(encoder, unit);
    return measure;
}

static void add_header(struct encoder *encoder, const struct profile *profile) {
    const struct profile_summary *summary = &profile->summary;
    Pprof__Measure samples = add_measure(encoder, "samples", "count");
    Pprof__Measure time =
        add_measure(encoder, summary->mode == SAMPLE_CPU ? "cpu" : "wall", "nanoseconds");
    /* It tells pprof that there is nothing left to look up in a binary. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = ONLY_MAPPING;
    mapping.file = add_string(encoder, "java");
    mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlining = true;
    int64_t comments[SUMMARY_LINES];
    for (unsigned line = 0; line < SUMMARY_LINES; line++) {
        AUTO_WRITER struct writer text = {0};
        write_summary_line(&text, profile, line);
        comments[line] = add_string(encoder, writer_string(&text));
    }
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_measures = 2;
    part.measures = (Pprof__Measure *[]){&samples, &time};
    part.n_mappings = 1;
    part.mappings = &(Pprof__Mapping *){&mapping};
    part.began_unix_ns = (int64_t)summary->began_unix_ns;
    part.duration_ns = (int64_t)summary->duration_us * 1000;
    part.interval_measure = &time;
    part.interval = (int64_t)sample_interval_ns(summary);
    part.n_comments = SUMMARY_LINES;
    part.comments = comments;
    pprof__profile__pack_to_buffer(&part, &encoder->sink);
}

static void add_frame(struct encoder *encoder, const struct profile_frame *frame) {
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = frame->index + 1;
    function.name = add_string(encoder, frame->name);
    function.file = add_string(encoder, frame->file ?: frame->module ?: "");
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = function.id;
    line.number = frame->line;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = function.id;
    location.mapping_id = ONLY_MAPPING;
    location.n_lines = 1;
    location.lines = &(Pprof__Line *){&line};
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_functions = part.n_locations = 1;
    part.functions = &(Pprof__Function *){&function};
    part.locations = &(Pprof__Location *){&location};
    pprof__profile__pack_to_buffer(&part, &encoder->sink);
}

/* The names of the threads follow the string `label_key`. */
static void add_samples(struct encoder *encoder, const struct profile *profile, uint32_t leaf,
                        int64_t label_key) {
    AUTO_WRITER struct writer ids = {0};
    for (uint32_t node = leaf; node; node = profile->nodes.items[node].parent)
        write_bytes(&ids, &(uint64_t){profile->nodes.items[node].frame + 1}, sizeof(uint64_t));
    encoder->out->out_of_memory |= ids.out_of_memory;
    FOR_EACH_COUNT (count, profile, leaf) {
        Pprof__Label label = PPROF__LABEL__INIT;
        label.key = label_key;
        label.text = label_key + 1 + count->thread;
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.n_location_ids = ids.size / sizeof(uint64_t);
        sample.location_ids = (uint64_t *)ids.bytes;
        sample.n_values = 2;
        sample.values =
            (int64_t[]){(int64_t)count->samples,
                        (int64_t)(count->samples * sample_interval_ns(&profile->summary))};
        sample.n_labels = 1;
        sample.labels = &(Pprof__Label *){&label};
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_samples = 1;
        part.samples = &(Pprof__Sample *){&sample};
        pprof__profile__pack_to_buffer(&part, &encoder->sink);
    }
}

void render_profile_pprof(struct writer *out, const void *result) {
    const struct profile_report *options = result;
    const struct profile *profile = options->profile;
    struct encoder encoder = {.sink = {append}, .out = out};
    if (deflateInit2(&encoder.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        out->out_of_memory = true;
        return;
    }
    add_string(&encoder, ""); /* the format wants it first */
    add_header(&encoder, profile);
    int64_t label_key = add_string(&encoder, "thread");
    for (size_t i = 0; i < profile->threads.count; i++)
        add_string(&encoder, profile->threads.items[i]->name);
    for (size_t i = 0; i < profile->frames.count; i++)
        add_frame(&encoder, profile->frames.items[i]);
    for (uint32_t node = 1; node < profile->nodes.count; node++)
        if (profile->nodes.items[node].first_count)
            add_samples(&encoder, profile, node, label_key);
    compress_packed(&encoder, Z_FINISH);
    deflateEnd(&encoder.gzip);
    out->out_of_memory |= encoder.packed.out_of_memory;
    writer_deinit(&encoder.packed);
}
