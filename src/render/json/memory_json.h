/* Words of memory, registers, symbols and the hits of a search. */
#pragma once

#include "base/writer.h"

void render_words_json(struct writer *out, const void *result);    /* struct memory_words */
void render_contexts_json(struct writer *out, const void *result); /* struct thread_contexts */
void render_hits_json(struct writer *out, const void *result);     /* struct search */
void render_symbol_json(struct writer *out, const void *result);   /* struct symbol_address */
