#include "analysis/holders/reading.h"
#include "base/quantity.h"

#define NEAR_PERCENT 90
#define LEAST_NOTED (32 * MIB)
#define ALARMING_BYTES (64 * MIB)
#define ALARMING_STREAMS 2000
#define MANY_LOADERS 2000
#define LEAKED_LOADERS 5000
#define ALARMING_LOST (16 * MIB)
#define MOST_OWNERS 3
#define USE_HEAP "Run memory --heap to see what keeps them alive."

struct subject {
    struct holders *holders;
    struct findings *findings;
    const struct holder *holder;
    struct holder_amount garbage, lost;
};

#define ADD_FINDING(subject, ...) remember(subject, finding_add((subject)->findings, __VA_ARGS__))

static struct finding *remember(const struct subject *subject, struct finding *finding) {
    struct holders *holders = subject->holders;
    holders->out_of_memory |= !ARENA_APPEND(holders->arena, &holders->findings, finding);
    finding->weight = subject->holder->amount.bytes;
    return finding;
}

static bool is_near(uint64_t amount, uint64_t limit) {
    return limit && amount >= limit / 100 * NEAR_PERCENT;
}

static void add_owners(const struct subject *subject, struct finding *finding) {
    const struct holder *holder = subject->holder;
    for (size_t i = 0; i < MIN(holder->owners.count, MOST_OWNERS); i++) {
        const struct holder_owner *owner = holder->owners.items[i];
        if (owner->amount.bytes < holder->owners.items[0]->amount.bytes / 20)
            break;
        finding_add_evidence(finding, "%s in %s: %s%s%s", spell_size(owner->amount.bytes).text,
                             spell_count(owner->amount.count).text, owner_phrase(owner),
                             owner->expression ? ", such as " : "", owner->expression ?: "");
    }
}

const char *owner_phrase(const struct holder_owner *owner) {
    if (owner->state == OWNER_ALIVE)
        return owner->name;
    return owner->state == OWNER_GARBAGE ? "garbage that waits for a collection"
                                         : "never closed, and no longer reachable";
}

static const char *advice_on_direct(const struct subject *subject, bool is_garbage) {
    if (!subject->holders->has_owners)
        return subject->holders->ignores_explicit_gc
                   ? "Run memory --heap to see which are garbage, and what keeps the others alive. "
                     "Replace -XX:+DisableExplicitGC with -XX:+ExplicitGCInvokesConcurrent."
                   : "Run memory --heap to see which are garbage, and what keeps the others alive.";
    if (!is_garbage)
        return "Drop or reuse the buffers that this field holds. If they are all needed, set "
               "-XX:MaxDirectMemorySize to what the container has room for.";
    return subject->holders->ignores_explicit_gc
               ? "Replace -XX:+DisableExplicitGC with -XX:+ExplicitGCInvokesConcurrent, and reuse "
                 "buffers instead of allocating them."
               : "Reuse buffers, or lower -XX:MaxDirectMemorySize: the JDK asks for a collection "
                 "when they reach it. jcmd PID GC.run frees them now.";
}

static void judge_direct(const struct subject *subject) {
    const struct holder *holder = subject->holder;
    bool is_disabled = subject->holders->ignores_explicit_gc;
    uint64_t bytes = holder->amount.bytes, garbage = MIN(subject->garbage.bytes, bytes);
    bool is_garbage = garbage > bytes / 2;
    struct finding *finding;
    /* At the limit the JDK calls System.gc() before it fails (Bits.java), so garbage is harmless.
     */
    if (is_near(bytes, holder->limit))
        finding =
            ADD_FINDING(subject, FINDING_LIMIT,
                        is_disabled || is_near(bytes - garbage, holder->limit) ? SEVERITY_SUSPECT
                                                                               : SEVERITY_NOTE,
                        "direct buffers take %s of the %s that MaxDirectMemorySize allows",
                        spell_size(bytes).text, spell_size(holder->limit).text);
    else if (is_garbage && garbage >= LEAST_NOTED)
        finding = ADD_FINDING(subject, FINDING_NATIVE_MEMORY,
                              is_disabled ? SEVERITY_SUSPECT : SEVERITY_NOTE,
                              "%s of direct buffers are garbage that waits for a collection",
                              spell_size(garbage).text);
    else if (bytes >= LEAST_NOTED)
        finding = ADD_FINDING(subject, FINDING_NATIVE_MEMORY, SEVERITY_NOTE, "%s direct %s %s",
                              spell_count(holder->amount.count).text,
                              plural(holder->amount.count, "buffer takes", "buffers take"),
                              spell_size(bytes).text);
    else
        return;
    add_owners(subject, finding);
    if (!subject->holders->has_owners)
        finding_add_evidence(finding, "it is not known how many of them are garbage");
    if (is_disabled)
        finding_add_evidence(finding, "-XX:+DisableExplicitGC keeps the JDK from collecting dead "
                                      "buffers before it throws OutOfMemoryError");
    finding->next = advice_on_direct(subject, is_garbage);
}

static void judge_temporary(const struct subject *subject) {
    const struct holder *holder = subject->holder;
    if (holder->amount.bytes < LEAST_NOTED || holder->largest < MIB)
        return;
    struct finding *finding =
        ADD_FINDING(subject, FINDING_NATIVE_MEMORY, SEVERITY_SUSPECT,
                    "the JDK keeps %s of temporary direct buffers for %s %s",
                    spell_size(holder->amount.bytes).text, spell_count(holder->threads).text,
                    plural(holder->threads, "thread", "threads"));
    finding_add_evidence(finding,
                         "a channel copies a heap buffer through a direct one of the same size, "
                         "which its thread then keeps; the largest has %s",
                         spell_size(holder->largest).text);
    finding->next = "Start the JVM with -Djdk.nio.maxCachedBufferSize=262144, or read and write "
                    "in smaller pieces.";
}

static void judge_mapped(const struct subject *subject) {
    const struct holders *holders = subject->holders;
    const struct holder *holder = subject->holder;
    struct finding *finding;
    if (is_near(holders->mappings, holders->mapping_limit) &&
        holder->amount.count > holders->mappings / 2) {
        finding =
            ADD_FINDING(subject, FINDING_LIMIT, SEVERITY_SUSPECT,
                        "%s mapped buffers bring the process to %s of the %s mappings that "
                        "vm.max_map_count allows",
                        spell_count(holder->amount.count).text, spell_count(holders->mappings).text,
                        spell_count(holders->mapping_limit).text);
        finding_add_evidence(finding, "they map %s in all", spell_size(holder->amount.bytes).text);
        finding->limit = LIMIT_MAPPINGS;
        finding->next = "Map fewer and larger pieces, or raise vm.max_map_count with sysctl.";
    } else if (subject->garbage.bytes >= LEAST_NOTED) {
        finding = ADD_FINDING(subject, FINDING_NATIVE_MEMORY, SEVERITY_NOTE,
                              "%s of mapped buffers are garbage that waits for a collection",
                              spell_size(subject->garbage.bytes).text);
        finding->next =
            "Only a collection unmaps them. From JDK 22, map with an Arena, and close it.";
    } else {
        return;
    }
    add_owners(subject, finding);
}

static void judge_netty(const struct subject *subject) {
    const struct holder *holder = subject->holder;
    const struct netty_pools *pools = &holder->pools;
    uint64_t leaked = pools->unclaimed - MIN(pools->unclaimed, pools->cached);
    bool is_full = is_near(holder->amount.bytes, holder->limit);
    struct finding *finding;
    if (leaked >= ALARMING_LOST && leaked >= pools->used / 4) {
        finding = ADD_FINDING(subject, FINDING_NATIVE_MEMORY, SEVERITY_SUSPECT,
                              "%s that Netty (%s) has handed out is in no ByteBuf that is alive",
                              spell_size(leaked).text, holder->name);
        finding_add_evidence(finding, "a ByteBuf that is dropped without release() never returns "
                                      "its memory; pages that small buffers share count too");
        finding->next = "Run with -Dio.netty.leakDetection.level=paranoid, which logs where those "
                        "buffers were last used.";
    }
    if (!is_full && holder->amount.bytes < LEAST_NOTED)
        return;
    finding = is_full ? ADD_FINDING(subject, FINDING_LIMIT, SEVERITY_SUSPECT,
                                    "Netty (%s) takes %s of the %s of direct memory that it allows "
                                    "itself",
                                    holder->name, spell_size(holder->amount.bytes).text,
                                    spell_size(holder->limit).text)
                      : ADD_FINDING(subject, FINDING_NATIVE_MEMORY, SEVERITY_NOTE,
                                    "Netty (%s) takes %s of direct memory", holder->name,
                                    spell_size(holder->amount.bytes).text);
    add_owners(subject, finding);
    finding_add_evidence(finding, holder->counts_itself
                                      ? "it counts that memory itself, so BufferPoolMXBean omits it"
                                      : "that memory is among the JDK's direct buffers");
    finding->next = subject->holders->has_owners
                        ? "Call release() on the buffers that are no longer needed. "
                          "-Dio.netty.maxDirectMemory sets Netty's own limit."
                        : "Run memory --heap to see what holds its buffers, and whether any were "
                          "dropped without release().";
}

static void judge_arenas(const struct subject *subject) {
    const struct holder *holder = subject->holder;
    bool is_lost = subject->lost.bytes >= ALARMING_LOST;
    if (!is_lost && holder->amount.bytes < LEAST_NOTED)
        return;
    struct finding *finding =
        is_lost
            ? ADD_FINDING(subject, FINDING_NATIVE_MEMORY, SEVERITY_SUSPECT,
                          "%s of FFM's %s arenas were dropped without close()",
                          spell_size(subject->lost.bytes).text, holder->name)
            : ADD_FINDING(subject, FINDING_NATIVE_MEMORY, SEVERITY_NOTE, "FFM's %s arenas take %s",
                          holder->name, spell_size(holder->amount.bytes).text);
    add_owners(subject, finding);
    if (is_lost)
        finding_add_evidence(finding,
                             "those that a collection has already removed are not counted");
    finding->next = !subject->holders->has_owners ? USE_HEAP
                    : is_lost
                        ? "No collection frees such an arena. Open it in a try-with-resources."
                        : "An arena frees nothing until it ends, so use one for each task.";
}

static void judge_streams(const struct subject *subject) {
    const struct holder *holder = subject->holder;
    if (holder->amount.count < ALARMING_STREAMS && holder->amount.bytes < ALARMING_BYTES)
        return;
    struct finding *finding =
        ADD_FINDING(subject, FINDING_NATIVE_MEMORY, SEVERITY_SUSPECT,
                    "%s %s that were not ended have allocated %s in zlib",
                    spell_count(holder->amount.count).text,
                    holder->kind == HOLDER_INFLATERS ? "Inflaters" : "Deflaters",
                    spell_size(holder->amount.bytes).text);
    add_owners(subject, finding);
    if (!subject->holders->has_owners)
        finding_add_evidence(finding, "it is not known how many of them are still in use");
    finding->next =
        arena_printf(subject->holders->arena,
                     "Call end() on each, or close the GZIP or ZIP stream that has it.%s",
                     subject->holders->has_owners ? "" : " " USE_HEAP);
}

static void judge_loaders(const struct subject *subject) {
    const struct holder *holder = subject->holder;
    if (holder->amount.count < MANY_LOADERS)
        return;
    bool is_reflection = ends_with(holder->name, ".reflect.DelegatingClassLoader");
    struct finding *finding = ADD_FINDING(
        subject, FINDING_NATIVE_MEMORY,
        holder->amount.bytes < ALARMING_BYTES &&
                (is_reflection || holder->amount.count < LEAKED_LOADERS)
            ? SEVERITY_NOTE
            : SEVERITY_SUSPECT,
        "%s class loaders of %s take %s of metaspace", spell_count(holder->amount.count).text,
        holder->name,
        holder->is_unknown ? "an unknown amount" : spell_size(holder->amount.bytes).text);
    finding_add_evidence(finding, "they have %s %s; some may be garbage that is not yet unloaded",
                         spell_count(holder->classes).text,
                         plural(holder->classes, "class", "classes"));
    finding->next =
        is_reflection ? "Reflection makes one for each method that it calls often. "
                        "-Dsun.reflect.inflationThreshold=2147483647 prevents that."
                      : "Run heap to see what keeps them alive, and reuse a loader where you can.";
}

static void judge_chunks(const struct subject *subject) {
    const struct holder *holder = subject->holder;
    const struct holder_owner *owner = holder->owners.count ? holder->owners.items[0] : NULL;
    if (!owner || owner->amount.bytes < LEAST_NOTED)
        return;
    struct finding *finding = ADD_FINDING(
        subject, FINDING_NATIVE_MEMORY, SEVERITY_NOTE,
        "as a hint, %s points at malloc's %s chunks of %s bytes, which take %s",
        owner->state == OWNER_ALIVE ? owner->name : "Java", spell_count(holder->amount.count).text,
        spell_count(holder->chunk_size).text, spell_size(holder->amount.bytes).text);
    finding_add_evidence(finding, "%s of %u sampled chunks: %s%s%s",
                         spell_count(owner->amount.count).text, holder->samples,
                         owner_phrase(owner), owner->expression ? ", such as " : "",
                         owner->expression ?: "");
    finding->next = "See where that code frees its native memory, and whether anything calls it.";
}

void holders_add_findings(struct holders *holders, struct findings *findings) {
    static void (*const JUDGES[HOLDER_KIND_COUNT])(const struct subject *) = {
        judge_direct,  judge_temporary, judge_mapped,  judge_netty, judge_arenas,
        judge_streams, judge_streams,   judge_loaders, judge_chunks};
    for (size_t i = 0; i < holders->findings.count; i++)
        finding_remove(holders->findings.items[i]);
    holders->findings = (typeof(holders->findings)){0};
    for (size_t i = 0; i < holders->list.count; i++) {
        const struct holder *holder = holders->list.items[i];
        JUDGES[holder->kind](&(struct subject){holders, findings, holder,
                                               owned_amount(holder, OWNER_GARBAGE),
                                               owned_amount(holder, OWNER_LOST)});
    }
}
