#include "unwind/values/frame_values.h"

#include "hotspot/code/oop_maps.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/objects/objects.h"

/* From fp to the first local, where a frame has that in words and not as an address. */
#define MAX_LOCALS_DISTANCE ((uint64_t)2 * UINT16_MAX)
#define MAX_FRAME_MONITORS 65536

uint64_t first_interpreted_local(const struct walk *walk) {
    uint64_t fp = walk_fp(walk),
             first = walk_slot(walk, fp, walk->view->layout->quirks.slots.locals);
    if (first <= MAX_LOCALS_DISTANCE) /* since JDK 21 (JDK-8299795), and in the heap */
        first = fp + first * WORD;
    return first > fp && first - fp <= MAX_LOCALS_DISTANCE * WORD ? first : 0;
}

uint64_t interpreted_link(const struct walk *walk, int slot) {
    uint64_t fp = walk_fp(walk), link = walk_slot(walk, fp, slot);
    /* It counts words from fp since JDK 22 (JDK-8308984, JDK-8315966), and in the heap. */
    return (int64_t)link < 0 ? fp + link * WORD : link;
}

struct range interpreted_monitors(const struct walk *walk) {
    int lowest = walk->view->layout->quirks.slots.lowest_fixed;
    uint64_t newest = interpreted_link(walk, lowest), end = walk_fp(walk) + (uint64_t)lowest * WORD;
    return (struct range){end - newest <= MAX_FRAME_MONITORS * MONITOR_BYTES ? newest : end, end};
}

static bool read_register(struct walk *walk, uint64_t name, uint64_t *bits, size_t size) {
    const struct stub_frame *stub = &walk->called_stub;
    uint64_t offset;
    /* Only fp survives a call, and all frames save it alike (update_map_with_saved_link). */
    if (name == walk->view->layout->quirks.fp_register_name) {
        *bits = size == WORD ? walk_fp(walk) : (uint32_t)walk_fp(walk);
        return register_known(&walk->registers, walk->arch->fp);
    }
    return stub->blob && oop_map_saved_register(walk->view, stub->blob, stub->pc, name, &offset) &&
           reader_read(walk->stack, stub->sp + offset, bits, size);
}

bool read_scope_value(struct walk *walk, struct scope_value value, struct frame_word *word) {
    bool is_in_frame = value.place == VALUE_IN_FRAME || value.place == VALUE_IN_REGISTER;
    *word = (struct frame_word){
        .is_narrow = value.form == FORM_NARROW_REFERENCE ||
                     (value.form == FORM_REFERENCE && is_in_frame && walk->has_narrow_oops),
        .is_in_code = !is_in_frame};
    size_t size = word->is_narrow || value.form == FORM_32_BITS ? sizeof(uint32_t) : WORD;
    switch (value.place) {
    case VALUE_IN_FRAME:
        return reader_read(walk->stack, walk_sp(walk) + value.at, &word->bits, size);
    case VALUE_IN_REGISTER:
        return read_register(walk, value.at, &word->bits, size);
    case VALUE_IN_CODE:
        return memory_read(&walk->view->memory, value.at, &word->bits, size);
    case VALUE_CONSTANT:
        word->bits = value.at;
        return true;
    default:
        return false;
    }
}

bool is_current_address(struct walk *walk, struct frame_word word) {
    return is_running(walk) && zgc_is_uncoloured(walk->view, word.bits);
}

uint64_t dated_reference(struct walk *walk, struct frame_word word) {
    const struct java_thread *java = walk->thread->java;
    if (!java || !walk->view->is_still || word.is_in_code ||
        !zgc_is_uncoloured(walk->view, word.bits))
        return word.bits;
    struct zgc_colour colour = zgc_stale_colour(walk->view, java);
    return word.bits << colour.shift | colour.bits;
}

uint64_t class_of_scope_object(struct walk *walk, const struct scope_object *object) {
    struct view *view = walk->view;
    struct frame_word word;
    if (view->is_collecting || !read_scope_value(walk, object->mirror, &word))
        return 0;
    uint64_t klass =
        class_of_mirror(view, declared_object_of(view, word.bits, false, "Ljava/lang/Class;"));
    return is_class(view, klass) ? klass : 0;
}
