/* What the prompt needs to complete an expression. */
#pragma once

#include "analysis/values/class_choice.h"
#include "commands/framework/shell.h"

/* Visits the fields that can follow `text`, in a brief stop. It is silent if it has no value. */
void visit_fields_after(struct shell *shell, const char *text, field_visitor *visit, void *context);
