/* The ops that a configuration can name. */
#pragma once

#include "lib/base/json.h"
#include "lib/pipeline/op.h"

struct op_kind {
    const char *name;
    const char *const *parameters; /* From PARAMETERS. */
    size_t positional;             /* How many of them may be given without their keyword. */
    /* `arguments` is an object from parameter to value, which lasts as long as the pipeline. */
    bool (*build)(struct op_builder *builder, const json_t *arguments, struct error *err);
    bool takes_list;        /* All positional arguments make one array, the first parameter. */
    bool takes_any_keyword; /* Besides its parameters. */
};

#define PARAMETERS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define KEY_PARAMETERS "key", "inkey", "outkey"

MUST_USE const struct op_kind *op_kind_find(const char *name, struct error *err);
