/* The contents of Java objects, and of the VM's structures. */
#pragma once

#include "base/writer.h"

void render_inspected_json(struct writer *out, const void *result); /* struct inspected */
void render_structure_json(struct writer *out, const void *result); /* struct vm_structure */
void render_vm_symbol_json(struct writer *out, const void *result); /* struct vm_symbol */
