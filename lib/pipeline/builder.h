/* Adds steps to a pipeline that is being built. */
#pragma once

#include "lib/pipeline/op.h"

struct builder;

typedef bool op_build_function(struct op_builder *builder, const void *argument, struct error *err);

/* Appends a step that no text describes: `build` calls the functions of op.h. `text` names it in the plan. */
MUST_USE bool builder_add_op(struct builder *builder, const char *text, op_build_function *build, const void *argument,
                             struct error *err);

/* Lets requests ask for the column now under `key`. */
MUST_USE bool builder_offer_output(struct builder *builder, const char *key, struct error *err);

/* Appends to the default outputs, which the configuration's `outputs` replaces. */
MUST_USE bool builder_default_output(struct builder *builder, const char *name, struct error *err);
