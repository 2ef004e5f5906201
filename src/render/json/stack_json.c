#include "render/json/stack_json.h"

#include "render/frame_cache.h"
#include "render/json/diagnosis_json.h"
#include "render/json/io_json.h"
#include "render/json/value_json.h"
#include "render/names.h"

/* Each of thousands of waiters could otherwise list thousands of readers. */
#define MOST_HOLDERS 10

void json_compilation_members(yajl_gen json, const struct nmethod_info *nmethod) {
    json_string(json, "compiler", nmethod->compiler);
    json_positive(json, "tier", nmethod->tier);
    json_positive(json, "compile_id", nmethod->compile_id);
    json_flag(json, "osr", nmethod->is_osr);
}

void json_site_members(yajl_gen json, const struct site *site) {
    json_string(json, "name", site->name);
    json_string(json, "module", site->module);
    json_string(json, "file", site->file);
    json_positive(json, "line", site->line);
    if (is_java_site(site) && site->bci >= 0)
        json_number(json, "bci", site->bci);
    if (site->method) {
        json_string(json, "signature", site->method->signature);
        json_flag(json, "native_method", site->method->is_native);
    }
    if (site->kind == FRAME_NATIVE && site->name && !site->inlined && !site->offsets_differ)
        json_offset(json, "offset", site->name_offset);
    if (site->module && !site->offsets_differ)
        json_offset(json, "module_offset", site->module_offset);
    json_flag(json, "inlined", site->inlined);
    json_string(json, "note", site->note);
}

/* jhsdb's commands show less or more than `stack`. */
struct stack_style {
    struct frame_cache cache;
    bool is_java_only, has_methods;
};

static void put_frame_members(yajl_gen json, const struct frame *frame, bool with_method) {
    json_string(json, "kind", frame_kind_name(frame->site->kind));
    json_pointer(json, "pc", frame->pc);
    json_site_members(json, frame->site);
    if (with_method && frame->site->method)
        json_address(json, "method", frame->site->method->address);
    if (frame->site->nmethod)
        json_compilation_members(json, frame->site->nmethod);
    json_flag(json, "guessed", frame->guessed);
    json_flag(json, "approximate", frame->approximate);
    json_flag(json, "deoptimized", frame->deoptimized);
}

static void write_frame_json(struct writer *out, const struct frame *frame, bool with_method) {
    AUTO_JSON yajl_gen json = json_create(out);
    if (!json)
        return;
    JSON_OBJECT (json, NULL) {
        put_frame_members(json, frame, with_method);
    }
}

static void render_frame(struct writer *out, const struct frame *frame) {
    write_frame_json(out, frame, false);
}

static void render_frame_with_method(struct writer *out, const struct frame *frame) {
    write_frame_json(out, frame, true);
}

void json_thread_members(yajl_gen json, const struct thread_stack *thread) {
    const struct java_thread *java = thread->java;
    json_string(json, "name", thread->name);
    json_positive(json, "nid", thread->nid);
    json_positive(json, "ns_nid", thread->namespace_nid);
    json_positive(json, "cpu_us", (int64_t)(thread->cpu_ns / 1000));
    if (!thread->is_of_unknown_kind)
        json_bool(json, "java", java != NULL);
    json_bool(json, "virtual", java && java->is_virtual);
    if (!java)
        return;
    json_pointer(json, "tid", java->address);
    json_positive(json, "java_id", java->java_id);
    if (java->priority) {
        json_number(json, "priority", java->priority);
        json_bool(json, "daemon", java->daemon);
    }
    json_string(json, "state", java_state_name(java->state));
    json_string(json, "state_detail", state_detail_name(java->state_detail));
    json_string(json, "vm_state", vm_state_name(java->vm_state));
    json_flag(json, "awaits_carrier", java->awaits_carrier);
    json_io_wait(json, thread->io);
    if (java->mounted)
        json_positive(json, "carries_java_id", java->mounted->java_id);
}

static void put_members(yajl_gen json, const struct thread_group *group) {
    json_number(json, "count", (int64_t)group->count);
    JSON_ARRAY (json, "members") {
        for (size_t i = 0; i < group->count; i++)
            JSON_OBJECT (json, NULL)
                json_thread_members(json, group->members[i]);
    }
}

/* Those of one frame, from its first. Returns the index of the next. */
static size_t put_locks(yajl_gen json, const struct thread_group *group, size_t lock) {
    const struct thread_stack *thread = group->shared;
    JSON_ARRAY (json, "locks") {
        for (size_t frame = thread->locks[lock].frame;
             lock < thread->lock_count && thread->locks[lock].frame == frame; lock++) {
            struct shared_lock shared = group_lock(group, lock);
            JSON_OBJECT (json, NULL) {
                if (shared.states_differ)
                    json_lock_object_members(json, &shared.lock);
                else
                    json_lock_members(json, &shared.lock, shared.waiter);
            }
        }
    }
    return lock;
}

static void put_holders(yajl_gen json, const struct resource *resource) {
    json_string(json, "relation", resource->relation ?: "held by");
    json_unsigned(json, "holder_count", resource->holders.count);
    JSON_ARRAY (json, "holders") {
        for (size_t i = 0; i < MIN(resource->holders.count, MOST_HOLDERS); i++) {
            const struct thread_stack *holder = resource->holders.items[i];
            JSON_OBJECT (json, NULL) {
                json_string(json, "name", acting_name(holder));
                json_positive(json, "nid", holder->nid);
                json_positive(json, "java_id", holder->java ? acting_thread(holder)->java_id : 0);
            }
        }
    }
}

static void put_wait(yajl_gen json, const struct thread_group *group) {
    struct resource resource;
    if (!group_resource(group, &resource))
        return;
    JSON_OBJECT (json, "waits_for") {
        json_string(json, "name", resource.name);
        json_string(json, "doing", resource.doing);
        json_string(json, "state", resource.state);
        json_pointer(json, "address", resource.object);
        if (resource.holders.count)
            put_holders(json, &resource);
        json_flag(json, "holders_unknown", resource.has_unknown_holders);
    }
}

static void put_stack(yajl_gen json, struct writer *out, struct stack_style *style,
                      const struct thread_group *group, size_t frame_count) {
    const struct thread_stack *thread = group->shared;
    put_wait(json, group);
    json_bool(json, "complete", thread->complete);
    json_string(json, "stop_reason", stop_reason_name(thread->stop_reason));
    json_string(json, "stop_detail", group_stop_detail(group));
    JSON_ARRAY (json, "frames") {
        for (size_t i = 0, lock = 0; i < frame_count; i++) {
            bool has_locks = lock < thread->lock_count && thread->locks[lock].frame == i;
            bool has_locals = thread->locals && thread->frames[i].site->method;
            const struct site *site = thread->frames[i].site;
            if (style->is_java_only && !has_locks && !is_java_site(site) &&
                site->kind != FRAME_UNKNOWN)
                continue;
            if (!has_locks && !has_locals) {
                json_start_rendered_item(json);
                write_frame(out, &style->cache, &thread->frames[i]);
                continue;
            }
            JSON_OBJECT (json, NULL) {
                put_frame_members(json, &thread->frames[i], style->has_methods);
                if (has_locks)
                    lock = put_locks(json, group, lock);
                if (has_locals)
                    json_locals_members(json, &thread->locals[i]);
            }
        }
    }
}

/* A mounted thread has an entry of its own, after its carrier's. */
static void put_mounted(yajl_gen json, struct writer *out, struct stack_style *style,
                        const struct thread_group *group, bool merged) {
    const struct thread_stack *carrier = group->members[0];
    struct thread_stack mounted = *carrier;
    mounted.java = carrier->java->mounted;
    mounted.name = mounted.java->name;
    mounted.cpu_ns = 0;
    JSON_OBJECT (json, NULL) {
        json_thread_members(json, &mounted);
        json_string(json, "carrier", carrier->name);
        json_string(json, "pinned", carrier->pinned);
        if (merged)
            put_members(json, &(struct thread_group){(const struct thread_stack *[]){&mounted}, 1,
                                                     &mounted});
        put_stack(json, out, style, group, carrier->virtual_frame_count);
    }
}

static void put_crash(yajl_gen json, const struct crash *crash) {
    JSON_OBJECT (json, "crash") {
        const struct signal_info *signal = &crash->signal;
        json_string(json, "signal", fatal_signal_name(signal->number));
        json_string(json, "code", signal_code_name(signal));
        if (signal_has_address(signal))
            json_address(json, "address", signal->address);
        if (crash->is_from_outside && signal->has_sender) {
            json_positive(json, "sender_pid", signal->sender_pid);
            json_unsigned(json, "sender_uid", signal->sender_uid);
        }
        json_pointer(json, "pc", crash->registers.pc);
        json_positive(json, "nid", crash->thread->nid);
        json_string(json, "thread", crash->thread->name);
    }
}

void json_jvm_members(yajl_gen json, const struct jvm_summary *jvm) {
    json_positive(json, "pid", jvm->pid);
    JSON_OBJECT (json, "jvm") {
        json_string(json, "version", jvm->version);
        json_string(json, "arch", jvm->arch);
    }
}

static void put_synchronizers(yajl_gen json, const struct synchronizers *locks) {
    JSON_ARRAY (json, "synchronizers") {
        for (size_t i = 0; i < locks->owned.count; i++) {
            JSON_OBJECT (json, NULL) {
                json_address(json, "address", locks->owned.items[i].address);
                json_string(json, "class", locks->owned.items[i].class_name);
                json_positive(json, "owner_java_id", (int64_t)locks->owned.items[i].owner);
            }
        }
    }
    json_flag(json, "synchronizers_incomplete", !locks->is_whole);
}

static void put_mutexes(yajl_gen json, const struct thread_report *report) {
    JSON_ARRAY (json, "vm_mutexes")
        for (size_t i = 0; i < report->mutexes.count; i++) {
            const struct owned_mutex *mutex = &report->mutexes.items[i];
            const struct thread_stack *owner = owner_of_mutex(report->dump, mutex);
            JSON_OBJECT (json, NULL) {
                json_string(json, "name", mutex->name);
                json_address(json, "address", mutex->address);
                json_string(json, "owner", owner ? owner->name : NULL);
                json_positive(json, "owner_nid", owner ? owner->nid : 0);
            }
        }
}

/* `report` is NULL for `stack`. */
static void write_dump(struct writer *out, const struct thread_groups *groups,
                       const struct thread_report *report) {
    const struct dump *dump = groups->dump;
    struct stack_style style = {{.render = report ? render_frame_with_method : render_frame},
                                report && !report->is_mixed,
                                report};
    JSON_RECORD (json, out) {
        json_jvm_members(json, dump->jvm);
        if (!report && dump->time.tv_sec) {
            JSON_WRITTEN(json, "time", write_dump_time, dump);
            json_flag(json, "time_of_file", dump->is_time_of_file);
        }
        json_flag(json, "from_hs_err", dump->is_of_hs_err);
        json_positive(json, "hidden_idle", (int64_t)dump->hidden_idle);
        json_positive(json, "hidden_without_java", (int64_t)dump->hidden_without_java);
        if (dump->has_pause)
            json_number(json, "pause_us", (int64_t)dump->pause_us);
        if (dump->crash)
            put_crash(json, dump->crash);
        JSON_ARRAY (json, "threads") {
            for (size_t i = 0; i < groups->count; i++) {
                const struct thread_group *group = &groups->items[i];
                if (style.is_java_only && !group->members[0]->java)
                    continue;
                JSON_OBJECT (json, NULL) {
                    struct thread_stack first = *group->members[0];
                    first.cpu_ns = group->count == 1 ? first.cpu_ns : 0;
                    json_thread_members(json, &first);
                    if (groups->merged)
                        put_members(json, group);
                    put_stack(json, out, &style, group, group->shared->frame_count);
                }
                if (group->members[0]->virtual_frame_count)
                    put_mounted(json, out, &style, group, groups->merged);
            }
        }
        if (dump->diagnosis)
            json_diagnosis_members(json, dump->diagnosis);
        if (report && report->locks)
            put_synchronizers(json, report->locks);
        if (report && report->mutexes.count)
            put_mutexes(json, report);
    }
    frame_cache_deinit(&style.cache);
}

void write_stack_json(struct writer *out, const struct thread_groups *groups) {
    write_dump(out, groups, NULL);
}

void render_thread_stacks_json(struct writer *out, const void *result) {
    const struct thread_report *report = result;
    struct arena arena = {0};
    struct thread_groups groups;
    if (group_threads(report->dump, false, &arena, &groups))
        write_dump(out, &groups, report);
    else
        out->out_of_memory = true;
    arena_clear(&arena);
}

void render_java_threads_json(struct writer *out, const void *result) {
    const struct dump *dump = ((const struct thread_report *)result)->dump;
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct java_thread *java = dump->threads[i].java;
        if (!java)
            continue;
        JSON_RECORD (json, out) {
            json_thread_members(json, &dump->threads[i]);
            json_range(json, "stack", java->stack);
            json_range(json, "java_frames", stack_used_by_java(&dump->threads[i]));
            json_pointer(json, "last_java_sp", java->last_java_sp);
            json_pointer(json, "last_java_fp", java->last_java_fp);
            json_pointer(json, "last_java_pc", java->last_java_pc);
        }
    }
}

void render_frame_json(struct writer *out, const void *result) {
    const struct thread_frame *shown = result;
    const struct thread_stack *thread = shown->thread;
    const struct frame *frame = &thread->frames[shown->depth];
    JSON_RECORD (json, out) {
        JSON_OBJECT (json, "thread")
            json_thread_members(json, thread);
        json_unsigned(json, "number", shown->depth);
        put_frame_members(json, frame, true);
        if (thread->locals && frame->site->method)
            json_locals_members(json, &thread->locals[shown->depth]);
    }
}
