#include "api/api.h"
#include "base/text.h"

void *copier_array(struct copier *copier, size_t count, size_t size) {
    void *items = arena_array(&copier->arena, count, size);
    copier->out_of_memory |= !items;
    return items;
}

const char *copy_text(struct copier *copier, const char *text) {
    const char *copy = text ? arena_copy(&copier->arena, text, strlen(text) + 1) : NULL;
    copier->out_of_memory |= text && !copy;
    return copy;
}

const char *copy_name(struct copier *copier, const char *name) {
    return name && strstr(name, TEXT_NUL) ? text_from_utf8(&copier->arena, name, strlen(name))
                                          : copy_text(copier, name);
}

const struct site *copy_site(struct copier *copier, const struct site *site) {
    struct site *copy = address_map_get(&copier->sites, (uintptr_t)site);
    if (copy)
        return copy;
    copy = copier_array(copier, 1, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = (struct site){.kind = site->kind,
                          .name = copy_name(copier, site->name),
                          .module = copy_text(copier, site->module),
                          .file = copy_name(copier, site->file),
                          .line = MAX(site->line, 0)};
    copier->out_of_memory |= !address_map_put(&copier->sites, (uintptr_t)site, copy);
    return copy;
}

bool copier_finish(struct copier *copier) {
    address_map_clear(&copier->sites);
    return !copier->out_of_memory;
}

void copier_clear(struct copier *copier) {
    address_map_clear(&copier->sites);
    arena_clear(&copier->arena);
}
