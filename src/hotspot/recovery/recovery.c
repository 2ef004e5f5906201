#include "hotspot/recovery/recovery.h"

#include "base/log.h"
#include "hotspot/recovery/encodings.h"
#include "hotspot/recovery/segment_maps.h"
#include "hotspot/recovery/tables.h"
#include "target/core/stand_in.h"

/*
 * What is found is kept in an annex, at an address that no process can have, and the layout's
 * fields are pointed there. The variables themselves stay unreadable.
 */
#define ANNEX_ADDRESS (UINT64_C(0xfe) << 56)
#define MAX_RECORD_WORDS 8

struct recovery {
    struct jvm *jvm;
    struct view view;
    struct survey survey;
    ARRAY_OF(uint64_t) annex;
    bool is_out_of_memory;
};

static uint64_t data_end(const struct module *libjvm) {
    uint64_t end = 0;
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&libjvm->head, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_W)
            end = MAX(end, libjvm->bias + segment.p_vaddr + segment.p_memsz);
    return end;
}

static bool has_lost_variables(const struct jvm *jvm) {
    uint8_t last;
    return !target_read(jvm->target, data_end(jvm->libjvm) - 1, &last, 1);
}

static void publish_annex(struct recovery *recovery, void *words) {
    size_t size = words ? recovery->annex.count * WORD : 0;
    core_set_stand_in(recovery->jvm->target, (struct span){ANNEX_ADDRESS, words, size, size});
}

static uint64_t keep(struct recovery *recovery, const uint64_t *words, size_t count) {
    uint64_t address = ANNEX_ADDRESS + recovery->annex.count * WORD;
    recovery->is_out_of_memory |= !ARRAY_APPEND(&recovery->annex, words, count);
    publish_annex(recovery, recovery->annex.items);
    return address;
}

static bool is_lost(struct recovery *recovery, struct vm_field field) {
    return view_read(&recovery->view, 0, field).status == READ_UNREADABLE;
}

static void restore(struct recovery *recovery, struct vm_field *field, uint64_t value) {
    if (is_lost(recovery, *field))
        field->place = keep(recovery, &value, 1);
}

/* A view reads each page once, so a new one must see what has been kept since. */
static void look_again(struct recovery *recovery) {
    view_close(&recovery->view);
    view_open(&recovery->view, recovery->jvm, NULL);
}

static uint64_t keep_array(struct recovery *recovery, const place_list *list,
                           struct vm_field length, struct vm_field items) {
    uint64_t record[MAX_RECORD_WORDS] = {0}, count = list->count;
    uint64_t first = keep(recovery, list->items, list->count);
    if (MAX(length.place, items.place) > sizeof record - WORD)
        return 0;
    memcpy((char *)record + length.place, &count, length.size);
    memcpy((char *)record + items.place, &first, WORD);
    return keep(recovery, record, COUNT_OF(record));
}

static bool restore_threads(struct recovery *recovery) {
    typeof(recovery->jvm->layout.field) *field = &recovery->jvm->layout.field;
    if (!is_lost(recovery, field->thread_array))
        return true;
    if (!recovery->survey.threads.count)
        return false;
    /* Even where the VM links its threads, since one link may be lost. */
    field->thread_next.size = 0;
    field->thread_array_length = (struct vm_field){.place = 0, .size = WORD};
    field->thread_array_items = (struct vm_field){.place = WORD, .size = WORD};
    restore(recovery, &field->thread_array,
            keep_array(recovery, &recovery->survey.threads, field->thread_array_length,
                       field->thread_array_items));
    recovery->jvm->has_rebuilt_thread_list = true;
    return true;
}

static bool restore_code(struct recovery *recovery) {
    struct jvm *jvm = recovery->jvm;
    typeof(jvm->layout.field) *field = &jvm->layout.field;
    const struct survey *survey = &recovery->survey;
    if (!survey->code_heaps.count || survey->code_heaps.count > MAX_CODE_HEAPS)
        return false;
    restore(recovery, &field->code_heaps,
            field->single_code_heap.size
                ? survey->code_heaps.items[0]
                : keep_array(recovery, &survey->code_heaps, field->growable_length,
                             field->growable_data));
    look_again(recovery);
    uint64_t queue = find_interpreter_queue(&recovery->view, survey);
    uint64_t call_stub_return = find_call_stub_return(&recovery->view, survey);
    if (!queue || !call_stub_return)
        return false;
    restore(recovery, &field->interpreter_code, queue);
    restore(recovery, &field->call_stub_return, call_stub_return);
    look_again(recovery);
    uint64_t stubs = find_stub_list(&recovery->view, survey);
    jvm->stub_list = keep(recovery, &stubs, 1);
    jvm->stub_list_sought = true;
    return true;
}

/* Its references mean nothing without masks that change with each cycle. */
static bool uses_zgc_heap(const struct jvm *jvm) {
    for (size_t i = 0; i < jvm->target->mappings.count; i++)
        if (strstr(jvm->target->mappings.items[i].path ?: "", "java_heap"))
            return true;
    return jvm->layout.collector == COLLECTOR_Z ||
           jvm->layout.collector == COLLECTOR_GENERATIONAL_Z;
}

static bool restore_objects(struct recovery *recovery) {
    struct layout *layout = &recovery->jvm->layout;
    typeof(layout->field) *field = &layout->field;
    struct object_coding coding = {0};
    if (recovery->survey.uses_shenandoah)
        layout->collector = COLLECTOR_SHENANDOAH;
    if (uses_zgc_heap(recovery->jvm) ||
        !find_object_coding(&recovery->view, &recovery->survey, &coding))
        return false;
    layout->compressed_oops = coding.references.form != POINTER_WIDE;
    layout->compressed_classes = coding.classes.form != POINTER_WIDE;
    layout->compact_headers = coding.classes.form == POINTER_IN_MARK;
    /* With the flag lost, no mark word may be taken for the address of a monitor. */
    layout->uses_monitor_table =
        layout_flag_is_on(layout, &recovery->view.memory, "UseObjectMonitorTable",
                          layout->compact_headers || layout->uses_monitor_table ||
                              layout_flag_address(layout, "UseObjectMonitorTable"));
    restore(recovery, &field->oop_base, coding.references.base);
    restore(recovery, &field->oop_shift, coding.references.shift);
    restore(recovery, &field->klass_base, coding.classes.base);
    restore(recovery, &field->klass_shift, coding.classes.shift);
    restore(recovery, &field->object_class, coding.object_class);
    restore(recovery, &field->mirror_class, coding.mirror_class);
    restore(recovery, &field->string_class, coding.string_class);
    restore(recovery, &field->thread_class, coding.thread_class);
    restore(recovery, &field->thread_holder_class, coding.holder_class);
    restore(recovery, &field->mirror_class_offset, coding.mirror_class_offset);
    return true;
}

static void recover_variables(struct recovery *recovery) {
    struct jvm *jvm = recovery->jvm;
    bool *has = jvm->layout.has;
    log_debug("recovery: found %zu threads, %zu code heaps and %zu pointers into code",
              recovery->survey.threads.count, recovery->survey.code_heaps.count,
              recovery->survey.into_code.count);
    has[NEED_THREADS] = has[NEED_THREADS] && restore_threads(recovery);
    has[NEED_CODE] = has[NEED_CODE] && restore_code(recovery);
    has[NEED_OBJECTS] = has[NEED_OBJECTS] && restore_objects(recovery);
    has[NEED_LOCKS] = has[NEED_LOCKS] && has[NEED_OBJECTS] && has[NEED_CODE];
    if (!has[NEED_CODE]) {
        jvm->code_heap_count = 0;
        jvm->interpreter = (struct range){0};
    }
    warnings_add(jvm->modules->warnings,
                 "the core has lost libjvm's variables, and with them %s%s%sthe VM's flags "
                 "and the extent of its heap%s",
                 has[NEED_THREADS] && has[NEED_CODE] ? "" : "all Java frames, ",
                 has[NEED_THREADS] && has[NEED_OBJECTS] ? "" : "the names of Java threads, ",
                 has[NEED_THREADS] && has[NEED_LOCKS] ? "" : "all locks, ",
                 has[NEED_THREADS] && has[NEED_CODE]
                     ? "; Java threads and code were found again by their shape"
                     : "");
}

static void restore_segment_maps(struct recovery *recovery) {
    struct jvm *jvm = recovery->jvm;
    for (size_t i = 0; i < jvm->code_heap_count; i++) {
        AUTO_FREE uint64_t *map = NULL;
        size_t words = rebuild_segment_map(&recovery->view, &jvm->code_heaps[i], &map);
        if (words)
            jvm->rebuilt_segment_maps[i] = keep(recovery, map, words);
    }
}

bool recover_layout(struct jvm *jvm, struct error *error) {
    AUTO_MEMORY struct memory memory = {.target = jvm->target};
    bool has_lost = has_lost_variables(jvm);
    if (!(has_lost ? resolve_layout_from_file(jvm, error)
                   : layout_resolve(&jvm->layout, jvm->libjvm, &memory, error)))
        return false;
    struct recovery recovery = {.jvm = jvm};
    view_open(&recovery.view, jvm, NULL);
    recovery.is_out_of_memory = has_lost && !survey_core(&recovery.view, &recovery.survey);
    if (has_lost && !recovery.is_out_of_memory)
        recover_variables(&recovery);
    restore_segment_maps(&recovery);
    void *annex = recovery.annex.count
                      ? arena_copy(&jvm->lasting, recovery.annex.items, recovery.annex.count * WORD)
                      : NULL;
    publish_annex(&recovery, annex);
    view_close(&recovery.view);
    survey_clear(&recovery.survey);
    free(recovery.annex.items);
    return (!recovery.is_out_of_memory && (annex || !recovery.annex.count)) ||
           error_no_memory(error);
}
