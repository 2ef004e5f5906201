#include "base/quantity.h"
#include "render/native_memory/malloc_output.h"

#define MOST_ARENAS 8
#define MOST_GROUPS 5

static uint64_t resident_of(const struct malloc_arena *arena) {
    return arena->usage.used.resident + arena->usage.free.resident + arena->usage.unknown.resident;
}

static int compare_arenas(const void *one, const void *other) {
    uint64_t a = resident_of(one), b = resident_of(other);
    return (a < b) - (a > b);
}

static void write_sizes(struct writer *out, uint64_t used, uint64_t kept) {
    write_format(out, "%11s %11s  ", spell_size(used).text, spell_size(kept).text);
}

static void write_arena(struct writer *out, const struct malloc_arena *arena) {
    write_sizes(out, arena->usage.used.resident, arena->usage.free.resident);
    write_format(out, ADDRESS_FORMAT " %-4s ", arena->address, arena->is_main ? "main" : "");
    for (size_t i = 0; i < COMMONEST_SIZES && arena->commonest[i].count; i++)
        write_format(out, "%s %s x %s", i ? ";" : "", spell_count(arena->commonest[i].count).text,
                     spell_count(arena->commonest[i].size).text);
    write_literal(out, arena->damage.chunk ? " (corrupt)\n" : "\n");
}

static void write_arenas(struct writer *out, const struct malloc_report *report) {
    size_t count = report->arenas.count;
    AUTO_FREE struct malloc_arena *sorted = calloc(count, sizeof *sorted);
    if (!sorted) {
        out->out_of_memory = true;
        return;
    }
    qsort(memcpy(sorted, report->arenas.items, count * sizeof *sorted), count, sizeof *sorted,
          compare_arenas);
    write_line(out, "%11s %11s  %-24s %s", "In use", "Free", "Arena", "Commonest chunks");
    uint64_t used = 0, kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_ARENAS) {
            write_arena(out, &sorted[i]);
        } else {
            used += sorted[i].usage.used.resident;
            kept += sorted[i].usage.free.resident;
        }
    }
    if (count > MOST_ARENAS) {
        write_sizes(out, used, kept);
        write_line(out, "%zu more", count - MOST_ARENAS);
    }
    write_line(out, "%11s %11s  %s mapped %s", spell_size(report->mapped.resident).text, "",
               spell_count(report->mapped.count).text,
               plural(report->mapped.count, "chunk", "chunks"));
}

static void write_groups(struct writer *out, const struct malloc_report *report) {
    struct arena texts = {0};
    write_literal(out, "\nThe largest groups of chunks of one size:\n");
    for (size_t i = 0; i < MIN(report->groups.count, MOST_GROUPS); i++) {
        const struct chunk_group *group = &report->groups.items[i];
        write_line(out, "%11s  %s x %s bytes%s", spell_size(group->total.resident).text,
                   spell_count(group->total.count).text, spell_count(group->size).text,
                   describe_hint(group, &texts));
    }
    arena_clear(&texts);
}

void write_malloc(struct writer *out, const struct malloc_report *report) {
    if (report->replacement) {
        write_literal(out, "\n");
        write_format(out, "%s is loaded, from %s", report->replacement, report->replacement_path);
        if (report->replaced.count)
            write_format(out, ". It has %s, of which %s is resident",
                         spell_size(report->replaced.bytes).text,
                         spell_size(report->replaced.resident).text);
        write_literal(out, ".\n");
    }
    if (!report->has_glibc)
        return;
    const struct malloc_usage *usage = &report->usage;
    write_literal(out, "\n");
    write_line(out,
               "glibc's malloc has %s in use and %s free, in %zu %s. Of that, this is resident:",
               spell_size(usage->used.bytes).text, spell_size(usage->free.bytes).text,
               report->arenas.count, plural(report->arenas.count, "arena", "arenas"));
    write_arenas(out, report);
    write_line(out, "What is free includes %s in fastbins and %s in the threads' caches.",
               spell_size(usage->fast.bytes).text, spell_size(usage->tcache.bytes).text);
    write_groups(out, report);
}
