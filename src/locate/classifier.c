#include "locate/classifier.h"

#include "hotspot/classes/methods.h"
#include "hotspot/code/nmethods.h"
#include "hotspot/code/stubs.h"
#include "hotspot/layout/known_names.h"

struct thread_range {
    struct range range;
    const struct thread_stack *thread;
};

static struct range whole_stack(const struct view *view, const struct captured_thread *thread) {
    if (thread->java)
        return thread->has_ended ? (struct range){0} : thread->java->stack;
    const struct mapping *mapping =
        target_mapping_at(view->memory.target, thread->used_stack.begin);
    return mapping ? (struct range){mapping->range.begin, thread->used_stack.end}
                   : thread->used_stack;
}

bool classifier_init(struct classifier *classifier, struct view *view,
                     const struct capture *capture, const struct thread_stack *threads) {
    size_t count = capture->threads.count;
    *classifier = (struct classifier){
        .view = view,
        .stacks = arena_array(view->arena, count, sizeof(struct thread_range)),
        .records = arena_array(view->arena, count, sizeof(struct thread_range)),
    };
    if (!classifier->stacks || !classifier->records)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct java_thread *java = threads[i].java;
        classifier->stacks[classifier->stack_count++] =
            (struct thread_range){whole_stack(view, &capture->threads.items[i]), &threads[i]};
        if (!java)
            continue;
        classifier->records[classifier->record_count++] =
            (struct thread_range){{java->address, java->address + 1}, &threads[i]};

        if (java->name && strcmp(java->name, NAME_PLAIN_JAVA_THREAD) == 0)
            classifier->java_thread_vtable = memory_pointer(&view->memory, java->address);
    }
    sort_by_address(classifier->stacks, classifier->stack_count, sizeof(struct thread_range));
    sort_by_address(classifier->records, classifier->record_count, sizeof(struct thread_range));
    return true;
}

/* NULL in the code itself. */
static const char *part_outside_code(const struct blob *blob, uint64_t address) {
    if (address < blob->header_end)
        return "header";
    if (address < blob->info.content.begin)
        return "relocations";
    if (address < blob->info.code.begin)
        return "constants";
    if (address < blob->info.code.end)
        return NULL;
    if (range_contains(blob->nmethod.oops, address))
        return "oops";
    if (range_contains(blob->metadata, address))
        return "metadata";
    if (range_contains(blob->scopes, address) || range_contains(blob->pc_records, address))
        return "debug information";
    return address < blob->info.whole.end ? "data" : "padding";
}

static void classify_compiled(struct view *view, struct blob *blob, struct location *location) {
    uint64_t pc = location->address;
    nmethod_method(view, blob);
    location->kind = location->part ? LOCATION_NMETHOD_DATA : LOCATION_NMETHOD_CODE;
    if (location->part)
        return;
    if (pc >= blob->stubs_begin)
        location->part = nmethod_is_deopt_handler(blob, pc) ? "deoptimization handler" : "stubs";
    const struct place *place = sites_compiled_once(view, blob, pc);
    if (place && place->sites->kind != FRAME_UNKNOWN) {
        location->sites = place->sites;
        location->site_count = place->count;
        location->approximate = !place->on_record || place->lost_scopes;
    }
}

static void classify_generated(struct view *view, struct location *location) {
    uint64_t address = location->address;
    const struct named_code *codelet = codelet_at(view, address);
    if (codelet) {
        location->kind = LOCATION_INTERPRETER;
        location->name = codelet->name;
        location->range = codelet->range;
        location->bytecode = codelet->bytecode;
        return;
    }
    bool damaged;
    struct blob *blob = code_cache_find(view, address, &damaged);
    if (!blob) {
        location->kind = damaged ? LOCATION_UNKNOWN : LOCATION_FREE_CODE_CACHE;
        location->note = damaged ? "in the code cache, in a blob that cannot be read" : NULL;
        return;
    }
    location->blob = &blob->info;
    location->part = part_outside_code(blob, address);
    if (blob->info.nmethod) {
        classify_compiled(view, blob, location);
        return;
    }
    struct named_code stub = stub_at(view, blob, address);
    location->kind = LOCATION_STUB;
    location->name = stub.name;
    location->range = stub.range;
}

/* Without a symbol table, the VM's own tables still name a few things. */
static struct site name_without_symbols(const struct classifier *classifier, uint64_t address,
                                        struct site site) {
    const struct layout *layout = classifier->view->layout;
    if (address == classifier->java_thread_vtable) {
        site.name = "vtable for JavaThread";
        site.name_offset = 2 * WORD; /* an object points past the vtable's own header */
    }
    for (size_t i = 0; !site.name && i < layout->flags.count; i++)
        if (layout->flags.items[i].address == address)
            site.name = layout->flags.items[i].name;
    return site;
}

static void classify_native(const struct classifier *classifier, const struct module *module,
                            struct location *location) {
    struct view *view = classifier->view;
    const struct place *place = sites_native_once(classifier->view, location->address);
    if (!place)
        return;
    location->kind = LOCATION_NATIVE;
    location->module_path = module->path;
    location->sites = &place->sites[place->count - 1];
    location->site_count = 1;
    if (!location->sites->name && module == view->jvm->libjvm &&
        !target_has_code_at(view->memory.target, location->address)) {
        struct site named = name_without_symbols(classifier, location->address, *location->sites);
        location->sites = arena_copy(view->arena, &named, sizeof named) ?: location->sites;
    }
}

static bool classify_thread(const struct thread_range *ranges, size_t count,
                            enum location_kind kind, struct location *location) {
    const struct thread_range *found =
        find_containing(ranges, count, sizeof *ranges, location->address);
    if (found) {
        location->kind = kind;
        location->thread = found->thread;
        location->range = found->range;
    }
    return found != NULL;
}

/* Methods and classes are writable even in an archive, so other files need not be paged in. */
static void classify_metadata(struct view *view, struct location *location) {
    const struct mapping *mapping = target_mapping_at(view->memory.target, location->address);
    if (!mapping) {
        location->note = "not mapped";
    } else if (!mapping->readable || (mapping->path && !mapping->writable) ||
               location->address % WORD) {
        return;
    } else if ((location->method = method_at(view, location->address))) {
        location->kind = LOCATION_METHOD;
    } else if (is_class(view, location->address)) {
        location->kind = LOCATION_KLASS;
        location->name = class_name(view, location->address);
    }
}

/* Other values have such bits too, so the rest must be in generated code or just after a call. */
static uint64_t signature_of(struct view *view, uint64_t address) {
    uint64_t pc = without_signature(view->memory.target, address), callee;
    return pc != address && target_has_code_at(view->memory.target, pc) &&
                   (code_cache_contains(view, pc) ||
                    view->arch->follows_call(memory_reader(&view->memory), pc, &callee))
               ? address ^ pc
               : 0;
}

struct location classify(const struct classifier *classifier, uint64_t address) {
    struct view *view = classifier->view;
    uint64_t signature = signature_of(view, address);
    address ^= signature;
    struct location location = {.address = address, .signature = signature, .bytecode = -1};
    const struct module *module = modules_at(classifier->view->jvm->modules, address);
    if (code_cache_contains(view, address)) {
        classify_generated(classifier->view, &location);
    } else if (module) {
        classify_native(classifier, module, &location);
    } else if (!classify_thread(classifier->records, classifier->record_count, LOCATION_JAVA_THREAD,
                                &location) &&
               !classify_thread(classifier->stacks, classifier->stack_count, LOCATION_THREAD_STACK,
                                &location)) {
        location.range = heap_range_at(view, address);
        if (range_size(location.range))
            location.kind = LOCATION_JAVA_HEAP;
        else
            classify_metadata(view, &location);
    }
    return location;
}
