#include "unwind/sites.h"

#include "hotspot/classes/methods.h"
#include "hotspot/code/nmethods.h"
#include "hotspot/code/stubs.h"
#include "native/sources.h"
#include "native/symbols.h"

static struct place *new_place(struct arena *arena, const struct site *sites, size_t count) {
    struct place place = {.sites = arena_copy(arena, sites, count * sizeof *sites), .count = count};
    return place.sites ? arena_copy(arena, &place, sizeof place) : NULL;
}

static const struct place *remember(struct address_map *map, uint64_t key,
                                    const struct place *place) {
    if (place)
        address_map_put(map, key, place);
    return place;
}

static struct site unknown_site(const char *note) {
    return (struct site){.kind = FRAME_UNKNOWN, .note = note, .bci = -1};
}

const struct place *sites_unknown(struct view *view, const char *note) {
    struct site site = unknown_site(note);
    return new_place(view->arena, &site, 1);
}

static struct site java_site(struct view *view, enum frame_kind kind,
                             const struct java_method *method, int bci) {
    bci = method->is_native ? -1 : bci;
    return (struct site){.kind = kind,
                         .name = method->name,
                         .file = method->source_file,
                         .line = bci < 0 ? 0 : method_line(view, method, bci),
                         .method = method,
                         .bci = bci};
}

const struct place *sites_interpreted(struct view *view, const struct java_method *method,
                                      int bci) {
    uint64_t key = method->bytecodes.begin + (uint64_t)bci;
    const struct place *known = address_map_get(&view->decoded->interpreted_sites, key);
    if (known)
        return known;
    struct site site = java_site(view, FRAME_INTERPRETED, method, bci);
    return remember(&view->decoded->interpreted_sites, key, new_place(view->arena, &site, 1));
}

const struct declared_variables *sites_variables(struct view *view, const struct site *site) {
    uint64_t key = site->method->bytecodes.begin + (uint64_t)site->bci;
    const struct declared_variables *found = address_map_get(&view->decoded->variables, key);
    if (!found && (found = variables_at(view, site->method, site->bci)))
        address_map_put(&view->decoded->variables, key, found);
    return found;
}

static struct place *compiled_place(struct view *view, struct blob *blob, uint64_t pc,
                                    bool at_return_address) {
    const struct java_method *method = nmethod_method(view, blob);
    uint32_t exact = nmethod_scope_at(view, blob, pc), scope = at_return_address ? exact : 0;
    if (!scope && pc >= blob->frame_complete && pc < blob->stubs_begin)
        scope = exact ?: nmethod_scope_near(view, blob, pc - at_return_address);

    struct scope scopes[MAX_INLINING];
    struct site chain[MAX_INLINING];
    size_t count = nmethod_decode_scopes(view, blob, scope, scopes);
    bool decoded = count && same_method(scopes[count - 1].method, method);
    if (!decoded) {
        /* Its prologue belongs to the start of the method; of its stubs nothing more is known. */
        bool in_prologue = pc < blob->frame_complete && !blob->nmethod.is_osr;
        scopes[0] = (struct scope){.method = method, .bci = in_prologue ? 0 : -1};
        count = 1;
    }
    for (size_t i = 0; method && i < count; i++) {
        chain[i] = java_site(view, i + 1 < count ? FRAME_INLINED : FRAME_COMPILED, scopes[i].method,
                             scopes[i].bci);
        chain[i].nmethod = blob->info.nmethod;
    }
    if (!method)
        chain[0] = unknown_site("compiled Java code whose method cannot be read");
    struct place *place = new_place(view->arena, chain, count);
    if (place) {
        place->on_record = (scope && scope == exact) || blob->nmethod.is_native_wrapper;
        place->lost_scopes = scope && method && !decoded;
        for (size_t i = 0; decoded && scope == exact && !place->scopes && i < count; i++)
            if (scopes[i].monitors)
                place->scopes = arena_copy(view->arena, scopes, count * sizeof *scopes);
    }
    return place;
}

static struct place *stub_place(struct view *view, const struct blob *blob, uint64_t pc) {
    const struct named_code *codelet = codelet_at(view, pc);
    struct site site = {.kind = FRAME_STUB, .bci = -1};
    /* The commonest stub is known without the list of stubs, which can take a search to find. */
    site.name = pc + 1 == view->jvm->call_stub_return ? "call_stub"
                : codelet                             ? codelet->name
                                                      : stub_at(view, blob, pc).name;
    return new_place(view->arena, &site, 1);
}

/* No code lies in the upper half, and a word from there would share its key with a real pc. */
static bool has_key(uint64_t pc) {
    return !(pc >> 63);
}

static uint64_t key_of(uint64_t pc, bool at_return_address) {
    return pc << 1 | at_return_address;
}

const struct place *sites_generated(struct view *view, uint64_t pc, bool at_return_address) {
    if (!has_key(pc))
        return NULL;
    uint64_t key = key_of(pc, at_return_address);
    const struct place *known = address_map_get(&view->decoded->compiled_sites, key);
    if (known)
        return code_cache_consult(view, known->blob) ? known : NULL;
    struct blob *blob = blob_at(view, pc);
    if (!blob)
        return NULL;
    struct place *place = blob->kind == BLOB_NMETHOD
                              ? compiled_place(view, blob, pc, at_return_address)
                              : stub_place(view, blob, pc - at_return_address);
    if (place)
        place->blob = blob;
    return remember(&view->decoded->compiled_sites, key, place);
}

static bool read_zeros(void *context, uint64_t address, void *buffer, size_t size) {
    (void)context, (void)address;
    memset(buffer, 0, size);
    return true;
}

/* Recognised by its instructions, since musl and stripped libraries give it no name. */
static bool is_signal_trampoline(struct view *view, uint64_t pc) {
    struct registers registers = {.pc = pc};
    return view->arch->leave_signal_frame(memory_reader(&view->memory),
                                          (struct reader){read_zeros, NULL}, &registers);
}

static struct place *place_in_module(struct module *module, struct arena *arena, uint64_t pc,
                                     bool at_return_address, bool has_all_lines) {
    struct site site = {.kind = FRAME_NATIVE,
                        .bci = -1,
                        .module = module->name,
                        .module_offset = pc - module->bias};
    struct symbol symbol;
    if (module_symbol_at(module, pc - at_return_address, &symbol)) {
        site.name = symbol.name;
        site.name_offset = pc - symbol.address;
    }
    struct source_place sources[MAX_NATIVE_INLINING];
    struct site chain[MAX_NATIVE_INLINING];
    size_t count =
        module_source_places(module, pc - at_return_address, has_all_lines, arena, sources);
    chain[0] = site;
    for (size_t i = 0; i < count; i++) {
        chain[i] = site;
        chain[i].file = sources[i].file;
        chain[i].line = sources[i].line;
        if (sources[i].inlined_function) {
            chain[i].name = sources[i].inlined_function;
            chain[i].name_offset = 0;
            chain[i].inlined = true;
        }
    }
    /* Unless all the detail was asked for, there is one frame for each function on the stack. */
    size_t skipped = count && !has_all_lines ? count - 1 : 0;
    return new_place(arena, chain + skipped, MAX(count, 1) - skipped);
}

struct place *sites_in_module(struct module *module, struct arena *arena, uint64_t pc,
                              bool at_return_address) {
    return place_in_module(module, arena, pc, at_return_address, module->owner->has_all_lines);
}

struct place *sites_with_all_lines(struct module *module, struct arena *arena, uint64_t pc,
                                   bool at_return_address) {
    return place_in_module(module, arena, pc, at_return_address, true);
}

static struct place *native_place(struct view *view, struct arena *arena, uint64_t pc,
                                  bool at_return_address) {
    struct module *module = modules_at(view->jvm->modules, pc - at_return_address);
    struct site site = unknown_site(view->memory.target->is_truncated && !view->jvm->code_heap_count
                                        ? "not in any library, and the core has lost the code cache"
                                        : "not in any library or in the code cache");
    if (at_return_address && is_signal_trampoline(view, pc))
        site = (struct site){.kind = FRAME_SIGNAL, .name = "signal handler called", .bci = -1};
    else if (module)
        return sites_in_module(module, arena, pc, at_return_address);
    if (module) {
        site.module = module->name;
        site.module_offset = pc - module->bias;
    }
    return new_place(arena, &site, 1);
}

const struct place *sites_native(struct view *view, uint64_t pc, bool at_return_address) {
    struct native_cache *cache = &view->jvm->modules->cache;
    if (!has_key(pc))
        return native_place(view, &cache->arena, pc, at_return_address);
    uint64_t key = key_of(pc, at_return_address);
    return address_map_get(&cache->sites, key)
               ?: remember(&cache->sites, key,
                           native_place(view, &cache->arena, pc, at_return_address));
}

const struct place *sites_compiled_once(struct view *view, struct blob *nmethod, uint64_t pc) {
    return compiled_place(view, nmethod, pc, false);
}

const struct place *sites_native_once(struct view *view, uint64_t pc) {
    return native_place(view, view->arena, pc, false);
}
