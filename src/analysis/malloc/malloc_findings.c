#include "analysis/malloc/malloc_report.h"
#include "base/quantity.h"
#include "base/writer.h"

const char *describe_hint(const struct chunk_group *group, struct arena *arena) {
    const struct owner_hint *hint = &group->hint;
    if (!hint->library)
        return "";
    const char *place =
        hint->symbol ? arena_printf(arena, "%s in %s", hint->symbol, hint->library)
                     : arena_printf(arena, "%s+0x%" PRIx64, hint->library, hint->library_offset);
    return arena_printf(arena, "; a hint: %u of %u sampled point to %s%s, at offset %" PRIu64,
                        hint->matches, group->sample_count, hint->is_function ? "the code of " : "",
                        place, hint->field_offset);
}

/* A JVM's own use of malloc, above all its compilers', stays below the level of a suspect. */
bool is_notable_share(uint64_t bytes, uint64_t resident, enum severity *severity) {
    *severity = bytes >= 128 * MIB && bytes >= resident / 4 ? SEVERITY_SUSPECT : SEVERITY_NOTE;
    return bytes >= 64 * MIB && bytes >= resident / 10;
}

static void report_damage(const struct malloc_arena *arena, struct findings *findings) {
    const struct malloc_damage *damage = &arena->damage;
    struct finding *finding = finding_add(findings, FINDING_NATIVE_MEMORY,
                                          damage->was_locked ? SEVERITY_SUSPECT : SEVERITY_PROBLEM,
                                          "malloc's %sarena at " ADDRESS_FORMAT
                                          " %s corrupt: the first bad chunk is at " ADDRESS_FORMAT,
                                          arena->is_main ? "main " : "", arena->address,
                                          damage->was_locked ? "seems" : "is", damage->chunk);
    finding->weight = UINT64_MAX;
    finding_add_evidence(
        finding, "its %s field holds " ADDRESS_FORMAT "; its data begins at " ADDRESS_FORMAT,
        damage->field, damage->word, damage->chunk + 2 * WORD);
    if (damage->previous)
        finding_add_evidence(
            finding,
            "the chunk before it is at " ADDRESS_FORMAT " and has %" PRIu64
            " bytes; a write past the end of its data, which begins at " ADDRESS_FORMAT
            ", is the likely cause",
            damage->previous, damage->previous_size, damage->previous + 2 * WORD);
    else if (strcmp(damage->field, "size") != 0)
        finding_add_evidence(finding, "it is free, so the likely cause is a write after free, or "
                                      "a second free");
    if (damage->was_locked)
        finding_add_evidence(finding, "the arena is locked, as when malloc crashes; a thread may "
                                      "also have been in the middle of changing that chunk");
    finding->next =
        "Look at the bytes there with `mem`, to see whose they are. Then run the native "
        "code that wrote them under AddressSanitizer or Valgrind. The JVM may crash at "
        "any time.";
}

static bool libjvm_mentions(struct module *libjvm, const char *text) {
    struct cursor constants =
        libjvm ? elf_image_section(module_image(libjvm), ".rodata") : (struct cursor){0};
    return constants.left && memmem(constants.next, constants.left, text, strlen(text) + 1);
}

static void report_fragmentation(const struct malloc_report *report, uint64_t resident,
                                 struct module *libjvm, struct findings *findings) {
    const struct malloc_usage *usage = &report->usage;
    enum severity severity;
    if (!is_notable_share(usage->free.resident, resident, &severity))
        return;
    size_t count = report->arenas.count;
    struct finding *finding =
        finding_add(findings, FINDING_NATIVE_MEMORY, severity,
                    "malloc keeps %s resident that is free: fragmentation %s %zu %s",
                    spell_size(usage->free.resident).text, plural(count, "in", "across"), count,
                    plural(count, "arena", "arenas"));
    finding->weight = usage->free.resident;
    const struct malloc_arena *worst = report->arenas.items;
    for (size_t i = 1; i < count; i++)
        if (report->arenas.items[i].usage.free.resident > worst->usage.free.resident)
            worst = &report->arenas.items[i];
    finding_add_evidence(finding, "%s free chunks lie among %s in use, which have %s",
                         spell_count(usage->free.count).text,
                         spell_count(usage->used.count - report->mapped.count).text,
                         spell_size(usage->used.resident - report->mapped.resident).text);
    finding_add_evidence(finding, "the arena at " ADDRESS_FORMAT " keeps the most, %s",
                         worst->address, spell_size(worst->usage.free.resident).text);
    bool has_command = libjvm_mentions(libjvm, "System.trim_native_heap");
    bool has_flag = libjvm_mentions(libjvm, "TrimNativeHeapInterval");
    finding->next = arena_printf(
        findings->arena, "%s%s %s",
        has_command ? "`jcmd PID System.trim_native_heap` gives whole free pages back now"
                    : "Trimming gives whole free pages back; call malloc_trim from native code",
        has_flag ? ", and -XX:TrimNativeHeapInterval=60000 does so every minute." : ".",
        count > 2 ? "Start the JVM with MALLOC_ARENA_MAX=2 in its environment, so that its threads "
                    "reuse each other's free memory."
                  : "The arenas are few, so a lower MALLOC_ARENA_MAX would not help; "
                    "MALLOC_MMAP_THRESHOLD_=131072 keeps large blocks out of them.");
}

void malloc_add_findings(const struct malloc_report *report, uint64_t resident,
                         struct module *libjvm, struct findings *findings) {
    for (size_t i = 0; i < report->arenas.count; i++)
        if (report->arenas.items[i].damage.chunk)
            report_damage(&report->arenas.items[i], findings);
    report_fragmentation(report, resident, libjvm, findings);
}
