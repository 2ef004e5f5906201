#include "hotspot/objects.h"

#include "base/text.h"
#include "hotspot/zgc.h"

#define MAX_TEXT_BYTES (64 * KIB)

bool uses_zgc(const struct jvm *jvm) {
    return jvm->layout.collector == COLLECTOR_Z ||
           jvm->layout.collector == COLLECTOR_GENERATIONAL_Z;
}

uint64_t object_now(struct jvm *jvm, uint64_t reference) {
    if (uses_zgc(jvm))
        return zgc_resolve(jvm, reference);
    if (jvm->layout.collector != COLLECTOR_SHENANDOAH)
        return reference;
    return copy_in_mark(memory_pointer(&jvm->memory, reference)) ?: reference;
}

uint64_t object_in_handle(struct jvm *jvm, uint64_t handle) {
    return object_now(jvm, memory_pointer(&jvm->memory, handle));
}

uint64_t object_of_root(struct jvm *jvm, uint64_t value, struct vm_field field) {
    return field.is_handle ? object_in_handle(jvm, value) : object_now(jvm, value);
}

uint64_t object_in_root(struct jvm *jvm, uint64_t structure, struct vm_field field) {
    return object_of_root(jvm, jvm_pointer(jvm, structure, field), field);
}

static uint64_t decompress(struct jvm *jvm, uint64_t narrow, struct vm_field base,
                           struct vm_field shift) {
    return narrow ? jvm_pointer(jvm, 0, base) + (narrow << (jvm_pointer(jvm, 0, shift) & 31)) : 0;
}

static uint32_t read_u32(struct jvm *jvm, uint64_t address) {
    uint32_t value;
    return memory_read(&jvm->memory, address, &value, sizeof value) ? value : 0;
}

uint64_t widen_reference(struct jvm *jvm, uint32_t narrow) {
    return decompress(jvm, narrow, jvm->layout.field.oop_base, jvm->layout.field.oop_shift);
}

uint64_t object_in_slot(struct jvm *jvm, uint64_t address) {
    return object_now(jvm, jvm->layout.compressed_oops
                               ? widen_reference(jvm, read_u32(jvm, address))
                               : memory_pointer(&jvm->memory, address));
}

uint64_t object_in_field(struct jvm *jvm, uint64_t object, struct java_field field) {
    return object && field.offset ? object_in_slot(jvm, object + field.offset) : 0;
}

bool object_number(struct jvm *jvm, uint64_t object, struct java_field field, int64_t *value) {
    struct vm_field place = {
        .place = field.offset, .size = primitive_size(field.type), .is_signed = field.type != 'C'};
    uint64_t bits = 0;
    bool read = field.offset && vm_field_read(&jvm->memory, object, place, &bits);
    *value = (int64_t)bits;
    return read;
}

uint64_t object_class(struct jvm *jvm, uint64_t object) {
    const struct layout *layout = &jvm->layout;
    if (!layout->compressed_classes)
        return memory_pointer(&jvm->memory, object + WORD);
    uint64_t narrow = layout->compact_headers
                          ? memory_pointer(&jvm->memory, object) >> layout->compact_class_shift
                          : read_u32(jvm, object + WORD);
    return decompress(jvm, narrow, layout->field.klass_base, layout->field.klass_shift);
}

uint32_t object_hash(struct jvm *jvm, uint64_t object) {
    uint64_t mark = memory_pointer(&jvm->memory, object);
    return (mark & 7) == MARK_UNLOCKED ? mark >> 8 & INT32_MAX : 0;
}

uint64_t object_at(struct jvm *jvm, uint64_t object, const char *field) {
    return object ? object_in_field(jvm, object,
                                    class_field_inherited(jvm, object_class(jvm, object), field))
                  : 0;
}

int64_t number_at(struct jvm *jvm, uint64_t object, const char *field) {
    int64_t value = 0;
    if (object)
        object_number(jvm, object, class_field_inherited(jvm, object_class(jvm, object), field),
                      &value);
    return value;
}

enum lockedness { NOT_LOCKED, ONCE_CONTENDED, LOCKED };

/* How well an object fits what is known of the one that is sought. 0 rules it out. */
typedef int fitness(struct jvm *jvm, uint64_t object, const char *signature);

static int lockedness_of(struct jvm *jvm, uint64_t object, const char *signature) {
    (void)signature;
    uint64_t mark = memory_pointer(&jvm->memory, object);
    if ((mark & MARK_STATE_MASK) == MARK_UNLOCKED)
        return NOT_LOCKED;
    bool is_free = (mark & MARK_STATE_MASK) == MARK_INFLATED && !jvm->layout.uses_monitor_table &&
                   jvm_pointer(jvm, mark - MARK_INFLATED, jvm->layout.field.monitor_owner) == 0;
    return is_free ? ONCE_CONTENDED : LOCKED;
}

/* An interface or an array type matches nothing, and so rules nothing out. */
static int likeness_of(struct jvm *jvm, uint64_t object, const char *signature) {
    enum { ANY_OBJECT = 1, OF_THAT_CLASS };
    uint64_t klass = signature[0] == 'L' ? object_class(jvm, object) : 0;
    for (struct lineage up = lineage_of(jvm, klass); up.klass; lineage_climb(&up)) {
        const char *name = class_name(jvm, up.klass);
        if (name && starts_with(signature + 1, name) && signature[1 + strlen(name)] == ';')
            return OF_THAT_CLASS;
    }
    return ANY_OBJECT;
}

/* The one meaning that fits best, or 0. */
static uint64_t settle_uncoloured(struct jvm *jvm, uint64_t word, fitness *fit,
                                  const char *signature) {
    uint64_t meanings[MAX_ZGC_MEANINGS], best = 0;
    size_t count = zgc_meanings(jvm, word, meanings);
    int highest = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        bool is_object = range_size(zgc_granule_at(jvm, meanings[i])) &&
                         is_class(jvm, object_class(jvm, meanings[i]));
        int own = is_object ? fit(jvm, meanings[i], signature) : 0;
        best = own > highest ? meanings[i] : own == highest ? 0 : best;
        highest = MAX(highest, own);
    }
    return count == 1 ? meanings[0] : best;
}

static uint64_t object_of_word(struct jvm *jvm, uint64_t word, bool is_narrow, fitness *fit,
                               const char *signature) {
    if (is_narrow)
        word = widen_reference(jvm, (uint32_t)word);
    return word && zgc_is_uncoloured(jvm, word) ? settle_uncoloured(jvm, word, fit, signature)
                                                : object_now(jvm, word);
}

uint64_t locked_object_of(struct jvm *jvm, uint64_t word, bool is_narrow) {
    return object_of_word(jvm, word, is_narrow, lockedness_of, NULL);
}

uint64_t declared_object_of(struct jvm *jvm, uint64_t word, bool is_narrow, const char *signature) {
    return object_of_word(jvm, word, is_narrow, likeness_of, signature);
}

bool locked_object_may_have_moved(struct jvm *jvm, struct java_object object) {
    uint64_t meanings[MAX_ZGC_MEANINGS];
    return zgc_is_uncoloured(jvm, object.word)
               ? zgc_meanings(jvm, object.word, meanings) > 1 || meanings[0] != object.word
               : locked_object_of(jvm, object.word, false) != object.address;
}

uint64_t class_mirror(struct jvm *jvm, uint64_t klass) {
    return object_in_root(jvm, klass, jvm->layout.field.class_mirror);
}

uint64_t class_of_mirror(struct jvm *jvm, uint64_t mirror) {
    uint64_t offset = jvm_pointer(jvm, 0, jvm->layout.field.mirror_class_offset);
    return mirror ? memory_pointer(&jvm->memory, mirror + offset) : 0;
}

struct java_object describe_object(struct jvm *jvm, uint64_t object, uint64_t klass) {
    if (!is_class(jvm, klass))
        return (struct java_object){0};
    const char *type = class_java_name(jvm, klass);
    const char *mirrored = klass == jvm_pointer(jvm, 0, jvm->layout.field.mirror_class)
                               ? class_java_name(jvm, class_of_mirror(jvm, object))
                               : NULL;
    return (struct java_object){
        .address = object,
        .type = mirrored ? arena_printf(&jvm->arena, "%s for %s", type, mirrored) : type};
}

uint64_t array_length(struct jvm *jvm, uint64_t array) {
    return array ? read_u32(jvm, array + array_length_offset(jvm)) : 0;
}

uint64_t array_header_size(struct jvm *jvm, uint64_t klass) {
    return (uint32_t)class_layout_helper(jvm, klass) >> 16 & 0xff;
}

uint64_t array_element(struct jvm *jvm, uint64_t array, uint64_t index) {
    uint32_t first = (uint32_t)array_header_size(jvm, object_class(jvm, array));
    uint64_t distance = index * (jvm->layout.compressed_oops ? sizeof(uint32_t) : WORD);
    return object_in_field(jvm, array + distance, (struct java_field){first, 'L'});
}

static const char *limited_text(struct jvm *jvm, uint64_t array, bool bytes_are_utf16,
                                uint64_t limit, struct arena *arena) {
    uint64_t klass = object_class(jvm, array);
    const char *type = class_name(jvm, klass);
    bool is_chars = type && strcmp(type, "[C") == 0;
    if (!is_chars && !(type && strcmp(type, "[B") == 0))
        return NULL;
    uint64_t size = MIN(array_length(jvm, array) << is_chars, limit);
    AUTO_FREE uint8_t *bytes = malloc(size + 1);
    if (!bytes || !memory_read(&jvm->memory, array + array_header_size(jvm, klass), bytes, size))
        return NULL;
    return is_chars || bytes_are_utf16 ? text_from_utf16(arena, bytes, size)
                                       : text_from_latin1(arena, bytes, size);
}

const char *string_text_up_to(struct jvm *jvm, uint64_t string, uint64_t limit) {
    if (!string || object_class(jvm, string) != jvm_pointer(jvm, 0, jvm->layout.field.string_class))
        return NULL;
    return limited_text(jvm, object_at(jvm, string, "value"), number_at(jvm, string, "coder"),
                        limit, &jvm->arena);
}

const char *string_text(struct jvm *jvm, uint64_t string) {
    return string_text_up_to(jvm, string, MAX_TEXT_BYTES);
}

uint64_t string_bytes(struct jvm *jvm, uint64_t string) {
    uint64_t array = object_at(jvm, string, "value");
    return array_length(jvm, array) << class_is_named(jvm, object_class(jvm, array), "[C");
}

bool string_is_cut(struct jvm *jvm, uint64_t string) {
    return string_bytes(jvm, string) > MAX_TEXT_BYTES;
}

const char *array_text(struct jvm *jvm, uint64_t array, bool bytes_are_utf16, struct arena *arena) {
    return limited_text(jvm, array, bytes_are_utf16, MAX_TEXT_BYTES, arena);
}

struct range heap_range_at(struct jvm *jvm, uint64_t address) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    if (uses_zgc(jvm) && jvm->layout.zgc.granules.size)
        return zgc_granule_at(jvm, address);
    uint64_t region = jvm_pointer(jvm, 0, field->heap) + field->heap_reserved.place;
    uint64_t begin = jvm_pointer(jvm, region, field->region_start);
    struct range heap = {begin, begin + jvm_pointer(jvm, region, field->region_words) * WORD};
    return range_contains(heap, address) ? heap : (struct range){0};
}

bool heap_counts_collections(const struct jvm *jvm) {
    return jvm->layout.has[NEED_OBJECTS] && jvm->layout.collector != COLLECTOR_SHENANDOAH;
}

bool heap_activity_now(struct jvm *jvm, struct heap_activity *activity) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    struct target *target = jvm->memory.target;
    uint64_t heap = jvm_pointer(jvm, 0, field->heap);
    uint8_t collecting = 0;
    *activity = (struct heap_activity){0};
    bool read = heap && field->heap_collections.size &&
                target_read(target, heap + field->heap_collections.place, &activity->collections,
                            field->heap_collections.size);
    if (read && field->heap_collecting.size)
        target_read(target, heap + field->heap_collecting.place, &collecting, 1);
    activity->collecting = collecting;
    activity->collections ^= uses_zgc(jvm) ? zgc_colour_now(jvm) << 16 : 0;
    return read;
}
