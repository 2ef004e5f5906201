#include "hotspot/recovery/encodings.h"

#include "hotspot/objects/objects.h"

#define MAX_WITNESSES 8
#define MAX_SHIFT 10
#define MAX_MIRROR_SIZE 256

struct trial {
    struct view *view;
    struct object_coding *coding;
    uint64_t threads[MAX_WITNESSES]; /* their objects */
    size_t thread_count;
    struct java_field name, value; /* of a Thread, and of a String */
};

static uint64_t decode(struct view *view, struct pointer_coding coding, uint64_t address) {
    uint64_t bits = 0;
    bool is_narrow = coding.form == POINTER_NARROW;
    if ((!is_narrow && address % WORD) ||
        !memory_read(&view->memory, address, &bits, is_narrow ? sizeof(uint32_t) : WORD))
        return 0;
    bits >>= coding.form == POINTER_IN_MARK ? view->layout->compact_class_shift : 0;
    return bits ? coding.base + (bits << coding.shift) : 0;
}

static uint64_t class_of(const struct trial *trial, uint64_t object) {
    struct pointer_coding coding = trial->coding->classes;
    return decode(trial->view, coding, object + (coding.form == POINTER_IN_MARK ? 0 : WORD));
}

/* Two classes at their right places fix both the base and the shift. */
static bool leads_to_classes(struct trial *trial) {
    struct view *view = trial->view;
    struct object_coding *coding = trial->coding;
    for (size_t i = 0; i < trial->thread_count; i++) {
        uint64_t klass = class_of(trial, trial->threads[i]);
        coding->object_class = view_pointer(view, klass, view->layout->field.class_first_super);
        if (!coding->object_class ||
            !class_is_named(view, coding->object_class, "java/lang/Object"))
            return false;
        coding->thread_class = class_ancestor_named(view, klass, "java/lang/Thread");
        coding->mirror_class = class_of(trial, class_mirror(view, klass));
        if (!coding->thread_class || !class_is_named(view, coding->mirror_class, "java/lang/Class"))
            return false;
    }
    return true;
}

static bool leads_to_names(struct trial *trial) {
    struct view *view = trial->view;
    for (size_t i = 0; i < trial->thread_count; i++) {
        uint64_t text =
            decode(view, trial->coding->references, trial->threads[i] + trial->name.offset);
        if (trial->name.type != '[') { /* early updates of JDK 8 have the array itself */
            if (class_of(trial, text) != trial->coding->string_class)
                return false;
            text = decode(view, trial->coding->references, text + trial->value.offset);
        }
        uint64_t array_class = class_of(trial, text);
        if (!class_is_named(view, array_class, "[B") && !class_is_named(view, array_class, "[C"))
            return false;
    }
    return true;
}

static bool try_base(struct trial *trial, struct pointer_coding *coding, uint64_t base,
                     bool (*holds)(struct trial *trial)) {
    coding->base = base;
    for (coding->shift = 0; coding->shift <= MAX_SHIFT; coding->shift++)
        if (holds(trial))
            return true;
    return false;
}

/*
 * A base is 0, or where a space was reserved, or that rounded down to 4 GiB. The reservation may
 * have merged with an inaccessible neighbour, and then shows only as what follows its guard.
 */
static bool try_bases(struct trial *trial, struct pointer_coding *coding,
                      bool (*holds)(struct trial *trial)) {
    const struct target *target = trial->view->memory.target;
    if (try_base(trial, coding, 0, holds))
        return true;
    for (size_t i = 0; i < target->mappings.count; i++) {
        uint64_t begin = target->mappings.items[i].range.begin;
        if (try_base(trial, coding, begin, holds) ||
            try_base(trial, coding, align_down(begin, 4096 * MIB), holds))
            return true;
        bool follows_guard =
            i && !target->mappings.items[i - 1].readable && begin % (64 * KIB) == 0;
        for (uint64_t guard = 4 * KIB; follows_guard && guard <= 512 * MIB; guard *= 2)
            if (try_base(trial, coding, begin - guard, holds))
                return true;
    }
    return false;
}

/* The class space may have merged with the heap. But Class's own mirror is an instance of it. */
static bool try_known_class(struct trial *trial, uint64_t mirror_class) {
    struct pointer_coding *coding = &trial->coding->classes;
    uint64_t mirror = class_mirror(trial->view, mirror_class);
    for (coding->shift = 0; mirror && coding->shift <= MAX_SHIFT; coding->shift++) {
        coding->base = 0;
        coding->base = mirror_class - class_of(trial, mirror);
        if (leads_to_classes(trial))
            return true;
    }
    return false;
}

static bool find_class_coding(struct trial *trial, uint64_t mirror_class) {
    struct pointer_coding *coding = &trial->coding->classes;
    if (coding->form == POINTER_WIDE)
        return leads_to_classes(trial);
    return try_known_class(trial, mirror_class) || try_bases(trial, coding, leads_to_classes);
}

static bool find_reference_coding(struct trial *trial) {
    struct pointer_coding *coding = &trial->coding->references;
    *coding = (struct pointer_coding){POINTER_WIDE, .base = 0};
    if (leads_to_names(trial))
        return true;
    coding->form = POINTER_NARROW;
    return try_bases(trial, coding, leads_to_names);
}

static uint64_t find_mirror_class_offset(struct view *view, const struct object_coding *coding) {
    uint64_t first = class_mirror(view, coding->thread_class);
    uint64_t second = class_mirror(view, coding->string_class);
    for (uint64_t offset = WORD; offset < MAX_MIRROR_SIZE; offset += WORD)
        if (memory_pointer(&view->memory, first + offset) == coding->thread_class &&
            memory_pointer(&view->memory, second + offset) == coding->string_class)
            return offset;
    return 0;
}

/* At a low address a narrow class can pass for a wide one, but a String's fields begin earlier. */
static bool find_fields(struct trial *trial) {
    struct view *view = trial->view;
    struct object_coding *coding = trial->coding;
    coding->string_class = class_beside(view, coding->object_class, "java/lang/String");
    if (view->layout->field.thread_holder_class.size)
        coding->holder_class =
            class_beside(view, coding->object_class, "java/lang/Thread$FieldHolder");
    coding->mirror_class_offset = find_mirror_class_offset(view, coding);
    trial->name = class_field(view, coding->thread_class, "name");
    trial->value = class_field(view, coding->string_class, "value");
    uint64_t first =
        MIN(trial->value.offset, class_field(view, coding->string_class, "hash").offset);
    return trial->name.offset && first && coding->mirror_class_offset &&
           (first >= 2 * WORD) == (coding->classes.form == POINTER_WIDE);
}

bool find_object_coding(struct view *view, const struct survey *survey,
                        struct object_coding *coding) {
    const place_list *threads = &survey->threads;
    struct trial trial = {.view = view, .coding = coding};
    for (size_t i = 0; i < threads->count && trial.thread_count < MAX_WITNESSES; i++) {
        uint64_t object =
            object_in_root(view, threads->items[i], view->layout->field.thread_object);
        if (object)
            trial.threads[trial.thread_count++] = object;
    }
    for (enum pointer_form form = POINTER_WIDE; trial.thread_count > 1 && form <= POINTER_IN_MARK;
         form++) {
        coding->classes = (struct pointer_coding){.form = form};
        if (find_class_coding(&trial, survey->mirror_class) && find_fields(&trial) &&
            find_reference_coding(&trial))
            return true;
    }
    return false;
}
