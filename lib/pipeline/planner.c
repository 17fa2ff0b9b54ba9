/* Four passes over a program: fold constants, fuse lookups, find what each output needs, and share out memory. */
#include "lib/base/size.h"
#include "lib/pipeline/program.h"
#include "lib/pipeline/rows.h"

enum { FOLDED_VALUES_MAX = 1 << 16 };

const char *step_fate_name(enum step_fate fate) {
    static const char *const NAMES[] = {[STEP_RUNS] = "runs",
                                        [STEP_FOLDED] = "folded",
                                        [STEP_FUSED] = "fused",
                                        [STEP_DROPPED] = "dropped",
                                        [STEP_RENAMES] = "renames"};
    return NAMES[fate];
}

static void set_fate(struct program *program, const struct node *node, enum step_fate fate) {
    if (node->line != NO_INDEX)
        program->plan.data[node->line].fate = fate;
}

/* The one-row column of a value that every row shares, or NULL. One that is charged does not count, since folding its
 * readers would drop its node, and the charge with it. */
static const struct column *constant_of(const struct program *program, size_t value) {
    size_t maker = program->values.data[value].node;
    if (maker == NO_INDEX || program->nodes.data[maker].op.run != repeat_constants ||
        program->nodes.data[maker].folded_charge)
        return NULL;
    const struct column *constants = program->nodes.data[maker].op.config;
    return &constants[value - program->nodes.data[maker].first_output];
}

static bool can_fold(const struct program *program, const struct node *node) {
    for (size_t i = 0; i < node->inputs.count; i++)
        if (!constant_of(program, node->inputs.data[i].value))
            return false;
    return node->configured && !node->op.uses_parameters;
}

/* Runs the node on one row. If that row is refused the node stays, to refuse each row that reaches it. */
static bool fold(struct program *program, struct node *node, struct arena *arena, struct error *err) {
    const struct column **inputs = arena_alloc(arena, node->inputs.count, sizeof *inputs, err);
    struct column **outputs = inputs ? arena_alloc(arena, node->output_count, sizeof *outputs, err) : NULL;
    struct column *constants = outputs ? arena_alloc(arena, node->output_count, sizeof *constants, err) : NULL;
    if (!constants)
        return false;
    for (size_t i = 0; i < node->inputs.count; i++)
        inputs[i] = constant_of(program, node->inputs.data[i].value);
    for (size_t i = 0; i < node->output_count; i++) {
        constants[i] = program->values.data[node->first_output + i].blank;
        constants[i].rows = 1;
        outputs[i] = &constants[i];
    }
    struct run run = {.arena = arena, .limit = &(struct run_limit){.values = FOLDED_VALUES_MAX}, .rows = 1};
    if (!node->op.run(
            &(struct op_call){node->op.config, &run, arena, 1, inputs, outputs, node->inputs.count, node->output_count},
            err))
        return err->code != ERROR_OUT_OF_MEMORY;
    node->op = (struct op){repeat_constants, constants, OP_SHARES_NOTHING};
    node->folded_charge = run.limit->dense_values;
    node->inputs.count = 0;
    set_fate(program, node, STEP_FOLDED);
    return true;
}

static size_t count_uses(const struct program *program, size_t value) {
    size_t uses = 0;
    for (size_t n = 0; n < program->nodes.count; n++)
        for (size_t i = 0; i < program->nodes.data[n].inputs.count; i++)
            uses += program->nodes.data[n].inputs.data[i].value == value;
    for (size_t i = 0; i < program->results.count; i++)
        uses += program->results.data[i] == value;
    return uses;
}

/* The node that makes the lookup's input takes over its output, and leaves it nothing to do. */
static bool fuse(struct program *program, struct node *lookup, struct arena *arena, struct error *err) {
    size_t ids = lookup->inputs.data[0].value;
    size_t maker_index = program->values.data[ids].node;
    struct node *maker = maker_index == NO_INDEX ? NULL : &program->nodes.data[maker_index];
    if (!maker || !maker->op.absorb_lookup || count_uses(program, ids) > 1)
        return true;
    const void *config = NULL;
    if (!maker->op.absorb_lookup(maker->op.config, lookup->op.id_lookup, &config, arena, err))
        return false;
    if (!config)
        return true;
    maker->op.config = config;
    maker->op.absorb_lookup = NULL;
    maker->first_output = lookup->first_output;
    program->values.data[lookup->first_output].node = maker_index;
    lookup->output_count = lookup->inputs.count = 0;
    set_fate(program, lookup, STEP_FUSED);
    return true;
}

/* `everything` is served by every node, needed or not. */
static void find_needs(struct program *program, uint64_t everything) {
    struct program_value *values = program->values.data;
    for (size_t i = 0; i < program->values.count; i++)
        values[i].serves = everything;
    for (size_t i = 0; i < program->results.count; i++) {
        values[program->results.data[i]].serves |= 1ULL << i;
        values[program->results.data[i]].needs_every_row = true;
    }
    for (size_t n = program->nodes.count; n-- > 0;) {
        struct node *node = &program->nodes.data[n];
        for (size_t out = 0; out < node->output_count; out++) {
            uint64_t serves = values[node->first_output + out].serves;
            node->serves |= serves;
            for (size_t i = 0; i < node->inputs.count; i++) {
                struct operand *input = &node->inputs.data[i];
                if (input->only_for >> out % 64 & 1) {
                    input->serves |= serves;
                    values[input->value].serves |= serves;
                    values[input->value].needs_every_row |= !node->op.takes_single_rows;
                }
            }
        }
        if (node->line == NO_INDEX)
            continue;
        program->plan.data[node->line].serves = node->serves;
        if (!node->serves && program->plan.data[node->line].fate == STEP_RUNS)
            set_fate(program, node, STEP_DROPPED);
    }
}

/* The last node that needs a value's column, its arrays and the bytes of its strings. NO_INDEX outlasts the run. */
struct lifetime {
    size_t column, arrays, text;
};

static void extend(struct lifetime *lifetime, struct lifetime until) {
    lifetime->column = size_max(lifetime->column, until.column);
    lifetime->arrays = size_max(lifetime->arrays, until.arrays);
    lifetime->text = size_max(lifetime->text, until.text);
}

static struct lifetime lifetime_of_outputs(const struct program *program, const struct lifetime *lifetimes, size_t n) {
    const struct node *node = &program->nodes.data[n];
    struct lifetime all = {n, n, n};
    for (size_t value = node->first_output; value < node->first_output + node->output_count; value++) {
        struct lifetime one = lifetimes[value];
        if (program->values.data[value].column.type.element != ELEMENT_STRING)
            one.text = n;
        extend(&all, one);
    }
    return all;
}

static void find_lifetimes(const struct program *program, struct lifetime *lifetimes) {
    for (size_t i = 0; i < program->results.count; i++)
        lifetimes[program->results.data[i]] = (struct lifetime){NO_INDEX, NO_INDEX, NO_INDEX};
    for (size_t n = program->nodes.count; n-- > 0;) {
        const struct node *node = &program->nodes.data[n];
        struct lifetime outputs = lifetime_of_outputs(program, lifetimes, n);
        struct lifetime needed = {n, n, node->op.sharing == OP_SHARES_TEXT ? outputs.text : n};
        if (node->op.sharing == OP_SHARES_ANYTHING)
            needed.arrays = needed.text = size_max(outputs.arrays, outputs.text);
        for (size_t i = 0; node->serves && i < node->inputs.count; i++)
            extend(&lifetimes[node->inputs.data[i].value], needed);
    }
}

/* Slots and scratch arenas are both handed out this way. */
struct places {
    size_t *busy_until;
    size_t count;
};

static size_t take_place(struct places *places, size_t from, size_t until) {
    size_t place = 0;
    while (place < places->count && places->busy_until[place] >= from)
        place++;
    places->count = size_max(places->count, place + 1);
    places->busy_until[place] = size_max(from, until);
    return place;
}

static bool share_memory(struct program *program, struct arena *scratch, struct error *err) {
    size_t value_count = program->values.count;
    struct lifetime *lifetimes = arena_zalloc(scratch, value_count, sizeof *lifetimes, err);
    size_t *busy_until = lifetimes ? arena_alloc(scratch, value_count, 2 * sizeof *busy_until, err) : NULL;
    if (!busy_until)
        return false;
    find_lifetimes(program, lifetimes);
    struct places slots = {busy_until};
    struct places storages = {busy_until + value_count};
    for (size_t i = 0; i < value_count && program->values.data[i].node == NO_INDEX; i++)
        program->values.data[i].slot = take_place(&slots, 0, NO_INDEX);
    for (size_t n = 0; n < program->nodes.count; n++) {
        struct node *node = &program->nodes.data[n];
        if (!node->serves)
            continue;
        for (size_t value = node->first_output; value < node->first_output + node->output_count; value++)
            program->values.data[value].slot = take_place(&slots, n, lifetimes[value].column);
        struct lifetime outputs = lifetime_of_outputs(program, lifetimes, n);
        size_t until = node->op.sharing == OP_SHARES_TEXT ? outputs.arrays : size_max(outputs.arrays, outputs.text);
        node->storage = until == NO_INDEX ? NO_INDEX : take_place(&storages, n, until);
    }
    program->slot_count = slots.count;
    program->storage_count = storages.count;
    return true;
}

/* Lays all operands end to end, since a run reads them in order. */
static bool pack_operands(struct program *program, struct arena *arena, struct error *err) {
    size_t count = 0;
    for (size_t n = 0; n < program->nodes.count; n++)
        count += program->nodes.data[n].inputs.count;
    struct operand *packed = arena_alloc(arena, count, sizeof *packed, err);
    for (size_t n = 0; packed && n < program->nodes.count; n++) {
        struct node *node = &program->nodes.data[n];
        for (size_t i = 0; i < node->inputs.count; i++) {
            packed[i] = node->inputs.data[i];
            packed[i].slot = program->values.data[packed[i].value].slot;
        }
        node->inputs.data = packed;
        packed += node->inputs.count;
    }
    return packed;
}

bool program_plan(struct program *program, bool optimize, struct arena *arena, struct error *err) {
    program->slot_count = program->values.count;
    for (size_t n = 0; optimize && n < program->nodes.count; n++) {
        struct node *node = &program->nodes.data[n];
        if (can_fold(program, node) && !fold(program, node, arena, err))
            return false;
        if (node->op.id_lookup && !fuse(program, node, arena, err))
            return false;
    }
    find_needs(program, optimize ? 0 : UINT64_MAX);
    struct arena scratch = {.memory = arena->memory};
    bool planned = !optimize || share_memory(program, &scratch, err);
    arena_release(&scratch);
    return planned && pack_operands(program, arena, err);
}
