/* Classes, methods and constant pools, as jhsdb's print shows them. */
#pragma once

#include "base/writer.h"
#include "hotspot/classes/class_details.h"

void write_class_title(struct writer *out, const struct class_title *class);

/* `generic` is its generic signature, or NULL. */
void write_method_title(struct writer *out, const struct java_method *method, const char *generic);

void render_classes_text(struct writer *out, const void *result);  /* struct loaded_classes */
void render_metadata_text(struct writer *out, const void *result); /* struct class_metadata */

/* The same as render_metadata_text, for one of many. */
void render_listed_method_text(struct writer *out, const void *part);
