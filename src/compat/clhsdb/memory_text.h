/* Words of memory, registers, symbols and the hits of a search, as clhsdb shows them. */
#pragma once

#include "base/writer.h"

#define EXAMINE_WORDS_PER_LINE 3

void render_examine_text(struct writer *out, const void *result);  /* struct memory_words */
void render_mem_text(struct writer *out, const void *result);      /* struct memory_words */
void render_contexts_text(struct writer *out, const void *result); /* struct thread_contexts */
void render_hits_text(struct writer *out, const void *result);     /* struct search */

/* A struct symbol_address, whose address is 0 if there is no such symbol. */
void render_symbol_text(struct writer *out, const void *result);
