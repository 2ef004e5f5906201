#include "analysis/crash/damaged_object.h"

#include "base/writer.h"
#include "graph/jvm/heap_walker.h"
#include "hotspot/libjvm_data.h"
#include "hotspot/objects/objects.h"

#define STACK_WORDS 256
#define KLASS_BYTES 1024 /* as far into a Klass as its own fields reach */
#define MOST_EFFORT 3000000
#define MOST_SPILLED MIB

/* Bytes that imitate a header do not also lie end to end with this many others. */
#define PROVING_OBJECTS 8

struct search {
    struct view *view;
    struct heap_walk walk;
    struct heap_walker *walker;
    struct extent extent;
};

struct intact_object {
    struct range range;
    uint64_t klass;
};

static bool is_in_register(const struct registers *registers, uint64_t value) {
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        if (register_known(registers, i) && registers->value[i] == value)
            return true;
    return false;
}

enum link {
    LINK_NONE,
    LINK_WEAK, /* chance could make it, so it counts only for a place that is shown to be a header
                */
    LINK_STRONG,
};

static bool faulted_near(const struct signal_info *signal, uint64_t pointer) {
    return signal_has_address(signal) && signal->address - pointer < KLASS_BYTES;
}

/* Whether the thread took the bytes at `address` for a header, and followed them to no class. */
static enum link link_to_fault(struct crash_reader *reader, uint64_t address) {
    struct view *view = reader->view;
    const struct signal_info *signal = &reader->facts.signal;
    uint64_t header[2];
    if (!address || address % WORD || !is_in_heap(view, address) ||
        !memory_read(&view->memory, address, header, sizeof header))
        return LINK_NONE;
    uint64_t klass = object_class(view, address);
    if (is_class(view, klass))
        return LINK_NONE;
    /* A reference in a field may be encoded just as a class is. */
    if (klass && (faulted_near(signal, klass) ||
                  (!is_in_heap(view, klass) && is_in_register(&reader->crash.registers, klass))))
        return lies_in_libjvm(view, reader->facts.pc) ? LINK_STRONG : LINK_WEAK;
    /* The VM may add the base to a null class, which can lead into the archive and far astray. */
    uint64_t base = view_pointer(view, 0, view->layout->field.klass_base);
    if (!klass && (faulted_near(signal, 0) || faulted_near(signal, base)))
        return LINK_WEAK;
    /* It follows the mark of an object that is locked, and Serial marks what it has reached so. */
    return faulted_near(signal, align_down(header[0], WORD)) || header[0] == MARK_FORWARDED
               ? LINK_WEAK
               : LINK_NONE;
}

/* Its range is empty if no object begins there. */
static struct intact_object object_beginning_at(struct search *search, uint64_t address,
                                                uint64_t mark) {
    struct view *view = search->view;
    uint64_t copy = copy_in_mark(mark);
    /* A compact header has lost its class to the address of the copy. */
    if (view->layout->compact_headers && copy && is_in_heap(view, copy)) {
        search->walker->effort += 200;
        return (struct intact_object){{address, address + object_size(view, copy)},
                                      object_class(view, copy)};
    }
    struct heap_block block = heap_block_at(search->walker, address);
    if (block.kind >= BLOCK_UNREADABLE || !block.class)
        return (struct intact_object){0};
    return (struct intact_object){{address, block.end}, block.class->base.id};
}

/*
 * Goes backwards, since a walk from the beginning of the space would take as long as that is large.
 * An object counts once those before it lead up to it, or it begins the space.
 */
static struct intact_object last_object_before(struct search *search, uint64_t address) {
    const uint64_t floor = search->extent.range.begin, step = search->walk.alignment;
    struct intact_object last = {0};
    uint64_t chain_begin = 0;
    unsigned chained = 0;
    for (uint64_t at = address; at >= floor + step && search->walker->effort < MOST_EFFORT;) {
        at -= step;
        uint64_t mark, back = MAX(align_down(at, WINDOW_BYTES / 2), floor);
        const uint8_t *bytes = heap_bytes(search->walker, back, at - back + WORD);
        if (!bytes)
            break;
        memcpy(&mark, bytes + (at - back), sizeof mark);
        if (!mark ||
            !(has_bits_of_mark(search->view, mark) || is_in_heap(search->view, copy_in_mark(mark))))
            continue;
        struct intact_object object = object_beginning_at(search, at, mark);
        if (!range_size(object.range) || (chained && object.range.end < chain_begin))
            continue;
        /* One that reaches over the chain shows that to be its own contents. */
        if (!chained || object.range.end > chain_begin) {
            last = object;
            chained = 0;
        }
        chain_begin = at;
        if (++chained == PROVING_OBJECTS || at == floor)
            return last;
    }
    return (struct intact_object){0};
}

static const char *type_of(struct view *view, struct intact_object object) {
    static const char *const PRIMITIVES[] = {"Zboolean", "Bbyte", "Cchar",  "Sshort",
                                             "Iint",     "Jlong", "Ffloat", "Ddouble"};
    const char *name = class_java_name(view, object.klass) ?: "?";
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++)
        if (name[0] == '[' && name[1] == PRIMITIVES[i][0])
            return arena_printf(view->arena, "%s[%" PRIu64 "]", PRIMITIVES[i] + 1,
                                array_length(view, object.range.begin));
    return name;
}

static void measure_spill(struct view *view, struct damaged_object *damage) {
    uint64_t end = damage->neighbour.range.end;
    damage->last_word = memory_pointer(&view->memory, end - WORD);
    /* A collector may since have replaced the first word. */
    bool is_marked = (damage->header[0] & MARK_STATE_MASK) == MARK_FORWARDED;
    uint8_t byte;
    for (uint64_t at = 0;
         damage->last_word && at < MOST_SPILLED && memory_read(&view->memory, end + at, &byte, 1);
         at++) {
        if (byte == (uint8_t)(damage->last_word >> at % WORD * 8))
            damage->spilled = at + 1;
        else if (end + at - damage->address >= WORD || !is_marked)
            break;
    }
}

/* False where a header need not be there yet, as in space that a collector is about to fill. */
static bool describe(struct search *search, uint64_t asked, struct damaged_object *damage) {
    struct view *view = search->view;
    uint64_t address = heap_map_address(&search->walk.map, asked);
    const struct extent *extent = extent_at(&search->walk.map, address);
    if (!extent || extent->kind == EXTENT_UNUSED_TLAB || extent->is_growing)
        return false;
    *damage = (struct damaged_object){.address = asked};
    memory_read(&view->memory, asked, damage->header, sizeof damage->header);
    /* The marks are not to be trusted during a collection. */
    search->extent = (struct extent){extent->range, .alignment = extent->alignment};
    search->walker->extent = &search->extent;
    struct intact_object last = last_object_before(search, address);
    if (!range_size(last.range))
        return true;
    bool is_primitive = class_is_primitive_array(view, last.klass);
    /* A hole is no damage, and a collector counts its progress in the length of an Object[]. */
    if (last.range.end != address &&
        ((last.range.end < address && extent->kind != EXTENT_OBJECTS) ||
         (class_is_array(view, last.klass) && !is_primitive)))
        return true;
    uint64_t shift = asked - address;
    damage->neighbour.range = (struct range){last.range.begin + shift, last.range.end + shift};
    damage->neighbour.type = type_of(view, last);
    damage->neighbour.is_primitive_array = is_primitive;
    if (last.range.end <= address)
        measure_spill(view, damage);
    return true;
}

static bool begins_object(const struct damaged_object *damage) {
    return damage->address && damage->neighbour.range.end == damage->address;
}

struct damaged_object find_damaged_object(struct crash_reader *reader) {
    struct view *view = reader->view;
    const struct registers *registers = &reader->crash.registers;
    struct search search = {.view = view};
    struct damaged_object best = {0}, found;
    struct error ignored;
    bool has_begun = false;
    /* The pointer to the object is in a register, or has lately been saved from one. */
    for (unsigned i = 0; i < MAX_REGISTERS + STACK_WORDS && !begins_object(&best); i++) {
        uint64_t address =
            i < MAX_REGISTERS
                ? register_get(registers, i)
                : memory_pointer(&view->memory, register_get(registers, view->arch->sp) +
                                                    (i - MAX_REGISTERS) * WORD);
        enum link link = address == best.address ? LINK_NONE : link_to_fault(reader, address);
        if (!link)
            continue;
        if (!has_begun && heap_walk_begin(&search.walk, view, &ignored))
            search.walker = heap_walker_create(&search.walk);
        has_begun = true;
        if (search.walker && describe(&search, address, &found) &&
            (begins_object(&found) || (!best.address && link == LINK_STRONG)))
            best = found;
    }
    heap_walker_destroy(search.walker);
    heap_walk_end(&search.walk);
    return best;
}
