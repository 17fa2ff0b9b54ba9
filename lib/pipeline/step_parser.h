/* Reads big_vision's pipeline strings: `name(positional, keyword=value)|name|...`, whose values are Python literals. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/vector.h"

struct step_argument {
    const char *keyword; /* NULL for a positional one. */
    json_t *value;       /* A tuple is an array. */
    size_t column;
};

/* Columns count characters, from 1. */
struct step {
    const char *name;
    const char *text; /* All of it, as written. */
    size_t column;
    VECTOR(struct step_argument) arguments;
};

typedef VECTOR(struct step) step_list;

/* Appends the steps of `text`, which is valid UTF-8. Call it inside a JSON scope on `arena`. */
MUST_USE bool steps_parse(struct span text, step_list *steps, struct arena *arena, struct error *err);
