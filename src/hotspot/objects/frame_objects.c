#include "hotspot/objects/frame_objects.h"

#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/objects/objects.h"

enum lockedness { NOT_LOCKED, ONCE_CONTENDED, LOCKED };

/* How well an object fits what is known of the one that is sought. 0 rules it out. */
typedef int fitness(struct view *view, uint64_t object, const char *signature);

static int lockedness_of(struct view *view, uint64_t object, const char *signature) {
    (void)signature;
    uint64_t mark = memory_pointer(&view->memory, object);
    if ((mark & MARK_STATE_MASK) == MARK_UNLOCKED)
        return NOT_LOCKED;
    bool is_free = (mark & MARK_STATE_MASK) == MARK_INFLATED && !view->layout->uses_monitor_table &&
                   view_pointer(view, mark - MARK_INFLATED, view->layout->field.monitor_owner) == 0;
    return is_free ? ONCE_CONTENDED : LOCKED;
}

/* An interface or an array type matches nothing, and so rules nothing out. */
static int type_match_of(struct view *view, uint64_t object, const char *signature) {
    enum { ANY_OBJECT = 1, OF_THAT_CLASS };
    uint64_t klass = signature[0] == 'L' ? object_class(view, object) : 0;
    for (struct lineage up = lineage_of(view, klass); up.klass; lineage_climb(&up)) {
        const char *name = class_name(view, up.klass);
        if (name && starts_with(signature + 1, name) && signature[1 + strlen(name)] == ';')
            return OF_THAT_CLASS;
    }
    return ANY_OBJECT;
}

/* The one meaning that fits best, or 0. */
static uint64_t resolve_uncoloured(struct view *view, uint64_t word, fitness *fit,
                                   const char *signature) {
    uint64_t meanings[MAX_ZGC_MEANINGS], best = 0;
    size_t count = zgc_meanings(view, word, meanings);
    int highest = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        bool is_object = range_size(zgc_granule_at(view, meanings[i])) &&
                         is_class(view, object_class(view, meanings[i]));
        int own = is_object ? fit(view, meanings[i], signature) : 0;
        best = own > highest ? meanings[i] : own == highest ? 0 : best;
        highest = MAX(highest, own);
    }
    return count == 1 ? meanings[0] : best;
}

static uint64_t object_of_word(struct view *view, uint64_t word, bool is_narrow, fitness *fit,
                               const char *signature) {
    if (is_narrow)
        word = widen_reference(view, (uint32_t)word);
    return word && zgc_is_uncoloured(view, word) ? resolve_uncoloured(view, word, fit, signature)
                                                 : object_now(view, word);
}

uint64_t locked_object_of(struct view *view, uint64_t word, bool is_narrow) {
    return object_of_word(view, word, is_narrow, lockedness_of, NULL);
}

uint64_t declared_object_of(struct view *view, uint64_t word, bool is_narrow,
                            const char *signature) {
    return object_of_word(view, word, is_narrow, type_match_of, signature);
}

bool locked_object_may_have_moved(struct view *view, struct java_object object) {
    uint64_t meanings[MAX_ZGC_MEANINGS];
    return zgc_is_uncoloured(view, object.word)
               ? zgc_meanings(view, object.word, meanings) > 1 || meanings[0] != object.word
               : locked_object_of(view, object.word, false) != object.address;
}
