/*
 * The JVM walks native frames by their frame pointers, so it misses callers and often stops early.
 * The top of the stack is therefore unwound anew, and the Java frames fill in the rest.
 */
#include "analysis/hs_err/frames.h"

#include <ctype.h>

#include "analysis/threads/code_origin.h"
#include "native/cfi.h"
#include "unwind/sites.h"

#define MAX_UNWOUND 64
/* How many frames the JVM's walk may have missed where native code was called. */
#define MAX_MISSED 8

struct builder {
    struct libraries *libraries;
    const struct hs_err *report;
    ARENA_LIST(struct frame) frames;
    bool has_gap, out_of_memory;
};

static bool is_c_frame(const struct hs_err_frame *frame) {
    return frame->type == 'C' || frame->type == 'V';
}

static void add_site(struct builder *builder, struct site site, uint64_t pc) {
    struct arena *arena = builder->libraries->arena;
    struct frame frame = {.pc = pc, .site = arena_copy(arena, &site, sizeof site)};
    builder->out_of_memory |= !frame.site || !ARENA_APPEND(arena, &builder->frames, frame);
}

/* The name of the last frame so far, if only its own Java method can have called it. Else NULL. */
static const char *last_jni_function(const struct builder *builder) {
    const struct site *last =
        builder->frames.count ? builder->frames.items[builder->frames.count - 1].site : NULL;
    return last && last->kind == FRAME_NATIVE && starts_with(last->name ?: "", "Java_") ? last->name
                                                                                        : NULL;
}

/* JNI escapes all but letters and digits, so only that much of the method's name is compared. */
static bool skips_native_method(const struct builder *builder, const struct hs_err_frame *caller) {
    const char *function = last_jni_function(builder);
    if (!function || is_c_frame(caller) || caller->type == 'v')
        return false;
    const char *method = strrchr(caller->name, '.') + 1;
    size_t length = 0;
    while (isalnum((unsigned char)method[length]))
        length++;
    for (const char *at = function; (at = strchr(at, '_')); at++)
        if (strncmp(at + 1, method, length) == 0 && !isalnum((unsigned char)at[1 + length]))
            return false;
    return length > 0;
}

static void add_gap(struct builder *builder) {
    builder->has_gap = true;
    add_site(builder,
             (struct site){FRAME_UNKNOWN, .note = "the report may omit frames here", .bci = -1}, 0);
}

/* False unless its file is known to be the right one. */
static bool add_from_file(struct builder *builder, struct library *library, const char *name,
                          uint64_t offset, bool at_return_address, struct site fallback) {
    if (!library)
        return false;
    library->is_mentioned = true;
    if (library_identify(builder->libraries, library) != FILE_SAME)
        return false;
    struct module *module = library->file->module;
    const struct place *place = sites_in_module(module, builder->libraries->arena,
                                                module->range.begin + offset, at_return_address);
    for (size_t i = 0; place && i < place->count; i++) {
        struct site site = place->sites[i];
        site.module = name;
        if (!site.name) { /* a stripped copy */
            site.name = fallback.name;
            site.name_offset = fallback.name_offset;
        }
        add_site(builder, site, library->range.begin ? library->range.begin + offset : 0);
    }
    return place;
}

static void add_native(struct builder *builder, const struct hs_err_frame *frame, bool is_first) {
    struct library *library = library_of_frame(builder->libraries, frame, is_first);
    bool at_return_address = !is_first || !starts_at_pc(builder->report);
    struct site site = {FRAME_NATIVE, .bci = -1, .module = frame->library,
                        .module_offset = frame->library_offset, .name_offset = frame->name_offset};
    /* After a call that does not return, the JVM names the function that follows. */
    site.name = at_return_address && !frame->name_offset ? NULL : frame->name;
    if (site.name && library && library->mapping && library->mapping->deleted)
        site.note = "if the file was replaced, the JVM took this name from the new one";
    uint64_t base = library ? library->range.begin : 0;
    if (!frame->library)
        add_site(builder, (struct site){FRAME_UNKNOWN, .note = "not in any library", .bci = -1},
                 frame->pc);
    else if (!add_from_file(builder, library, frame->library, frame->library_offset,
                            at_return_address, site.note ? (struct site){0} : site))
        add_site(builder, site, base ? base + frame->library_offset : 0);
}

/* It may have gone on into the VM, through JNI. */
static bool has_left_java(const struct builder *builder) {
    for (size_t i = 0; i < builder->frames.count; i++) {
        const struct site *site = builder->frames.items[i].site;
        if (site && site->module && !is_system_library(site->module) &&
            !is_jdk_library(site->module))
            return true;
    }
    return strcmp(builder->report->thread.state ?: "", "_thread_in_native") == 0;
}

static void add_java(struct builder *builder, const struct hs_err_frame *frame) {
    struct arena *arena = builder->libraries->arena;
    const char *dot = strrchr(frame->name, '.');
    char *class_name = arena_copy(arena, frame->name, strlen(frame->name) + 1);
    if (class_name)
        class_name[dot - frame->name] = '\0';
    for (char *at = class_name; at && (at = strchr(at, '.'));)
        *at = '/';
    bool is_native = frame == builder->report->java_frames.items && frame->bci <= 0 &&
                     !frame->compiler && has_left_java(builder);
    struct java_method method = {.is_native = is_native,
                                 .name = frame->name,
                                 .class_name = class_name,
                                 .method_name = dot + 1,
                                 .signature = frame->signature};
    struct site site = {frame->type == 'j' ? FRAME_INTERPRETED : FRAME_COMPILED, frame->name,
                        .method = arena_copy(arena, &method, sizeof method),
                        .bci = is_native ? -1 : frame->bci};
    struct nmethod_info nmethod = {site.method, frame->compiler, .compile_id = frame->compile_id,
                                   .is_osr = frame->is_osr};
    if (site.kind == FRAME_COMPILED)
        site.nmethod = arena_copy(arena, &nmethod, sizeof nmethod);
    builder->out_of_memory |= !class_name;
    add_site(builder, site, frame->pc);
}

static void add_frames(struct builder *builder, hs_err_frames frames, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        const struct hs_err_frame *frame = &frames.items[i];
        if (is_c_frame(frame))
            add_native(builder, frame, i == 0);
        else if (frame->type == 'v')
            add_site(builder, (struct site){FRAME_STUB, frame->name, .bci = -1}, frame->pc);
        else
            add_java(builder, frame);
    }
}

static bool step_up(struct builder *builder, struct registers *registers, bool is_first) {
    const struct hs_err_dump *top = &builder->report->stack_top;
    const struct arch *arch = builder->report->arch;
    struct span stack = {top->address, (void *)top->bytes, top->size, top->size};
    struct library *library = library_at(builder->libraries, registers->pc);
    if (!library && is_first && !starts_at_pc(builder->report))
        return arch->leave_at_entry(span_reader(&stack), registers);
    struct registers caller;
    struct step step = {arch, registers, !is_first, span_reader(&stack), 0};
    if (!library || library_identify(builder->libraries, library) != FILE_SAME ||
        cfi_step(&library->file->modules, &step, &caller) != STEP_CALLER)
        return false;
    *registers = caller;
    return true;
}

/*
 * Adds the callers of the pc, and moves `next` past those that the JVM has listed too. True if they
 * end in generated code.
 */
static bool add_unwound(struct builder *builder, hs_err_frames listed, size_t *next) {
    const struct hs_err *report = builder->report;
    struct registers registers = report->registers;
    for (size_t i = 0; i < MAX_UNWOUND && step_up(builder, &registers, i == 0); i++) {
        registers.pc = unsigned_address(report->arch, registers.pc);
        struct library *library = library_at(builder->libraries, registers.pc);
        if (!library) {
            const struct hs_err_mapping *code = hs_err_mapping_at(report, registers.pc);
            return code && code->executable;
        }
        uint64_t offset = registers.pc - library->range.begin, callee;
        if (*next < listed.count && listed.items[*next].library_offset == offset) {
            add_native(builder, &listed.items[*next], *next == 0);
            ++*next;
            continue;
        }
        /* A stack that was overrun has anything in the place of a return address. */
        if (library_identify(builder->libraries, library) == FILE_SAME &&
            !report->arch->follows_call(target_reader(&library->file->target), registers.pc,
                                        &callee))
            return false;
        if (!add_from_file(builder, library, library->name, offset, true, (struct site){0}))
            add_site(builder,
                     (struct site){FRAME_NATIVE, .bci = -1, .module = library->name,
                                   .module_offset = offset},
                     registers.pc);
    }
    return false;
}

static bool is_same_frame(const struct hs_err_frame *one, const struct hs_err_frame *other) {
    return one->type == other->type && one->bci == other->bci &&
           strcmp(one->name ?: "", other->name ?: "") == 0;
}

/* Where `java` has the frame of `mixed` at `index`, from `next` on. Its count if it has not. */
static size_t place_in_java(hs_err_frames mixed, size_t index, hs_err_frames java, size_t next) {
    size_t reach = !index || is_c_frame(&mixed.items[index - 1]) ? MAX_MISSED : 1;
    for (size_t i = next; i < MIN(next + reach, java.count); i++)
        if (is_same_frame(&mixed.items[index], &java.items[i]))
            return i;
    return java.count;
}

static bool accounts_agree(hs_err_frames mixed, hs_err_frames java) {
    for (size_t i = 0, next = 0; i < mixed.count && next < java.count; i++)
        if (!is_c_frame(&mixed.items[i]) &&
            (next = place_in_java(mixed, i, java, next) + 1) > java.count)
            return false;
    return true;
}

static bool has_root(const struct builder *builder) {
    static const char *const ROOTS[] = {"thread_native_entry", "java_start", "ThreadJavaMain",
                                        "start_thread"};
    for (size_t i = 0; builder->frames.items && i < builder->frames.count; i++)
        for (size_t j = 0; j < COUNT_OF(ROOTS); j++)
            if (starts_with(builder->frames.items[i].site->name ?: "", ROOTS[j]))
                return true;
    return false;
}

static void merge(struct builder *builder, hs_err_frames mixed, hs_err_frames java) {
    const struct hs_err *report = builder->report;
    size_t done = 0, native_end = 0;
    while (native_end < mixed.count && is_c_frame(&mixed.items[native_end]))
        native_end++;
    bool is_wild = report->signal.has_code && report->signal.address == report->pc && report->pc;
    if (is_wild && (!mixed.count || mixed.items->pc != report->pc))
        add_native(builder, &(struct hs_err_frame){'C', .pc = report->pc}, true);
    else
        add_frames(builder, mixed, 0, done = MIN(native_end, 1));
    bool is_joined = builder->frames.count && report->signal.has_code && report->arch &&
                     add_unwound(builder, mixed, &done);
    if (!is_joined)
        add_frames(builder, mixed, done, native_end);

    /* If the two accounts disagree, the one from the anchor is the surer. */
    size_t end = accounts_agree(mixed, java) ? mixed.count : native_end, next = 0;
    for (size_t i = native_end; i < end; i++) {
        if (is_c_frame(&mixed.items[i]) || next == java.count) {
            if (skips_native_method(builder, &mixed.items[i]))
                add_gap(builder);
            add_frames(builder, mixed, i, i + 1);
        } else {
            size_t place = place_in_java(mixed, i, java, next);
            if (place > next && !is_joined && !last_jni_function(builder))
                add_gap(builder);
            add_frames(builder, java, next, place + 1);
            next = place + 1;
        }
        is_joined = !is_c_frame(&mixed.items[i]);
    }
    if (next < java.count && builder->frames.count && !is_joined && !last_jni_function(builder))
        add_gap(builder);
    add_frames(builder, java, next, java.count);
}

bool list_reported_frames(struct libraries *libraries, struct thread_stack *thread) {
    const struct hs_err *report = libraries->report;
    struct builder builder = {libraries, .report = report};
    merge(&builder, report->native_frames.count ? report->native_frames : report->problematic_frame,
          report->java_frames);
    static const struct frame NONE;
    thread->frames = builder.frames.items ?: &NONE;
    thread->frame_count = builder.frames.count;
    bool is_rooted = has_root(&builder);
    thread->complete = is_rooted && !builder.has_gap;
    thread->stop_reason = thread->complete       ? STOP_ROOT
                          : is_rooted            ? STOP_GAP
                          : report->omits_frames ? STOP_LIMIT
                                                 : STOP_UNREADABLE;
    thread->stop_detail = thread->complete          ? NULL
                          : is_rooted               ? "the JVM's walk has missed frames"
                          : !report->has_all_frames ? "the text ends before the stack does"
                                                    : "the JVM listed no more frames";
    return !builder.out_of_memory;
}
