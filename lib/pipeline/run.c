/* Runs a program on one range of rows. */
#include "lib/base/size.h"
#include "lib/pipeline/program.h"
#include "lib/pipeline/rows.h"

#include <time.h>

enum { QUOTED_STEP_MAX = 100 };

struct machine {
    const struct program *program;
    struct run *run;
    uint64_t wanted;
    struct column *slots;
    struct arena *storages;
    const struct column **inputs;
    struct column **outputs;
};

/* Cuts the range out of a column of the batch. Only offsets are copied. */
static bool take_range(const struct op_call *call, const struct column *whole, struct column *range,
                       struct error *err) {
    const struct run *run = call->run;
    range->rows = run->rows;
    size_t start = column_start(whole, run->first_row);
    range->values = (char *)whole->values + start * column_item_size(whole);
    range->missing = whole->missing ? whole->missing + run->first_row : NULL;
    if (!whole->offsets || start == 0) {
        range->offsets = whole->offsets ? whole->offsets + run->first_row : NULL;
        return true;
    }
    size_t *offsets = op_allocate_offsets(call, range, err);
    for (size_t row = 1; offsets && row <= run->rows; row++)
        offsets[row] = whole->offsets[run->first_row + row] - start;
    return offsets;
}

/* Steps read a value that stands for every row once a row, so its text counts as if it were copied too. */
static bool repeat_row(const struct op_call *call, const struct column *single, struct column *range,
                       struct error *err) {
    size_t size = column_items(single) + (single->element == ELEMENT_STRING ? column_text_size(single) : 0);
    range->rows = call->rows;
    return op_charge(call, size_mul(size, call->rows), err) && rows_repeat(call, single, range, err);
}

static bool load_input(const struct machine *machine, const struct program_value *value, const struct column *whole,
                       struct error *err) {
    struct run *run = machine->run;
    struct op_call call = {.run = run, .arena = run->arena, .rows = run->rows};
    struct column *range = &machine->slots[value->slot];
    *range = *whole;
    range->pad = value->column.pad;
    if (whole->absent || (whole->rows == run->rows && run->first_row == 0))
        return true;
    if (whole->rows != 1)
        return take_range(&call, whole, range, err);
    if (value->needs_every_row || (whole->missing && whole->missing[0]))
        return repeat_row(&call, whole, range, err);
    range->missing = NULL;
    return true;
}

static bool load_inputs(const struct machine *machine, const struct column *inputs, size_t count, struct error *err) {
    const struct program_value *values = machine->program->values.data;
    for (size_t i = 0; i < count; i++)
        if (values[i].serves & machine->wanted && !load_input(machine, &values[i], &inputs[i], err))
            return false;
    return true;
}

static const struct column *selection_of(const struct machine *machine, size_t scope) {
    const struct program *program = machine->program;
    return &machine->slots[program->values.data[program->scopes.data[scope].selection].slot];
}

static uint64_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static NOINLINE bool run_traced(const struct machine *machine, const struct node *node, const struct op_call *call,
                                struct error *err) {
    uint64_t start = nanoseconds_now();
    if (!node->op.run(call, err))
        return false;
    const struct plan_line *line = &machine->program->plan.data[node->line];
    struct traced_step step = {line->text, line->depth, call->rows, nanoseconds_now() - start};
    struct named_column *columns = arena_alloc(call->arena, node->output_count, sizeof *columns, err);
    if (!columns)
        return false;
    for (size_t i = 0; i < node->output_count; i++) {
        const char *key = machine->program->values.data[node->first_output + i].key;
        if (key && call->outputs[i])
            columns[step.column_count++] = (struct named_column){key, *call->outputs[i]};
    }
    step.columns = columns;
    return vector_push(call->arena, machine->run->trace, err, step);
}

static bool run_node(const struct machine *machine, const struct node *node, size_t rows, struct error *err) {
    const struct program_value *values = machine->program->values.data;
    struct run *run = machine->run;
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct operand *input = &node->inputs.data[i];
        machine->inputs[i] = input->serves & machine->wanted ? &machine->slots[input->slot] : NULL;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        const struct program_value *value = &values[node->first_output + i];
        machine->outputs[i] = value->serves & machine->wanted ? &machine->slots[value->slot] : NULL;
        machine->slots[value->slot] = value->blank;
        machine->slots[value->slot].rows = rows;
    }
    struct op_call call = {
        node->op.config,   run, run->arena, rows, machine->inputs, machine->outputs, node->inputs.count,
        node->output_count};
    if (node->folded_charge && !op_charge(&call, size_mul(node->folded_charge, rows), err))
        return false;
    if (unlikely(run->trace))
        return node->line == NO_INDEX ? node->op.run(&call, err) : run_traced(machine, node, &call, err);
    if (node->storage != NO_INDEX) {
        call.arena = &machine->storages[node->storage];
        arena_clear(call.arena);
    }
    return node->op.run(&call, err);
}

/* Says which step failed, and on which row of the request. */
static void locate_failure(const struct machine *machine, const struct node *node, struct error *err) {
    const struct program *program = machine->program;
    struct run *run = machine->run;
    if (node->configured)
        error_prefix(err, "%.*s", QUOTED_STEP_MAX, program->plan.data[node->line].text);
    if (run->blamed_row == NO_INDEX)
        return;
    for (size_t scope = node->scope; scope != OUTERMOST_SCOPE; scope = program->scopes.data[scope].parent)
        run->blamed_row = (size_t)selection_of(machine, scope)->int64s[run->blamed_row];
    error_prefix(err, "row %zu", run->row_base + run->first_row + run->blamed_row);
}

static bool run_nodes(const struct machine *machine, struct error *err) {
    const struct program *program = machine->program;
    for (size_t next = 0; next < program->nodes.count;) {
        const struct node *node = &program->nodes.data[next++];
        if (!(node->serves & machine->wanted))
            continue;
        size_t rows = node->scope == OUTERMOST_SCOPE ? machine->run->rows : selection_of(machine, node->scope)->rows;
        if (rows == 0 && node->scope != OUTERMOST_SCOPE) {
            next = program->scopes.data[node->scope].end;
        } else if (!run_node(machine, node, rows, err)) {
            locate_failure(machine, node, err);
            return false;
        }
    }
    return true;
}

/* `outputs` may be NULL. */
static bool run_once(const struct pipeline *pipeline, const struct column *inputs, uint64_t wanted, struct run *run,
                     struct column *outputs, struct error *err) {
    const struct program *program = pipeline->program;
    size_t size = program->slot_count * sizeof(struct column) + program->storage_count * sizeof(struct arena) +
                  (program->most_inputs + program->most_outputs) * sizeof(struct column *);
    struct machine machine = {program, run, wanted, arena_alloc(run->arena, size, 1, err)};
    run->blamed_row = NO_INDEX;
    if (!machine.slots)
        return false;
    machine.storages = (struct arena *)(machine.slots + program->slot_count);
    machine.outputs = (struct column **)(machine.storages + program->storage_count);
    machine.inputs = (const struct column **)(machine.outputs + program->most_outputs);
    for (size_t i = 0; i < program->storage_count; i++)
        machine.storages[i] = (struct arena){.memory = run->arena->memory};
    bool ran = load_inputs(&machine, inputs, pipeline->input_count, err) && run_nodes(&machine, err);
    for (size_t i = 0; i < program->storage_count; i++)
        arena_release(&machine.storages[i]);
    for (uint64_t rest = ran && outputs ? wanted : 0; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        outputs[i] = machine.slots[program->values.data[program->results.data[i]].slot];
    }
    return ran;
}

/* A later step may refuse an earlier row. Running the rows before the blamed one again finds out, and makes the error
 * the same however a batch is cut into ranges. */
static NOINLINE void blame_lowest_row(const struct pipeline *pipeline, const struct column *inputs, uint64_t wanted,
                                      struct run *run, struct error *err) {
    while (run->blamed_row != NO_INDEX && run->blamed_row > 0) {
        struct arena arena = {.memory = run->arena->memory};
        struct run_limit limit = {.values = run->limit ? run->limit->values : SIZE_MAX};
        struct run again = {&arena,         run->caches,     run->parameters, &limit,
                            run->first_row, run->blamed_row, run->row_base};
        struct error earlier;
        bool ran = run_once(pipeline, inputs, wanted, &again, NULL, &earlier);
        arena_release(&arena);
        if (ran || again.blamed_row == NO_INDEX)
            return;
        run->blamed_row = again.blamed_row;
        *err = earlier;
    }
}

bool pipeline_run(const struct pipeline *pipeline, const struct column *inputs, uint64_t wanted, struct run *run,
                  struct column *outputs, struct error *err) {
    if (pipeline->output_count < PIPELINE_OUTPUTS_MAX)
        wanted &= (1ULL << pipeline->output_count) - 1;
    if (!run_once(pipeline, inputs, wanted, run, outputs, err)) {
        blame_lowest_row(pipeline, inputs, wanted, run, err);
        return false;
    }
    run->counts.rows += run->rows;
    return true;
}
