/* jansson is the oracle: it builds what random columns should look like when they come back through the writer. */
#include "lib/base/size.h"
#include "tests/support/exchange.h"

TestSuite(writer, .init = rig_open, .fini = rig_close);

static json_t *random_rows(uint64_t *seed, size_t rows, size_t longest) {
    json_t *array = json_array();
    size_t bits = wire_random(seed) % 32;
    int64_t shift = (int64_t[]){0, 0, 1, 1000}[wire_random(seed) % 4];
    for (size_t row = 0; row < rows; row++) {
        json_t *values = json_array();
        for (size_t i = wire_random(seed) % (longest + 1); i > 0; i--)
            json_array_append_new(values, json_integer((int64_t)(wire_random(seed) % (UINT64_C(1) << bits)) - shift));
        json_array_append_new(array, values);
    }
    return array;
}

static json_t *padded_outputs(const json_t *rows, int pad, bool left) {
    json_t *values = json_array(), *masks = json_array(), *lengths = json_array(), *row;
    size_t width = 0, index;
    json_array_foreach(rows, index, row) {
        width = size_max(width, json_array_size(row));
    }
    json_array_foreach(rows, index, row) {
        json_t *padded = json_array(), *mask = json_array();
        for (size_t i = 0, before = left ? width - json_array_size(row) : 0; i < width; i++) {
            json_t *value = i >= before ? json_array_get(row, i - before) : NULL;
            json_array_append(padded, value ? value : json_integer(pad));
            json_array_append_new(mask, json_integer(value != NULL));
        }
        json_array_append_new(values, padded);
        json_array_append_new(masks, mask);
        json_array_append_new(lengths, json_integer((json_int_t)json_array_size(row)));
    }
    return json_pack("{so so so}", "x", values, "attention_mask", masks, "lengths", lengths);
}

static size_t check_round_trip(const struct pipeline *pipeline, uint64_t *seed, size_t rows, size_t longest) {
    struct arena arena = {.memory = &rig.memory};
    struct json_scope scope;
    json_begin(&scope, &arena);
    int pad = (int)(wire_random(seed) % INT32_MAX >> wire_random(seed) % 32);
    bool left = wire_random(seed) % 2;
    json_t *inputs = random_rows(seed, rows, longest), *expected = padded_outputs(inputs, pad, left);
    json_t *request = json_pack("{so s{si ss} s[ss]}", "inputs", inputs, "parameters", "pad_id", pad, "padding_side",
                                left ? "left" : "right", "outputs", "x", "attention_mask");
    struct span body;
    cr_assert(json_end(&scope, &rig.err) && json_print(&arena, request, left ? JSON_COMPACT : 0, &body, &rig.err));
    struct answer answer = wire_send((struct request){pipeline}, body);
    expect_same_json(json_object_get(wire_json(answer), "outputs"), expected);
    arena_release(&arena);
    return answer.reply.piece_count;
}

Test(writer, random_integers_come_back_padded) {
    const struct pipeline *pipelines[] = {
        wire_pipeline(NULL, "{'inputs': {'y': 'int32[]'}, 'steps': 'copy(inkey=`y`, outkey=`x`)', 'outputs': ['x']}"),
        wire_pipeline(NULL, "{'inputs': {'y': 'int64[]'}, 'steps': 'copy(inkey=`y`, outkey=`x`)', 'outputs': ['x']}")};
    uint64_t seed = 4;
    for (size_t round = 0; round < 400; round++)
        cr_assert_eq(check_round_trip(pipelines[round % 2], &seed, wire_random(&seed) % 6, wire_random(&seed) % 50), 1);
    cr_assert_gt(check_round_trip(pipelines[0], &seed, 5000, 120), 1);
}

static const struct pipeline *echo(const char *type) {
    return wire_pipeline(
        NULL, arena_printf(&rig.arena, &rig.err,
                           "{'inputs': {'y': '%s'}, 'steps': 'copy(inkey=`y`, outkey=`x`)', 'outputs': ['x']}", type));
}

Test(writer, prints_every_element_type) {
    expect_outputs(echo("string[]"), "{'inputs': [['a\\n', '\\u00e9'], []]}",
                   "{'x': [['a\\n', '\\u00e9'], ['', '']], 'lengths': [2, 0]}");
    expect_outputs(echo("bool[]"), "{'inputs': [[true], [true, false]]}",
                   "{'x': [[true, false], [true, false]], 'lengths': [1, 2]}");
    expect_outputs(echo("float32"), "{'inputs': [1, -0.25]}", "{'x': [1.0, -0.25]}");
    expect_outputs(echo("int64"), "{'inputs': [-9223372036854775808]}", "{'x': [-9223372036854775808]}");
}

Test(writer, lod_lays_rows_end_to_end) {
    expect_outputs(echo("int64[]"), "{'inputs': [[5, 6, 7], [], [8, 9]], 'parameters': {'layout': 'lod'}}",
                   "{'x': [[5], [6], [7], [8], [9]], 'lengths': [3, 0, 2], 'lod': [0, 3, 3, 5]}");
    expect_outputs(echo("int64[]"), "{'inputs': [], 'parameters': {'layout': 'lod'}}",
                   "{'x': [], 'lengths': [], 'lod': [0]}");
}

Test(writer, refuses_what_it_would_have_to_change) {
    const struct pipeline *pipeline = echo("int64[]");
    expect_request_error(pipeline, "{'inputs': [[1], [2147483648]], 'parameters': {'dtype': 'int32'}}",
                         ERROR_INVALID_PARAMETER, "row 1: x holds 2147483648");
    expect_request_error(pipeline, "{'inputs': [[1], [1, 2, 3], [1, 2, 3, 4]], 'parameters': {'max_length': 2}}",
                         ERROR_ROW_TOO_LONG, "row 1: x has 3 items");
}
