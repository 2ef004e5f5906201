#include <errno.h>

#include "analysis/heap_dump/dumper.h"
#include "hotspot/threads/virtual_threads.h"

static bool write_records(struct dumper *dumper, struct error *error) {
    static const struct object_query VIRTUAL_THREADS = {.ancestor = "java/lang/VirtualThread",
                                                        .is_unlimited = true};
    if (!read_dumped_classes(dumper, error) ||
        (jvm_has_virtual_threads(dumper->view) &&
         !search_objects(dumper->graph, &VIRTUAL_THREADS, &dumper->virtual_threads, error)))
        return false;
    dump_traces(dumper);
    for (size_t i = 0; i < dumper->classes.count; i++)
        hprof_write_class(&dumper->writer, &dumper->classes.items[i]->record);
    hprof_flush(dumper->writer.buffer);
    if (!dump_objects(dumper, error))
        return false;
    dump_roots(dumper);
    return (!dumper->out_of_memory || error_no_memory(error)) &&
           inspection_goes_on(dumper->graph->walk.inspection, error);
}

static bool cannot_write(const struct heap_dump_file *file, int failure, struct error *error) {
    return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", file->path, strerror(failure));
}

bool write_heap_dump(struct jvm_graph *graph, const struct heap_dump_file *file,
                     struct heap_dump *dump, struct error *error) {
    if (ftruncate(file->fd, 0) != 0 || lseek(file->fd, 0, SEEK_SET) != 0)
        return cannot_write(file, errno, error);
    struct dumper dumper = {graph, .view = graph->walk.view};
    const struct target *target = dumper.view->memory.target;
    time_t taken = target->can.run ? time(NULL) : target->written;
    bool is_whole = hprof_begin(&dumper.writer, file->fd, file->gzip_level, taken)
                        ? write_records(&dumper, error)
                        : error_no_memory(error);
    int failure = hprof_end(&dumper.writer, is_whole);
    dump->path = file->path;
    dump->cut_arrays = dumper.cut_arrays;
    graph->walk.loaded_classes = NULL;
    free(dumper.classes.items);
    address_map_clear(&dumper.classes_by_klass);
    free(dumper.virtual_threads.items);
    return failure ? cannot_write(file, failure, error) : is_whole;
}
