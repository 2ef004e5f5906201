#include "base/quantity.h"
#include "render/native_memory/holders_output.h"

#define MOST_ROWS 5
#define INDENT "            "

static void write_heading(struct writer *out, const char *text) {
    write_literal(out, "\n");
    write_style(out, STYLE_HEADING);
    write_literal(out, text);
    write_style(out, STYLE_PLAIN);
    write_literal(out, "\n");
}

static void write_count(struct writer *out, uint64_t count, const char *one, const char *many) {
    write_format(out, "%s %s", spell_count(count).text, plural(count, one, many));
}

static void write_subject(struct writer *out, const struct holder *holder) {
    uint64_t count = holder->amount.count;
    switch (holder->kind) {
    case HOLDER_DIRECT_BUFFERS:
        write_count(out, count, "direct buffer", "direct buffers");
        return;
    case HOLDER_TEMPORARY_BUFFERS:
        write_count(out, count, "temporary buffer of ", "temporary buffers of ");
        write_count(out, holder->threads, "thread", "threads");
        return;
    case HOLDER_MAPPED_BUFFERS:
        write_count(out, count, "mapped buffer", "mapped buffers");
        return;
    case HOLDER_NETTY:
        write_format(out, "Netty (%s), %s; its pools have %s, of which %s is in use", holder->name,
                     holder->counts_itself ? "outside the direct buffers" : "in direct buffers",
                     spell_size(holder->pools.bytes).text, spell_size(holder->pools.used).text);
        return;
    case HOLDER_FFM_ARENAS:
        write_count(out, count, "segment", "segments");
        write_format(out, " of FFM's %s arenas", holder->name);
        return;
    case HOLDER_INFLATERS:
        write_count(out, count, "zlib stream of an Inflater", "zlib streams of Inflaters");
        return;
    case HOLDER_DEFLATERS:
        write_count(out, count, "zlib stream of a Deflater", "zlib streams of Deflaters");
        return;
    case HOLDER_CLASS_LOADERS:
        write_format(out, "%s: ", holder->name);
        write_count(out, count, "loader, ", "loaders, ");
        write_count(out, holder->classes, "class", "classes");
        return;
    default:
        write_format(out, "Hint: Java points at malloc's %s chunks of %s bytes",
                     spell_count(count).text, spell_count(holder->chunk_size).text);
    }
}

static void write_owners(struct writer *out, const struct holder *holder) {
    struct holder_amount rest = {0};
    for (size_t i = 0; i < holder->owners.count; i++) {
        const struct holder_owner *owner = holder->owners.items[i];
        if (i >= MOST_ROWS) {
            rest = (struct holder_amount){rest.count + 1, rest.bytes + owner->amount.bytes};
            continue;
        }
        write_format(out, INDENT "%10s  %s", spell_size(owner->amount.bytes).text,
                     spell_count(owner->amount.count).text);
        if (holder->samples)
            write_format(out, " of %u sampled", holder->samples);
        write_line(out, "%s: %s", owner->strength ? ", softly reachable" : "", owner_phrase(owner));
        if (owner->expression)
            write_line(out, INDENT INDENT "such as %s", owner->expression);
    }
    if (rest.count)
        write_line(out, INDENT "%10s  of %s more %s", spell_size(rest.bytes).text,
                   spell_count(rest.count).text, plural(rest.count, "owner", "owners"));
    if (holder->pools.unclaimed)
        write_line(out, INDENT "%10s  in no ByteBuf: in threads' caches, or never released",
                   spell_size(holder->pools.unclaimed).text);
}

static void write_holder(struct writer *out, const struct holder *holder) {
    write_format(out, "%12s  ", holder->is_unknown ? "?" : spell_size(holder->amount.bytes).text);
    if (holder->kind == HOLDER_FFM_ARENAS && !holder->name) {
        write_line(out, "FFM's %s", holder->missing);
        return;
    }
    write_subject(out, holder);
    if (holder->counted.bytes)
        write_literal(out, holder->counted.bytes == holder->amount.bytes
                               ? ", among the direct buffers"
                               : ", partly among the direct buffers");
    if (holder->limit)
        write_format(out, "; the limit is %s", spell_size(holder->limit).text);
    write_literal(out, "\n");
    if (holder->missing)
        write_line(out, INDENT "  Not counted: %s", holder->missing);
    write_owners(out, holder);
}

static void write_loaders(struct writer *out, const struct holders *holders) {
    struct holder_amount rest = {0};
    size_t rows = 0;
    for (size_t i = 0; i < holders->list.count; i++) {
        const struct holder *holder = holders->list.items[i];
        if (holder->kind != HOLDER_CLASS_LOADERS)
            continue;
        if (!rows)
            write_heading(out, "Metaspace by the class of its loaders");
        if (rows++ < MOST_ROWS)
            write_holder(out, holder);
        else
            rest = (struct holder_amount){rest.count + holder->amount.count,
                                          rest.bytes + holder->amount.bytes};
    }
    if (rest.count)
        write_line(out, "%12s  %s more %s", spell_size(rest.bytes).text,
                   spell_count(rest.count).text, plural(rest.count, "loader", "loaders"));
}

void write_holders(struct writer *out, const struct holders *holders) {
    bool has_heading = false;
    for (size_t i = 0; i < holders->list.count; i++) {
        const struct holder *holder = holders->list.items[i];
        if (holder->kind == HOLDER_CLASS_LOADERS ||
            !(holder->amount.bytes || holder->missing || holder->kind == HOLDER_DIRECT_BUFFERS))
            continue;
        if (!has_heading)
            write_heading(out, "Whose it is, as allocated, whether or not it is resident");
        has_heading = true;
        write_holder(out, holder);
    }
    write_loaders(out, holders);
}
