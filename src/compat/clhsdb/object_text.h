/* Java objects and the VM's structures, as jhsdb's inspect and printas show them. */
#pragma once

#include "base/writer.h"
#include "hotspot/descriptions.h"

void render_inspected_text(struct writer *out, const void *result); /* struct inspected */
void render_structure_text(struct writer *out, const void *result); /* struct vm_structure */
void render_vm_symbol_text(struct writer *out, const void *result); /* struct vm_symbol */

/* As jhsdb's inspect spells it, with a String in full. */
void write_jhsdb_value(struct writer *out, const struct java_value *value);
