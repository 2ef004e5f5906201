/* `stack --format json`, as docs/json.md describes it. */
#pragma once

#include "render/json/json.h"
#include "render/thread_groups.h"
#include "render/thread_report.h"

void write_stack_json(struct writer *out, const struct thread_groups *groups);

/* A struct thread_report: as one dump with its stacks, or as a line for each Java thread. */
void render_thread_stacks_json(struct writer *out, const void *result);
void render_java_threads_json(struct writer *out, const void *result);
void render_frame_json(struct writer *out, const void *result); /* struct thread_frame */

/* Members of an open object, which `findpc` spells in the same way. */
void json_jvm_members(yajl_gen json, const struct jvm_summary *jvm);
void json_site_members(yajl_gen json, const struct site *site);
void json_thread_members(yajl_gen json, const struct thread_stack *thread);
void json_compilation_members(yajl_gen json, const struct nmethod_info *nmethod);
