#include "hotspot/frame_objects.h"

#include "hotspot/objects.h"
#include "hotspot/zgc.h"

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
