/* Tags the leftmost longest names. Each token starts one walk of a trie, which the longest name bounds. */
#include "lib/base/utf8.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"
#include "lib/vocab/vocabulary.h"

enum { ROOT = 0, NOWHERE = -1 };

struct mentions {
    struct string_table edges; /* From a node and a character to the next node. */
    VECTOR(int32_t) classes;   /* Of the name that ends at each node, or NOWHERE. */
    struct span separator;     /* What lies between the tokens of a name. */
};

/* Short enough for the table to copy. */
struct edge {
    int32_t node;
    uint32_t character;
};

static int32_t walk(const struct mentions *mentions, int32_t node, struct span text) {
    for (size_t at = 0; node != NOWHERE && at < text.size;) {
        struct edge edge = {node, utf8_next(text.data, &at)};
        node = string_table_find(&mentions->edges, (struct span){(const char *)&edge, sizeof edge});
    }
    return node;
}

/* How many tokens the longest name at the start has. */
static size_t longest_name(const struct mentions *mentions, const struct span *tokens, size_t count, int32_t *class) {
    size_t longest = 0;
    int32_t node = ROOT;
    for (size_t i = 0; i < count && tokens[i].size && (node = walk(mentions, node, tokens[i])) != NOWHERE; i++) {
        if (mentions->classes.data[node] != NOWHERE) {
            longest = i + 1;
            *class = mentions->classes.data[node];
        }
        node = walk(mentions, node, mentions->separator);
    }
    return longest;
}

static bool run_mentions(const struct op_call *call, struct error *err) {
    const struct column *input = call->inputs[0];
    if (!rows_allocate_like(call, input, call->outputs[0], err))
        return false;
    int32_t *tags = call->outputs[0]->int32s;
    for (size_t row = 0, at = 0; row < call->rows; row++) {
        while (at < input->offsets[row + 1]) {
            int32_t class = NOWHERE;
            size_t length = longest_name(call->config, input->strings + at, input->offsets[row + 1] - at, &class);
            tags[at++] = length ? 2 * class + 1 : 0;
            for (size_t i = 1; i < length; i++)
                tags[at++] = 2 * class + 2;
        }
    }
    return true;
}

static bool add_name(struct mentions *mentions, struct span name, int32_t class, struct arena *arena,
                     struct error *err) {
    int32_t node = ROOT;
    for (size_t at = 0; at < name.size;) {
        struct edge edge = {node, utf8_next(name.data, &at)};
        int32_t *next =
            string_table_place(&mentions->edges, (struct span){(const char *)&edge, sizeof edge}, arena, err);
        if (!next || (*next == NOWHERE && !vector_push(arena, &mentions->classes, err, NOWHERE)))
            return false;
        if (*next == NOWHERE)
            *next = (int32_t)mentions->classes.count - 1;
        node = *next;
    }
    mentions->classes.data[node] = class;
    return true;
}

static bool add_names(struct mentions *mentions, const struct vocabulary *names, struct arena *arena,
                      struct error *err) {
    struct string_table classes = {0};
    if (!vector_push(arena, &mentions->classes, err, NOWHERE))
        return false;
    for (size_t i = 0; i < names->term_count; i++) {
        int32_t *class = string_table_place(&classes, names->targets[i], arena, err);
        if (class && *class < 0)
            *class = (int32_t)classes.count - 1;
        if (!class || !add_name(mentions, names->terms[i], *class, arena, err))
            return false;
    }
    return true;
}

static bool build_mentions(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct mentions *mentions = op_config(builder, sizeof *mentions, err);
    const struct vocabulary *names = mentions ? op_vocabulary(builder, "vocabulary", true, err) : NULL;
    struct op_keys keys;
    struct op_column tokens;
    return names && json_get_span(arguments, "sep", &mentions->separator, err) && op_keys(arguments, &keys, err) &&
           op_read_as(builder, keys.in, TAKES_STRING | TAKES_SEQUENCE, &tokens, err) &&
           add_names(mentions, names, op_arena(builder), err) &&
           op_write(builder, keys.out, op_column_of(ELEMENT_INT32, true), err) &&
           op_define(builder, (struct op){run_mentions, mentions, OP_SHARES_NOTHING});
}

const struct op_kind MENTIONS_OP = {"mentions", PARAMETERS("vocabulary", "sep", KEY_PARAMETERS), 1, build_mentions};
