#include "lib/pipeline/graph.h"

#include "lib/base/nearest.h"
#include "lib/base/size.h"
#include "lib/pipeline/rows.h"

/* Keys are found, and plans made, by searching lists. */
enum { VALUES_MAX = 4096 };

/* The pad of strings, which tables may read past like any other text. */
static const char EMPTY_TEXT[1 + ARENA_PADDING];

size_t keys_find(const key_list *keys, const char *key) {
    for (size_t i = 0; i < keys->count; i++)
        if (strcmp(keys->data[i].key, key) == 0)
            return keys->data[i].value;
    return NO_INDEX;
}

bool builder_find(const struct builder *builder, const char *key, size_t *value, struct error *err) {
    *value = keys_find(&builder->keys, key);
    if (*value != NO_INDEX)
        return true;
    const char **known = arena_zalloc(builder->arena, builder->keys.count + 1, sizeof *known, err);
    if (!known)
        return false;
    for (size_t i = 0; i < builder->keys.count; i++)
        known[i] = builder->keys.data[i].key;
    return fail_unknown(err, "key", span_of(key), known);
}

bool builder_bind(struct builder *builder, const char *key, size_t value, struct error *err) {
    for (size_t i = 0; i < builder->keys.count; i++) {
        if (strcmp(builder->keys.data[i].key, key) == 0) {
            builder->keys.data[i].value = value;
            return true;
        }
    }
    return vector_push(builder->arena, &builder->keys, err, (struct binding){key, value});
}

static bool add_value(struct builder *builder, struct written_column written, size_t node, struct error *err) {
    size_t index = builder->program->values.count;
    if (index == VALUES_MAX)
        return fail(err, ERROR_INVALID_PARAMETER, "a pipeline's inputs and steps may make at most %d columns",
                    VALUES_MAX);
    if (written.column.type.element == ELEMENT_STRING && written.column.pad.string.size == 0)
        written.column.pad.string.data = EMPTY_TEXT;
    struct program_value value = {written.column, written.key, node, builder->scope, .origin = index, .slot = index};
    value.blank = (struct column){
        .element = written.column.type.element, .width = written.column.type.width, .pad = written.column.pad};
    return vector_push(builder->arena, &builder->program->values, err, value) &&
           (!written.key || builder_bind(builder, written.key, index, err));
}

bool builder_add_input(struct builder *builder, struct pipeline_port input, struct error *err) {
    return add_value(builder, (struct written_column){input.name, {.type = input.type}}, NO_INDEX, err);
}

bool builder_use(struct builder *builder, const void *resource, struct digest digest, struct error *err) {
    digest_add_number(&builder->digest, digest.high);
    digest_add_number(&builder->digest, digest.low);
    return vector_push(builder->arena, &builder->program->resources, err, resource);
}

bool op_begin(struct builder *builder, const char *text, struct op_builder *op, struct error *err) {
    struct program *program = builder->program;
    struct node node = {.scope = builder->scope, .line = text ? program->plan.count : NO_INDEX, .storage = NO_INDEX};
    *op = (struct op_builder){.builder = builder, .node = node};
    struct plan_line line = {text, program->scopes.data[builder->scope].depth, STEP_RENAMES};
    return !text || vector_push(builder->arena, &program->plan, err, line);
}

bool op_finish(struct op_builder *op, struct error *err) {
    struct program *program = op->builder->program;
    if (!op->node.op.run)
        return true;
    op->node.first_output = program->values.count;
    op->node.output_count = op->written.count;
    for (size_t i = 0; i < op->written.count; i++)
        if (!add_value(op->builder, op->written.data[i], program->nodes.count, err))
            return false;
    if (op->node.line != NO_INDEX)
        program->plan.data[op->node.line].fate = STEP_RUNS;
    program->most_inputs = size_max(program->most_inputs, op->node.inputs.count);
    program->most_outputs = size_max(program->most_outputs, op->node.output_count);
    return vector_push(op->builder->arena, &program->nodes, err, op->node);
}

bool op_read_unselected(struct op_builder *op, size_t value, struct error *err) {
    return vector_push(op_arena(op), &op->node.inputs, err, (struct operand){value, UINT64_MAX});
}

/* The inputs are a column and then, from the inside out, the selection of each scope that lies between. */
static bool select_rows(const struct op_call *call, struct error *err) {
    const size_t *selection_count = call->config;
    const struct column *input = call->inputs[0];
    if (input->absent || input->rows == call->rows) {
        *call->outputs[0] = *input;
        return true;
    }
    struct picked_row *picks = arena_alloc(call->arena, call->rows, sizeof *picks, err);
    if (!picks)
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        picks[row] = (struct picked_row){input, row};
        for (size_t i = 1; i <= *selection_count; i++)
            picks[row].row = (size_t)call->inputs[i]->int64s[picks[row].row];
    }
    return rows_collect(call, picks, input->offsets, call->outputs[0], err);
}

/* Adds the node that brings a value of an outer scope into the current one, where it takes over the value's keys. */
static bool bring_into_scope(struct builder *builder, size_t *value, struct error *err) {
    struct program *program = builder->program;
    struct program_value outer = program->values.data[*value];
    size_t *selection_count = arena_zalloc(builder->arena, 1, sizeof *selection_count, err);
    struct op_builder op;
    if (!selection_count || !op_begin(builder, NULL, &op, err) || !op_read_unselected(&op, *value, err))
        return false;
    for (size_t scope = builder->scope; scope != outer.scope; scope = program->scopes.data[scope].parent) {
        if (!op_read_unselected(&op, program->scopes.data[scope].selection, err))
            return false;
        ++*selection_count;
    }
    op_define(&op, (struct op){select_rows, selection_count});
    if (!op_write(&op, NULL, outer.column, err) || !op_finish(&op, err))
        return false;
    for (size_t i = 0; i < builder->keys.count; i++)
        if (builder->keys.data[i].value == *value)
            builder->keys.data[i].value = op.node.first_output;
    program->values.data[op.node.first_output].origin = outer.origin;
    *value = op.node.first_output;
    return true;
}

bool op_read_value(struct op_builder *op, size_t value, struct error *err) {
    struct builder *builder = op->builder;
    if (builder->program->values.data[value].scope != builder->scope && !bring_into_scope(builder, &value, err))
        return false;
    return op_read_unselected(op, value, err);
}

struct arena *op_arena(struct op_builder *builder) {
    return builder->builder->arena;
}

bool op_has_key(const struct op_builder *builder, const char *key) {
    return keys_find(&builder->builder->keys, key) != NO_INDEX;
}

bool op_read_optional(struct op_builder *builder, const char *key, struct op_column *column, struct error *err) {
    size_t value;
    if (!builder_find(builder->builder, key, &value, err))
        return false;
    *column = builder->builder->program->values.data[value].column;
    return op_read_value(builder, value, err);
}

static bool check_present(const char *key, struct column_type type, struct error *err) {
    return !type.optional ||
           fail(err, ERROR_INVALID_PARAMETER, "\"%s\" is optional; give it a value with setdefault first", key);
}

bool op_read(struct op_builder *builder, const char *key, struct op_column *column, struct error *err) {
    return op_read_optional(builder, key, column, err) && check_present(key, column->type, err);
}

void op_read_only_for(struct op_builder *builder, uint64_t outputs) {
    builder->node.inputs.data[builder->node.inputs.count - 1].only_for = outputs;
}

bool op_write(struct op_builder *builder, const char *key, struct op_column column, struct error *err) {
    column.type.width = size_max(column.type.width, 1);
    return vector_push(op_arena(builder), &builder->written, err, (struct written_column){key, column});
}

bool op_define(struct op_builder *builder, struct op op) {
    builder->node.op = op;
    return true;
}

bool builder_add_op(struct builder *builder, const char *text, op_build_function *build, const void *argument,
                    struct error *err) {
    struct op_builder op;
    return op_begin(builder, text, &op, err) &&
           ((build(&op, argument, err) && op_finish(&op, err)) || fail_in(err, "%s", text));
}

bool builder_offer_output(struct builder *builder, const char *key, struct error *err) {
    size_t value;
    if (pipeline_find_port(builder->outputs.data, builder->outputs.count, span_of(key)) >= 0)
        return true;
    if (builder->outputs.count == PIPELINE_OUTPUTS_MAX)
        return fail(err, ERROR_UNSUPPORTED, "a pipeline has at most %d outputs", PIPELINE_OUTPUTS_MAX);
    if (!builder_find(builder, key, &value, err))
        return false;
    struct pipeline_port port = {key, builder->program->values.data[value].column.type};
    return check_present(key, port.type, err) && vector_push(builder->arena, &builder->outputs, err, port) &&
           vector_push(builder->arena, &builder->program->results, err, value);
}

bool builder_default_output(struct builder *builder, const char *name, struct error *err) {
    for (size_t i = 0; i < builder->default_outputs.count; i++)
        if (strcmp(builder->default_outputs.data[i], name) == 0)
            return true;
    return vector_push(builder->arena, &builder->default_outputs, err, name);
}
