/* Classes, their methods and their constant pools. */
#pragma once

#include "base/writer.h"

void render_classes_json(struct writer *out, const void *result);   /* struct loaded_classes */
void render_metadata_json(struct writer *out, const void *result);  /* struct class_metadata */
void render_method_data_json(struct writer *out, const void *part); /* struct method_data */
