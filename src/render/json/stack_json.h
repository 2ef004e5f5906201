/* `stack --format json`, as docs/json.md describes it. */
#pragma once

#include "render/json/json.h"
#include "render/thread_groups.h"

void write_stack_json(struct writer *out, const struct thread_groups *groups);

/* Members of an open object, which `findpc` spells in the same way. */
void json_site_members(yajl_gen json, const struct site *site);
void json_thread_members(yajl_gen json, const struct thread_stack *thread);
void json_compilation_members(yajl_gen json, const struct nmethod_info *nmethod);
