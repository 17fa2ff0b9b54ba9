/* Builds each branch as a scope of the program, and then the node that merges them. See program.h. */
#include "lib/pipeline/graph.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

enum { DEPTH_MAX = 16 };

/* Both are indexed by the value of the condition. */
static const char *const BRANCH_NAMES[] = {"otherwise", "then"};
static const bool BRANCH_VALUES[] = {false, true};

struct branch {
    size_t scope; /* NO_INDEX if it was not given. */
    key_list keys;
};

/* After the condition, the merge reads two inputs for each output: one for false rows and one for true rows. */
struct merged {
    bool
        selected[2]; /* The input holds only its branch's rows, and is not an outer value that the branch left alone. */
    bool sequence;
};

typedef VECTOR(struct merged) merged_list;

static bool run_select(const struct op_call *call, struct error *err) {
    const bool *taken = call->config;
    struct column *selection = call->outputs[0];
    if (!op_allocate(call, selection, call->rows, err))
        return false;
    selection->rows = 0;
    for (size_t row = 0; row < call->rows; row++)
        if (call->inputs[0]->booleans[row] == *taken)
            selection->int64s[selection->rows++] = (int64_t)row;
    return true;
}

/* The column of a branch that had no rows was never made, and is never read. */
static bool merge_column(const struct op_call *call, size_t index, struct picked_row *picks, struct error *err) {
    struct merged merged = ((const merged_list *)call->config)->data[index];
    const struct column *const *sides = call->inputs + 1 + 2 * index;
    struct column *output = call->outputs[index];
    size_t taken[2] = {0};
    for (size_t row = 0; row < call->rows; row++) {
        bool side = call->inputs[0]->booleans[row];
        picks[row] = (struct picked_row){sides[side], merged.selected[side] ? taken[side] : row};
        taken[side]++;
    }
    if (call->rows == 0 || (taken[false] && taken[true]) || picks[0].column->element != output->element)
        return rows_collect(call, picks, merged.sequence, output, err);
    union value pad = output->pad;
    *output = *picks[0].column;
    output->pad = pad;
    return true;
}

static bool run_merge(const struct op_call *call, struct error *err) {
    struct picked_row *picks = arena_alloc(call->arena, call->rows, sizeof *picks, err);
    for (size_t i = 0; picks && i < call->output_count; i++)
        if (call->outputs[i] && !merge_column(call, i, picks, err))
            return false;
    return picks;
}

/* Builds one branch on a copy of the keys. `select` has begun, and has its line in the plan. */
static bool build_branch(struct op_builder *select, const char *key, bool taken, const json_t *steps,
                         struct branch *branch, struct error *err) {
    struct builder *builder = select->builder;
    struct program *program = builder->program;
    struct op_column condition;
    if (!op_read_as(select, key, TAKES_BOOL | TAKES_SCALAR, &condition, err) ||
        !op_write(select, NULL, op_column_of(ELEMENT_INT64, false), err) ||
        !op_define(select, (struct op){run_select, &BRANCH_VALUES[taken], OP_SHARES_NOTHING}) ||
        !op_finish(select, err))
        return false;
    key_list outer_keys = builder->keys;
    struct scope scope = {builder->scope, program->scopes.data[builder->scope].depth + 1, select->node.first_output};
    if (scope.depth > DEPTH_MAX)
        return fail(err, ERROR_UNSUPPORTED, "conditions nest at most %d deep", DEPTH_MAX);
    builder->scope = branch->scope = program->scopes.count;
    builder->keys = (key_list){0};
    for (size_t i = 0; i < outer_keys.count; i++)
        if (!vector_push(builder->arena, &builder->keys, err, outer_keys.data[i]))
            return false;
    digest_add(&builder->digest, span_of(BRANCH_NAMES[taken]));
    if (!vector_push(builder->arena, &program->scopes, err, scope) ||
        !builder_add_steps(builder, BRANCH_NAMES[taken], steps, err))
        return false;
    program->scopes.data[branch->scope].end = program->nodes.count;
    branch->keys = builder->keys;
    builder->keys = outer_keys;
    builder->scope = scope.parent;
    return true;
}

static bool merge_key(struct op_builder *merge, const struct branch branches[2], const char *key,
                      const size_t values[2], merged_list *list, struct error *err) {
    const struct program *program = merge->builder->program;
    struct merged merged;
    for (size_t side = 0; side < 2; side++) {
        merged.selected[side] = program->values.data[values[side]].scope == branches[side].scope;
        if (!(merged.selected[side] ? op_read_unselected : op_read_value)(merge, values[side], err))
            return false;
        op_read_only_for(merge, 1ULL << list->count % 64);
    }
    /* The pad value comes from a branch that wrote the key. */
    bool leader = merged.selected[true] || !merged.selected[false];
    struct op_column column = program->values.data[values[leader]].column;
    struct column_type other = program->values.data[values[!leader]].column.type;
    if (column.type.optional || other.optional)
        return fail(err, ERROR_INVALID_PARAMETER,
                    "\"%s\" is optional after a branch; give it a value with setdefault first", key);
    if (!op_column_unite(&column, other))
        return fail(err, ERROR_INVALID_PARAMETER, "\"%s\" is %s after %s and %s after %s; the branches must agree", key,
                    column_type_name(column.type).text, BRANCH_NAMES[leader], column_type_name(other).text,
                    BRANCH_NAMES[!leader]);
    merged.sequence = column.type.sequence;
    return vector_push(op_arena(merge), list, err, merged) && op_write(merge, key, column, err);
}

/* Only the keys that both branches end with outlive them. */
static bool build_merge(struct builder *builder, const char *key, const struct branch branches[2], struct error *err) {
    const struct program *program = builder->program;
    struct op_builder merge;
    struct op_column condition;
    merged_list *list = arena_zalloc(builder->arena, 1, sizeof *list, err);
    if (!list || !op_begin(builder, "end of cond", &merge, err) || !op_read(&merge, key, &condition, err))
        return false;
    key_list kept = {0};
    for (size_t i = 0; i < branches[true].keys.count; i++) {
        struct binding binding = branches[true].keys.data[i];
        size_t other = keys_find(&branches[false].keys, binding.key);
        if (other == NO_INDEX)
            continue;
        size_t values[2] = {program->values.data[other].origin, program->values.data[binding.value].origin};
        if (values[false] == values[true]
                ? !vector_push(builder->arena, &kept, err, (struct binding){binding.key, values[true]})
                : !merge_key(&merge, branches, binding.key, values, list, err))
            return false;
    }
    builder->keys = kept;
    /* Reading the selections keeps them for as long as their scopes run. */
    for (size_t side = 0; side < 2; side++)
        if (branches[side].scope != NO_INDEX &&
            !op_read_unselected(&merge, program->scopes.data[branches[side].scope].selection, err))
            return false;
    return op_define(&merge, (struct op){run_merge, list}) && op_finish(&merge, err);
}

static bool build_cond(struct op_builder *step, const json_t *arguments, struct error *err) {
    struct builder *builder = step->builder;
    const json_t *otherwise = json_object_get(arguments, "otherwise");
    const char *key;
    if (!op_required_key(arguments, "key", &key, err))
        return false;
    /* The step's line goes to the node that selects the true rows. */
    struct op_builder select = *step;
    select.node.configured = false;
    struct branch branches[2] = {{.scope = NO_INDEX}};
    if (!(builder->program->plan.data[select.node.line].text = arena_printf(builder->arena, err, "cond('%s')", key)) ||
        !build_branch(&select, key, true, json_object_get(arguments, "then"), &branches[true], err))
        return false;
    branches[false].keys = builder->keys;
    if (!json_is_absent(otherwise) && !(op_begin(builder, "otherwise", &select, err) &&
                                        build_branch(&select, key, false, otherwise, &branches[false], err)))
        return false;
    /* Their steps are in the fingerprint already, without their spelling. */
    json_object_del(step->arguments, "then");
    json_object_del(step->arguments, "otherwise");
    return build_merge(builder, key, branches, err);
}

const struct op_kind COND_OP = {"cond", PARAMETERS("key", "then", "otherwise"), 3, build_cond};
