#include "lib/pipeline/fit.h"
#include "lib/pipeline/ops/arguments.h"

static bool build_truncate(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct fit *fit = op_config(builder, sizeof *fit, err);
    struct op_keys keys;
    struct op_column column;
    return fit && json_require(arguments, "max_seq_len", err) && op_size(arguments, "max_seq_len", &fit->length, err) &&
           op_keys(arguments, &keys, err) &&
           op_read_as(builder, keys.in, TAKES_ANY_ELEMENT | TAKES_SEQUENCE | TAKES_WIDE, &column, err) &&
           op_write(builder, keys.out, column, err) && op_define(builder, (struct op){run_fit, fit, OP_SHARES_TEXT});
}

const struct op_kind TRUNCATE_OP = {"truncate", PARAMETERS("max_seq_len", KEY_PARAMETERS), 1, build_truncate};
