#include "commands/memory/address_report.h"

#include "analysis/addresses/location_details.h"
#include "analysis/hs_err/crash_log.h"
#include "base/parallel.h"
#include "compat/clhsdb/jhsdb_answer.h"
#include "compat/clhsdb/location_text.h"
#include "render/json/location_json.h"
#include "session/request.h"

/* Bounds the memory for the results. */
#define ADDRESSES_PER_STOP 262144
#define ANSWERS_IN_PIECE ((size_t)512)
#define PIECES_AT_ONCE 64

static const struct location *classify_by(typeof(debuggee_classify) *classifier,
                                          struct debuggee *debuggee, const uint64_t *addresses,
                                          size_t count) {
    struct error error;
    const struct location *locations = classifier(debuggee, addresses, count, &error);
    report_warnings(debuggee);
    if (!locations)
        console_report(&error);
    return locations;
}

const struct location *classify_addresses(struct debuggee *debuggee, const uint64_t *addresses,
                                          size_t count) {
    return classify_by(debuggee_classify, debuggee, addresses, count);
}

const struct location *classify_words(struct debuggee *debuggee, const uint64_t *words,
                                      size_t count) {
    return classify_by(classify_with_structures, debuggee, words, count);
}

struct rendering {
    const struct location *locations;
    size_t count;
    enum format format;
    struct writer *pieces;
};

static void render_pieces(void *context, size_t begin, size_t end) {
    const struct rendering *job = context;
    for (size_t piece = begin; piece < end; piece++) {
        const struct location *first = job->locations + piece * ANSWERS_IN_PIECE;
        size_t count = MIN(job->count - piece * ANSWERS_IN_PIECE, ANSWERS_IN_PIECE);
        for (size_t i = 0; i < count; i++) /* they were made in another order */
            __builtin_prefetch(first[i].sites);
        struct writer out = job->pieces[piece]; /* its neighbours are another thread's */
        if (job->format == FORMAT_JSON)
            write_locations_json(&out, first, count);
        for (size_t i = 0; job->format == FORMAT_TEXT && i < count; i++)
            write_location_text(&out, first + i, NULL);
        job->pieces[piece] = out;
    }
}

/* Spelling the answers takes longer than finding them. */
static void write_locations(const struct invocation *call, const struct location *locations,
                            size_t count) {
    struct writer *out = call->out;
    struct writer pieces[PIECES_AT_ONCE] = {0};
    for (size_t done = 0; done < count && !console_closed();) {
        struct rendering job = {locations + done,
                                MIN(count - done, ANSWERS_IN_PIECE * PIECES_AT_ONCE), call->format,
                                pieces};
        size_t piece_count = howmany(job.count, ANSWERS_IN_PIECE);
        share_work(piece_count, 1, render_pieces, &job);
        for (size_t i = 0; i < piece_count; i++) {
            write_bytes(out, pieces[i].bytes, pieces[i].size);
            out->out_of_memory |= pieces[i].out_of_memory;
            pieces[i].size = 0;
        }
        done += job.count;
    }
    for (size_t i = 0; i < PIECES_AT_ONCE; i++)
        writer_deinit(&pieces[i]);
}

/* It fills in the answers that need more than a location. This is a request of its own. */
static bool find_jhsdb_places(struct invocation *call, const uint64_t *addresses, size_t count,
                              const char **answers) {
    struct inspection inspection;
    bool has_any = false, has_begun = shell_begin_inspection(call->shell, &inspection, false);
    for (size_t i = 0; has_begun && i < count; i++)
        has_any |= has_jhsdb_place(&inspection, addresses[i]);
    shell_end_inspection(call->shell, &inspection);
    if (!has_any)
        return has_begun;
    struct heap_summary heap;
    has_begun = shell_begin_inspection(call->shell, &inspection, true);
    bool knows_heap = has_begun && heap_summary_read(inspection.view, &heap, &(struct error){0});
    for (size_t i = 0; has_begun && i < count; i++) {
        struct jhsdb_place place =
            jhsdb_place_of(&inspection, knows_heap ? &heap : NULL, addresses[i]);
        AUTO_WRITER struct writer text = {0};
        write_jhsdb_place(&text, &place, addresses[i]);
        answers[i] = text.size ? arena_string(call->arena, writer_string(&text)) : NULL;
    }
    shell_end_inspection(call->shell, &inspection);
    return has_begun;
}

/* jhsdb's answer comes first. The addresses are those of one line, so they are few. */
static bool emit_for_clhsdb(struct invocation *call, const uint64_t *addresses, size_t count) {
    struct debuggee *debuggee = call->shell->debuggee;
    const char **answers = arena_array(call->arena, count, sizeof *answers);
    if (!answers)
        return out_of_memory();
    /* A snapshot may lack what they are found from. */
    if (!debuggee->target->snapshot && !find_jhsdb_places(call, addresses, count, answers))
        return false;
    const struct location *locations = classify_by(classify_in_detail, debuggee, addresses, count);
    for (size_t i = 0; locations && i < count; i++) {
        AUTO_WRITER struct writer first = {0};
        write_jhsdb_answer(&first, &locations[i]);
        write_location_text(call->out, &locations[i], answers[i] ?: writer_string(&first));
    }
    return locations;
}

bool emit_locations(struct invocation *call, const uint64_t *addresses, size_t count) {
    struct crash_log *log = call->shell->crash_log;
    if (call->shell->is_clhsdb && call->format == FORMAT_TEXT && !log && count)
        return emit_for_clhsdb(call, addresses, count);
    for (size_t i = 0; log && i < count && !console_closed(); i++) {
        struct location location = libraries_locate(&log->libraries, addresses[i], FILE_SAME);
        write_locations(call, &location, 1);
    }
    for (size_t done = 0; !log && done < count && !console_closed(); done += ADDRESSES_PER_STOP) {
        size_t batch = MIN(count - done, ADDRESSES_PER_STOP);
        const struct location *locations =
            classify_by(done ? debuggee_classify : classify_in_detail, call->shell->debuggee,
                        addresses + done, batch);
        if (!locations)
            return false;
        write_locations(call, locations, batch);
    }
    return true;
}
