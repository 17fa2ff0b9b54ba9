/* The ops that only name columns. They leave nothing to run. */
#include "lib/pipeline/graph.h"
#include "lib/pipeline/ops/arguments.h"

static bool build_copy(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct op_keys keys;
    size_t value;
    return op_required_key(arguments, "inkey", &keys.in, err) && op_required_key(arguments, "outkey", &keys.out, err) &&
           builder_find(builder->builder, keys.in, &value, err) && builder_bind(builder->builder, keys.out, value, err);
}

static bool filter_keys(key_list *keys, const json_t *arguments, bool keep_listed, struct error *err) {
    const json_t *listed = json_object_get(arguments, "keys");
    size_t kept = 0;
    if (!json_expect(listed, JSON_ARRAY, err))
        return false;
    for (size_t i = 0; i < keys->count; i++) {
        bool is_listed = false;
        for (size_t j = 0; j < json_array_size(listed); j++) {
            const char *key;
            if (!op_listed_key(listed, j, &key, err))
                return false;
            is_listed |= strcmp(key, keys->data[i].key) == 0;
        }
        if (is_listed == keep_listed)
            keys->data[kept++] = keys->data[i];
    }
    keys->count = kept;
    return true;
}

static bool build_keep(struct op_builder *builder, const json_t *arguments, struct error *err) {
    return filter_keys(&builder->builder->keys, arguments, true, err);
}

static bool build_drop(struct op_builder *builder, const json_t *arguments, struct error *err) {
    return filter_keys(&builder->builder->keys, arguments, false, err);
}

const struct op_kind COPY_OP = {"copy", PARAMETERS("inkey", "outkey"), 2, build_copy};
const struct op_kind KEEP_OP = {"keep", PARAMETERS("keys"), 0, build_keep, .takes_list = true};
const struct op_kind DROP_OP = {"drop", PARAMETERS("keys"), 0, build_drop, .takes_list = true};
