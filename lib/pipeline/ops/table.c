#include "lib/pipeline/ops/table.h"

#define OPS(X)                                                                                                         \
    X(ADD_TOKEN_OP)                                                                                                    \
    X(CONCAT_OP)                                                                                                       \
    X(COND_OP)                                                                                                         \
    X(COPY_OP)                                                                                                         \
    X(DROP_OP)                                                                                                         \
    X(EQUAL_OP)                                                                                                        \
    X(GETIDX_OP)                                                                                                       \
    X(KEEP_OP)                                                                                                         \
    X(LONGER_THAN_OP)                                                                                                  \
    X(LOOKUP_OP)                                                                                                       \
    X(LOWER_OP)                                                                                                        \
    X(MAJORITY_OP)                                                                                                     \
    X(MASKED_CONCAT_OP)                                                                                                \
    X(MENTIONS_OP)                                                                                                     \
    X(NGRAMS_OP)                                                                                                       \
    X(SETDEFAULT_OP)                                                                                                   \
    X(SPLIT_OP)                                                                                                        \
    X(STANDARDIZE_OP)                                                                                                  \
    X(STRFMT_OP)                                                                                                       \
    X(STRJOIN_OP)                                                                                                      \
    X(TO_INT_OP)                                                                                                       \
    X(TOK_OP)                                                                                                          \
    X(TOLEN_OP)                                                                                                        \
    X(TRANSLATE_OP)                                                                                                    \
    X(TRUNCATE_OP)

#define DECLARATION(kind) extern const struct op_kind kind;
OPS(DECLARATION)

#define ROW(kind) &(kind),
static const struct op_kind *const KINDS[] = {OPS(ROW)};

static const char *const RANDOM_OPS[] = {"choice", "choice_no_replacement", NULL};

const struct op_kind *op_kind_find(const char *name, struct error *err) {
    const char *names[COUNT_OF(KINDS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (strcmp(KINDS[i]->name, name) == 0)
            return KINDS[i];
        names[i] = KINDS[i]->name;
    }
    if (name_index(span_of(name), RANDOM_OPS) >= 0)
        error_set(err, ERROR_UNSUPPORTED,
                  "%s picks at random, and a pipeline always gives the same result; use getidx or majority", name);
    else
        error_set_unknown(err, "op", span_of(name), names);
    return NULL;
}
