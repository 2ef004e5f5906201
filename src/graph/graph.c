#include "graph/graph.h"

const char *strength_name(enum strength strength) {
    static const char *const NAMES[] = {
        [STRENGTH_STRONG] = "strong",   [STRENGTH_SOFT] = "soft",
        [STRENGTH_WEAK] = "weak",       [STRENGTH_FINAL] = "final",
        [STRENGTH_PHANTOM] = "phantom", [STRENGTH_DISCOVERED] = "discovered",
        [STRENGTH_NONE] = "none"};
    return NAMES[strength];
}

enum strength reference_field_strength(const char *field,
                                       bool (*extends)(void *context, const char *class_name),
                                       void *context) {
    static const char *const CLASSES[] = {[STRENGTH_SOFT] = "java/lang/ref/SoftReference",
                                          [STRENGTH_WEAK] = "java/lang/ref/WeakReference",
                                          [STRENGTH_FINAL] = "java/lang/ref/FinalReference",
                                          [STRENGTH_PHANTOM] = "java/lang/ref/PhantomReference"};
    if (strcmp(field, "discovered") == 0)
        return STRENGTH_DISCOVERED;
    if (strcmp(field, "referent") == 0)
        for (enum strength strength = STRENGTH_SOFT; strength <= STRENGTH_PHANTOM; strength++)
            if (extends(context, CLASSES[strength]))
                return strength;
    return STRENGTH_STRONG;
}
