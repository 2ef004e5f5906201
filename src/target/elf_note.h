/* The records of a PT_NOTE segment. */
#pragma once

#include "base/cursor.h"
#include "base/util.h"

struct elf_note {
    uint32_t type;
    struct cursor owner, content;
};

static inline bool elf_note_next(struct cursor *notes, struct elf_note *note) {
    size_t owner_size = cursor_number(notes, 4), content_size = cursor_number(notes, 4);
    note->type = (uint32_t)cursor_number(notes, 4);
    note->owner = cursor_over(cursor_take(notes, align_up(owner_size, 4)), owner_size);
    note->content = cursor_over(cursor_take(notes, align_up(content_size, 4)), content_size);
    return !notes->failed;
}

static inline bool elf_note_is_from(const struct elf_note *note, const char *owner) {
    return note->owner.left == strlen(owner) + 1 &&
           memcmp(note->owner.next, owner, note->owner.left) == 0;
}
