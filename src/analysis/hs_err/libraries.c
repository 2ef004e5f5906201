#include "analysis/hs_err/libraries.h"

#include "base/log.h"
#include "native/sources.h"
#include "unwind/sites.h"

#define MAX_LIBRARIES 4096
#define MAX_SIGHTINGS 1024
/* For a library whose address is not known. */
#define ANY_BASE ((uint64_t)1 << 40)

static struct library *add_library(struct libraries *libraries, const char *name,
                                   struct range range) {
    struct library *library = libraries->all.count < MAX_LIBRARIES
                                  ? arena_alloc(libraries->arena, sizeof *library)
                                  : NULL;
    if (!library || !ARENA_APPEND(libraries->arena, &libraries->all, library))
        return NULL;
    name = arena_string(libraries->arena, name);
    *library = (struct library){basename(name), *name == '/' ? name : NULL, .range = range};
    return library;
}

static void add_mapped(struct libraries *libraries) {
    const struct hs_err *report = libraries->report;
    if (!report->mappings.count)
        return;
    const struct hs_err_mapping *end = report->mappings.items + report->mappings.count, *next;
    for (const struct hs_err_mapping *first = report->mappings.items; first != end; first = next) {
        next = first + 1;
        if (!first->path || *first->path != '/' || first->file_offset)
            continue;
        struct range range = first->range;
        bool has_code = first->executable;
        for (; next != end && (!next->path || strcmp(next->path, first->path) == 0); next++) {
            /* Another copy begins, unless it is a small file's first page once more. */
            if (next->path && !next->file_offset && next->range.begin != range.end)
                break;
            range.end = next->path ? next->range.end : range.end;
            has_code |= next->path && next->executable;
        }
        struct library *library = has_code ? add_library(libraries, first->path, range) : NULL;
        if (library)
            library->mapping = first;
    }
}

static int compare_address(const void *address, const void *item) {
    struct range range = (*(struct library *const *)item)->range;
    return (*(const uint64_t *)address >= range.end) - (*(const uint64_t *)address < range.begin);
}

struct library *library_at(const struct libraries *libraries, uint64_t address) {
    struct library **mapped = libraries->mapped_count
                                  ? bsearch(&address, libraries->all.items, libraries->mapped_count,
                                            sizeof(struct library *), compare_address)
                                  : NULL;
    if (mapped)
        return *mapped;
    for (size_t i = libraries->mapped_count; i < libraries->all.count; i++)
        if (range_contains(libraries->all.items[i]->range, address))
            return libraries->all.items[i];
    return NULL;
}

struct library *library_named(struct libraries *libraries, const char *name) {
    struct library *found = NULL;
    size_t count = 0;
    for (int by_link = 0; by_link <= (*name != '/') && !count; by_link++)
        for (size_t i = 0; i < libraries->all.count; i++) {
            struct library *library = libraries->all.items[i];
            const char *own = *name == '/' ? library->path ?: "" : library->name;
            if (by_link ? !library->path || !may_be_link_to(basename(name), own)
                        : strcmp(*name == '/' ? name : basename(name), own) != 0)
                continue;
            if (!library->range.begin)
                return library;
            found = library;
            count++;
        }
    if (count == 1)
        return found;
    found = add_library(libraries, name, (struct range){0});
    if (found && count) {
        found->identity = FILE_MISSING;
        found->reason = "the JVM had loaded several of that name";
    }
    return found;
}

struct library *library_of_frame(struct libraries *libraries, const struct hs_err_frame *frame,
                                 bool is_first) {
    const struct hs_err *report = libraries->report;
    if (!frame->library)
        return NULL;
    struct library *library = is_first ? library_at(libraries, report->pc) : NULL;
    return library && library->range.begin + frame->library_offset == report->pc
               ? library
               : library_named(libraries, frame->library);
}

static void add_sighting(struct libraries *libraries, struct library *library,
                         struct sighting sighting) {
    if (library && library->sightings.count < MAX_SIGHTINGS)
        (void)ARENA_APPEND(libraries->arena, &library->sightings, sighting);
}

/* These come before the mappings, and so give some paths in a report that was cut short. */
static void add_symbols(struct libraries *libraries) {
    for (size_t i = 0; i < libraries->report->symbols.count; i++) {
        const struct hs_err_symbol *symbol = &libraries->report->symbols.items[i];
        struct range range = {symbol->library_base, symbol->address + 1};
        struct library *library =
            library_at(libraries, range.begin) ?: add_library(libraries, symbol->path, range);
        if (library && !library->mapping)
            library->range.end = MAX(library->range.end, range.end);
        if (library && symbol->name)
            add_sighting(libraries, library,
                         (struct sighting){symbol->address - library->range.begin, false,
                                           symbol->name, symbol->name_offset});
    }
}

static void add_frames(struct libraries *libraries) {
    const struct hs_err *report = libraries->report;
    hs_err_frames frames =
        report->native_frames.count ? report->native_frames : report->problematic_frame;
    for (size_t i = 0; i < frames.count; i++) {
        const struct hs_err_frame *frame = &frames.items[i];
        struct library *library = library_of_frame(libraries, frame, i == 0);
        /* Only siginfo tells that the first frame is not the caller of a wild pc. */
        if (library && !i && report->signal.has_code && starts_at_pc(report) &&
            !library->range.begin && !library->identity)
            library->range = (struct range){report->pc - frame->library_offset, report->pc + 1};
        add_sighting(
            libraries, library,
            (struct sighting){frame->library_offset, i > 0, frame->name, frame->name_offset});
    }
}

bool libraries_open(struct libraries *libraries, const struct hs_err *report,
                    const struct debuggee_options *options, struct arena *arena,
                    struct warnings *warnings, struct error *error) {
    *libraries = (struct libraries){report, arena, .with_lines = options->native_lines};
    if (!library_search_open(&libraries->search, &options->core, NULL, warnings, error))
        return false;
    add_mapped(libraries);
    libraries->mapped_count = libraries->all.count;
    add_symbols(libraries);
    add_frames(libraries);
    return true;
}

void libraries_close(struct libraries *libraries) {
    for (size_t i = 0; i < libraries->all.count; i++)
        library_file_close(libraries->all.items[i]->file);
    if (libraries->report)
        close_variable(&libraries->search.root);
    *libraries = (struct libraries){0};
}

struct candidacy {
    struct libraries *libraries;
    struct library *library;
};

/* Keeps the best so far. */
static bool consider(void *context, const struct offered_file *offered) {
    struct libraries *libraries = ((struct candidacy *)context)->libraries;
    struct library *library = ((struct candidacy *)context)->library;
    AUTO_FREE char *absolute = *offered->root ? NULL : realpath(offered->path, NULL);
    struct library_file *file =
        library_file_open(offered->fd, absolute ?: offered->path, libraries->search.root,
                          library->range.begin ?: ANY_BASE, libraries->search.warnings);
    const char *reason = "it is no library for x86_64 or AArch64";
    enum identity identity =
        file ? compare_library(libraries->report, library, file, &reason) : FILE_DIFFERS;
    log_debug("hs_err: %s%s for %s: %s", offered->root, offered->path, library->name, reason);
    /* This machine's own file needs proof, unless the text has given its path as a present one. */
    bool is_stranger = offered->is_local && identity != FILE_SAME &&
                       (!library->path || libraries->search.options.sysroot ||
                        (library->mapping && library->mapping->deleted));
    if (identity > library->identity && !is_stranger) {
        library_file_close(library->file);
        library->file = identity == FILE_DIFFERS ? NULL : file;
        library->identity = identity;
        library->reason = reason;
        library->found_at = arena_printf(libraries->arena, "%s%s", offered->root, offered->path);
    }
    if (library->file != file)
        library_file_close(file);
    return identity == FILE_SAME;
}

enum identity library_identify(struct libraries *libraries, struct library *library) {
    /* The search tries each tail of these too. */
    static const char *const USUAL_FOLDERS[] = {"/lib/server",
                                                "/usr/lib",
                                                "/usr/lib64",
                                                "/usr/lib/x86_64-linux-gnu",
                                                "/usr/lib/aarch64-linux-gnu",
                                                "/jre/lib/amd64/server",
                                                "/jre/lib/aarch64/server",
                                                "/jre/lib/amd64",
                                                "/jre/lib/aarch64"};
    if (library->identity)
        return library->identity;
    library->identity = FILE_MISSING;
    const char *exe = libraries->search.options.exe;
    struct candidacy candidacy = {libraries, library};
    struct expected_file expected = {.path = library->path,
                                     .is_program =
                                         !strstr(library->name, ".so") ||
                                         (exe && strcmp(basename(exe), library->name) == 0),
                                     .accept = consider,
                                     .context = &candidacy};
    if (library->path)
        offer_files(&libraries->search, &expected);
    for (size_t i = 0;
         !library->path && i < COUNT_OF(USUAL_FOLDERS) && library->identity != FILE_SAME; i++) {
        expected.path = arena_printf(libraries->arena, "%s/%s", USUAL_FOLDERS[i], library->name);
        offer_files(&libraries->search, &expected);
    }
    if (library->file && libraries->with_lines)
        modules_load_sources(&library->file->modules);
    return library->identity;
}

const char *library_verdict(struct libraries *libraries, const struct library *library) {
    static const char ADVICE[] = "with --sysroot or --lib-path";
    struct arena *arena = libraries->arena;
    const char *name = library->path ?: library->name;
    const char *file = library->found_at;
    switch (library->identity) {
    case FILE_SAME:
        return arena_printf(arena, "%s is the JVM's %s, as %s", file, library->name,
                            library->reason);
    case FILE_UNCHECKED:
        return arena_printf(arena, "%s could not be shown to be the JVM's %s, as %s", file,
                            library->name, library->reason);
    case FILE_DIFFERS:
        return arena_printf(arena, "%s is not the JVM's %s, as %s; give the right one %s", file,
                            library->name, library->reason, ADVICE);
    default:
        return library->reason
                   ? arena_printf(arena, "%s is ambiguous, as %s", name, library->reason)
                   : arena_printf(arena, "%s was not found; give it %s", name, ADVICE);
    }
}

struct location library_locate(struct libraries *libraries, struct library *library,
                               uint64_t offset, enum identity needed) {
    struct location location = {.address =
                                    library->range.begin ? library->range.begin + offset : 0};
    if (library_identify(libraries, library) < needed) {
        location.note = library_verdict(libraries, library);
        return location;
    }
    bool is_return_address = has_return_address(library, offset);
    struct module *module = library->file->module;
    const struct place *place =
        offset < range_size(module->range)
            ? sites_in_module(module, libraries->arena, module->range.begin + offset,
                              is_return_address)
            : NULL;
    if (place) {
        location.kind = LOCATION_NATIVE;
        location.module_path = library->found_at;
        location.sites = place->sites;
        location.site_count = place->count;
        location.is_unchecked = library->identity != FILE_SAME;
    }
    return location;
}

struct location libraries_locate(struct libraries *libraries, uint64_t address,
                                 enum identity needed) {
    struct library *library = library_at(libraries, address);
    return library
               ? library_locate(libraries, library, address - library->range.begin, needed)
               : (struct location){address, .note = "it is in no library that the report lists"};
}
