/* Turns written steps into nodes: finds each op, binds its arguments and builds it. */
#include "lib/pipeline/graph.h"
#include "lib/pipeline/ops/table.h"
#include "lib/pipeline/step_parser.h"

static bool bind_argument(const struct op_kind *kind, const struct step_argument *argument, size_t position,
                          json_t *bound, struct error *err) {
    const char *name = argument->keyword;
    if (!name && kind->takes_list) {
        json_array_append(json_object_get(bound, kind->parameters[0]), argument->value);
        return true;
    }
    if (!name && position >= kind->positional)
        return fail(err, ERROR_INVALID_PARAMETER, "takes %zu argument%s without a keyword, and this is one more",
                    kind->positional, kind->positional == 1 ? "" : "s");
    if (!name)
        name = kind->parameters[position];
    else if (!kind->takes_any_keyword && name_index(span_of(name), kind->parameters) < 0)
        return fail_unknown(err, "argument", span_of(name), kind->parameters);
    json_object_set(bound, name, argument->value);
    return true;
}

/* On failure, `column` says where. */
static bool add_step(struct builder *builder, const struct step *step, size_t *column, struct error *err) {
    const struct op_kind *kind = op_kind_find(step->name, err);
    struct op_builder op;
    if (!kind || !op_begin(builder, step->text, &op, err))
        return false;
    op.node.configured = true;
    op.arguments = json_object();
    if (kind->takes_list)
        json_object_set_new(op.arguments, kind->parameters[0], json_array());
    for (size_t i = 0; i < step->arguments.count; i++) {
        if (!bind_argument(kind, &step->arguments.data[i], i, op.arguments, err)) {
            *column = step->arguments.data[i].column;
            return false;
        }
    }
    if (!kind->build(&op, op.arguments, err) || !op_finish(&op, err))
        return false;
    digest_add(&builder->digest, span_of(kind->name));
    return json_digest(builder->arena, op.arguments, &builder->digest, err);
}

static bool add_string(struct builder *builder, const json_t *string, struct error *err) {
    step_list steps = {0};
    if (!json_expect(string, JSON_STRING, err) || !steps_parse(json_span(string), &steps, builder->arena, err))
        return false;
    for (size_t i = 0; i < steps.count; i++) {
        size_t column = steps.data[i].column;
        if (!add_step(builder, &steps.data[i], &column, err))
            return fail_in(err, "column %zu (%s)", column, steps.data[i].name);
    }
    return true;
}

bool builder_add_steps(struct builder *builder, const char *name, const json_t *steps, struct error *err) {
    if (!json_is_array(steps))
        return json_is_absent(steps) || add_string(builder, steps, err) || fail_in(err, "%s", name);
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (!add_string(builder, json_array_get(steps, i), err))
            return fail_in(err, "%s[%zu]", name, i);
    return true;
}
