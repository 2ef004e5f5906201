#include "hotspot/recovery/shapes.h"

#include "arch/lookahead.h"
#include "hotspot/classes/classes.h"
#include "hotspot/code/stubs.h"
#include "hotspot/threads/threads.h"

#define PIECE_WORDS (32 * KIB)
/* Only the Java heap has such mappings: malloc's are far smaller. */
#define LARGEST_SEARCHED (2048 * MIB)
#define MAX_CODE_POINTERS 16000000
#define MAX_CALL_STUB (4 * KIB)

struct search {
    struct view *view;
    struct survey *survey;
    struct range code; /* around all generated code */
    struct vm_field termination, space_begin;
};

static struct vm_field field_named(const struct layout *layout, const char *name) {
    return layout_describe(layout, vmstructs_field(&layout->tables, name));
}

/* JDK 8 does not export it. It follows _safepoint_state and _saved_exception_pc (thread.hpp). */
static struct vm_field termination_field(const struct layout *layout) {
    struct vm_field field = field_named(layout, "JavaThread::_terminated");
    if (!field.size)
        field.place = align_down(layout->field.thread_state.place, WORD) + 3 * WORD;
    field.size = sizeof(uint32_t);
    return field;
}

static bool add(place_list *list, uint64_t address) {
    return ARRAY_APPEND(list, &address, 1);
}

static bool holds_generated_code(const struct mapping *mapping) {
    return mapping && mapping->executable && mapping->writable;
}

/* A thread has one of the values just below 0xDEAD until it leaves the list (javaThread.hpp). */
static bool consider_thread(struct search *search, uint64_t address) {
    const struct range listed = {0xdead - 3, 0xdead};
    struct view *view = search->view;
    uint64_t base = view_pointer(view, address, view->layout->field.thread_stack_base);
    if (!target_mapping_at(view->memory.target, base - 1) || !is_vm_thread(view, address, base - 1))
        return true;
    struct java_thread thread;
    if (range_contains(listed, view_pointer(view, address, search->termination)) &&
        java_thread_read(view, address, &thread) && thread.os_id > 0 &&
        thread.vm_state != VM_STATE_UNKNOWN && thread.vm_state != VM_UNINITIALIZED)
        return add(&search->survey->threads, address);
    uint64_t name = view_pointer(view, address, view->layout->field.named_thread_name);
    char text[64];
    search->survey->uses_shenandoah |=
        memory_string(&view->memory, name, text, sizeof text) && starts_with(text, "Shenandoah");
    return true;
}

/* Its two spaces must agree: the map has a byte for each segment of the code. */
static bool is_code_heap(const struct search *search, uint64_t heap) {
    struct view *view = search->view;
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t code = heap + field->code_heap_memory.place, map = heap + field->code_heap_map.place;
    uint64_t low = view_pointer(view, code, field->space_low);
    uint64_t high = view_pointer(view, code, field->space_high);
    uint64_t limit = view_pointer(view, code, field->space_limit);
    uint64_t shift = view_pointer(view, heap, field->code_heap_shift);
    uint64_t map_low = view_pointer(view, map, field->space_low);
    uint64_t map_size = view_pointer(view, map, field->space_high) - map_low;
    return low == view_pointer(view, code, search->space_begin) && low < high && high <= limit &&
           holds_generated_code(target_mapping_at(view->memory.target, high - 1)) && shift >= 4 &&
           shift <= 12 && map_low && map_low == view_pointer(view, map, search->space_begin) &&
           map_size >= (high - low) >> shift && map_size <= ((limit - low) >> shift) + 2 * MIB;
}

/* A direct subclass of Object is the second of its own supers. */
static void consider_class(struct search *search, uint64_t address) {
    struct view *view = search->view;
    if (!search->survey->mirror_class &&
        view_pointer(view, address + WORD, view->layout->field.class_first_super) == address &&
        class_is_named(view, address, "java/lang/Class"))
        search->survey->mirror_class = address;
}

static bool consider_word(struct search *search, uint64_t address, uint64_t word) {
    struct view *view = search->view;
    struct survey *survey = search->survey;
    if (range_contains(view->jvm->libjvm->range, word)) { /* both begin with a vtable */
        consider_class(search, address);
        return consider_thread(search, address);
    }
    if (!range_contains(search->code, word))
        return true;
    uint64_t heap =
        address - view->layout->field.space_low.place - view->layout->field.code_heap_memory.place;
    if (word % (4 * KIB) == 0 && is_code_heap(search, heap) && !add(&survey->code_heaps, heap))
        return false;
    return survey->into_code.count == MAX_CODE_POINTERS || add(&survey->into_code, address);
}

static bool search_range(struct search *search, struct range range, uint64_t *words) {
    struct span piece = {.done = 1};
    for (; piece.done && range_size(range); range.begin += piece.done) {
        piece = target_read_span(search->view->memory.target, range.begin, words,
                                 MIN(range_size(range), PIECE_WORDS * WORD));
        for (size_t i = 0; i < piece.done / WORD; i++)
            if (words[i] && !consider_word(search, range.begin + i * WORD, words[i]))
                return false;
    }
    return true;
}

bool survey_core(struct view *view, struct survey *survey) {
    const struct target *target = view->memory.target;
    struct search search = {view,
                            survey,
                            {UINT64_MAX, 0},
                            termination_field(view->layout),
                            field_named(view->layout, "VirtualSpace::_low_boundary")};
    const struct mapping *first = target->mappings.items, *end = first + target->mappings.count;
    for (const struct mapping *mapping = first; mapping < end; mapping++)
        if (holds_generated_code(mapping))
            search.code = (struct range){MIN(search.code.begin, mapping->range.begin),
                                         MAX(search.code.end, mapping->range.end)};
    AUTO_FREE uint64_t *words = malloc(PIECE_WORDS * WORD);
    for (const struct mapping *mapping = first; words && mapping < end; mapping++)
        if (mapping->writable && !mapping->executable && !mapping->path &&
            range_size(mapping->range) <= LARGEST_SEARCHED &&
            !search_range(&search, mapping->range, words))
            return false;
    return words != NULL;
}

void survey_clear(struct survey *survey) {
    free(survey->threads.items);
    free(survey->code_heaps.items);
    free(survey->into_code.items);
}

/* Releases add to both ends of the names, but "upcall_stub" is another stub. */
static bool has_text(struct view *view, uint64_t address, const char *text) {
    char found[64];
    if (!range_contains(view->jvm->libjvm->range, address) ||
        !memory_string(&view->memory, address, found, sizeof found))
        return false;
    const char *part = strstr(found, text);
    return part && (part == found || part[-1] == ' ');
}

/* Its codelets must fill it exactly. Their names also show that libjvm's file is the right one. */
static uint64_t interpreter_queue_at(struct view *view, uint64_t pointer) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t queue = pointer - field->queue_buffer.place;
    uint64_t at = memory_pointer(&view->memory, pointer);
    uint64_t size = view_pointer(view, queue, field->queue_end), end = at + size;
    bool has_returns = false;
    if (!is_null(view_read(view, queue, field->queue_begin)) || size > 16 * MIB)
        return 0;
    for (; at < end && size; at += size) {
        uint64_t name = view_pointer(view, at, field->codelet_description);
        size = range_contains(view->jvm->libjvm->range, name)
                   ? MIN(view_pointer(view, at, field->codelet_size), 16 * MIB)
                   : 0;
        has_returns |= has_text(view, name, "return entry points");
    }
    return at == end && has_returns ? queue : 0;
}

static uint64_t stub_record_with(const struct view *view, uint64_t pointer) {
    return pointer - view->layout->quirks.stub_record_range_word * WORD;
}

/* The stub makes one call through a register: that of the Java method. */
static uint64_t call_stub_return_at(struct view *view, uint64_t pointer) {
    struct stub_record stub;
    if (!read_stub_record(view, stub_record_with(view, pointer), &stub) ||
        !has_text(view, stub.name, "call_stub") || range_size(stub.code) > MAX_CALL_STUB)
        return 0;
    struct reader memory = memory_reader(&view->memory);
    struct lookahead query = {.arch = view->arch, .code = memory, .stack = memory};
    uint64_t found = 0, count = 0;
    for (uint64_t pc = stub.code.begin; pc < stub.code.end;) {
        struct lookahead_machine machine = {.query = &query, .registers.pc = pc};
        view->arch->simulate(&machine);
        if (machine.registers.pc <= pc)
            return 0;
        pc = machine.registers.pc;
        if (machine.flow == FLOW_CALL && !machine.target.known)
            found = pc, count++;
    }
    return count == 1 ? found : 0;
}

static uint64_t find_only(struct view *view, const struct survey *survey,
                          uint64_t (*recognize)(struct view *view, uint64_t pointer)) {
    uint64_t only = 0;
    for (size_t i = 0; i < survey->into_code.count; i++) {
        uint64_t found = recognize(view, survey->into_code.items[i]);
        if (found && only && found != only)
            return 0;
        only = found ?: only;
    }
    return only;
}

uint64_t find_interpreter_queue(struct view *view, const struct survey *survey) {
    return find_only(view, survey, interpreter_queue_at);
}

uint64_t find_call_stub_return(struct view *view, const struct survey *survey) {
    return find_only(view, survey, call_stub_return_at);
}

uint64_t find_stub_list(struct view *view, const struct survey *survey) {
    uint64_t head = 0;
    size_t longest = 0;
    for (size_t i = 0; i < survey->into_code.count; i++) {
        uint64_t record = stub_record_with(view, survey->into_code.items[i]);
        size_t distance = distance_to_call_stub(view, record);
        if (distance > longest) {
            longest = distance;
            head = record;
        }
    }
    return head;
}
