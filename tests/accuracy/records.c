#include "records.h"

#include <inttypes.h>

#include "hotspot/layout/known_names.h"
#include "render/names.h"

#define FRAMES_SHOWN 12

static void print_kind(const struct frame *frame) {
    const struct site *site = frame->site;
    const char *detail = site->kind == FRAME_STUB ? site->name
                         : site->nmethod          ? site->nmethod->compiler ?: "wrapper"
                                                  : site->module;
    printf("%s%s%s", frame_kind_name(site->nmethod ? FRAME_COMPILED : site->kind),
           detail ? " " : "", detail ?: "");
}

static void print_frames(const struct thread_stack *thread, size_t first) {
    printf("\t%s:", thread->name);
    for (size_t i = first; i < MIN(thread->frame_count, first + FRAMES_SHOWN); i++) {
        const struct frame *frame = &thread->frames[i];
        printf("|0x%" PRIx64 " ", frame->pc);
        print_kind(frame);
        printf(" %s@%d%s", frame->site->name ?: frame->site->note ?: "", frame->site->bci,
               frame->guessed ? " guessed" : "");
    }
}

/* The last frame that was found before the stack ended or had a gap. */
static size_t breaking_point(const struct thread_stack *thread) {
    size_t at = 0;
    while (at + 1 < thread->frame_count && thread->frames[at + 1].site->kind != FRAME_UNKNOWN)
        at++;
    return at;
}

static void report_broken(unsigned stop, const struct thread_stack *thread) {
    size_t at = breaking_point(thread);
    printf("broken\t%u\t", stop);
    if (thread->frame_count)
        print_kind(&thread->frames[0]);
    if (at) {
        printf(", above ");
        print_kind(&thread->frames[at]);
    }
    printf("\t%s", thread->stop_detail);
    print_frames(thread, at - MIN(at, FRAMES_SHOWN / 2));
    printf("\n");
}

static uint64_t mix(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    return hash;
}

static void report_call(struct address_map *seen, const struct thread_stack *thread,
                        size_t callee_at, size_t caller_at) {
    const struct site *site = thread->frames[caller_at].site;
    const struct java_method *caller = site->method,
                             *callee = thread->frames[callee_at].site->method;
    uint64_t key =
        mix(mix(mix(mix((uint64_t)site->bci, caller->name), caller->signature), callee->name),
            callee->signature);
    if (address_map_get(seen, key))
        return;
    address_map_put(seen, key, seen);
    printf("call\t%s\t%s\t%s\t%d\t%s\t%s\t%s", caller->class_name, caller->method_name,
           caller->signature, site->bci, callee->class_name, callee->method_name,
           callee->signature);
    print_frames(thread, callee_at - MIN(callee_at, FRAMES_SHOWN / 2));
    printf("\n");
}

/* A call that passes through native code is the VM's, and is in no bytecode. */
static void report_calls(struct address_map *seen, const struct thread_stack *thread) {
    size_t callee = SIZE_MAX;
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->frames[i].site;
        if (site->method && callee != SIZE_MAX)
            report_call(seen, thread, callee, i);
        if (site->kind != FRAME_STUB)
            callee = site->method ? i : SIZE_MAX;
    }
}

/* testapps.WorkLevels keeps the true count in the thread's name. */
static void report_levels(const struct thread_stack *thread) {
    const char *name = thread->virtual_frame_count ? thread->java->mounted->name : NULL;
    if (!thread->complete || !name || !starts_with(name, "levels-"))
        return;
    unsigned count = 0;
    const char *position = "running";
    for (const struct frame *frame = thread->frames;
         frame < thread->frames + thread->virtual_frame_count; frame++) {
        const struct site *site = frame->site;
        if (site->method)
            count += strstr(site->method->method_name, "Level") != NULL;
        if (site->method && strcmp(site->method->method_name, "doYield") == 0)
            position = "freezing";
        if (site->kind == FRAME_STUB && site->name && strcasestr(site->name, "cont") &&
            is_thawing_stub(site->name))
            position = is_return_barrier(site->name) ? "returning" : "thawing";
    }
    printf("levels\t%s\t%s\t%u", position, strchr(name, '-') + 1, count);
    print_frames(thread, 0);
    printf("\n");
}

static bool same_text(const char *left, const char *right) {
    return strcmp(left ?: "", right ?: "") == 0;
}

static bool same_frame(const struct frame *left, const struct frame *right) {
    return left->pc == right->pc && left->site->kind == right->site->kind &&
           left->site->bci == right->site->bci && left->site->line == right->site->line &&
           same_text(left->site->name, right->site->name);
}

void report_differences(unsigned stop, const struct dump *dump, const struct dump *held) {
    printf("compared\t%u\n", stop);
    if (dump->thread_count != held->thread_count)
        printf("differs\t%u\t%zu threads\t%zu threads\n", stop, dump->thread_count,
               held->thread_count);
    for (size_t i = 0; i < MIN(dump->thread_count, held->thread_count); i++) {
        const struct thread_stack *ours = &dump->threads[i], *theirs = &held->threads[i];
        size_t at = 0;
        while (at < MIN(ours->frame_count, theirs->frame_count) &&
               same_frame(&ours->frames[at], &theirs->frames[at]))
            at++;
        if (at == MAX(ours->frame_count, theirs->frame_count) &&
            (!ours->java || same_text(ours->java->name, theirs->java->name)))
            continue;
        printf("differs\t%u", stop);
        print_frames(ours, at - MIN(at, 2));
        print_frames(theirs, at - MIN(at, 2));
        printf("\n");
    }
}

void report(unsigned stop, const struct dump *dump, struct address_map *seen) {
    for (const struct thread_stack *thread = dump->threads;
         thread < dump->threads + dump->thread_count; thread++) {
        if (same_text(thread->name, "worker") && thread->frame_count) {
            printf("top\t");
            print_kind(thread->frames);
            printf("\n");
        }
        if (!thread->complete)
            report_broken(stop, thread);
        report_calls(seen, thread);
        report_levels(thread);
    }
}
