#include "inspect/location_details.h"

#include <inttypes.h>

#include "base/parallel.h"
#include "heap/object_finder.h"
#include "hotspot/methods.h"
#include "hotspot/monitors.h"
#include "hotspot/object_fields.h"
#include "hotspot/values.h"
#include "inspect/vm_types.h"
#include "stack/request.h"

/* Past the largest Klass, without its tables. */
#define LARGEST_STRUCTURE (1 * KIB)

static struct location_detail *new_detail(struct jvm *jvm, struct location *location) {
    struct location_detail *detail = arena_alloc(&jvm->arena, sizeof *detail);
    location->detail = detail;
    return detail;
}

static bool find_field(struct jvm *jvm, const struct object_fields *fields, uint64_t offset,
                       struct location_detail *detail) {
    for (size_t i = 0; i < fields->count; i++) {
        const struct object_field *field = &fields->items[i];
        if (offset - field->offset >= value_size(jvm, field->signature[0]))
            continue;
        detail->field = arena_printf(&jvm->arena, "%s.%s",
                                     class_java_name(jvm, field->holder) ?: "?", field->name);
        detail->is_static = field->is_static;
        value_in_heap(jvm, detail->object.bits + field->offset, field->signature[0],
                      &detail->value);
        return true;
    }
    return false;
}

static void find_element(struct jvm *jvm, uint64_t klass, uint64_t offset,
                         struct location_detail *detail) {
    char type = element_type(jvm, klass);
    uint64_t first = array_header_size(jvm, klass), size = value_size(jvm, type);
    uint64_t index = (offset - first) / size;
    detail->is_element = offset >= first && index < detail->object.length;
    if (!detail->is_element) {
        detail->remark = offset - object_header_size(jvm) < sizeof(uint32_t) ? "length" : "padding";
        return;
    }
    detail->index = (uint32_t)index;
    value_in_heap(jvm, detail->object.bits + first + index * size, type, &detail->value);
}

static void describe_in_object(struct jvm *jvm, const struct found_object *found, uint64_t address,
                               struct location_detail *detail) {
    detail->remark = found->reason;
    if (!found->address)
        return;
    detail->object = reference_value(jvm, found->address);
    detail->object_size = found->size;
    detail->is_guess = found->is_guess;
    uint64_t offset = address - found->address,
             mirrored = class_with_statics_in(jvm, found->address);
    struct object_fields fields, statics = {0};
    if (offset < object_header_size(jvm))
        detail->remark = offset ? "header" : NULL;
    else if (class_is_array(jvm, found->klass))
        find_element(jvm, found->klass, offset, detail);
    else if (!instance_fields(jvm, found->klass, &fields) ||
             (mirrored && !static_fields(jvm, mirrored, &statics)))
        detail->remark = "a field that cannot be read";
    else if (!find_field(jvm, &fields, offset, detail) &&
             !find_field(jvm, &statics, offset, detail))
        detail->remark = "padding, or data of the VM's own";
}

static bool detail_heap(struct jvm *jvm, struct location *locations, size_t count) {
    struct {
        uint64_t address;
        struct location *location;
    } *sorted = arena_array(&jvm->arena, count + 1, sizeof *sorted);
    uint64_t *addresses = arena_array(&jvm->arena, count + 1, sizeof *addresses);
    if (!sorted || !addresses)
        return false;
    size_t in_heap = 0;
    for (size_t i = 0; i < count; i++)
        if (locations[i].kind == LOCATION_JAVA_HEAP)
            sorted[in_heap++] = (typeof(*sorted)){locations[i].address, &locations[i]};
    if (!in_heap)
        return true;
    sort_by_address(sorted, in_heap, sizeof *sorted);
    for (size_t i = 0; i < in_heap; i++)
        addresses[i] = sorted[i].address;
    const struct found_object *found = find_objects(jvm, addresses, in_heap);
    for (size_t i = 0; found && i < in_heap; i++) {
        struct location_detail *detail = new_detail(jvm, sorted[i].location);
        if (!detail)
            return false;
        describe_in_object(jvm, &found[i], addresses[i], detail);
    }
    return found != NULL;
}

/* A frame reaches from its sp to its caller's. Of those inlined together, the last is real. */
struct stack_place place_in_stack(const struct thread_stack *thread, struct range stack,
                                  uint64_t address) {
    const struct frame *frames = thread->frames;
    for (size_t i = 0; i + 1 < thread->frame_count; i++)
        if (range_contains((struct range){frames[i].sp, frames[i + 1].sp}, address) &&
            range_contains(stack, frames[i].sp) && range_contains(stack, frames[i + 1].sp) &&
            frames[i].pc && frames[i + 1].pc)
            return (struct stack_place){.frame = &frames[i], .number = i};
    bool is_unused =
        thread->frame_count && range_contains(stack, frames[0].sp) && address < frames[0].sp;
    return (struct stack_place){.remark = is_unused          ? "below the stack pointer"
                                          : thread->complete ? "in no frame"
                                                             : "in no frame that could be walked"};
}

static const char *owner_of(struct inspection *inspection, uint64_t structure) {
    struct jvm *jvm = inspection->jvm;
    struct location start = classify(&inspection->classifier, structure);
    if (start.kind == LOCATION_METHOD)
        return start.method->name;
    if (start.kind == LOCATION_KLASS)
        return class_java_name(jvm, structure);
    return start.kind == LOCATION_JAVA_THREAD
               ? arena_printf(&jvm->arena, "\"%s\"", start.thread->name ?: "")
               : NULL;
}

static const char *owner_of_monitor(struct jvm *jvm, uint64_t monitor) {
    uint64_t object = monitor_object(jvm, monitor);
    const char *type = describe_object(jvm, object, object_class(jvm, object)).type;
    return type ? arena_printf(&jvm->arena, "%s @ 0x%016" PRIx64, type, object) : NULL;
}

/* Whether the address is in a structure that begins at `start`. */
static bool try_structure(struct inspection *inspection, uint64_t start,
                          struct location *location) {
    struct jvm *jvm = inspection->jvm;
    const char *name = vm_type_at(inspection, start);
    const struct vm_type_entry *type = name ? vmstructs_type(&jvm->layout.tables, name) : NULL;
    struct location_detail *detail =
        type && location->address - start < type->size ? new_detail(jvm, location) : NULL;
    if (!detail)
        return false;
    uint64_t offset_in_field;
    location->kind = LOCATION_VM_STRUCTURE;
    location->name = name;
    location->range = (struct range){start, start + type->size};
    location->part = strcmp(name, "ObjectMonitor") == 0 ? owner_of_monitor(jvm, start)
                                                        : owner_of(inspection, start);
    detail->field = vm_member_at(&jvm->layout, name, location->address - start, &offset_in_field);
    detail->remark = detail->field || location->address == start
                         ? NULL
                         : "a field that vmStructs does not describe";
    return true;
}

static void find_structure(struct inspection *inspection, struct location *location) {
    uint64_t thread = 0; /* these are larger, but their addresses are known */
    for (size_t i = 0; i < inspection->thread_count; i++) {
        const struct java_thread *java = inspection->threads[i].java;
        if (java && java->address <= location->address)
            thread = MAX(thread, java->address);
    }
    if (thread && try_structure(inspection, thread, location))
        return;
    struct inspection without_threads = *inspection; /* each guess would be tried on every one */
    without_threads.thread_count = 0;
    for (uint64_t distance = 0; distance < LARGEST_STRUCTURE; distance += WORD)
        if (try_structure(distance ? &without_threads : inspection,
                          align_down(location->address, WORD) - distance, location))
            return;
}

static bool may_be_in_structure(const struct jvm *jvm, const struct location *location) {
    const struct mapping *mapping = location->kind == LOCATION_UNKNOWN && !location->note
                                        ? target_mapping_at(jvm->memory.target, location->address)
                                        : NULL;
    return mapping && mapping->readable && mapping->writable;
}

void add_structure_details(struct inspection *inspection, struct location *locations,
                           size_t count) {
    for (size_t i = 0; i < count; i++)
        if (may_be_in_structure(inspection->jvm, &locations[i]))
            find_structure(inspection, &locations[i]);
}

bool add_fleeting_details(struct inspection *inspection, struct location *locations, size_t count) {
    for (struct location *location = locations; location < locations + count; location++) {
        if (location->kind != LOCATION_THREAD_STACK)
            continue;
        struct location_detail *detail = new_detail(inspection->jvm, location);
        if (!detail)
            return false;
        struct stack_place place = place_in_stack(inspection_walk(inspection, location->thread),
                                                  location->range, location->address);
        *detail = (struct location_detail){
            .frame = place.frame, .frame_number = place.number, .remark = place.remark};
    }
    return detail_heap(inspection->jvm, locations, count);
}

static const struct location *classify_held(struct inspection *inspection,
                                            const uint64_t *addresses, size_t count, bool fleeting,
                                            struct error *error) {
    struct location *locations = arena_array(&inspection->jvm->arena, count, sizeof *locations);
    for (size_t i = 0; locations && i < count; i++)
        locations[i] = classify(&inspection->classifier, addresses[i]);
    if (!locations || (fleeting && !add_fleeting_details(inspection, locations, count))) {
        error_no_memory(error);
        return NULL;
    }
    inspection_end(inspection);
    add_structure_details(inspection, locations, count);
    return locations;
}

static const struct location *classify_further(struct debuggee *debuggee, const uint64_t *addresses,
                                               size_t count, bool fleeting, struct error *error) {
    const struct location *locations = debuggee_classify(debuggee, addresses, count, error);
    bool has_more = false;
    for (size_t i = 0; locations && count <= MOST_DETAILED_ADDRESSES && i < count; i++)
        has_more |= (fleeting && (locations[i].kind == LOCATION_JAVA_HEAP ||
                                  locations[i].kind == LOCATION_THREAD_STACK)) ||
                    may_be_in_structure(&debuggee->jvm, &locations[i]);
    if (!has_more)
        return locations;
    sigset_t suspending = suspending_signals(), previous;
    pthread_sigmask(SIG_BLOCK, &suspending, &previous);
    struct inspection inspection;
    locations = inspection_begin(&inspection, debuggee, true, error)
                    ? classify_held(&inspection, addresses, count, fleeting, error)
                    : NULL;
    inspection_end(&inspection);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return locations;
}

const struct location *classify_in_detail(struct debuggee *debuggee, const uint64_t *addresses,
                                          size_t count, struct error *error) {
    return classify_further(debuggee, addresses, count, true, error);
}

const struct location *classify_with_structures(struct debuggee *debuggee,
                                                const uint64_t *addresses, size_t count,
                                                struct error *error) {
    return classify_further(debuggee, addresses, count, false, error);
}
