#include "graph/work_space.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/input/scratch_file.h"
#include "base/large_block.h"
#include "base/parallel.h"
#include "base/quantity.h"

#define LARGEST_PAGE (64 * KIB)

static struct work_array *array_at(struct work_space *space, const void *items) {
    struct work_array *array = space->arrays;
    while (array < space->arrays + COUNT_OF(space->arrays) - 1 && array->items != items)
        array++;
    return array;
}

static void count_use(struct work_space *space, const struct work_array *array, bool is_added) {
    uint64_t *use = array->file ? &space->in_files : &space->in_memory;
    *use = is_added ? *use + array->size : *use - array->size;
    space->peak = MAX(space->peak, space->in_memory + space->in_files);
}

static void release(struct work_space *space, struct work_array *array) {
    count_use(space, array, false);
    if (array->items)
        munmap(array->items, array->size);
    fclose_variable(&array->file);
    *array = (struct work_array){0};
}

/* Its blocks are taken now, since a full disk would otherwise show as SIGBUS. */
static void *map_file(FILE *file, size_t size) {
    return file && !(errno = posix_fallocate(fileno(file), 0, (off_t)size))
               ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0)
               : MAP_FAILED;
}

static bool resize(struct work_space *space, struct work_array *array, size_t size,
                   struct error *error) {
    struct work_array next = {
        MAP_FAILED, align_up(size + 1, size < HUGE_PAGE_BYTES ? LARGEST_PAGE : HUGE_PAGE_BYTES),
        NULL};
    if (array->items && next.size <= array->size) {
        count_use(space, array, false);
        munmap((char *)array->items + next.size, array->size - next.size);
        array->size = next.size;
        count_use(space, array, true);
        return true;
    }
    if (!array->file && space->in_memory - array->size + next.size <= space->allowance)
        next.items = array->items ? mremap(array->items, array->size, next.size, MREMAP_MAYMOVE)
                                  : mmap(NULL, next.size, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (next.items != MAP_FAILED) {
        madvise(next.items, next.size, MADV_HUGEPAGE);
        array->items = NULL;
    } else if ((next.items = map_file(next.file = array->file ?: scratch_file_open(), next.size)) ==
               MAP_FAILED) {
        error_set(error, ERROR_NO_MEMORY,
                  "%s more are needed than memory allows, and a file in %s cannot take them: %s; "
                  "set TMPDIR to another folder",
                  spell_size(next.size).text, scratch_folder(), strerror(errno));
        if (!array->file)
            fclose_variable(&next.file);
        return false;
    } else if (array->items && !array->file) {
        memcpy(next.items, array->items, array->size);
    }
    count_use(space, array, false);
    if (array->items)
        munmap(array->items, array->size);
    *array = next;
    count_use(space, array, true);
    return true;
}

bool work_resize(struct work_space *space, void *items_variable, size_t count, size_t item_size,
                 struct error *error) {
    void *items;
    memcpy(&items, items_variable, sizeof items);
    struct work_array *array = array_at(space, items);
    if (array->items != items)
        return error_no_memory(error);
    if (!resize(space, array, count * item_size, error))
        return false;
    memcpy(items_variable, &array->items, sizeof items);
    return true;
}

void *work_alloc(struct work_space *space, size_t count, size_t item_size, struct error *error) {
    void *items = NULL;
    if (work_resize(space, &items, count, item_size, error) && !array_at(space, items)->file)
        fault_in(items, count * item_size);
    return items;
}

void work_free(struct work_space *space, void *items_variable) {
    void *items;
    memcpy(&items, items_variable, sizeof items);
    if (items)
        release(space, array_at(space, items));
    memset(items_variable, 0, sizeof items);
}

void work_space_clear(struct work_space *space) {
    for (size_t i = 0; i < COUNT_OF(space->arrays); i++)
        release(space, &space->arrays[i]);
}
