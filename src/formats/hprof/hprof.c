#include "formats/hprof/hprof.h"

#include "formats/hprof/parts.h"

uint64_t hprof_text(struct hprof_dump *dump, const char *text) {
    uint64_t id = (uintptr_t)text;
    if (address_map_get(&dump->texts, id))
        return id;
    size_t length = strlen(text);
    dump->out_of_memory |= !address_map_put(&dump->texts, id, text);
    hprof_begin_record(dump->buffer, RECORD_TEXT, (uint32_t)(HPROF_ID_BYTES + length));
    hprof_put_id(dump->buffer, id);
    memcpy(hprof_take(dump->buffer, length), text, length);
    return id;
}

static bool write_records(struct hprof_dump *dump, time_t time, struct error *error) {
    static const char FORMAT[] = "JAVA PROFILE 1.0.2";
    memcpy(hprof_take(dump->buffer, sizeof FORMAT), FORMAT, sizeof FORMAT);
    hprof_put(dump->buffer, HPROF_ID_BYTES, 4);
    hprof_put(dump->buffer, (uint64_t)time * 1000, 8);
    if (!class_inventory_read(dump->scan, &dump->inventory, error) ||
        !thread_inventory_read(dump->scan, &dump->threads, error))
        return false;
    hprof_write_class_texts(dump);
    hprof_write_frame_texts(dump);
    hprof_write_class_list(dump);
    hprof_write_traces(dump);
    hprof_write_classes(dump);
    hprof_flush(dump->buffer);
    if (!hprof_write_objects(dump, error))
        return false;
    hprof_write_roots(dump);
    hprof_begin_record(dump->buffer, RECORD_END, 0);
    return (!dump->out_of_memory || error_no_memory(error)) &&
           inspection_goes_on(dump->scan->inspection, error);
}

bool write_hprof(struct jvm_graph *scan, struct hprof_request *request, struct error *error) {
    struct hprof_dump dump = {
        scan, .file = {request->fd, request->gzip_level, .lock = PTHREAD_MUTEX_INITIALIZER}};
    dump.buffer = hprof_buffer_create(&dump.file);
    bool succeeded =
        dump.buffer ? write_records(&dump, request->time, error) : error_no_memory(error);
    hprof_buffer_destroy(dump.buffer);
    if (succeeded)
        hprof_file_finish(&dump.file);
    request->write_errno = dump.file.failure;
    request->cut_arrays = dump.cut_arrays;
    address_map_clear(&dump.texts);
    address_map_clear(&dump.frames_by_site);
    free(dump.frames.items);
    class_inventory_clear(&dump.inventory);
    thread_inventory_clear(&dump.threads);
    return succeeded && !request->write_errno;
}
