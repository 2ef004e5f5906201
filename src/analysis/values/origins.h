/* Where an evaluation begins. */
#pragma once

#include "analysis/values/evaluation.h"

/* `taken` gets the number of the expression's steps that this has used. */
bool reach_origin(const struct evaluation_scope *scope, const struct expression *expression,
                  struct reached *reached, size_t *taken, struct error *error);

/* A frame's variable, or a member of an object that was never allocated. */
bool reach_variable(const struct variable_value *variable, struct reached *reached,
                    struct error *error);
